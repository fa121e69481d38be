"""The command `critbatch-convert`."""

from __future__ import annotations

import argparse
import contextlib
import os
import shlex
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import h5py

from critbatch import __version__, words
from critbatch.convert.handover import hand_over
from critbatch.convert.writing import OneFile
from critbatch.errors import BAD_INPUT, INTERRUPTED, MACHINE_FAILED, Error, Warning
from critbatch.options import Options, arguments_of, given

PROGRAM = "critbatch-convert"
MARK = "converted_by"  # an attribute of the root, which says that the file may be replaced


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_intermixed_args(arguments))
    files, output, force, null = map(options.pop, ("files", "output", "force", "null"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", Warning)
            warnings.showwarning = lambda message, *_, **__: _say("warning", str(message))
            _check_output(output, force, [*files, *options["y_file"], *options["test"]])
            printed = _convert(files, output, given(options))
    except Error as error:
        _say("error", str(error))
        return error.status
    except OSError as error:
        _say("error", f"cannot write {output}: {error.strerror or error}")
        is_users = isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError)
        return BAD_INPUT if is_users else MACHINE_FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    line = "".join(f"{word}\0" for word in printed) if null else shlex.join(printed) + "\n"
    sys.stdout.buffer.write(os.fsencode(line))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Converts Parquet, Feather, MATLAB before v7.3, ARFF, xlsx, a pandas HDF "
        "store, or a text table whose cells hold lists of numbers. It writes the datasets X and y, "
        "and prints the arguments that name them for critbatch, whose data options it shares.",
        epilog=f"example: critbatch stats $({PROGRAM} cars.parquet --y-column price -o cars.h5)",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="several are stacked")
    add("-o", "--output", required=True, metavar="OUT.h5", help="an earlier conversion is replaced")
    add("--force", action="store_true", help="replace any other file too")
    add("--dataset", metavar="NAME", help="the variable, the sheet or the store's key that is X")
    add("--y-column", metavar="LIST", help="y's columns, by name or from 1; -1 is the last")
    add("--y-dataset", metavar="NAME", help="the variable, the sheet or the key that is y")
    for name, metavar, text in (
        ("--y-file", "FILE", "y is in this file"),
        ("--drop-columns", "LIST", "leave out these columns"),
        ("--encode", "LIST", "replace each of these by a 0/1 column for each of its values"),
        ("--test", "FILE", "held-out rows, which are encoded as the training rows are"),
        ("--test-y-file", "FILE", "their y is in this file"),
    ):
        add(name, metavar=metavar, action="append", default=[], help=text)
    add("--test-dataset", metavar="NAME", help="the held-out rows' variable, sheet or key")
    add("--test-y-dataset", metavar="NAME", help="that of their y")
    add("--skip-lines", metavar="N", type=int, help="skip the first lines of text or of a sheet")
    add("--one-hot", action="store_true", help="printed back, as it is for a y of class names")
    add("--planted", action="store_true", help="printed back; y is not written")
    add("--missing", choices=("refuse", "drop-row"), help="printed back; missing values are NaN")
    add("--null", action="store_true", help="end each argument with a zero byte, and quote none")
    add("--version", action="version", version=f"{PROGRAM} {__version__}")
    return parser


def _check_output(output: str, force: bool, inputs: list[str]) -> None:
    if not os.path.exists(output):
        return
    if not os.path.isfile(output):
        raise Error(f"-o takes the name of a file, and {output} is something else")
    if any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise Error(f"{output} is an input, so it cannot be the output")
    with contextlib.suppress(OSError), h5py.File(output, "r", locking=False) as file:
        force = force or MARK in file.attrs
    if not force and os.path.getsize(output) > 0:
        raise Error(f"{output} exists, and is no earlier conversion; give --force to replace it")


def _convert(files: list[str], output: str, options: Options) -> list[str]:
    """Works out of sight, so that a failure leaves no half-written file."""
    with tempfile.TemporaryDirectory(prefix=f".{PROGRAM}-", dir=Path(output).parent) as folder:
        draft = Path(folder, "draft.h5")
        with h5py.File(draft, "w", libver=("v108", "v110"), locking=False) as file:
            file.attrs[MARK] = f"{PROGRAM} {__version__}"
        store = OneFile(draft, f"./{output}" if output.startswith("-") else output)
        operands, options = hand_over(files, None, options, store, converts=True)
        draft.replace(output)
    pairs = (argument.split("=", 1) for argument in arguments_of(options))
    return [*operands, *(word for pair in pairs for word in pair)]


def _say(label: str, message: str) -> None:
    print(
        f"{PROGRAM}: {label}:",
        "\n".join(map(words.printable, message.split("\n"))),
        file=sys.stderr,
    )

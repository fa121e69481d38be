"""The command `critbatch-report`."""

from __future__ import annotations

import argparse
import errno
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from critbatch import __version__, words
from critbatch.archive import Archive, ArchiveError, read_archives
from critbatch.errors import BAD_INPUT, INTERRUPTED, MACHINE_FAILED, Error
from critbatch.report.page import Report
from critbatch.report.side_by_side import FEW_SYSTEMS

PROGRAM = "critbatch-report"
MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)

# Lists the files of the last report, so that the next can remove them and none of the user's.
MANIFEST = ".critbatch-report"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        archives = read_archives(options.archives)
        publish(archives, options.output, options.against, options.all_figures)
    except (ArchiveError, Error) as error:
        return _fail(str(error), BAD_INPUT)
    except OSError as error:
        status = MACHINE_FAILED if error.errno in MACHINE_FAULTS else BAD_INPUT
        return _fail(
            f"cannot write the report in {options.output}: {error.strerror or error}", status
        )
    except KeyboardInterrupt:
        return INTERRUPTED
    print(words.printable(str(options.output / "index.html")))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Makes one self-contained page, DIR/index.html, from any mix of critbatch "
        "archives. Its figures also go to DIR/figures and its tables to DIR/tables.",
        epilog=f"example: {PROGRAM} sweep.h5 scale.h5 plan.h5 -o report",
    )
    parser.add_argument("archives", nargs="+", metavar="ARCHIVE", help="written by critbatch -o")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="DIR",
        help="the folder to write; an earlier report there is replaced",
    )
    parser.add_argument(
        "--against",
        metavar="NAME",
        help="with several systems, plot b_knee against this generator field or numeric tag "
        "(default: the one that takes the most values)",
    )
    parser.add_argument(
        "--all-figures",
        action="store_true",
        help=f"draw each system's own figures even if there are more than {FEW_SYSTEMS} systems",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    return parser


def publish(
    archives: list[Archive],
    folder: Path,
    against: str | None,
    all_figures: bool,
    in_memory: bool = False,
) -> None:
    """Makes the report out of sight, so that a failure leaves the earlier one as it was."""
    report = Report(archives, against, all_figures, in_memory)
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError("it is a file, and -o takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / MANIFEST
    earlier = manifest.read_text("utf-8", "replace").splitlines() if manifest.exists() else []
    with tempfile.TemporaryDirectory(prefix=MANIFEST, dir=folder) as draft:
        report.write(Path(draft))
        names = [*_parts(Path(draft)), "index.html"]
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            Path(draft, name).replace(folder / name)
    for name in set(_parts(folder)).intersection(earlier).difference(names):
        (folder / name).unlink()
    manifest.write_text("\n".join(names) + "\n", "utf-8")


def _parts(folder: Path) -> list[str]:
    return sorted(
        f"{part}/{path.name}"
        for part in ("figures", "tables")
        for path in (folder / part).glob("*")
    )


def _fail(message: str, status: int) -> int:
    print(f"{PROGRAM}: error: {words.printable(message)}", file=sys.stderr)
    return status

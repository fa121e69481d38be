"""The awkward files in tests/cases*, and public files by other people, give their stated results.

In the tables A, B and C are `mean_norm2`, `mean_norm4` and `trace_h2`. `expect` says what
`critbatch stats FILE OPTIONS` must do, and a message must have one of the words in `must_say`:

    ok       give these values
    refuse   exit with 2 and such a message
    either   one or the other
    flag     warn or refuse, with such a message
    convert  give the values, or refuse with a critbatch-convert command that leads to them
"""

import csv
import json
import shlex
import shutil
import subprocess

import pytest

from support.datasets import PUBLIC_DATA, present
from support.program import ROOT, command_line, message_in, refusal, result
from support.scripts import shell

CASES = [ROOT / "tests" / name / "cases.tsv" for name in ("cases", "cases-2")]


def rows_of(tables):
    """Each with the folder of its table."""
    for table in tables:
        if not table.exists():
            yield pytest.param(
                None, None, marks=pytest.mark.skip(f"{table} is not on this machine")
            )
            continue
        with table.open(newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                yield pytest.param(row, table.parent, id=row["file"])


def arguments(row):
    return [row["file"], *([] if row["options"] == "-" else row["options"].split())]


def check_values(row, output):
    data, stats = output["data"], output["stats"]
    assert (data["rows"], data["columns"]) == (int(row["m"]), int(row["n"]))
    assert stats["mean_norm2"] == pytest.approx(float(row["A"]), rel=1e-9)
    assert stats["mean_norm4"] == pytest.approx(float(row["B"]), rel=1e-9)
    error = 0 if stats["exact"] else 4 * stats["trace_h2_stderr"]
    assert stats["trace_h2"] == pytest.approx(float(row["C"]), rel=1e-9, abs=error)
    if row["y_mean"] != "-":
        assert data["y_mean"] == pytest.approx(float(row["y_mean"]), rel=1e-9)
    elif "--one-hot" in row["options"]:
        assert data["outputs"] == len(data["classes"]) > 1
    else:
        assert data["y_mean"] is None


def check_reads_alike(row, words, folder, alone=None):
    outputs = [alone or result("stats", *words, cwd=folder)]
    for ranks in (3, 8) if row["file"] == "five_rows.csv" else (3,):
        outputs.append(result("stats", *words, ranks=ranks, cwd=folder))
    for output in outputs:
        check_values(row, output)
    assert len({output["data"]["checksum"] for output in outputs}) == 1


def check_says(row, message):
    assert row["file"] in message
    cause = message.replace(row["file"], "").lower()
    assert any(word in cause for word in row["must_say"].split("|")), message


@pytest.mark.parametrize(("row", "folder"), list(rows_of(CASES)))
def test_case(row, folder, tmp_path):
    words, expect = arguments(row), row["expect"]
    line = command_line("stats", *words, "--json")
    alone = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=600)
    if alone.returncode == 0 and expect == "flag":
        for output in (json.loads(alone.stdout), result("stats", *words, ranks=3, cwd=folder)):
            check_says(row, " ".join(warning["message"] for warning in output["warnings"]))
        return
    if alone.returncode == 0:
        assert expect != "refuse"
        check_reads_alike(row, words, folder, json.loads(alone.stdout))
        return

    assert alone.returncode == 2 and expect != "ok" and alone.stdout == "", alone.stderr
    message = refusal("stats", *words, ranks=3, cwd=folder)
    assert message == message_in(alone.stderr)
    check_says(row, message)
    if expect == "convert":
        shutil.copy(folder / row["file"], tmp_path)
        printed = shell(*shlex.split(message.splitlines()[-1]), cwd=tmp_path).stdout
        check_reads_alike(row, shlex.split(printed), tmp_path)


@pytest.mark.parametrize(
    ("row", "folder"), list(rows_of(folder / "manifest.tsv" for folder in PUBLIC_DATA))
)
def test_public_file(row, folder):
    present(folder / row["file"])
    check_reads_alike(row, arguments(row), folder)

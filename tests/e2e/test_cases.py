"""The awkward files in tests/cases, and public files by other people, give their stated results."""

import csv

import pytest

from support.datasets import PUBLIC_DATA, public_file
from support.program import ROOT, call, refusal, result

CASES = ROOT / "tests" / "cases"


def rows_of(table):
    if not table.exists():
        return [pytest.param(None, marks=pytest.mark.skip(f"{table} is not on this machine"))]
    with table.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [pytest.param(row, id=row["file"]) for row in rows]


def arguments(row):
    return ["stats", row["file"], *([] if row["options"] == "-" else row["options"].split())]


def check_values(row, output):
    data, stats = output["data"], output["stats"]
    assert (data["rows"], data["columns"]) == (int(row["m"]), int(row["n"]))
    assert stats["mean_norm2"] == pytest.approx(float(row["A"]), rel=1e-9)
    assert stats["mean_norm4"] == pytest.approx(float(row["B"]), rel=1e-9)
    error = 0 if stats["exact"] else 4 * stats["trace_h2_stderr"]
    assert stats["trace_h2"] == pytest.approx(float(row["C"]), rel=1e-9, abs=error)
    y_mean = None if row["y_mean"] == "-" else pytest.approx(float(row["y_mean"]), rel=1e-9)
    assert data["y_mean"] == y_mean


def check_reads_alike(row, folder, rank_counts=(1, 3)):
    outputs = [result(*arguments(row), ranks=ranks, cwd=folder) for ranks in rank_counts]
    for output in outputs:
        check_values(row, output)
    assert len({output["data"]["checksum"] for output in outputs}) == 1


def is_refused(row):
    """Whether an HDF5 filter is there depends on the machine."""
    if row["expect"] != "either":
        return row["expect"] == "refuse"
    try:
        call(*arguments(row), cwd=CASES)
    except AssertionError:
        return True
    return False


@pytest.mark.parametrize("row", rows_of(CASES / "cases.tsv"))
def test_case(row):
    if not is_refused(row):
        check_reads_alike(row, CASES, (1, 3, 8) if row["file"] == "five_rows.csv" else (1, 3))
        return
    alone, shared = (refusal(*arguments(row), ranks=ranks, cwd=CASES) for ranks in (1, 3))
    assert alone == shared
    assert row["file"] in alone
    cause = alone.replace(row["file"], "").lower()
    assert any(word in cause for word in row["must_say"].split("|")), alone


@pytest.mark.parametrize("row", rows_of(PUBLIC_DATA / "manifest.tsv"))
def test_public_file(row):
    check_reads_alike(row, public_file(row["file"]).parent)

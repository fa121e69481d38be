"""What critbatch-report refuses, and what it does to its folder."""

import errno
import os
import shutil

import h5py
import pytest

from critbatch.archive import read_archives
from critbatch.report import page
from critbatch.report.command import main
from critbatch.report.provenance import provenance
from support.program import ROOT
from support.studies import shared_studies

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.fixture
def studies(tmp_path_factory):
    return shared_studies(tmp_path_factory)


def report(*archives, folder):
    return main([*map(str, archives), "-o", str(folder)])


def missing(studies, path):
    return "No such file"


def directory(studies, path):
    path.mkdir()
    return "not a file"


def pipe(studies, path):
    os.mkfifo(path)
    return "not a file"


def empty(studies, path):
    path.touch()
    return "not an HDF5 file"


def foreign(studies, path):
    with h5py.File(path, "w") as file:
        file["x"] = [1, 2, 3]
    return "not a critbatch archive"


def newer(studies, path):
    studies.altered("stats", path, {"format_version": 2})
    return "version 2 is newer"


def cut_short(studies, path):
    whole = studies.path("run").read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    return "damaged"


def garbled(studies, path):
    with h5py.File(studies.path("run")) as file:
        stored = file["runs/0000/loss"][()].tobytes()
    path.write_bytes(studies.path("run").read_bytes().replace(stored, b"\1" + stored[:-1]))
    return "damaged"


def zeroed(studies, path):
    """The HDF5 library would never return from this one."""
    content = bytearray(studies.path("run").read_bytes())
    place = content.index(b"GCOL") + 200
    content[place : place + 512] = bytes(512)
    path.write_bytes(content)
    return "damaged"


def uneven(studies, path):
    with h5py.File(studies.altered("run", path, {}), "r+") as file:
        del file["runs/0000/loss"]
        file["runs/0000/loss"] = [1.0, 0.5]
    return "differ in length"


@pytest.mark.parametrize(
    "make", [missing, directory, pipe, empty, foreign, newer, cut_short, garbled, zeroed, uneven]
)
def test_a_bad_archive_is_refused_before_anything_is_written(make, studies, tmp_path, capfd):
    reason = make(studies, tmp_path / "bad.h5")
    assert report(studies.path("stats"), tmp_path / "bad.h5", folder=tmp_path / "report") == 2
    output, message = capfd.readouterr()
    assert (output, message.count("\n")) == ("", 1)
    assert message.startswith(f"critbatch-report: error: {tmp_path / 'bad.h5'}: ")
    assert reason in message
    assert not (tmp_path / "report").exists()


def test_an_output_that_is_a_file_is_refused_and_kept(studies, tmp_path, capfd):
    (tmp_path / "notes").write_text("mine")
    for output in (tmp_path / "notes", tmp_path / "notes" / "inside"):
        assert report(studies.path("stats"), folder=output) == 2
        assert "cannot write the report" in capfd.readouterr().err
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_date_and_each_try_are_told(studies, tmp_path):
    dates = {"created": "2026-03-01T10:20:30Z", "updated": "2026-03-02T04:05:06Z"}
    path = studies.altered("stats", tmp_path / "a.h5", dates | {"machine/cpu": "EPYC"})
    older = told(ROOT / "tests" / "releases" / "format1-sweep.h5")
    assert {"created", "time", "try 1", "ranks"} & older.keys() == {"ranks"}
    with h5py.File(path, "r+") as file:
        file.pop("attempts", None)
        first = file.create_group("attempts/0000")
        first.attrs.update(started=dates["created"], ranks=8, seconds=5400.0, slurm_job_id="71")
        first["hosts"] = ["n1", "n2"]
    once = told(path)
    assert (once["created"], once["last written"]) == (
        "2026-03-01 10:20 UTC",
        "2026-03-02 04:05 UTC",
    )
    assert (once["ranks"], once["time"], once["cpu"]) == ("1", "90 min", "EPYC")
    with h5py.File(path, "r+") as file:
        file.create_group("attempts/0001").attrs.update(ranks=1, seconds=12.0)
    twice = told(path)
    assert (
        twice["try 1"] == "8 ranks for 90 min from 2026-03-01 10:20 UTC on n1, n2 in Slurm job 71"
    )
    assert twice["try 2"] == "1 rank for 12 s"
    assert "ranks" not in twice


def told(path):
    (archive,) = read_archives([path])
    return {key: text.replace("\N{NO-BREAK SPACE}", " ") for key, text in provenance(archive)}


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_new_report_replaces_only_the_old_and_a_failed_one_nothing(
    studies, tmp_path, monkeypatch
):
    assert report(studies.path("stats"), folder=tmp_path) == 0
    (tmp_path / "figures" / "mine.png").write_text("mine")
    before = contents(tmp_path)
    assert "figures/spectrum.pdf" in before

    def full_disk(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(page, "write_tables", full_disk)
        assert report(studies.path("scale"), folder=tmp_path) == 1
    assert contents(tmp_path) == before

    assert report(studies.path("scale"), folder=tmp_path) == 0
    after = contents(tmp_path)
    assert {"figures/mine.png", "figures/time-split.pdf"} <= set(after)
    assert not {"figures/spectrum.pdf", "tables/stats.csv"} & set(after)


def test_an_archive_from_before_the_first_result_is_shown_as_unfinished(studies, tmp_path):
    line = "critbatch study DATA -o early"
    changes = {"status": "running", "options/command_line": line}
    path = studies.altered("sweep", tmp_path / "early.h5", changes)
    with h5py.File(path, "r+") as file:
        for part in ("stats", "batches", "runs", "sweeps"):
            del file[part]
    other = shutil.copy(path, tmp_path / "other.h5")
    assert report(path, other, folder=tmp_path / "report") == 0
    text = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert text.count("early.h5 is unfinished") == 1
    assert text.count(line) == 1 and "other.h5, from that study" in text
    assert "nothing to draw yet" in text

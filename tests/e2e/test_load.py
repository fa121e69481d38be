"""critbatch.load against the JSON of the command that wrote the archive."""

import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import critbatch
from support.datasets import saved
from support.program import ROOT, result
from support.studies import COLUMN_NAMES, NOISY, PLANTED, TAG, shared_studies

pytestmark = pytest.mark.xdist_group("analysis")


@pytest.fixture
def studies(tmp_path_factory):
    return shared_studies(tmp_path_factory)


def assert_rows(frame, objects):
    assert len(frame) == len(objects) > 0
    for (_, row), expected in zip(frame.iterrows(), objects, strict=True):
        for key, value in expected.items():
            if value is None:
                assert pd.isna(row.get(key)), key
            elif not isinstance(value, list | dict):
                assert row[key] == value, key


def test_the_package_has_the_version_of_the_program(studies):
    assert critbatch.__version__ == studies.json("stats")["machine"]["version"]


def test_a_sweep_has_every_scalar_of_its_json(studies):
    tables, output = critbatch.load(studies.path("sweep")), studies.json("sweep")
    assert_rows(tables["stats"], [output["stats"]])
    for name in ("batches", "runs", "sweeps"):
        assert_rows(tables[name], output[name])
    points = [p | {"target": s["target"]} for s in output["sweeps"] for p in s["points"]]
    assert_rows(tables["sweep_points"], points)
    assert list(tables["eigenvalues"]["eigenvalue"]) == output["stats"]["eigenvalues"]
    assert tables["plan"].empty


def test_a_plan_has_its_choices_grid_and_timings(studies):
    tables, output = critbatch.load(studies.path("plan")), studies.json("plan")
    assert_rows(tables["plan"], [output["plan"]])
    assert_rows(tables["plan_choices"], output["plan"]["choices"])
    assert_rows(tables["scale_points"], output["scale"]["points"])
    assert tables["scale"]["model_row_seconds"].item() == output["scale"]["model"]["row_seconds"]
    grid = tables["plan_grid"].pivot(index="ranks", columns="batch", values="seconds")
    np.testing.assert_array_equal(grid, np.array(output["plan"]["grid"]["seconds"], dtype=float))


def test_trajectories_are_long_and_the_repeats_average_to_them(studies):
    tables = critbatch.load(studies.path("run"))
    for index, run in enumerate(studies.json("run")["runs"]):
        own = tables["trajectories"][tables["trajectories"]["run"] == index]
        for key in ("step", "error", "loss", "predicted_loss"):
            np.testing.assert_array_equal(own[key], np.array(run[key], dtype=float))
        np.testing.assert_array_equal(own["rows_seen"], own["step"] * run["batch"])
        each = tables["repeats"][tables["repeats"]["run"] == index]
        assert each["repeat"].nunique() == run["repeats"]
        np.testing.assert_allclose(each.groupby("step")["loss"].mean(), run["loss"], rtol=1e-12)


def test_several_archives_stack_with_source_generator_and_tags(studies):
    paths = [studies.path(name) for name in ("sweep", "noisy", "named")]
    stats = critbatch.load(*paths)["stats"]
    assert list(stats["archive"]) == list(map(str, paths))
    assert list(stats["source"][:2]) == [PLANTED, NOISY]
    np.testing.assert_array_equal(stats["generator_decay"], [1, 0.5, np.nan])
    assert list(stats["tag_site"][:2]) == ["north", "south"]
    assert stats["tag_note"][2] == TAG
    pd.testing.assert_frame_equal(critbatch.load(iter(paths), paths[0])["stats"], stats)


def test_the_solution_has_a_row_for_each_column_and_output(studies, tmp_path):
    named = critbatch.load(studies.path("named"))["solution"]
    assert list(named["name"]) == COLUMN_NAMES[:1] + COLUMN_NAMES[2:]

    x = np.random.default_rng(1).normal(size=(30, 3))
    weights = np.arange(6.0).reshape(3, 2)
    result("stats", *saved(tmp_path, x, x @ weights), "-o", tmp_path / "a.h5")
    solution = critbatch.load(tmp_path / "a.h5")["solution"]
    found = solution.pivot(index="column", columns="output", values="weight")
    np.testing.assert_allclose(found, weights, atol=1e-12)


def test_an_unfinished_archive_loads_and_says_so(studies):
    runs = critbatch.load(studies.path("stopped"))["runs"]
    assert set(runs["status"]) == set(runs["outcome"]) == {"stopped"}
    assert runs["steps_to_target"].isna().all()


def test_refusals_are_exceptions_that_name_the_file(tmp_path):
    with pytest.raises(critbatch.ArchiveError, match=r"absent\.h5: No such file"):
        critbatch.load(tmp_path / "absent.h5")
    with pytest.raises(ValueError, match="at least one"):
        critbatch.load([])


def test_foreign_files_are_passed_over_on_request_but_damaged_ones_are_not(studies, tmp_path):
    (tmp_path / "notes.txt").write_text("no archive")
    h5py.File(tmp_path / "data.h5", "w").close()
    foreign = [tmp_path / "notes.txt", tmp_path / "data.h5", tmp_path]
    with pytest.raises(critbatch.ArchiveError, match="not a critbatch archive"):
        critbatch.load(foreign)
    with pytest.warns(critbatch.Warning) as caught:
        tables = critbatch.load(foreign, studies.path("stats"), skip_foreign=True)
    assert [str(each.message).split(":")[0] for each in caught] == [f"skipped {p}" for p in foreign]
    assert list(tables["archives"]["command"]) == ["stats"]

    (tmp_path / "cut.h5").write_bytes(Path(studies.path("stats")).read_bytes()[:3000])
    with pytest.raises(critbatch.ArchiveError, match="damaged"):
        critbatch.load(tmp_path / "cut.h5", skip_foreign=True)


@pytest.mark.filterwarnings("ignore::critbatch.Warning")
def test_every_frame_has_the_columns_of_the_manual(studies, tmp_path):
    table = (ROOT / "docs" / "report.md").read_text().split("| frame |")[1].split("\n\n")[0]
    documented = {
        name: set(re.findall(r"`([a-z_0-9]+)`", columns)) - {"plan_choices", "plan_grid"}
        for _, names, _, columns, _ in (line.split("|") for line in table.splitlines()[2:])
        for name in re.findall(r"`(\w+)`", names)
    }
    result("stats", *saved(tmp_path, np.eye(3), np.ones(3)), "-o", tmp_path / "unnamed.h5")
    for path in (tmp_path / "unnamed.h5", tmp_path / "x.npy", *map(studies.path, ("run", "plan"))):
        tables = critbatch.load(path, skip_foreign=True)
        assert tables.keys() == documented.keys()
        for name, columns in documented.items():
            assert columns | {"archive", "command", "status", "source"} <= set(tables[name]), name

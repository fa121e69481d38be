"""Finding archives again, and telling them apart."""

import os
import re
import shutil

import h5py
import numpy as np
import pytest

from support.archives import alter, retimed
from support.program import call, refusal, result, warnings_of
from support.releases import FIRST_RELEASE, unpack

DATA = "gaussian:rows=300,columns=8,decay=1,noise=0.05"
SWEEP = ["sweep", DATA, "--batch=1..64", "--target=0.1,0.02", "--repeats=3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("archives")
    methods = ["--method=sgd", "--method=nesterov"]
    call("study", *SWEEP[1:], *methods, "--tag=a=1", "--tag=b=x", "-o", made / "study")
    call("stats", DATA, "--tag=a=1", "-o", made / "stats")
    call("run", DATA, "--batch=1,16,2", "--target=0.1", "--tag=a=2", "-o", made / "run.h5")
    call(*SWEEP, "-o", made / "sweep.h5")
    return made


def listed(*arguments, **keywords):
    return {entry["path"]: entry for entry in result("list", *arguments, **keywords)["archives"]}


@pytest.mark.sanitized
def test_each_archive_is_listed_with_its_answer(folder):
    found = listed(cwd=folder)
    assert len(found) == 6
    whole = {path: result("show", folder / path) for path in found}
    for path, entry in found.items():
        for key in ("created", "updated", "command", "status", "tags"):
            assert entry[key] == whole[path][key]
        assert (entry["sources"], entry["rows"]) == ([DATA], 300)
    assert [entry["created"] for entry in found.values()] == sorted(
        shown["created"] for shown in whole.values()
    )
    sources = {
        "./stats": lambda shown: shown["stats"],
        "./run.h5": lambda shown: shown["runs"][1],
        "./study/sweep.h5": lambda shown: shown["sweeps"][1],
        "./study/scale.h5": lambda shown: shown["scale"]["model"],
        "./study/plan.h5": lambda shown: shown["plan"],
    }
    for path, source in sources.items():
        assert (
            found[path]["answer"] and found[path]["answer"].items() <= source(whole[path]).items()
        )
    assert found["./study/scale.h5"]["methods"] == found["./study/plan.h5"]["methods"]
    assert found["./study/plan.h5"]["methods"] == ["sgd", "nesterov"]

    _, *lines = call("list", cwd=folder).stdout.splitlines()
    assert [line.split()[2] for line in lines] == list(found)
    (line,) = [line for line in lines if "./sweep.h5" in line]
    assert f"b_knee {whole['./sweep.h5']['sweeps'][1]['b_knee']:.1f} to loss 0.02" in line


@pytest.mark.sanitized
def test_wide_characters_and_accents_keep_the_columns_in_line(folder, tmp_path):
    for name in ("abcdef", "房价数", "e\u0301te\u0301s-é"):  # each six columns wide
        shutil.copy(folder / "run.h5", tmp_path / name)
    lines = call("list", cwd=tmp_path).stdout.splitlines()[1:]
    assert [re.search(r"\S( +)run +complete", line)[1] for line in lines] == ["  "] * 3


def test_a_long_generator_stands_under_its_heading(tmp_path):
    data = "gaussian:rows=200,columns=16,decay=1.25,noise=0.125,signal=0,seed=12345"
    call("stats", data, "-o", tmp_path / "a.h5")
    heading, line = call("list", tmp_path).stdout.splitlines()
    assert heading.index("answer") == line.index("b_c ")


def test_tags_choose_among_them(folder):
    assert len(listed(folder, "--tag=a=1")) == 4
    assert len(listed(folder, "--tag=a=1", "--tag=b=x", ranks=2)) == 3
    assert listed(folder / "run.h5", "--tag=a=1") == {}
    assert "no archive with those tags" in call("list", folder, "--tag=a=3").stderr


def test_a_stopped_sweeps_answer_is_not_called_final(folder, tmp_path):
    call(*SWEEP, "--time-limit=0s", "-o", tmp_path / "stopped.h5", status=75)
    lines = call("list", folder / "sweep.h5", tmp_path).stdout.splitlines()[1:]
    assert sorted(("stopped" in line, "so far" in line) for line in lines) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("command", ["show", "plan"])
def test_a_studys_folder_is_refused_with_the_names_of_its_archives(folder, command):
    assert "sweep.h5" in refusal(command, folder / "study")


@pytest.mark.sanitized
def test_what_is_no_sound_archive_is_passed_over_with_a_note(folder, tmp_path):
    whole = (folder / "run.h5").read_bytes()
    (tmp_path / "a\nb \x1b[2J.h5").write_bytes(whole)
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.h5").touch()
    (tmp_path / "gone.h5").symlink_to("nowhere")
    with h5py.File(tmp_path / "theirs", "w") as file:
        file["X"] = np.eye(2)
    (tmp_path / "slurm-1.out").write_text("a log")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(".")
    (tmp_path / ".run.h5.1234.tmp").write_bytes(whole)

    done = call("list", tmp_path)
    assert len(done.stdout.splitlines()) == 2 and "\x1b" not in done.stdout
    assert "passed over 3 files" in done.stderr
    notes = warnings_of(result("list", tmp_path), "not_listed")
    assert len(notes) == 4
    for name in ("cut.h5", "empty.h5", "gone.h5", "theirs"):
        assert any(name in note for note in notes)
    assert "absent" in refusal("list", tmp_path, tmp_path / "absent")


def test_released_archives_are_listed_without_a_date_and_equal_themselves(tmp_path):
    unpack(FIRST_RELEASE, tmp_path)
    paths = list(tmp_path.glob("*.h5"))
    found = listed(tmp_path)
    assert sorted(found) == sorted(map(str, paths))
    assert {entry["created"] for entry in found.values()} == {None}
    assert call("list", tmp_path).stdout.count("no date") == len(paths)
    assert found[str(tmp_path / "sweep.h5")]["methods"] == ["sgd"]
    assert all(result("diff", path, path)["same"] for path in paths)


def differences(first, second):
    found = result("diff", first, second, status=3)
    return {
        part: [entry["key"] for entry in found[part]] for part in ("data", "options", "results")
    }


@pytest.mark.parametrize(
    ("line", "data", "options"),
    [
        pytest.param([*SWEEP, "--seed=1"], [], ["--seed"], marks=pytest.mark.sanitized),
        ([*SWEEP, "--method=momentum"], [], ["--method"]),
        ([*SWEEP, "--ridge=0.1"], [], ["--ridge"]),
        ([*SWEEP, "--center"], ["--center"], []),
        (["sweep", f"{DATA},seed=1", *SWEEP[2:]], ["checksum", "sources"], []),
        (["predict", *SWEEP[1:], "--steps=1e6"], [], ["command"]),
    ],
)
def test_diff_names_the_cause(folder, tmp_path, line, data, options):
    call(*line, "-o", tmp_path / "other.h5")
    found = differences(folder / "sweep.h5", tmp_path / "other.h5")
    assert (found["data"], found["options"]) == (data, options)
    assert "sweeps/1/b_knee" in found["results"]
    printed = call("diff", folder / "sweep.h5", tmp_path / "other.h5", status=3).stdout
    assert all(f"{key}: " in printed for key in data + options) and len(printed.splitlines()) < 20


def test_ranks_tags_formats_and_spelt_out_defaults_are_no_difference(tmp_path):
    table = np.random.default_rng(0).normal(size=(100, 4))
    np.save(tmp_path / "x.npy", table)
    np.savetxt(tmp_path / "x.csv", table, delimiter=",", header="a,b,c,d", comments="")
    first = result("sweep", "x.npy", "--y-column=4", "-o", "a.h5", cwd=tmp_path)
    batches = ",".join(str(point["batch"]) for point in first["sweeps"][0]["points"])
    second = ["x.csv", "--y-column=d", "--tag=a=b", "--kernel=portable", f"--batch={batches}"]
    call("sweep", *second, "--seed=0", "-o", "b.h5", cwd=tmp_path, ranks=3)
    done = call("diff", "a.h5", "b.h5", cwd=tmp_path)
    assert done.stdout == done.stderr == ""
    call("sweep", "x.csv", "--y-column=a", "-o", "c.h5", cwd=tmp_path)
    found = differences(tmp_path / "a.h5", tmp_path / "c.h5")
    assert (found["data"], found["options"]) == (["checksum", "sources", "--y-column"], [])


def test_nor_are_the_rounding_errors_of_an_exact_fit(tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 4))
    np.save(tmp_path / "x.npy", np.c_[x, x @ [1e3, 2e3, 3e3, 4e3]])
    line = ["run", "x.npy", "--y-column=-1", "--center", "--holdout=0.2", "--weights"]
    line += ["--noise-scale", "--batch=8", "--steps=400"]
    one = result(*line, "-o", "a.h5", cwd=tmp_path)
    three = result(*line, "-o", "b.h5", cwd=tmp_path, ranks=3)
    assert one["runs"][0]["b_simple"][-1] != pytest.approx(three["runs"][0]["b_simple"][-1])
    assert call("diff", "a.h5", "b.h5", cwd=tmp_path).stdout == ""


def test_a_changed_result_is_found_though_nothing_explains_it(folder, tmp_path):
    changed = shutil.copy(folder / "run.h5", tmp_path)
    run = result("show", changed)["runs"][2]
    run["loss"][1] *= 1.001
    alter(changed, "runs/0002/loss", run["loss"])
    found = result("diff", folder / "run.h5", changed, status=3)
    (entry,) = found["results"]
    assert (entry["key"], entry["second"]) == ("runs/2/loss/1", run["loss"][1])
    assert found["data"] == found["options"] == []


def test_plans_are_compared_only_where_their_timings_are_the_same(folder, tmp_path):
    sweep, scale, plan = (folder / "study" / f"{name}.h5" for name in ("sweep", "scale", "plan"))
    call("plan", sweep, scale, "--max-ranks=4", "-o", tmp_path / "wider.h5")
    found = differences(plan, tmp_path / "wider.h5")
    assert found["options"] == ["--max-ranks"] and "plan/choices (length)" in found["results"]
    slower = retimed(scale, tmp_path / "slower.h5", lambda ranks, batch: 1e-3 * batch)
    call("plan", sweep, slower, "-o", tmp_path / "later.h5")
    assert "different timings" in call("diff", plan, tmp_path / "later.h5").stderr
    call("plan", sweep, "-o", tmp_path / "merged.h5")
    assert differences(plan, tmp_path / "merged.h5")["results"] == ["plan/ranks"]


def test_diff_refuses_what_it_cannot_compare(folder, tmp_path):
    assert "two archives" in refusal("diff", folder / "run.h5")
    (tmp_path / "text").write_text("no archive")
    assert "not a critbatch archive" in refusal("diff", folder / "run.h5", tmp_path / "text")

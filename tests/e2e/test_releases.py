"""What a release wrote, printed and offered still holds. tests/releases/record keeps a release."""

import json
import re
import shlex

import pytest

import critbatch
from critbatch.report.command import main as report
from support.archives import archived, assert_agree, assert_same_tree, leaves
from support.program import BUILD, ROOT, call, result, warnings_of
from support.releases import RELEASES, unpack
from support.scripts import shell

FOLDERS = sorted(path.parent for path in RELEASES.glob("*/options.txt"))
LIBRARY = BUILD / "lib" / "libcritbatch.so"
STOPPED = 75

each_release = pytest.mark.parametrize("release", FOLDERS, ids=lambda path: path.name)


def each_record(pattern="*"):
    """A record is the JSON that a command printed, beside the archive that it wrote."""
    paths = sorted(RELEASES.glob(f"*/{pattern}.json"))
    assert paths
    return pytest.mark.parametrize("record", paths, ids=lambda p: f"{p.parent.name}-{p.stem}")


@pytest.fixture
def printed(record, tmp_path, monkeypatch):
    unpack(record.parent, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(record.read_text())


def saved_step(archive):
    """The one step in the private state, wherever a version keeps it."""
    (step,) = (v for at, v in leaves(archived(archive)["resume"]).items() if at.endswith("/step"))
    return step


def kinds(tree, path=""):
    """The types at each path, where the items of a list share one."""
    found = {(path, type(tree))}
    if isinstance(tree, dict):
        found.update(*(kinds(value, f"{path}/{key}") for key, value in tree.items()))
    elif isinstance(tree, list):
        found.update(*(kinds(item, f"{path}[]") for item in tree))
    return found


def assert_same_numbers(now, then, parts):
    """Later versions may add keys, fill nulls and reword messages."""
    expected = {
        path: leaf
        for path, leaf in leaves({part: then.get(part) for part in parts}).items()
        if leaf is not None and not path.endswith(("seconds", "message"))
    }
    found = leaves(now)
    # The predictor may choose another basis, which moves it by far less than its own error.
    for is_predicted, tolerance in ((False, 1e-9), (True, 1e-3)):
        paths = [path for path in expected if ("/predicted_" in path) == is_predicted]
        assert_agree(
            *({path: side.get(path) for path in paths} for side in (found, expected)), tolerance
        )
    for name in ("runs", "sweeps"):
        assert len(now.get(name, [])) == len(then.get(name, []))
    steps = [[run["step"] for run in output.get("runs", [])] for output in (now, then)]
    assert steps[0] == steps[1]


@each_record()
def test_show_gives_what_was_printed(printed):
    archive = printed["options"]["output"]
    shown = result("show", archive)
    assert shown == printed and kinds(shown) == kinds(printed)
    assert printed["data"]["sources"][0] in call("show", archive).stdout


@each_record()
def test_plan_takes_the_archive(printed):
    archives = [printed["options"]["output"]]
    if printed["data"].get("generator"):
        # Its rows depend on libm, so no sweep made here is sure to have their checksum.
        assert "no archive holds steps" in call("plan", *archives, status=2).stderr
        return
    if printed["command"] != "plan":
        # A sweep of today must count as one of the same data.
        line = printed["options"]["arguments"]
        data = [*line[1 : line.index("--batch")], "--sampling", printed["options"]["sampling"]]
        call("sweep", *data, "--batch", 2, "--steps", 100, "--target", 0.9, "-o", "new.h5")
        archives.append("new.h5")
    merged = result("plan", *archives)
    assert bool(warnings_of(merged, "unfinished_archive")) == (printed["status"] == "stopped")
    for part in {"data", "stats", "scale"} & printed.keys():
        kept = {at: leaf for at, leaf in leaves(printed[part]).items() if "/model" not in at}
        assert kept.items() <= leaves(merged[part]).items()  # the cost model is fitted anew
    for then, now in zip(printed.get("sweeps", []), merged["sweeps"], strict=False):
        assert [p["steps"] for p in now["points"]] == [p["steps"] for p in then["points"]]
        assert now["b_knee"] == (then["b_knee"] and pytest.approx(then["b_knee"], rel=1e-6))


@each_record()
def test_load_has_every_row(printed):
    tables = critbatch.load(printed["options"]["output"])
    runs = printed.get("runs", [])
    parts = {
        "stats": [printed["stats"]] if "stats" in printed else [],
        "batches": printed.get("batches", []),
        "runs": runs,
        "sweeps": printed.get("sweeps", []),
        "sweep_points": [p for sweep in printed.get("sweeps", []) for p in sweep["points"]],
        "scale_points": printed.get("scale", {}).get("points", []),
        "plan_choices": printed.get("plan", {}).get("choices", []),
    }
    for name, objects in parts.items():
        for row, expected in zip(tables[name].to_dict("records"), objects, strict=True):
            scalars = {k: v for k, v in expected.items() if isinstance(v, int | float | str)}
            assert scalars.items() <= row.items()
    for curve in ("step", "loss", "predicted_loss"):
        if values := [value for run in runs for value in run[curve] or []]:
            assert tables["trajectories"][curve].dropna().tolist() == values


@each_release
def test_the_report_has_every_archive(release, tmp_path):
    unpack(release, tmp_path)
    archives = sorted(tmp_path.glob("*.h5"))
    assert report([*map(str, archives), "-o", str(tmp_path / "report")]) == 0
    page = (tmp_path / "report" / "index.html").read_text()
    assert archives and [path.name for path in archives if path.name not in page] == []


@pytest.mark.sanitized
@each_record()
def test_the_command_line_gives_the_same_keys_and_trajectories(printed, tmp_path):
    stopped = printed["status"] == "stopped"
    if not stopped:
        (tmp_path / printed["options"]["output"]).unlink()
    line, ranks = printed["options"]["arguments"], printed["machine"]["ranks"]
    # A sweep raced every batch then, and a wide one had no estimate to start from.
    races = printed["command"] == "sweep" and printed["stats"]["exact"] and not stopped
    line = [line[0], "--race", *line[1:]] if races else line
    now = json.loads(call(*line, ranks=ranks, status=STOPPED if stopped else 0).stdout)

    found = kinds(now)
    keys = {path for path, _ in found}
    missing = {
        (path, kind)
        for path, kind in kinds(printed) - found
        # A null may be filled since, and timings decide what is null or warned of in a scale.
        if not (path in keys and kind is type(None))
        and not (printed["command"] == "scale" and path.startswith("/warnings[]"))
        and not (printed["command"] == "scale" and (path, type(None)) in found)
    }
    assert missing == set()
    if ("--alpha" in line or races) and not stopped:
        assert_same_numbers(now, printed, ["runs"])


@pytest.mark.sanitized
@each_record("*-stopped")
def test_a_stopped_archive_ends_as_the_unbroken_command_did(record, printed):
    assert printed["status"] == "stopped"
    unbroken = json.loads(record.with_name(record.name.replace("-stopped", "")).read_text())
    line, archive = printed["options"]["arguments"], printed["options"]["output"]
    # It goes on from the saved step: starting again would give the same end.
    step = saved_step(archive)
    call(*line, status=STOPPED)
    assert saved_step(archive) == step + 1 > 2
    resumed = result(*line, "--time-limit", "1h")
    assert_same_numbers(resumed, unbroken, ["status", "runs", "sweeps"])


@each_release
@pytest.mark.parametrize("headers", ["released", "present"])
def test_the_example_prints_the_same(release, headers, tmp_path):
    include = (release if headers == "released" else ROOT) / "include"
    places = [
        f"--define-variable=includedir={include}",
        f"--define-variable=libdir={LIBRARY.parent}",
    ]
    flags = shell("pkg-config", *places, "--cflags", "--libs", BUILD / "critbatch.pc").stdout
    flags = [*shlex.split(flags), f"-Wl,-rpath,{LIBRARY.parent}", "-lm"]
    program = tmp_path / "example"
    shell("cc", "-std=c11", "-Wall", "-Werror", release / "example.c", "-o", program, *flags)
    done = shell(ROOT / "tests" / "launch", 2, program)
    assert done.stdout == (release / "example.txt").read_text()


@each_release
def test_every_function_is_still_exported(release):
    headers = "".join(path.read_text() for path in release.glob("include/critbatch/*.h"))
    declared = set(re.findall(r"CB_API[^;(#]*\b(cb_\w+)\(", headers))
    exported = shell("nm", "--dynamic", "--defined-only", LIBRARY).stdout.split()
    assert declared and declared - set(exported) == set()


@each_release
def test_every_option_is_still_offered(release):
    rows = [line.split(" ", 1) for line in (release / "options.txt").read_text().splitlines()]
    helps = {command: call(command, "--help").stdout for command in dict(rows)}
    lost = [row for row in rows if not re.search(rf"^  (-., )?{row[1]}\s", helps[row[0]], re.M)]
    assert rows and lost == []


def test_archives_of_format_1_stay_readable():
    """critbatch 0.1.0 wrote these. They stand for users' files: never write them anew."""
    paths = [RELEASES / "format1-sweep.h5", RELEASES / "format1-scale.h5"]
    for path in paths:
        assert_same_tree(archived(path), result("show", path))
    assert "b_knee = 8.7" in call("show", paths[0]).stdout
    assert "399 ns" in call("show", paths[1]).stdout
    planned = result("plan", *paths)
    assert (planned["data"]["checksum"], planned["plan"]["ranks"]) == ("2acb0c64c9aba263", 1)

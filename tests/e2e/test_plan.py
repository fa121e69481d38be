"""The plan command, on real archives. test_cost_model.c checks its choices in closed form."""

import json
import math
import re
import shutil

import numpy as np
import pytest

from support.archives import alter, retimed
from support.program import PROGRAM, call, refusal, result, warnings_of
from support.scripts import shell
from support.slurm import private_slurm

pytestmark = pytest.mark.xdist_group("plan")

DATA = "gaussian:rows=500,columns=10,decay=1"
TIMING = ["--batch", "1,16,256", "--steps", 20, "--repeats", 3]


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    commands = {
        "sweep": ["sweep", DATA, "--batch", "1..256", "--target", "1e-2,1e-4"],
        "predict": ["predict", DATA, "--batch", "1..1024", "--target", "1e-4"],
        "scale": ["scale", DATA, *TIMING],
    }
    for name, command in commands.items():
        call(*command, "-o", folder / f"{name}.h5", ranks=2 if name == "scale" else 1)
    return {name: folder / f"{name}.h5" for name in commands}


def cheap_rows(ranks, batch):
    return 1e-7 + 1e-8 * batch / ranks + 1e-5 * (ranks - 1)


def costly_rows(ranks, batch):
    return 1e-3 + 1e-3 * batch / ranks + 1e-6 * (ranks - 1)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("seconds", "ranks", "words"),
    [(cheap_rows, 1, "Use one rank,"), (costly_rows, 2, "Use 2 ranks on one node,")],
)
def test_the_plan_is_the_best_of_steps_times_timings(archives, tmp_path, seconds, ranks, words):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", seconds)
    output = result("plan", archives["sweep"], scale)
    plan = output["plan"]
    assert plan["target"] == 1e-4
    assert plan["ranks"] == plan["slurm"]["ntasks"] == ranks
    assert plan["recommendation"].startswith(words)
    assert not plan["extrapolated"]

    points = {point["batch"]: point for point in output["sweeps"][1]["points"]}
    assert plan["grid"]["batch"] == list(points)
    for choice, row in zip(plan["choices"], plan["grid"]["seconds"], strict=True):
        for batch, planned in zip(points, row, strict=True):
            tolerance = 1e-9 if batch in (1, 16, 256) else 0.15
            expected = math.ceil(points[batch]["steps"]) * seconds(choice["ranks"], batch)
            assert planned == pytest.approx(expected, rel=tolerance)
        assert choice["seconds"] == pytest.approx(min(row))
        assert choice["alpha"] == points[choice["batch"]]["alpha"]
    assert plan["at_b_c"]["batch"] == round(output["stats"]["b_c"])
    assert "b_c" in plan["recommendation"]
    assert "the excess loss falls to 0.0001 of its start" in plan["recommendation"]
    assert not {"noisy_timings", "poor_cost_fit"} & {w["code"] for w in output["warnings"]}


@pytest.mark.sanitized
def test_what_was_not_timed_is_marked(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", costly_rows)
    command = ["plan", archives["predict"], scale, "--max-ranks", 12, "--ranks-per-node", 4]
    output = result(*command)
    choices = output["plan"]["choices"]
    assert [(c["ranks"], c["nodes"]) for c in choices] == [(1, 1), (2, 1), (4, 1), (8, 2), (12, 3)]
    assert [c["extrapolated"] for c in choices] == [False, False, True, True, True]
    assert all(choice["steps_predicted"] for choice in choices)
    assert "the network" in choices[-1]["extrapolation"]
    assert warnings_of(output, "network_assumed")

    slow = result(*command, "--latency", 1, "--bandwidth", 1e9)
    assert not warnings_of(slow, "network_assumed")
    assert slow["plan"]["choices"][-1]["allreduce_seconds"] == pytest.approx(2, rel=0.01)
    assert slow["plan"]["nodes"] == 1


def test_a_step_is_never_priced_in_part_and_a_flat_sweep_has_no_knee(archives, tmp_path):
    call("predict", DATA, "--batch", "64..1024", "--target", 0.999, "-o", tmp_path / "loose.h5")
    output = result("plan", tmp_path / "loose.h5", archives["scale"])
    assert max(point["predicted_steps"] for point in output["sweeps"][0]["points"]) < 0.1
    for choice in output["plan"]["choices"]:
        assert (choice["steps"], choice["seconds"]) == (1, choice["step_seconds"])
    assert "1 step, which takes" in output["plan"]["recommendation"]

    (tmp_path / "flat.csv").write_text("batch,steps\n8,500\n16,500\n32,501\n64,502\n")
    flat = result("plan", tmp_path / "flat.csv")
    assert (flat["sweeps"][0]["fit_status"], flat["sweeps"][0]["b_knee"]) == ("flat", None)
    assert "add smaller batches" in warnings_of(flat, "flat")[0]


def test_ranks_come_in_whole_nodes_and_stop_paying_at_the_fastest(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", costly_rows)
    line = ["plan", archives["predict"], scale, "--ranks-per-node", 48, "--latency", 0.01]
    plan = result(*line, "--max-ranks", 256)["plan"]
    choices = plan["choices"]
    assert [c["ranks"] for c in choices] == [1, 2, 4, 8, 16, 32, 48, 96, 192, 240]
    assert plan["ranks_limit"] == min(choices, key=lambda c: c["seconds"])["ranks"] == 48
    limit = "stop paying at 48: at the batches that were tried, more are projected to be slower"
    assert limit in plan["recommendation"]
    for choice in choices:
        hours = choice["ranks"] * (choice["seconds"] + choice["setup_seconds"]) / 3600
        assert choice["charged_core_hours"] == pytest.approx(hours)
        assert choice["charged_core_hours"] > choice["core_hours"]

    few = result(*line, "--consider-ranks", "7,3")["plan"]
    assert [(c["ranks"], c["speedup"] > 1) for c in few["choices"]] == [(3, False), (7, True)]
    assert not few["ranks_limit_reached"] and "stop paying" not in few["recommendation"]
    assert "above --max-ranks" in refusal(*line, "--consider-ranks", 7, "--max-ranks", 4)


@pytest.mark.parametrize(("spread", "tied"), [(0.01, []), (0.3, [1])])
def test_noisy_timings_widen_the_interval_and_tie(archives, tmp_path, spread, tied):
    def seconds(ranks, batch):
        return (1e-3 + 1e-5 * batch) * (1 if ranks == 1 else 0.8)

    scale = retimed(archives["scale"], tmp_path / "scale.h5", seconds, spread=spread)
    output = result("plan", archives["predict"], scale)
    plan = output["plan"]
    assert (plan["ranks"], [tie["ranks"] for tie in plan["ties"]]) == (2, tied)
    assert plan["seconds_low"] == pytest.approx(plan["seconds"] * (1 - spread))
    assert plan["seconds_high"] == pytest.approx(plan["seconds"] * (1 + spread))
    assert ("might instead be one rank." in plan["recommendation"]) == bool(tied)
    assert bool(warnings_of(output, "noisy_timings")) == bool(tied)


def test_slower_choices_may_be_the_best_if_the_plan_is_barely_efficient(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", costly_rows, spread=0.05)
    line = ["plan", archives["predict"], scale, "--consider-ranks", "1,2"]
    efficiency = result(*line)["plan"]["efficiency"]
    plan = result(*line, "--min-efficiency", 0.99 * efficiency)["plan"]
    (tie,) = plan["ties"]
    assert plan["ranks"] == 2 and tie["seconds_low"] > plan["seconds_high"]
    assert "the best might instead be one rank." in plan["recommendation"]


def test_of_many_ties_the_fastest_are_named(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", costly_rows, spread=0.9)
    line = ["plan", archives["predict"], scale, "--max-ranks", 16, "--min-efficiency", 0.01]
    plan = result(*line, "--ranks-per-node", 16)["plan"]
    assert [plan["ranks"]] + [tie["ranks"] for tie in plan["ties"]] == [16, 8, 4, 2, 1]
    assert "instead be 8 ranks, 4 ranks or one of 2 others." in plan["recommendation"]


def test_timings_that_the_model_cannot_follow_are_warned_of(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "s.h5", lambda ranks, batch: ranks / (batch + 1))
    assert warnings_of(result("plan", archives["predict"], scale), "poor_cost_fit")


def test_the_answer_is_printed_last_with_one_count_of_steps(archives):
    line = ["plan", archives["sweep"], archives["scale"]]
    text, steps = call(*line).stdout, f"{result(*line)['plan']['steps']:,.0f}"
    *_, answer, slurm = text.split("\n\n")
    assert answer.startswith("Use ") and slurm.startswith("Slurm")
    assert f" {steps} steps" in " ".join(answer.split())
    assert steps in next(row for row in text.splitlines() if row.startswith("  *")).split()
    assert "0.01 of its start" not in text


@pytest.mark.parametrize("steps", [9e14, 1.05e18])
def test_no_job_has_more_steps_than_run_takes(archives, tmp_path, steps):
    call("predict", DATA, "--batch", 16, "-o", tmp_path / "long.h5")
    alter(tmp_path / "long.h5", "sweeps/0000/points/0000/predicted_steps", steps)
    line = ["plan", tmp_path / "long.h5", archives["scale"], "--sbatch", tmp_path / "job"]
    if steps > 1e15:
        assert "a run at most" in refusal(*line)
        assert not (tmp_path / "job").exists()
    else:
        call(*line)
        assert f"--steps={10**15}\n" in (tmp_path / "job").read_text()


def test_timings_from_shared_cores_are_called_unfit(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", cheap_rows, "shared_cores")
    output = result("plan", archives["sweep"], scale)
    assert "unfit" in warnings_of(output, "shared_cores")[0]
    assert output["machine"]["timings"] == "shared_cores"
    assert "shared cores" in output["plan"]["recommendation"]


def test_a_deadline_that_nothing_meets_is_said(archives):
    output = result("plan", archives["sweep"], archives["scale"], "--deadline", "0.000001s")
    assert output["plan"]["deadline_met"] is False
    assert warnings_of(output, "deadline_missed")


def test_a_cheaper_choice_that_its_setup_makes_late_is_explained(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", cheap_rows)
    for layout, seconds in (("0000", 30.0), ("0001", 20.0)):
        alter(scale, f"scale/layouts/{layout}/load_seconds", seconds)
    line = ["plan", archives["predict"], scale, "--deadline"]
    tight, loose = (result(*line, deadline)["plan"] for deadline in ("25s", "1m"))
    assert (tight["ranks"], loose["ranks"]) == (2, 1)
    assert re.search(
        r"one rank would cost less, but take 30\S* s with its", tight["recommendation"]
    )
    assert "on the same ranks" in tight["recommendation"]
    assert "cost less" not in loose["recommendation"]


@pytest.mark.parametrize(("finished", "status"), [(2, "too_few_batches"), (4, "not_saturated")])
def test_a_stopped_sweep_is_asked_to_finish(archives, tmp_path, finished, status):
    path = shutil.copy(archives["sweep"], tmp_path)
    for point in range(finished, 9):
        alter(path, f"sweeps/0001/points/{point:04}/outcome", "stopped")
    sweep = result("plan", path)["sweeps"][1]
    assert sweep["fit_status"] == status and sweep["fit_message"].endswith("with --resume")


@pytest.mark.sanitized
def test_the_parts_of_a_sweep_merge_into_the_whole(archives, tmp_path):
    parts = []
    for batches in ("32..256", "1..4", "4..16"):
        parts.append(tmp_path / f"{batches}.h5")
        call("sweep", DATA, "--batch", batches, "--target", "1e-2,1e-4", "-o", parts[-1])
    call("plan", *parts, "-o", tmp_path / "merged.h5")
    merged, whole = result("show", tmp_path / "merged.h5"), result("show", archives["sweep"])
    assert "plan" not in merged
    assert merged["batches"] == whole["batches"]
    for ours, theirs in zip(merged["sweeps"], whole["sweeps"], strict=True):
        assert ours["b_knee"] == pytest.approx(theirs["b_knee"], rel=1e-9)
        for key in ("batch", "alpha", "steps"):
            expected = [point[key] for point in theirs["points"]]
            assert [point[key] for point in ours["points"]] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("order", [("sweep", "predict"), ("predict", "sweep")])
def test_measured_points_win_over_predicted_ones(archives, order):
    sweeps = result("plan", *(archives[name] for name in order))["sweeps"]
    (sweep,) = (sweep for sweep in sweeps if sweep["target"] == 1e-4)
    assert [point["steps"] is not None for point in sweep["points"]] == [True] * 9 + [False] * 2


def test_a_plan_can_be_planned_from(archives, tmp_path):
    first = result("plan", archives["scale"], archives["sweep"], "-o", tmp_path / "plan.h5")
    again = result("plan", tmp_path / "plan.h5")
    for key in ("data", "stats", "batches", "sweeps", "scale", "plan"):
        assert again[key] == first[key]
    assert result("plan", tmp_path / "plan.h5", "--target", 0.01)["plan"]["target"] == 0.01


def test_an_unfinished_archive_is_used_with_a_warning(archives, tmp_path):
    call("scale", DATA, *TIMING, "-o", tmp_path / "part.h5", "--time-limit", "0.000001s", status=75)
    output = result("plan", archives["sweep"], tmp_path / "part.h5")
    assert "part.h5" in warnings_of(output, "unfinished_archive")[0]
    assert output["plan"]["ranks"] == 1


@pytest.mark.parametrize(
    ("data", "difference"),
    [
        ([DATA + ",seed=1"], "checksum"),
        ([DATA, "--center"], "--center"),
        ([DATA, "--sampling", "row-norm"], "--sampling"),
    ],
)
def test_archives_of_other_data_are_refused(archives, tmp_path, data, difference):
    call("scale", *data, *TIMING, "-o", tmp_path / "other.h5")
    message = refusal("plan", archives["sweep"], tmp_path / "other.h5", "-o", tmp_path / "plan.h5")
    assert all(word in message for word in ("sweep.h5", "other.h5", difference))
    assert not (tmp_path / "plan.h5").exists()


@pytest.mark.sanitized
def test_what_cannot_be_planned_is_refused(archives, tmp_path):
    assert "critbatch sweep" in refusal("plan", archives["scale"])
    assert "0.0001 (loss)" in refusal("plan", archives["sweep"], "--target", 0.5)
    assert "0.0001 (loss)" in refusal("plan", archives["sweep"], "--metric", "error")
    assert "critbatch scale" in refusal("plan", archives["sweep"], "--sbatch", tmp_path / "job")

    call("sweep", DATA, "--batch", "1,2", "--steps", 3, "-o", tmp_path / "short.h5")
    assert "more --steps" in refusal("plan", tmp_path / "short.h5", archives["scale"])

    (tmp_path / "job").write_text("mine")
    command = ["plan", archives["sweep"], archives["scale"], "--sbatch", tmp_path / "job"]
    assert "--force" in refusal(*command)
    assert (tmp_path / "job").read_text() == "mine"
    call(*command, "--force")
    assert (tmp_path / "job").read_text().startswith("#!/bin/bash\n")


def test_the_job_runs_the_plan_from_any_folder_whatever_the_names(tmp_path):
    folder = tmp_path / 'it\'s a "folder" $(touch made) `touch made`\r\n#SBATCH -x *'
    folder.mkdir()
    name, target = "-x's; touch made.csv", "y $HOME's"
    table = np.random.default_rng(0).normal(size=(300, 7))
    table[:, -1] = table[:, :4].sum(axis=1)
    np.savetxt(folder / name, table, delimiter=",", header=f"a,b,c,d,e f,g,{target}", comments="")
    data = ["--y-column", target, "--drop-columns", "e f,g", "--divide", 0.3, "--standardize"]
    data += ["--sampling", "stratified", "--", name]
    call("predict", "--batch", "1..64", "-o", tmp_path / "predict.h5", *data, cwd=folder)
    call("scale", *TIMING, "-o", tmp_path / "scale.h5", *data, cwd=folder)
    call("plan", "predict.h5", "scale.h5", "-o", "plan.h5", cwd=tmp_path)
    planned = result("plan", "plan.h5", "--sbatch", "job.sbatch", cwd=tmp_path)

    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    done = shell("bash", "../job.sbatch", "--json", cwd=elsewhere, env={"CRITBATCH": PROGRAM})
    output = json.loads(done.stdout)
    assert not list(tmp_path.rglob("made*"))
    for key in ("checksum", "columns", "preprocessing"):
        assert output["data"][key] == planned["data"][key]
    assert output["options"]["sampling"] == "stratified"
    (run,) = output["runs"]
    assert (run["batch"], run["alpha"]) == (planned["plan"]["batch"], planned["plan"]["alpha"])
    assert (run["repeats"], run["outcome"]) == (1, "reached")


@pytest.mark.sanitized
def test_the_job_finds_a_generators_spectrum(tmp_path):
    folder = tmp_path / "first"
    folder.mkdir()
    (folder / "variances.txt").write_text("1\n0.5\n")
    data = "gaussian:rows=50,spectrum=variances.txt,columns=2"
    call("predict", data, "--batch", "1..8", "-o", "predict.h5", cwd=folder)
    call("scale", data, *TIMING, "-o", "scale.h5", cwd=folder)
    call("plan", "first/predict.h5", "first/scale.h5", "--sbatch", "job", cwd=tmp_path)
    done = shell("bash", "job", "--json", cwd=tmp_path, env={"CRITBATCH": PROGRAM})
    assert json.loads(done.stdout)["data"]["generator"]["spectrum"] == str(folder / "variances.txt")


def test_slurm_takes_the_job(archives, tmp_path):
    scale = retimed(archives["scale"], tmp_path / "scale.h5", costly_rows)
    script = tmp_path / "job.sbatch"
    options = ["--ranks-per-node", 1, "--sbatch", script]
    plan = result("plan", archives["sweep"], scale, *options)["plan"]
    assert (plan["ranks"], plan["nodes"]) == (2, 2)
    with private_slurm() as slurm:
        job = slurm.submit(tmp_path, script)
        (record,) = job.finish()
    minutes = math.ceil(2 * (plan["seconds"] + plan["setup_seconds"]) / 60) + 4
    assert record["TimeLimit"] == f"00:{minutes:02}:00"
    output = result("show", tmp_path / f"critbatch-run-{job.number}.h5")
    assert (output["machine"]["ranks"], output["runs"][0]["outcome"]) == (2, "reached")

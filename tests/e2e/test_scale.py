"""The scale command. Nothing here depends on how long anything took."""

import shlex

import numpy as np
import pytest

from support.program import PROGRAM, call, refusal, result, warnings_of
from support.slurm import PLUGIN, private_slurm

DATA = "gaussian:rows=600,columns=12,noise=0.1"
QUICK = ["--steps", 20, "--repeats", 3]


def grid(points):
    return [(point["ranks"], point["batch"]) for point in points]


@pytest.mark.sanitized
def test_every_batch_is_timed_on_doublings_of_the_ranks_and_on_all():
    output = result("scale", DATA, "--batch", "1,8,64", *QUICK, ranks=3)
    scale = output["scale"]
    assert grid(scale["points"]) == [(ranks, b) for ranks in (1, 2, 3) for b in (1, 8, 64)]
    assert [layout["node_of_rank"] for layout in scale["layouts"]] == [[0], [0, 0], [0, 0, 0]]
    assert scale["timings"] == output["machine"]["timings"]
    assert "stats" not in output

    alone = {p["batch"]: p["step_seconds"] for p in scale["points"] if p["ranks"] == 1}
    for point in scale["points"]:
        parts = [point[f"{part}_seconds"] for part in ("compute", "wait", "allreduce")]
        assert min(parts) >= 0
        assert sum(parts) == pytest.approx(point["step_seconds"])
        assert (parts[1] + parts[2] > 0) == (point["ranks"] > 1)
        slack = 1 + 1e-12
        assert point["step_seconds_low"] <= point["step_seconds"] * slack
        assert point["step_seconds"] <= point["step_seconds_high"] * slack
        assert point["speedup"] == pytest.approx(alone[point["batch"]] / point["step_seconds"])

    weak = scale["weak_points"]
    assert grid(weak) == [(ranks, ranks * share) for ranks in (1, 2, 3) for share in (1, 8)]
    for point in weak:
        expected = alone[point["rows_per_rank"]] / point["step_seconds"]
        assert point["efficiency"] == pytest.approx(expected)

    errors = np.array([p["model_seconds"] / p["step_seconds"] - 1 for p in scale["points"] + weak])
    assert scale["model"]["misfit"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert scale["model"]["network_latency"] is None


@pytest.mark.parametrize("sampling", ["stratified", "row-norm"])
def test_the_default_batches_are_recorded(sampling):
    output = result("scale", DATA, "--sampling", sampling, "--steps", 2, "--repeats", 1)
    assert output["options"]["batch"] == [2**power for power in range(15)]
    assert grid(output["scale"]["points"]) == [(1, b) for b in output["options"]["batch"]]


@pytest.mark.sanitized
def test_each_method_is_timed_and_a_stopped_command_goes_on(tmp_path):
    methods = ["momentum", "adam", "sgd:top=2,average=3", "sgd:power=0.5", "sgd:grow=2,every=1"]
    line = ["scale", DATA, "--batch", "2,8", *QUICK, "-o", tmp_path / "scale.h5", "--resume"]
    line += [f"--method={method}" for method in methods]
    stopped = result(*line, "--time-limit", "0s", status=75)["scale"]["points"]
    scale = result(*line)["scale"]
    assert {point["method"] for point in stopped} == {"momentum"}
    assert scale["points"][0]["step_seconds"] == stopped[0]["step_seconds"]
    timed = [(point["method"], point["batch"]) for point in scale["points"]]
    assert timed == [(method, batch) for method in methods for batch in (2, 8)]
    assert [update["method"] for update in scale["model"]["updates"]] == methods[:4]
    assert "which is at most 12" in refusal("scale", DATA, "--method", "sgd:top=12")


@pytest.mark.sanitized
def test_local_steps_are_timed_where_their_workers_fit(tmp_path):
    fixed, free = "sgd:local=4,workers=3", "sgd:local=8"
    line = ["scale", DATA, "--batch", "4,6", *QUICK, "--method", fixed, "--method", free]
    notes = call(*line, "-o", tmp_path / "scale.h5", ranks=2).stderr
    assert f"{fixed} is left out at batch 4" in notes and f"{fixed} is left out on 2" in notes
    points = result("show", tmp_path / "scale.h5")["scale"]["points"]
    expected = [(f"{free},workers={ranks}", ranks, b) for ranks in (1, 2) for b in (4, 6)]
    assert [(p["method"], p["ranks"], p["batch"]) for p in points] == [(fixed, 1, 6), *expected]
    assert "nothing is left" in refusal("scale", DATA, "--batch", 4, "--method", fixed)

    (tmp_path / "runs.csv").write_text(f'method,batch,steps\n"{free},workers=2",4,100\n')
    choices = result("plan", tmp_path / "runs.csv", tmp_path / "scale.h5")["plan"]["choices"]
    assert [choice["extrapolation"] for choice in choices] == ["these workers", None]
    assert choices[1]["seconds"] == pytest.approx(104 * points[3]["step_seconds"])


def test_more_ranks_than_rows_can_be_timed():
    output = result("scale", "gaussian:rows=2,columns=2", "--batch", 4, *QUICK, ranks=3)
    assert grid(output["scale"]["points"]) == [(1, 4), (2, 4), (3, 4)]


def test_more_ranks_than_were_started_are_refused():
    message = refusal("scale", DATA, "--ranks", "1,4", ranks=2)
    assert "4 ranks" in message
    assert "started on 2" in message


@pytest.mark.sanitized
def test_a_failure_on_the_first_ranks_reaches_the_sleeping_ones(tmp_path):
    assert "absent.npy" in refusal("scale", tmp_path / "absent.npy", ranks=3)


@pytest.mark.sanitized
def test_a_stopped_scale_goes_on_and_keeps_its_timings(tmp_path):
    command = ["scale", DATA, "--batch", "1,16", *QUICK, "-o", tmp_path / "scale.h5", "--resume"]
    stopped = result(*command, "--time-limit", "0.000001s", ranks=2, status=75)
    assert stopped["status"] == "stopped"
    assert grid(stopped["scale"]["points"]) in ([(1, 1)], [(1, 1), (1, 16)])

    other = [word if word != DATA else DATA + ",seed=5" for word in command]
    assert "different" in refusal(*other)

    done = result(*command, ranks=3)
    assert done["status"] == "complete"
    assert grid(done["scale"]["points"]) == [(ranks, b) for ranks in (1, 2, 3) for b in (1, 16)]
    first = stopped["scale"]["points"][0]["step_seconds"]
    assert done["scale"]["points"][0]["step_seconds"] == first

    before = (tmp_path / "scale.h5").read_bytes()
    assert result(*command)["scale"] == done["scale"]
    assert (tmp_path / "scale.h5").read_bytes() == before


def test_resuming_on_fewer_ranks_skips_the_counts_that_are_gone(tmp_path):
    command = ["scale", DATA, "--batch", 4, "--ranks", "1,2", *QUICK, "-o", tmp_path / "scale.h5"]
    call(*command, "--time-limit", "0.000001s", ranks=2, status=75)
    done = result(*command, "--resume")
    assert [skipped["ranks"] for skipped in done["scale"]["skipped"]] == [2]
    assert warnings_of(done, "ranks_skipped")


def test_shards_that_fit_only_on_two_nodes_are_timed_and_planned_there(tmp_path):
    data = "gaussian:rows=800000,columns=32"  # 205 MB
    words = ["srun", PLUGIN, "env", "SLURM_MEM_PER_NODE=190", PROGRAM, "scale", data]
    command = shlex.join(map(str, [*words, "--batch", "1,64", *QUICK, "-o", "scale.h5"]))
    with private_slurm() as slurm:
        slurm.submit(tmp_path, "--nodes=2", "--ntasks=2", "--wrap", command).finish()
    call("sweep", data, "--batch", 64, "--repeats", 1, "-o", tmp_path / "sweep.h5")
    output = result("plan", "sweep.h5", "scale.h5", cwd=tmp_path)
    scale = output["scale"]
    assert [skipped["ranks"] for skipped in scale["skipped"]] == [1]
    assert [layout["node_of_rank"] for layout in scale["layouts"]] == [[0, 1]]
    assert [choice["ranks"] for choice in output["plan"]["choices"]] == [2]
    assert "did not fit" in refusal("plan", "sweep.h5", "scale.h5", "--max-ranks", 1, cwd=tmp_path)

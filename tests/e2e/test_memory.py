"""What will not fit in memory is refused before the work, with status 1."""

import os

import pytest

from support.archives import files_in
from support.program import refusal, result, warnings_of

WIDE = "gaussian:rows=600,columns=500"
NARROW = "gaussian:rows=50,columns=2"


def with_memory(megabytes):
    return {"env": os.environ | {"SLURM_MEM_PER_NODE": str(megabytes)}}


@pytest.mark.parametrize(
    "line",
    [
        f"run {WIDE} --batch 1 --repeats 100000",
        f"sweep {WIDE} --repeats 100000",
        f"run {NARROW} --batch 1 --steps 1e6 --log-every 1 --repeats 100",
        f"run {NARROW} --batch 1..1024 --steps 1000 --log-every 1 --repeats 1000",
    ],
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_trajectories_and_logs_are_counted_at_the_start(line, ranks, tmp_path):
    options = {"status": 1, "ranks": ranks} | with_memory(150)
    message = refusal(*line.split(), "-o", tmp_path / "a.h5", **options)
    assert "--repeats" in message and "Slurm" in message
    assert files_in(tmp_path) == []


def test_a_log_is_checked_as_it_grows():
    line = f"run {NARROW} --batch 1 --alpha 1e-9 --target 0.1 --log-every 1 --repeats 5000"
    assert "logged points" in refusal(*line.split(), status=1, **with_memory(150))


def test_steps_that_a_target_makes_needless_are_not_counted():
    line = f"run {NARROW} --batch 1 --alpha safe --target 0.1 --log-every 1 --repeats 5000"
    assert result(*line.split(), **with_memory(150))["runs"][0]["outcome"] == "reached"


def test_the_predictor_fails_as_the_machine_and_a_run_does_without_it():
    data = ["gaussian:rows=1200,columns=1100", "--batch", 4096, "--target", 0.9]
    assert "the predictor" in refusal("predict", *data, status=1, **with_memory(150))
    output = result("run", *data, "--repeats", 1, **with_memory(150))
    assert "memory" in warnings_of(output, "no_prediction")[0]


@pytest.mark.parametrize(("per_node", "per_cpu"), [(10, 500), (1000, 5)])
def test_an_inherited_slurm_variable_does_not_shrink_the_job(per_node, per_cpu):
    job = with_memory(per_node)
    job["env"] |= {"SLURM_MEM_PER_CPU": str(per_cpu), "SLURM_CPUS_ON_NODE": "2"}
    assert result("stats", WIDE, **job)["status"] == "complete"
    assert "Slurm" in refusal("stats", "gaussian:rows=300000,columns=500", status=1, **job)

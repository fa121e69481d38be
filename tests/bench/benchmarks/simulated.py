"""The cost model, fitted on up to 32 simulated ranks, against the simulated step on 256."""

import shutil

import numpy as np
import pytest

from support.program import ROOT, call, result
from support.scripts import shell

DATA = "gaussian:rows=32768,columns=512,decay=1,noise=1"
BATCHES = "64,1024,16384,131072"


def simulated_scale(path, cluster, allreduce, ranks, *options):
    simulate = [ROOT / "jobs" / "simulate", "--allreduce", allreduce, cluster, ranks]
    shell(*simulate, DATA, "--batch", BATCHES, *options, "-o", path, "--force")
    return result("show", path)["scale"]


def compare(bench, steps, cluster, allreduce):
    few, many = bench.folder / "few.h5", bench.folder / "many.h5"
    model = simulated_scale(few, cluster, allreduce, 32)["model"]
    points = simulated_scale(many, cluster, allreduce, 256, "--ranks", 256)["points"]
    output = result("plan", steps, few, "--max-ranks", 256)
    counts = [point["predicted_steps"] for point in output["sweeps"][0]["points"]]
    predicted = np.array(output["plan"]["grid"]["seconds"][-1]) / counts
    errors = 100 * (predicted / [point["step_seconds"] for point in points] - 1)

    name = f"{cluster}, {allreduce}"
    bench.ratio(f"{name}: misfit up to 32 ranks", [100 * model["misfit"]], unit="%")
    bench.ratio(f"{name}: error on 256, over the batches", errors, unit="%")
    goal = 25 if allreduce == "rdb" else None  # the model's rounds are those of recursive doubling
    bench.ratio(f"{name}: the worst of them", [max(abs(errors))], unit="%", at_most=goal)


def measure(bench):
    """One round, whatever --rounds says: a simulation is slow."""
    if not shutil.which("smpicc"):
        pytest.skip("SimGrid is not installed")
    steps = bench.folder / "predict.h5"
    call("predict", DATA, "--batch", BATCHES, "-o", steps)
    for allreduce in ("rdb", "rab_rdb"):
        for cluster in ("ethernet", "infiniband"):
            compare(bench, steps, cluster, allreduce)

"""The cost model, fitted on up to 32 simulated ranks, against the simulated step on 256."""

import shutil

import pytest

from support.program import ROOT, result
from support.scripts import shell

DATA = "gaussian:rows=32768,columns=512,decay=1,noise=1"
BATCHES = [256, 2048, 16384]
METHODS = ["sgd", "sgd:local=8,workers=256"]
STEPS = 8


def simulated_scale(path, cluster, allreduce, ranks, *options):
    simulate = [ROOT / "jobs" / "simulate", "--allreduce", allreduce, cluster, ranks, DATA]
    batches = ",".join(map(str, BATCHES))
    methods = [f"--method={method}" for method in METHODS]
    shell(*simulate, "--batch", batches, *methods, *options, "-o", path, "--force")
    return result("show", path)["scale"]


def compare(bench, steps, cluster, allreduce):
    few, many = bench.folder / "few.h5", bench.folder / "many.h5"
    model = simulated_scale(few, cluster, allreduce, 32)["model"]
    # One allreduce round a ring of 256 is 130,000 messages to simulate.
    brief = ["--steps", 1, "--repeats", 1] if allreduce == "ring" else ["--repeats", 3]
    points = simulated_scale(many, cluster, allreduce, 256, "--ranks", 256, *brief)["points"]
    plan = result("plan", steps, few, "--consider-ranks", 256)["plan"]

    name = f"{cluster}, {allreduce}"
    print(f"  {name}: fitted as {model['allreduce']}")
    bench.ratio(f"{name}: misfit up to 32 ranks", [100 * model["misfit"]], unit="%")
    for method in plan["methods"]:
        timed = [p["step_seconds"] for p in points if p["method"] == method["method"]]
        (planned,) = method["grid"]["seconds"]
        errors = [100 * (ours / STEPS / its - 1) for ours, its in zip(planned, timed, strict=True)]
        label = f"{name}, {method['method']}"
        bench.ratio(f"{label}: error on 256, over the batches", errors, unit="%")
        bench.ratio(f"{label}: the worst of them", [max(map(abs, errors))], unit="%", at_most=20)


def measure(bench):
    """One round, whatever --rounds says: a simulation is slow."""
    if not shutil.which("smpicc"):
        pytest.skip("SimGrid is not installed")
    steps = bench.folder / "steps.csv"
    rows = [f'"{method}",{batch},{STEPS}\n' for method in METHODS for batch in BATCHES]
    steps.write_text("method,batch,steps\n" + "".join(rows))
    for allreduce in ("doubling", "hierarchical", "ring"):
        for cluster in ("ethernet", "infiniband"):
            compare(bench, steps, cluster, allreduce)

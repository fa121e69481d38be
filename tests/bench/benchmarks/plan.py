"""The ranks and the seconds that plan promises, against running the plan."""

import numpy as np

from support.program import call, result


def run_seconds(data, choice):
    options = ["--batch", choice["batch"], "--alpha", choice["alpha"], "--repeats", 1]
    output = result("run", data, *options, "--steps", int(choice["steps"]), ranks=choice["ranks"])
    return output["runs"][0]["seconds"]


def study(bench, data, target, batches, expected_ranks):
    """Each round times the step anew, plans, and runs the choice for each rank count."""
    steps, timings = bench.folder / "predict.h5", bench.folder / "scale.h5"
    common = [data, "--batch", batches, "--force", "-o"]
    call("predict", *common, steps, "--target", target, "--steps", 10**9, ranks=2)
    chosen, planned, taken = [], [], []
    for _ in range(bench.rounds):
        call("scale", *common, timings, ranks=2)
        plan = result("plan", steps, timings)["plan"]
        chosen.append(plan["ranks"])
        planned.append([choice["seconds"] for choice in plan["choices"]])
        taken.append([run_seconds(data, choice) for choice in plan["choices"]])
    planned, taken = np.array(planned), np.array(taken)

    print(f"  {plan['recommendation']}")
    goal = {"at_most" if expected_ranks == 1 else "at_least": expected_ranks}
    bench.ratio("ranks chosen", chosen, unit="", **goal)
    for column, ranks in enumerate(("1 rank", "2 ranks")):
        bench.ratio(f"{ranks}, planned", planned[:, column], unit="s")
        bench.ratio(f"{ranks}, run", taken[:, column], unit="s")
        error = 100 * abs(planned[:, column] / taken[:, column] - 1)
        bench.ratio(f"{ranks}, error of the plan", error, unit="%", at_most=15)
    goal = {"at_most" if expected_ranks == 1 else "at_least": 1}
    bench.ratio("speed of 2 ranks over 1", taken[:, 0] / taken[:, 1], **goal)


def measure(bench):
    print("  2000 × 16, so badly conditioned that it takes over a second")
    study(bench, "gaussian:rows=2000,columns=16,decay=5.1", 1e-12, "1..64", expected_ranks=1)

    print("  30000 × 1000, with 990 variances of 1 and ten of 1e-3")
    spectrum = bench.folder / "spectrum.txt"
    np.savetxt(spectrum, [1] * 990 + [1e-3] * 10)
    data = f"gaussian:rows=30000,columns=1000,spectrum={spectrum}"
    study(bench, data, 1e-12, "16..1024", expected_ranks=2)

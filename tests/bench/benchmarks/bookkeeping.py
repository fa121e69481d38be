"""A minute on Fashion-MNIST with the default logging and checkpoints, against one without."""

from bench.steps import ALPHA, saved_fashion_mnist
from support.program import result

SECONDS = 65  # long enough for a checkpoint


def measure(bench):
    data = [saved_fashion_mnist(bench.folder), "--divide", 255]

    def seconds(steps, *options):
        output = result("run", *data, "--batch", 256, "--alpha", ALPHA, "--steps", steps, *options)
        return output["runs"][0]["seconds"]

    steps = round(1000 * SECONDS / seconds(1000, "--log-every", 1000))
    costs = bench.race(
        {
            "logged and archived": lambda: seconds(steps, "-o", bench.folder / "run.h5", "--force"),
            "neither": lambda: seconds(steps, "--log-every", steps),
        }
    )
    extra = 100 * (costs["logged and archived"] / costs["neither"] - 1)
    bench.ratio("extra time", extra, at_most=3, unit="%")

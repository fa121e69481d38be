"""Fashion-MNIST at batch 16, where the allreduce rules a step: 2 ranks against plain SGD on 1."""

from bench.steps import UNIT, critbatch, saved_fashion_mnist


def measure(bench):
    data = [saved_fashion_mnist(bench.folder), "--divide", 255]

    def on(ranks, method):
        return critbatch(*data, "--method", method, batch=16, steps=256_000, ranks=ranks)

    costs = bench.race(
        {
            "1 rank": on(1, "sgd"),
            "2 ranks": on(2, "sgd"),
            "2 ranks, delay=1": on(2, "sgd:delay=1"),
            "2 ranks, local=64": on(2, "sgd:local=64"),
        },
        UNIT,
    )
    bench.ratio("speed-up of local=64", costs["1 rank"] / costs["2 ranks, local=64"], at_least=1.7)

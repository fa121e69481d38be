"""Fashion-MNIST at batch 4096, on 2 ranks against 1."""

from bench.steps import UNIT, critbatch, saved_fashion_mnist


def measure(bench):
    data = [saved_fashion_mnist(bench.folder), "--divide", 255]
    costs = bench.race(
        {
            "1 rank": critbatch(*data, batch=4096, steps=2000),
            "2 ranks": critbatch(*data, batch=4096, steps=4000, ranks=2),
        },
        UNIT,
    )
    bench.ratio("speed-up", costs["1 rank"] / costs["2 ranks"], at_least=1.8)

"""The brute-force recursion that other tests rely on, against values found apart from it."""

import numpy as np
import pytest

from support.datasets import digits
from support.exact import ExactSGD
from support.exact_methods import ExactLocal, ExactMethod
from support.systems import heavy_tailed, noisy_outputs


def exact_of(method, *system, **keywords):
    return (ExactLocal if "local" in method else ExactMethod)(method, *system, **keywords)


def on_digits(method, **keywords):
    x, y = digits()
    return exact_of(method, (x - x.mean(axis=0)) / 16, y - y.mean(), **keywords)


@pytest.mark.parametrize(
    ("method", "alpha", "losses"),
    [
        ("sgd", 0.2, [1.433902, 0.3135764, 0.1543784]),
        ("momentum:beta=0.9", 0.02, [1.867488, 0.3160512, 0.1504006]),
        ("nesterov:beta=0.9", 0.02, [1.807216, 0.3094828, 0.1453607]),
        ("sgd:average=3", 0.2, [1.542899, 0.3053687, 0.08608307]),
        ("sgd:ema=0.95", 0.2, [2.118995, 0.3058410, 0.1026049]),
        ("sgd:top=8", 0.2, [1.581003, 0.2657693, 0.1086066]),
        ("sgd:power=0.5", 0.05, [1.799694, 0.2626362, 0.07591712]),
        ("sgd:schedule=cosine,warmup=20", 0.2, [2.044131, 0.3324838, 0.1256195]),
        ("sgd:grow=2,every=2000", 0.2, [1.433902, 0.3135764, 0.07945755]),
        ("sgd:delay=1", 0.2, [1.494765, 0.3236985, 0.1630678]),
        ("sgd:local=10,workers=4", 0.2, [1.450457, 0.3224593, 0.1595168]),
    ],
)
def test_digits_losses(method, alpha, losses):
    assert on_digits(method).curves(8, alpha, [10, 100, 400])[1] == pytest.approx(losses, rel=1e-6)


@pytest.mark.parametrize(
    ("method", "limits"),
    [
        ("sgd", [0.7504, 2.794]),
        ("momentum:beta=0.9", [0.08626, 2.188]),
        ("nesterov:beta=0.9", [0.1036, 1.860]),
        ("sgd:delay=1", [0.6063, 1.409]),
    ],
)
def test_digits_limits(method, limits):
    exact = on_digits(method)
    assert [exact.alpha_max(batch) for batch in (2, 64)] == pytest.approx(limits, rel=5e-4)


def test_digits_loss_with_alike_shards():
    exact = on_digits("sgd:local=10,workers=4", alike=True)
    assert exact.curves(8, 0.2, [400])[1] == pytest.approx([0.16365], rel=5e-5)


def test_rounds_of_one_step_on_alike_shards_are_the_method_itself():
    rng = np.random.default_rng(3)
    x = heavy_tailed(rng)[:, :5]
    y = noisy_outputs(rng, x, 2)
    method = "nesterov:beta=0.8,top=2,average=3"
    whole = ExactMethod(method, x, y, ridge=0.1)
    local = ExactLocal(f"{method},local=1,workers=3,outer=0.5", x, y, ridge=0.1, alike=True)
    limit = whole.alpha_max(6)
    assert local.alpha_max(6) == pytest.approx(2 * limit, rel=1e-6)
    np.testing.assert_allclose(local.curves(6, limit, [1, 50]), whole.curves(6, limit / 2, [1, 50]))


def test_without_momentum_it_is_the_recursion_of_sgd():
    rng = np.random.default_rng(1)
    x = heavy_tailed(rng)[:, :6]
    y = noisy_outputs(rng, x, 2)
    plain, method = ExactSGD(x, y, True), ExactMethod("nesterov:beta=0", x, y, True)
    limit = plain.alpha_max(4)
    assert method.alpha_max(4) == pytest.approx(limit, rel=1e-6)
    np.testing.assert_allclose(*(each.curves(4, limit / 2, [1, 50]) for each in (plain, method)))


@pytest.mark.parametrize(
    "method",
    [
        "momentum:beta=0.8",
        "nesterov:beta=0.8,top=2",
        "nesterov:beta=0.5,delay=1",
        "momentum:beta=0.5,local=3,workers=2,outer=0.7",
    ],
)
def test_the_limit_parts_decay_from_growth(method):
    exact = exact_of(method, heavy_tailed(np.random.default_rng(2))[:, :5])
    limit = exact.alpha_max(8)
    below, above = (exact.curves(8, share * limit, [600, 900])[1] for share in (0.99, 1.01))
    assert below[1] < below[0]
    assert above[1] > above[0]

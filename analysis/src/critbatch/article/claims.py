"""Each claim as a number from a formula and a number from a simulation."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from critbatch.article.simulation import Estimate, Simulations, error
from critbatch.words import number

STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Claim:
    topic: str
    case: str
    formula: float
    simulated: Estimate
    literal: float = math.nan  # what the article's words give, where that is something else

    def allows(self, value: float) -> bool:
        rounding = 1e-9 * abs(value)
        return (
            abs(self.simulated.value - value) <= STANDARD_ERRORS * self.simulated.stderr + rounding
        )


def claims(simulations: Simulations) -> list[Claim]:
    parts = (_one_step, _gain, _critical_batch, _limits, _corrections)
    return [claim for part in parts for claim in part(simulations)]


def _one_step(simulations: Simulations) -> Iterator[Claim]:
    own = simulations["one-step"]
    for batch, runs in own.runs.items():
        run = next(run for run in runs if run.number("alpha") == 1)
        formula = float(own.error_formula(batch, np.ones(1))[0])
        yield Claim("error after one step", f"alpha 1, batch {batch:g}", formula, error(run))
    for batch in own.runs:
        formula = own.formula("alpha_article", batch)
        yield Claim("best alpha", f"batch {batch:g}", formula, own.best_alpha(batch))


def _gain(simulations: Simulations) -> Iterator[Claim]:
    own, full = simulations["gain"], simulations["full-batch"]
    for batch in (1, 16, 256):
        yield Claim("gain", f"batch {batch}", own.formula("gain", batch), own.gain(batch))
    limit = full.best_gain(full.largest_batch)
    yield Claim("gain", "full batch: d_eff", full.stats.number("d_eff"), limit)


def _critical_batch(simulations: Simulations) -> Iterator[Claim]:
    for own in simulations.spectra():
        case = f"d = {own.dimension:g}, decay {number(own.generator.number('decay'))}"
        yield Claim("b_c = d_eff + 3", case, own.population_d_eff() + 3, own.critical_batch())


def _full_over_single(simulations: Simulations, name: str) -> Estimate:
    full = simulations[f"{name}-full"]
    return Estimate.of(
        np.divide, full.best_alpha(full.largest_batch), simulations[name].best_alpha(1)
    )


def _limits(simulations: Simulations) -> Iterator[Claim]:
    sphere, full = simulations["kaczmarz"], simulations["full-batch"]
    formula = 1 / sphere.stats.number("max_norm2")
    yield Claim("Kaczmarz step", "1 / ‖x‖² on rows of norm ½", formula, sphere.best_alpha(1))
    formula = full.stats.number("mean_norm2") / full.stats.number("trace_h2")
    yield Claim("full-batch step", "tr H / tr H²", formula, full.best_alpha(full.largest_batch))
    ratio = _full_over_single(simulations, "line")
    yield Claim("one dimension", "best alpha, full batch over batch 1", 3, ratio)


def _corrections(simulations: Simulations) -> Iterator[Claim]:
    own = simulations["gain"]
    run = own.runs[4][0]
    alpha = np.array([run.number("alpha")])
    formula, literal = (float(own.error_formula(4, alpha, literal)[0]) for literal in (False, True))
    yield Claim("missing 1/d", "error after the best step, batch 4", formula, error(run), literal)

    line = simulations["line"]
    yield Claim("halfway", "gain / d_eff at b_half = 2, d = 1", 1 / 2, line.best_gain(2))
    yield Claim("halfway", "gain / d_eff at b_c = 4, d = 1", 2 / 3, line.best_gain(4), 1 / 2)

    held = simulations["held"]
    for run in held.runs[held.largest_batch]:
        steps = run.numbers("step")[-1:]
        case = f"error after {steps[0]:g} steps of alpha_{run.text('alpha_rule')}"
        formula = float(held.descent_formula(run.number("alpha"), steps)[0])
        yield Claim("held constant", case, formula, error(run))

    heavy = simulations["heavy"]
    formula = heavy.stats.number("mean_norm4") / heavy.stats.number("trace_h2")
    ratio = _full_over_single(simulations, "heavy")
    yield Claim(
        "heavy tails", "best alpha, full batch over batch 1", formula, ratio, heavy.dimension
    )

"""The exact mean of every linear method, by brute force. It shares no code with the program."""

import math
from itertools import count, islice

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, eigs

from support.exact import ExactSGD


class ExactMethod(ExactSGD):
    """A method by its text, such as "nesterov:beta=0.9,average=3".

    Follows the first and second moments of the error e, the velocity v, the average a and
    any delayed gradient. For `local`, see ExactLocal.
    """

    def __init__(self, method, x, y=None, row_norm=False, ridge=0):
        super().__init__(x, y, row_norm)
        self.ridge = ridge
        self.eigenvalues = self.eigenvalues + ridge
        self.name, _, fields = method.partition(":")
        texts = dict(field.split("=") for field in fields.split(",") if field)
        self.schedule = texts.pop("schedule", None)
        self.fields = {key: float(text) for key, text in texts.items()}
        self.beta = self.fields.get("beta", {"sgd": 0, "momentum": 0.9, "nesterov": 0.9}[self.name])
        assert ("local" in self.fields) == isinstance(self, ExactLocal)
        self.round = int(self.fields.get("local", 1))
        lam = self.eigenvalues
        self.factors = (lam / lam[0]) ** -self.fields.get("power", 0)
        self.factors *= np.minimum(1, lam[int(self.fields.get("top", 0))] / lam)

    def settings(self, batch, alpha, length=None):
        """Yields the batch, alpha and averaging weight of steps 0, 1, 2 and so on."""
        fields, seen = self.fields, 0
        for step in count():
            changes = seen // fields.get("every", math.inf)
            factor = min(1, (step + 1) / fields.get("warmup", 1)) * fields.get("drop", 1) ** changes
            if self.schedule is not None:
                done = step / length
                factor *= {"linear": 1 - done, "cosine": (1 + np.cos(np.pi * done)) / 2}[
                    self.schedule
                ]
            most = max(batch, fields.get("most", len(self.z)))
            with np.errstate(over="ignore"):
                grown = batch * np.float64(fields.get("grow", 1)) ** changes
            rows = int(min(most, grown * (1 + 1e-12)))
            weight = 1 - fields.get("ema", 0)
            if "average" in fields:
                weight = (fields["average"] + 1) / (step // self.round + 1 + fields["average"])
            yield rows, alpha * factor, weight
            seen += rows

    def _start(self):
        if self.y is None or self.ridge == 0:
            return super()._start()
        solution = self.z.T @ self.y / len(self.z) / self.eigenvalues[:, None]
        return -solution, solution @ solution.T, self.z @ solution - self.y

    def _update(self, alpha, weight):
        """A and B, in s ← A·s + B·g for s = (e, v, a) and then any delayed gradient."""
        e, v, a, *delayed, g = np.eye(4 + int(self.fields.get("delay", 0)))
        applied = delayed[0] if delayed else g
        v = self.beta * v + applied
        e = e - alpha * (applied + self.beta * v if self.name == "nesterov" else v)
        rows = np.array([e, v, a + weight * (e - a), *(g for _ in delayed)])
        return rows[:, :-1], rows[:, -1]

    def _step(self, alpha, weight):
        """F for each axis and B, in s ← F·s + B·(the gradient's noise)."""
        a, b = self._update(alpha, weight)
        pull = np.outer(b, np.eye(len(b))[0])
        return a + np.multiply.outer(self.factors * self.eigenvalues, pull), b

    def _noise(self, moment, of_residual=0, of_ridge=0):
        """The covariance of one row's preconditioned gradient."""
        lam = self.eigenvalues - self.ridge
        second = self._outer_mean(self._quadratic_forms(moment) + of_residual)
        of_mean = np.outer(lam, lam) * moment + of_ridge
        return np.outer(self.factors, self.factors) * (second - of_mean)

    def _moments(self, batch, alpha, length):
        """Yields E[a] and E[aaᵀ] at steps 0, 1, 2 and so on."""
        d = self.dimension
        mean, moment, residual = self._start()
        at_optimum = self.z.T @ residual / len(self.z)  # the rows' mean gradient
        k = len(self._update(alpha, 1)[1])
        start = np.array([1.0, 0, 1, 0])[:k]
        means = start[:, None] * mean[:, None, :]  # axis, vector, output
        moments = np.kron(moment, np.outer(start, start)).reshape(d, k, k * d)
        for rows, step_alpha, weight in self.settings(batch, alpha, length):
            yield means[:, 2], moments[:, 2, 2::k]
            of_residual = (residual * (2 * self.z @ means[:, 0] + residual)).sum(axis=1)
            cross = (self.eigenvalues - self.ridge)[:, None] * means[:, 0] @ at_optimum.T
            of_ridge = cross + cross.T + at_optimum @ at_optimum.T
            noise = self._noise(moments[:, 0, ::k], of_residual, of_ridge) / rows
            f, b = self._step(step_alpha, weight)
            moments = f @ (f @ moments).reshape(k * d, k * d).T.reshape(d, k, k * d)
            for i, j in np.ndindex(k, k):
                moments[:, i, j::k] += b[i] * b[j] * noise
            means = f @ means

    def walk(self, batch, alpha, length=None):
        """Yields the expected (error, loss) at the start and after each round: a step, or K."""
        for _, moment in self._moments(batch, alpha, length):
            yield np.trace(moment), 0.5 * self.eigenvalues @ np.diag(moment)

    def test_losses(self, batch, alpha, length, x, y):
        """The expected loss on other rows, at the start and after each round up to `length`."""
        z = x @ self.basis
        residual = -z @ self._start()[0] - y.reshape(len(x), -1)
        walk = islice(self._moments(batch, alpha, length), length // self.round + 1)
        sums = [((z @ m) * z).sum() + (residual * (2 * z @ a + residual)).sum() for a, m in walk]
        return np.array(sums) / (2 * len(x))

    def curves(self, batch, alpha, steps, length=None):
        """The expected errors and losses at the listed steps. The last is the default `length`."""
        walk = self.walk(batch, alpha, length or max(steps))
        rounds, within = np.divmod(steps, self.round)
        assert not within.any()
        values = np.array([next(walk) for _ in range(max(rounds) + 1)])
        return values[rounds, 0], values[rounds, 1]

    def _renewal(self, batch, alpha):
        """The map from E[eeᵀ] to where its noise would hold it, or None if the mean grows."""
        d = self.dimension
        f, b = self._step(alpha, 1)
        f, b = np.delete(np.delete(f, 2, 1), 2, 2), np.delete(b, 2)  # an average feeds nothing back
        if np.abs(np.linalg.eigvals(f)).max() >= 1:
            return None
        size = len(b) ** 2
        pairs = np.einsum("iab,jcd->ijacbd", f, f).reshape(d, d, size, size)
        gains = np.linalg.inv(np.eye(size) - pairs)[:, :, 0] @ np.kron(b, b) / batch
        return lambda moment: gains * self._noise(moment)

    def feedback(self, batch, alpha):
        """The factor by which steady noise renews itself. Below 1 the method is stable."""
        d = self.dimension
        with np.errstate(over="ignore", invalid="ignore"):
            renew = self._renewal(batch, alpha)
            start = np.diag(1 / self.eigenvalues)
            if renew is None or not np.abs(renew(start)).max() < 1e100:
                return np.inf
        if d == 1:
            return renew(np.ones((1, 1)))[0, 0]
        operator = LinearOperator((d * d,) * 2, lambda m: renew(m.reshape(d, d)), dtype=float)
        return eigs(operator, 1, which="LR", v0=start.ravel(), tol=1e-8)[0][0].real

    def alpha_max(self, batch):
        """For a constant alpha and batch: the first that is not stable."""
        high = (1 - self.beta) / 3 / self.round / (self.factors * self.eigenvalues).max()
        while self.feedback(batch, high) >= 1:
            high /= 4
        while self.feedback(batch, high) < 1:
            high *= 2
        return brentq(
            lambda a: 1 - 2 / (1 + self.feedback(batch, a)), high / 2, high, xtol=1e-300, rtol=1e-7
        )


class ExactLocal(ExactMethod):
    """A method with `local` and `workers`. Each worker has its own shard, or if the shards are
    `alike`, draws from all the rows.

    Within a round a worker's error is pull·e + drift + its own noise, where e is the shared one.
    """

    def __init__(self, method, x, y=None, ridge=0, alike=False):
        super().__init__(method, x, y, ridge=ridge)
        self.workers = int(self.fields["workers"])
        shards = 1 if alike else self.workers
        self.shards = [
            slice(len(x) * j // shards, len(x) * (j + 1) // shards) for j in range(shards)
        ]

    def steps_to(self, batch, alpha, target, metric="loss", most=100_000):
        return self.round * super().steps_to(batch, alpha, target, metric, most // self.round + 1)

    def _worker(self, shard, batch, alphas, mean, moment, residual, of_ridge):
        """Its pull, drift and covariance at the end of a round."""
        z, residual, d = self.z[shard], residual[shard], self.dimension
        h, at_optimum = z.T @ z / len(z), z.T @ residual / len(z)
        pull, drift, covariance = np.eye(d), np.zeros_like(mean), np.zeros((d, d))
        for alpha in alphas:
            cross = pull @ mean @ drift.T
            first = pull @ mean + drift
            second = pull @ moment @ pull.T + cross + cross.T + drift @ drift.T + covariance
            squares = ((z @ second) * z).sum(axis=1) + (residual * (2 * z @ first + residual)).sum(
                1
            )
            cross = h @ first @ at_optimum.T
            of_mean = h @ second @ h + cross + cross.T + at_optimum @ at_optimum.T
            noise = (z.T @ (z * squares[:, None]) / len(z) - of_mean) * self.workers / batch
            sizes = alpha * self.factors[:, None]
            step = np.eye(d) - sizes * (h + self.ridge * np.eye(d))
            pull, drift = step @ pull, step @ drift - sizes * (at_optimum + of_ridge)
            covariance = step @ covariance @ step.T + sizes * noise * sizes.T
        return pull, drift, covariance

    def _round(self, weight, *start):
        """F, c and the covariance of the noise, in s ← F·s + c + noise."""
        ends = [self._worker(shard, *start) for shard in self.shards]
        pull, drift, covariance = (np.mean(each, axis=0) for each in zip(*ends, strict=True))
        a, b = self._update(self.fields.get("outer", 1), weight)
        one = np.eye(self.dimension)
        f = np.kron(a, one) + np.kron(np.outer(b, [1, 0, 0]), one - pull)
        return f, -np.kron(b[:, None], drift), np.kron(np.outer(b, b), covariance / self.workers)

    def _moments(self, batch, alpha, length):
        d = self.dimension
        mean, moment, residual = self._start()
        of_ridge = -self.ridge * mean
        start = np.array([[1.0], [0], [1]])
        mean, moment = np.kron(start, mean), np.kron(start @ start.T, moment)
        settings = self.settings(batch, alpha, length)
        while True:
            yield mean[-d:], moment[-d:, -d:]
            _, alphas, weights = zip(*islice(settings, self.round), strict=True)
            shared = mean[:d], moment[:d, :d], residual, of_ridge
            f, c, noise = self._round(weights[0], batch, alphas, *shared)
            cross = f @ mean @ c.T
            mean, moment = f @ mean + c, f @ moment @ f.T + cross + cross.T + c @ c.T + noise

    def _renewal(self, batch, alpha):
        d = self.dimension
        zero, no_residual = np.zeros((d, 1)), np.zeros((len(self.z), 1))

        def round_from(moment):
            return self._round(1, batch, [alpha] * self.round, zero, moment, no_residual, zero)

        f, _, noise = round_from(np.eye(d))
        if not np.abs(noise).max() < 1e100 or np.abs(np.linalg.eigvals(f)).max() >= 1:
            return None
        return lambda moment: solve_discrete_lyapunov(f, round_from(moment)[2], "bilinear")[:d, :d]

"""One stochastic search for the terms of the adaptive splines.

It runs in rounds of steps. Between them, the noise and the priors are estimated afresh, so it is
near to a sample from the posterior but not exactly one. The constants were tuned on the development
designs of `benchmarks.prediction`.
"""

from collections.abc import Iterator

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import is_graded
from metricsdr.learners import terms as t
from metricsdr.learners.base import NOISE_FLOOR, Training
from metricsdr.learners.pooling import highest, pool_size, pooled
from metricsdr.learners.ridge import Ridge
from metricsdr.learners.search import N_DRAWS, State, walk

_MOST_TERMS, _MOST_OUTPUTS = 80, 6
_ROUNDS, _DISCARDED, _STEPS_A_ROUND, _STEPS_A_ROW = 16, 8, 800, 6
_RESTARTS = (2, 5)  # the rounds before which the rows are weighed and the outputs combined afresh
_LEAST_GAIN = 4  # in deviance, beyond one for each output, for a combination to be modelled
_EVEN_SHARE = 0.15  # of the mean noise, added to each row's, so that no row weighs too much
_N_LEVELS, _LEAST_LEVEL = 6, 1.5  # of prior variance; in units of the variance of a mean
_MOST_INFORMATION = 1e6

# Prior counts, to which those of the present terms are added.
_COLUMN_COUNT = 6.0
_SHAPE_COUNTS = np.array([0, 2, 1, 1, 1, 1, 0.5])
_ORDER_COUNTS = np.array([0, 3, 1, 0.2])


class Chain:
    def __init__(self, training: Training, U: Floats, rng: np.random.Generator) -> None:
        self.rng, self.Y, self.redundancy = rng, training.Y, training.redundancy
        self.columns = np.ascontiguousarray(U.T)
        self.subjects, self.binary = training.subjects, ~is_graded(U)
        self.middles = (U.min(axis=0) + U.max(axis=0)) / 2
        self.quantiles = np.array([_quantiles(column, self.subjects) for column in self.columns])
        (n, r), slots = self.Y.shape, min(_MOST_TERMS, len(self.Y))
        self.size, self.basis = np.zeros(1, dtype=np.intp), np.zeros((slots, n))
        self.terms = np.zeros((slots, t.MOST_FACTORS, 4))
        self.weights = np.ones(n)
        self._model(np.eye(r), self.Y.var(axis=0)[:_MOST_OUTPUTS])

    def run(self) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        """After each later round: the terms, their ranges, their coefficients and the intercept."""
        slopes: Floats = np.zeros((0, 0))
        for number in range(_ROUNDS):
            if number in _RESTARTS and self.size[0]:
                self._reweigh(slopes)
                self._recombine()
            slopes = self._round()
            if number >= _DISCARDED:
                values = self._values()
                coefficients = (
                    slopes / _root_mean_square(self._weighted(values))
                ).T @ self.loadings
                intercept = self.weights @ (self.Y - values.T @ coefficients) / len(self.Y)
                ends = -highest(-values.T, self.subjects), highest(values.T, self.subjects)
                limits = np.column_stack(ends)
                yield self.terms[: self.size[0]].copy(), limits, coefficients, intercept

    def _values(self) -> Floats:
        return t.evaluate_all(self.terms[: self.size[0]], self.columns)

    def _weighted(self, rows: Floats) -> Floats:
        means = rows @ self.weights / len(self.weights)
        return (rows - means[:, None]) * np.sqrt(self.weights)

    def _model(self, variates: Floats, noise: Floats) -> None:
        """Model the first of these combinations of the outputs, one for each noise variance."""
        k = len(noise)
        self.outputs = self._weighted((self.Y @ variates[:, :k]).T)
        self.loadings = np.linalg.inv(variates)[:k]
        self.noise = np.maximum(noise, self._least_noise())
        self.level = np.full((k, len(self.terms)), _N_LEVELS // 2, dtype=np.intp)

    def _least_noise(self) -> Floats:
        """With less, the updates by rank one would lose all their digits."""
        return (self.outputs**2).sum(axis=1) / _MOST_INFORMATION + 1e-200

    def _reweigh(self, slopes: Floats) -> None:
        """By a noise level that depends on the predictors alone, which leaves the mean unbiased."""
        residuals = self.outputs - slopes @ self.basis[: self.size[0]]
        signal = np.maximum(1 - self.noise / (self.outputs.var(axis=1) + 1e-200), 1e-9)
        squares = signal / self.noise @ residuals**2 / self.weights + 1e-200
        logs = np.log(squares / squares.mean() + _EVEN_SHARE)[:, None]
        fits = (self.outputs - residuals)[:2] / np.sqrt(self.weights)
        fits /= _root_mean_square(fits)[:, None] + 1e-200
        inputs = np.vstack([self.columns, fits]).clip(-3, 3).T
        features = np.hstack([inputs, np.abs(inputs)])
        coefficients, intercept = Ridge(features, logs, self.redundancy).solve()
        weights = np.exp(-(features @ coefficients + intercept)[:, 0])
        self.weights = weights / weights.mean()
        basis = self._weighted(self._values())
        self.basis[: len(basis)] = basis / _root_mean_square(basis)[:, None]

    def _recombine(self) -> None:
        """Turn to the combinations of the outputs that the present terms predict best."""
        Y = self._weighted(self.Y.T).T
        ridge = Ridge(self.basis[: self.size[0]].T, Y, self.redundancy)
        variates, _ = ridge.variates(NOISE_FLOOR)
        totals = ((ridge.Y @ variates) ** 2).sum(axis=0)
        deviances, left = ridge.deviances(ridge.projected @ variates, totals)
        predictable = (deviances[0] - deviances.min(axis=0) > _LEAST_GAIN + len(totals)).sum()
        noise = left[deviances.argmin(axis=0), np.arange(len(totals))] / len(Y)
        self._model(variates, noise[: np.clip(predictable, 1, _MOST_OUTPUTS)])

    def _round(self) -> Floats:
        """The posterior mean of the coefficients after it, a row for each output."""
        n, sizes = len(self.Y), (self.loadings**2).sum(axis=1)
        floors = NOISE_FLOOR * (self.noise * sizes).max() / sizes
        deviation = np.sqrt((self.noise + floors) * self.redundancy)[:, None]
        outputs = np.ascontiguousarray(self.outputs / deviation)
        largest = max(2 * outputs.var(axis=1).max(), 10 * _LEAST_LEVEL / n)
        levels = np.append(1e-3 / n, np.geomspace(_LEAST_LEVEL / n, largest, _N_LEVELS - 1))
        state, steps = self._posterior(outputs, levels), min(_STEPS_A_ROUND, _STEPS_A_ROW * n)
        proposals = self._fresh(steps), self.rng.random((steps, N_DRAWS))
        rows = np.sqrt(self.weights), self.subjects, pool_size(self.subjects)
        walk(state, self.columns, *rows, outputs, levels, self._chances(), *proposals)
        slopes = self._posterior(outputs, levels).mean[:, : self.size[0]] * deviation
        left = np.vecdot(self.outputs, self.outputs - slopes @ self.basis[: self.size[0]])
        self.noise = np.maximum(left / (n - 1), self._least_noise())
        return slopes

    def _posterior(self, outputs: Floats, levels: Floats) -> State:
        k, m, slots = len(outputs), self.size[0], len(self.terms)
        basis, mean, covariance = self.basis[:m], np.zeros((k, slots)), np.zeros((k, slots, slots))
        inverse = np.linalg.inv(basis @ basis.T + np.eye(m) / levels[self.level[:, :m, None]])
        covariance[:, :m, :m] = (inverse + inverse.mT) / 2
        mean[:, :m] = (inverse @ (outputs @ basis.T)[..., None])[..., 0]
        return State(self.size, self.terms, self.basis, self.level, mean, covariance)

    def _chances(self) -> Floats:
        """Of each level of prior variance, for each output."""
        counts = (self.level[:, : self.size[0], None] == np.arange(_N_LEVELS)).sum(axis=1) + 0.5
        counts[:, 0] += 0.5
        return counts / counts.sum(axis=1, keepdims=True)

    def _fresh(self, count: int) -> Floats:
        """Terms from a prior that leans towards what the present terms have."""
        (p, n), rng, size = self.quantiles.shape, self.rng, (count, t.MOST_FACTORS)
        present = self.terms[: self.size[0]][(self.level[:, : self.size[0]] > 1).any(axis=0)]
        filled = present[:, :, t.SHAPE] != t.ABSENT
        shapes, columns = present[filled][:, [t.SHAPE, t.COLUMN]].astype(int).T

        def drawn(seen: np.ndarray, prior: Floats, shape: tuple[int, ...]) -> np.ndarray:
            totals = (np.bincount(seen, minlength=len(prior)) + prior).cumsum()
            return totals.searchsorted(rng.random(shape) * totals[-1], "right")

        column = drawn(columns, np.full(p, max(_COLUMN_COUNT, p / 4) / p), size)
        shape = drawn(shapes[~self.binary[columns]], _SHAPE_COUNTS, size)
        shape[self.binary[column] & (shape != t.LINE)] = t.STEP
        order = drawn(filled.sum(axis=1), _ORDER_COUNTS, (count, 1))
        shape[np.arange(t.MOST_FACTORS) >= order] = t.ABSENT
        above = rng.integers(1, n, size)
        knot = (self.quantiles[column, above - 1] + self.quantiles[column, above]) / 2
        knot = np.where(self.binary[column], self.middles[column], knot)
        width = np.exp(rng.uniform(-1.5, 0.8, size)) * rng.choice([-1, 1], size)
        return np.stack([shape, column, knot, width], axis=-1)


def _quantiles(column: Floats, subjects: Rows) -> Floats:
    """One for each row, but taken between pooled values, so that no knot is a subject's own."""
    means = pooled(column, subjects)
    return np.interp(np.linspace(0, len(means) - 1, len(column)), np.arange(len(means)), means)


def _root_mean_square(rows: Floats) -> Floats:
    return np.sqrt((rows**2).mean(axis=1))

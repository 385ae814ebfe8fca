"""Simultaneous bands for weighted sums of many parts, from the largest t statistic.

An estimate's error is Σ α_g·ε_g over independent units g. Each draw adds a fake predictor to the
model and takes its t statistic on every part. Fakes with flipped signs keep the link between the
weights and the size of the noise. Permuted fakes keep the shape of the noise, such as a taxon that
few have. The band is wide enough for both.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.core.errors import InputError
from metricsdr.core.progress import progress
from metricsdr.core.resampling import Units
from metricsdr.core.seeds import spawn_seeds
from metricsdr.data.dependence import Dependence
from metricsdr.inference.effects.adjustment import Adjustment, View
from metricsdr.inference.effects.components import Components

N_DRAWS = 999
LEVEL = 0.05
_MOST_UNITS = 600
_PARTS_AT_ONCE = 128  # so that the draws of one run stay in the cache
_FLOATS_AT_ONCE = 1 << 21
_MOST_IN_DOUBLE = 1 << 21  # residuals; more are kept in single precision
_PARTS_FOR_UNEVENNESS = 400
_DRAWS_FOR_QVALUES = 200
_LARGEST_T = 300.0  # beyond it, residuals are rounding error
_BINS_FOR_EACH_T = 50


@dataclass(frozen=True)
class Band:
    """A row for each estimate and a column for each part. A constant part has no error."""

    estimates: Floats
    errors: Floats
    critical: float
    adjusted: Floats
    qvalues: Floats

    @property
    def limits(self) -> tuple[Floats, Floats]:
        return tuple(self.estimates + side * self.critical * self.errors for side in (-1, 1))


def simultaneous_band(
    values: Floats,
    weights: Floats,
    adjustment: Adjustment,
    dependence: Dependence,
    random_state: Any,
    components: Components | None = None,
) -> Band:
    """For `weights`ᵀ·whiten(values − their mean). The draws are shown to `components` too."""
    varying = np.flatnonzero(np.ptp(values, axis=0) > 1e-12 * np.abs(values[0]))
    if not len(varying):
        raise InputError("Every part is the same in all subjects. Choose other parts.")
    estimates, residuals, scales = _fitted(values, varying, weights, adjustment)
    seed, views = spawn_seeds(random_state, 1)[0], View.all(adjustment.whiten, dependence)
    nulls, widths = [], []
    for view in views:
        own, errors = _in_view(view, residuals, weights, adjustment, seed, varying, components)
        nulls += own
        widths.append(errors * scales * max(null.critical for null in own))
    critical = max(null.critical for null in nulls)
    errors = np.maximum(np.max(widths, axis=0) / critical, np.abs(estimates) / _LARGEST_T)
    t = np.abs(estimates) / (errors + 1e-300)
    adjusted = np.max([null.adjusted(t) for null in nulls], axis=0)
    pooled = np.max([null.pooled(t) for null in nulls], axis=0).clip(adjusted / t.size, adjusted)
    qvalues = false_discovery_control(pooled.ravel()).reshape(t.shape)
    whole = np.zeros((4, len(t), values.shape[1]))
    whole[2:] = 1
    whole[:, :, varying] = estimates, errors, adjusted, qvalues
    return Band(whole[0], whole[1], critical, whole[2], whole[3])


def _fitted(
    values: Floats, varying: Rows, weights: Floats, adjustment: Adjustment
) -> tuple[Floats, Floats, Floats]:
    """The estimates, each part's residuals with a length of one, and the length that they had."""
    rows, q = len(weights), len(varying)
    estimates, scales = np.empty((weights.shape[1], q)), np.empty(q)
    residuals = np.empty((rows, q), float if rows * q <= _MOST_IN_DOUBLE else np.float32)
    for run in spans(q, _FLOATS_AT_ONCE // rows):
        block = values[:, varying[run]]
        whitened = adjustment.whiten(block - block.mean(axis=0))
        left = adjustment.model.residuals(whitened)
        estimates[:, run], scales[run] = weights.T @ whitened, np.linalg.norm(left, axis=0)
        # Where a fit is exact, rounding error would otherwise be a finding.
        rounding = 1e-10 * np.outer(*(np.linalg.norm(a, axis=0) for a in (weights, whitened)))
        estimates[:, run] *= np.abs(estimates[:, run]) > rounding
        residuals[:, run] = left / (scales[run] + 1e-300)
    return estimates, residuals, scales


class _Null:
    """What one kind of draw gave: the largest |t| of each draw, and a histogram of all."""

    def __init__(self) -> None:
        self.largest = np.zeros(N_DRAWS)
        self.counts = np.zeros(int(_LARGEST_T * _BINS_FOR_EACH_T) + 1)

    def add(self, t: Floats) -> None:
        sizes = np.abs(t)
        np.maximum(self.largest, sizes.max(axis=1).clip(max=_LARGEST_T), out=self.largest)
        counts = np.bincount(_bins(sizes[:_DRAWS_FOR_QVALUES]).ravel())
        self.counts[: len(counts)] += counts

    @property
    def critical(self) -> float:
        """Past it, and only there, the adjusted p-value is at most the level."""
        return float(np.sort(self.largest)[-round(LEVEL * (N_DRAWS + 1))]) * (1 + 1e-9)

    def adjusted(self, t: Floats) -> Floats:
        below = np.searchsorted(np.sort(self.largest) * (1 + 1e-9), t)
        return (N_DRAWS + 1 - below) / (N_DRAWS + 1)

    def pooled(self, t: Floats) -> Floats:
        """The chance of reaching t, over all parts. A part that few have can seldom reach far."""
        return (self.counts[::-1].cumsum()[::-1] / self.counts.sum())[_bins(t)]


def _bins(sizes: Floats) -> Rows:
    return (np.minimum(sizes, _LARGEST_T) * _BINS_FOR_EACH_T).astype(np.intp)


def _in_view(
    view: View,
    residuals: Floats,
    weights: Floats,
    adjustment: Adjustment,
    seed: np.random.SeedSequence,
    varying: Rows,
    components: Components | None,
) -> tuple[list[_Null], Floats]:
    """The null distributions of t, and the standard errors for residuals of length one."""
    weights, basis = view(weights), view(adjustment.model.basis)
    units, q = _bundled(view.units, weights), residuals.shape[1]
    kinds = (_flipped, _permuted) if view.of_subjects else (_flipped,)
    nulls, errors = [_Null() for _ in kinds], np.empty((weights.shape[1], q))
    estimates = range(len(errors))
    for k in progress(estimates, len(errors), "Bands") if errors.size > 50_000 else estimates:
        scores = _Scores.of(weights[:, k], basis, units)
        runs = spans(q, _FLOATS_AT_ONCE // len(residuals))
        noise = np.hstack(
            [scores.along(view.residuals(residuals[:, run]), residuals.dtype) for run in runs]
        )
        lengths = np.linalg.norm(noise, axis=0)
        noise /= np.where(lengths > 0, lengths, 1)
        sample = noise[:, evenly(np.flatnonzero(lengths), _PARTS_FOR_UNEVENNESS)]
        errors[k] = scores.errors(noise, sample) * lengths
        for kind, null in zip(kinds, nulls, strict=True):
            fakes = _Fakes(kind(scores.sizes, np.random.default_rng(seed)), scores, sample)
            for run in spans(q, _PARTS_AT_ONCE):
                null.add(t := fakes.t(noise[:, run]))
                if components is not None:
                    components.add_draws(t, varying[run])
            if components is not None:
                components.end_draws((view.of_subjects, kind))
    return nulls, errors


def _bundled(units: Units, weights: Floats) -> Units:
    """Of very many units, those of most weight stay alone, and the others form bundles."""
    if units.count <= _MOST_UNITS:
        return units
    sizes = np.bincount(units.codes, (weights**2 / (weights**2).sum(axis=0)).sum(axis=1))
    ranks, half = np.argsort(-sizes.astype(np.float32), kind="stable").argsort(), _MOST_UNITS // 2
    return Units(np.where(ranks < half, ranks, half + ranks % half)[units.codes], _MOST_UNITS)


@dataclass(frozen=True)
class _Scores:
    """Each unit as one number: its rows along their own weights, whose signed length is `sizes`."""

    sizes: Floats
    directions: Any
    basis: Floats

    @classmethod
    def of(cls, weights: Floats, basis: Floats, units: Units) -> Self:
        # A unit with no weight still shows the noise, in its mean.
        weights = weights + 1e-7 * np.abs(weights).max()
        sizes = np.sqrt(np.bincount(units.codes, weights**2))
        sizes *= np.where(np.bincount(units.codes, weights) < -1e-3 * sizes, -1, 1)
        entries = weights / np.where(sizes, sizes, 1)[units.codes]
        directions = sparse.csr_array((entries, (units.codes, np.arange(len(weights)))))
        self = cls(sizes, directions, directions @ basis)
        if self.freedom < 1.5:
            raise InputError(
                f"The {units.count} independent groups or subjects are too few to measure the "
                "noise beside these predictors. Use fewer predictors."
            )
        return self

    @property
    def leverage(self) -> Floats:
        return (self.basis**2).sum(axis=1)

    @property
    def freedom(self) -> float:
        return float(len(self.sizes) - self.leverage.sum())

    def along(self, residuals: Floats, dtype: Any) -> Floats:
        return (self.directions @ residuals).astype(dtype, copy=False)

    def errors(self, noise: Floats, sample: Floats) -> Floats:
        """The sandwich, in which the pooled variance makes up for what fitting took from a unit.

        It is never below what is usual among the parts: a small group may lack a taxon by chance.
        """
        squares = self.sizes**2

        def sandwich(noise: Floats) -> Floats:
            return squares @ (noise * noise) + squares @ self.leverage / self.freedom

        return np.sqrt(np.maximum(sandwich(noise), sandwich(sample).mean() if sample.size else 0))


def _flipped(sizes: Floats, rng: np.random.Generator) -> Floats:
    return sizes * rng.choice([-1.0, 1.0], (N_DRAWS, len(sizes)))


def _permuted(sizes: Floats, rng: np.random.Generator) -> Floats:
    return rng.permuted(np.tile(sizes, (N_DRAWS, 1)), axis=1)


class _Fakes:
    """Predictors b of length one and free of the model, with t as `_Scores.errors` defines it."""

    def __init__(self, drawn: Floats, scores: _Scores, sample: Floats) -> None:
        b = drawn - drawn @ scores.basis @ scores.basis.T
        # Among few units, a draw may be the real predictor again.
        real = np.flatnonzero(np.vecdot(b, b) > 1e-8 * (scores.sizes @ scores.sizes))
        b = b[np.resize(real, len(b))]
        b /= np.sqrt(np.vecdot(b, b))[:, None]
        squares = b * b
        fourth = np.vecdot(squares, squares)
        made_up = (squares @ scores.leverage + fourth) / (scores.freedom - 1)
        self._b, self._squares, self._cubes, self._made_up, self._curvature = (
            array.astype(sample.dtype)
            for array in (
                b,
                squares,
                -2 * squares * b,
                made_up[:, None],
                (fourth - made_up)[:, None],
            )
        )
        _, sandwich, unexplained = self._fit(sample)
        self._usual = (sandwich / unexplained).sum(axis=1, keepdims=True) / max(sample.shape[1], 1)

    def _fit(self, noise: Floats) -> tuple[Floats, Floats, Floats]:
        """The slopes θ; Σ b²(ε − bθ)², expanded, with what is made up; and Σ (ε − bθ)²."""
        slopes = self._b @ noise
        sandwich = self._curvature * slopes
        sandwich += self._cubes @ noise
        sandwich *= slopes
        sandwich += self._squares @ (noise * noise)
        sandwich += self._made_up
        return slopes, sandwich, np.maximum(1 - slopes * slopes, 1e-9)

    def t(self, noise: Floats) -> Floats:
        slopes, sandwich, unexplained = self._fit(noise)
        unexplained *= self._usual
        np.maximum(sandwich, unexplained + 1e-30, out=sandwich)
        return np.divide(slopes, np.sqrt(sandwich, out=sandwich), out=slopes)

"""An estimate's error as Σ α_g·ε_g over independent units g, and the law of its t statistic.

Each draw adds a fake predictor to the model and takes its t on every part. Fakes with flipped signs
keep the link between the weights and the size of the noise. Permuted fakes keep the shape of the
noise, such as a taxon that few have.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from metricsdr.core.arrays import Floats
from metricsdr.core.resampling import Units
from metricsdr.independence.overall import N_DRAWS

_MOST_UNITS = 600
_HIGH_LEVERAGE = 0.5
_EXACT_FIT = 1 - 1e-5


def bundled(units: Units, weights: Floats) -> Units:
    """Of very many units, those of most weight stay alone, and the others form bundles."""
    if units.count <= _MOST_UNITS:
        return units
    sizes = np.bincount(units.codes, (weights**2 / (weights**2).sum(axis=0)).sum(axis=1))
    ranks, half = np.argsort(-sizes.astype(np.float32), kind="stable").argsort(), _MOST_UNITS // 2
    return Units(np.where(ranks < half, ranks, half + ranks % half)[units.codes], _MOST_UNITS)


@dataclass(frozen=True)
class Scores:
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
        return cls(sizes, directions, directions @ basis)

    @property
    def leverage(self) -> Floats:
        return (self.basis**2).sum(axis=1)

    @property
    def freedom(self) -> float:
        return float(len(self.sizes) - self.leverage.sum())

    def along(self, residuals: Floats, dtype: Any) -> Floats:
        return (self.directions @ residuals).astype(dtype, copy=False)

    def sandwich(self, noise: Floats) -> Floats:
        """Each column's variance. The pooled one makes up for what fitting took from a unit."""
        squares = self.sizes**2
        return (squares + squares @ self.leverage / self.freedom) @ (noise * noise)

    def errors(self, noise: Floats, sample: Floats) -> Floats:
        """The root of the sandwich, for columns of length one or zero.

        It is never below what is usual among the parts, since a small group may lack a taxon by
        chance; nor below the change from deleting units whose residuals hide most of their noise.
        """
        squares, leverage = self.sizes**2, self.leverage

        high = (leverage > _HIGH_LEVERAGE) & (leverage < _EXACT_FIT)
        deleted = (squares[high] / (1 - leverage[high]) ** 2) @ noise[high] ** 2
        usual = self.sandwich(sample).mean() if sample.size else 0
        return np.sqrt(np.maximum(self.sandwich(noise), deleted).clip(usual))

    @property
    def unchecked(self) -> float:
        """The share of the weight on units that are fitted exactly, and so show no noise at all."""
        squares = self.sizes**2
        return float(squares[self.leverage >= _EXACT_FIT].sum() / squares.sum())


def flipped(sizes: Floats, rng: np.random.Generator) -> Floats:
    return sizes * rng.choice([-1.0, 1.0], (N_DRAWS, len(sizes)))


def permuted(sizes: Floats, rng: np.random.Generator) -> Floats:
    return rng.permuted(np.tile(sizes, (N_DRAWS, 1)), axis=1)


class Fakes:
    """Predictors b of length one and free of the model, with t as `Scores.errors` defines it."""

    def __init__(self, drawn: Floats, scores: Scores, sample: Floats) -> None:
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

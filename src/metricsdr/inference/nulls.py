"""Statistics under the null hypothesis, by permutation or by sign flips, and their p-values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product
from math import factorial
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.resampling import Units, resample
from metricsdr.core.whitening import whiten
from metricsdr.data.study import Study
from metricsdr.inference.link_terms import (
    MOST_IN_PRODUCTS,
    curves,
    is_graded,
    products,
    response_features,
)
from metricsdr.inference.nuisance import Nuisance, restored

# In standard deviations. Most links have a trend, so the other two must stand out further.
HANDICAPS = {"trend": 0.0, "curve": 0.4, "interaction": 0.4}

_MOST_FLIPPED = 500
_TIED = 1e-7


@dataclass(frozen=True)
class Sample:
    """Standardised predictors, the response's coordinates and the independent units."""

    X: Floats
    F: Floats
    units: Units
    notes: tuple[str, ...]

    @classmethod
    def of(cls, data: Study, shrinkage: float | None = None) -> Self:
        checked = whiten(data.X, data.coding.names, shrinkage)
        F, notes = response_features(data.Y.geometry, data.dependence.order())
        if data.X.shape[1] > MOST_IN_PRODUCTS:
            notes += (f"Interactions are sought among the first {MOST_IN_PRODUCTS} columns only.",)
        return cls((data.X - checked.mean) / checked.scale, F, data.dependence.units, notes)

    @property
    def flipped(self) -> Units:
        """Very many units flip in bundles, which are independent units too."""
        return Units(self.units.codes % _MOST_FLIPPED, min(self.units.count, _MOST_FLIPPED))

    def parts(self, tested: np.ndarray, given: np.ndarray) -> list[tuple[Floats, Floats, Nuisance]]:
        """For each kind of link: the two sides to correlate, and what was taken out of both."""
        X, others = self.X[:, tested], self.X[:, given]
        nuisance = Nuisance.of(others, self.F, self.units).widened(X)
        left = nuisance.residuals(X)
        varies = left.any(axis=0)
        left = left[:, varies] / left[:, varies].std(axis=0)
        kinds = [_spherical(left), curves(left[:, is_graded(X)[varies]]), products(left, others)]
        held = [nuisance, *(nuisance.widened(kind) for kind in kinds[1:])]
        return [
            (fixed.residuals(kind), fixed.residuals(self.F), fixed)
            for kind, fixed in zip(kinds, held, strict=True)
        ]

    def scores(self, tested: np.ndarray, given: np.ndarray) -> list[tuple[float, Floats]]:
        """For each kind of link: the statistic ‖Σ u_g‖², and the matrix of all u_g·u_h.

        u_g sums, over unit g, the products of the two sides' residuals.
        """
        units = self.flipped
        out: list[tuple[float, Floats]] = []
        for left, right, nuisance in self.parts(tested, given):
            gram = np.zeros((units.count, units.count))
            for coordinate in restored(right, nuisance.basis, units).T:
                sums = units.totals(left * coordinate[:, None])
                gram += sums @ sums.T
            out.append((float(((left.T @ right) ** 2).sum()), gram * _shortfall(left, right)))
        return out


def _shortfall(left: Floats, right: Floats) -> float:
    """How far the variance that flips see falls below the pooled one, or else 1.

    A few exposed subjects who all chance to miss a rare outcome would otherwise look noiseless.
    """
    ours, theirs = (left**2).sum(axis=1), (right**2).sum(axis=1)
    return max(float(ours.sum() * theirs.mean() / (ours @ theirs or np.inf)), 1.0)


def _spherical(columns: Floats) -> Floats:
    """Uncorrelated columns with the same span, unless that span would hold most vectors."""
    if not 1 < columns.shape[1] < len(columns) / 2:
        return columns
    vectors, singular, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, singular > 1e-7 * singular[0]]


def all_signs(units: Units, count: int, **options: Any) -> tuple[Floats, bool]:
    """A row of signs for each flip of the units, and whether those are all that there are."""
    if 2 ** (units.count - 1) <= count + 1:
        return np.array(
            [(1, *signs) for signs in product((1, -1), repeat=units.count - 1)][1:]
        ), True
    return np.array(resample(partial(_signs, units.count), count, **options)), False


def _signs(count: int, rng: np.random.Generator) -> Floats:
    return np.sign(rng.random(count) - 0.5)


def flipped_statistics(
    shared: tuple[Sample, Floats], columns: tuple[np.ndarray, np.ndarray]
) -> Floats:
    """A column for each kind of link: the observed statistic, then a row for each flip."""
    sample, signs = shared
    return np.column_stack(
        [
            np.r_[seen, ((signs @ gram) * signs).sum(axis=1)]
            for seen, gram in sample.scores(*columns)
        ]
    )


def permuted_statistics(sample: Sample, count: int, **options: Any) -> tuple[Floats, bool]:
    """Like `flipped_statistics`, for all of X; and whether every permutation was made."""
    n, everything = len(sample.X), np.ones(sample.X.shape[1], dtype=bool)
    order = sample.units.rows
    sides = [left[order] for left, _, _ in sample.parts(everything, ~everything)]
    kinds = np.repeat(np.eye(len(sides)), [side.shape[1] for side in sides], axis=0)
    statistic = partial(_permuted, np.hstack(sides).T, sample.F[order], kinds)
    if factorial(min(n, 20)) <= count + 1:
        return np.array([statistic(np.array(rows)) for rows in permutations(range(n))]), True
    draws = resample(partial(_shuffled, statistic, n), count, **options)
    return np.array([statistic(np.arange(n)), *draws]), False


def _permuted(left: Floats, F: Floats, kinds: Floats, rows: Rows) -> Floats:
    return ((left @ F[rows]) ** 2).sum(axis=1) @ kinds


def _shuffled(statistic: Callable[[Rows], Floats], n: int, rng: np.random.Generator) -> Floats:
    return statistic(rng.permutation(n))


def evidence(statistics: Floats) -> Floats:
    """Each kind of link on one scale: the cube root of a sum of squares is nearly normal."""
    roots = np.cbrt(np.maximum(statistics - 1e-12 * statistics.max(axis=0), 0))
    spread = roots.std(axis=0)
    varies = spread > 1e-7 * roots.max(axis=0)
    scaled = (roots - roots.mean(axis=0)) / np.where(varies, spread, 1) - list(HANDICAPS.values())
    return np.where(varies, scaled, -np.inf)


def tail(values: Floats, seen: Floats) -> Floats:
    """The share of the values that reach the one seen. Ties count, to within rounding."""
    return (values >= seen - _TIED).mean(axis=0)

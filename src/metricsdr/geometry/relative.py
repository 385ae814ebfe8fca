"""Distances relative to how much the two subjects hold, as ecologists measure them."""

from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L1Features


class RelativeL1(Geometry):
    """Σ|f − f′| over Σ(f + f′), or over the union Σ max(f, f′), for features of 0 or more."""

    def __init__(self, features: Floats, of_union: bool = False) -> None:
        self.inner, self.of_union, self.n = L1Features(features), of_union, len(features)
        self._totals = self.inner.features.sum(axis=1)

    def _apart(self, rows: Rows, cols: Rows) -> Floats:
        return self.inner.tile(rows, cols)

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        apart, both = self._apart(rows, cols), self._totals[rows, None] + self._totals[cols]
        return apart / (((both + apart) / 2 if self.of_union else both) + 1e-300)

    def take(self, rows: Rows) -> Self:
        return type(self)(self.inner.features[rows], self.of_union)


class RelativePresences(RelativeL1):
    """The same for features of 0 or 1, whose overlap is a matrix product."""

    def _apart(self, rows: Rows, cols: Rows) -> Floats:
        shared = self.inner.features[rows] @ self.inner.features[cols].T
        return self._totals[rows, None] + self._totals[cols] - 2 * shared


class RelativeDifferences(Geometry):
    """The mean of |f − f′| / (f + f′) over the features, each weighted by b·(f + f′)^power."""

    def __init__(self, features: Floats, weights: Floats, power: float) -> None:
        self.features, self.weights, self.power = np.ascontiguousarray(features), weights, power
        self.n = len(features)

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        return _mean_differences(self.features[rows], self.features[cols], self.weights, self.power)

    def take(self, rows: Rows) -> Self:
        return type(self)(self.features[rows], self.weights, self.power)


@kernel()
def _mean_differences(left: Floats, right: Floats, weights: Floats, power: float) -> Floats:
    out = np.empty((len(left), len(right)))
    for i in range(len(left)):
        for j in range(len(right)):
            apart, total = 0.0, 1e-300
            for k in range(len(weights)):
                both = left[i, k] + right[j, k]
                if both > 0:
                    # A root costs far less than a general power.
                    weight = weights[k] * (np.sqrt(both) if power == 0.5 else both**power)
                    apart += weight * abs(left[i, k] - right[j, k]) / both
                    total += weight
            out[i, j] = apart / total
    return out

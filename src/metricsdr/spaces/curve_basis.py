"""The times on which incomplete curves are shown, and the functions of time that model them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.memory import require_memory
from metricsdr.spaces.mixed_model import Products

Observed = tuple[Floats, Floats]  # a curve's rising times, and its values

_MOST_FUNCTIONS = 30  # each subject costs their square in memory
_SPARSE_TIMES, _MOST_TIMES = 101, 5000


@dataclass(frozen=True, eq=False)
class CurveBasis:
    """B-splines. Where the curves share few times, each time has a function of its own."""

    times: Floats
    splines: BSpline
    reach: float  # values this far apart, or less, show the curve between them
    smooth: bool  # whether the curves are too sparse to show more than the splines do
    centre: Floats  # at `times`
    scale: float

    @classmethod
    def of(cls, observed: list[Observed]) -> Self:
        pooled, shared_by = np.unique(np.concatenate([t for t, _ in observed]), return_counts=True)
        values = np.sort(np.concatenate([y for _, y in observed]))  # sums free of the rows' order
        typical = float(np.median([len(t) for t, _ in observed]))
        # The fifth root is the rate at which a smoother's resolution should grow with its data.
        size = int(min(max(5 + len(values) ** 0.2, typical / 2), _MOST_FUNCTIONS))
        shared = np.median(shared_by) >= max(len(observed) / 4, 2) or len(pooled) <= size
        times, reach, smooth = pooled, 0.0, not shared and typical <= _MOST_FUNCTIONS
        if smooth:
            times = np.linspace(pooled[0], pooled[-1], _SPARSE_TIMES)
        elif not shared:
            step = np.median([np.ptp(t) / (len(t) - 1) for t, _ in observed if len(t) > 1])
            count = min(round(np.ptp(pooled) / step) + 1, _MOST_TIMES)
            times, reach = np.linspace(pooled[0], pooled[-1], count), float(2 * step)
        if shared and len(pooled) <= _MOST_FUNCTIONS:
            splines = BSpline(np.pad(pooled, 1, "edge"), np.eye(len(pooled)), 1)
        else:
            splines = b_splines(pooled, shared_by, size)
        floats = 4 * len(observed) * (len(times) + len(splines.c) ** 2)
        require_memory(floats, "Completing the curves", "Round their times, or keep fewer curves.")
        centre = np.full(len(times), values.mean())
        return cls(times, splines, reach, smooth, centre, values.std() or 1.0)

    @property
    def saturated(self) -> bool:
        """Whether each time has a function of its own."""
        return self.splines.k == 1

    @cached_property
    def functions(self) -> Floats:
        """A row for each function, at `times` and in the values' units."""
        return self.scale * self.splines(self.times).T

    def coarser(self, size: int, counts: Floats) -> Floats:
        """The coefficients of fewer splines, by Schoenberg's approximation.

        `counts` is how many values bear on each of these splines.
        """
        knots, degree = self.splines.t, self.splines.k
        sites = np.convolve(knots[1:-1], np.full(degree, 1 / degree), "valid")
        return b_splines(sites, counts, size)(sites)

    def products(self, observed: list[Observed]) -> Products:
        """Of the values that lie within the span of `times`."""
        n, size = len(observed), len(self.splines.c)
        times, values = map(np.concatenate, zip(*observed, strict=True))
        owners = np.arange(n).repeat([len(t) for t, _ in observed])
        within = (times >= self.times[0]) & (times <= self.times[-1])
        values = (values - np.interp(times, self.times, self.centre)) / self.scale
        owners, values = owners[within], values[within]
        rows = BSpline.design_matrix(times[within], self.splines.t, self.splines.k)
        heights, columns = (
            part.reshape(-1, self.splines.k + 1).T for part in (rows.data, rows.indices)
        )
        gram, cross = np.zeros(n * size**2), np.zeros(n * size)
        for height, cell in zip(heights, owners * size + columns, strict=True):
            np.add.at(cross, cell, height * values)
            for other, column in zip(heights, columns, strict=True):
                np.add.at(gram, cell * size + column, height * other)
        squares = np.bincount(owners, values**2, n).astype(float)
        counts = np.bincount(owners, minlength=n)
        return Products(gram.reshape(n, size, size), cross.reshape(n, size), squares, counts)

    def known(self, observed: list[Observed]) -> Floats:
        """The values at `times` that need no model, and NaN for the rest; one column if all are."""
        if self.smooth:
            return np.full((len(observed), 1), np.nan)
        known = np.full((len(observed), len(self.times)), np.nan)
        for row, (times, values) in zip(known, observed, strict=True):
            before = np.r_[-np.inf, times][np.searchsorted(times, self.times, "right")]
            after = np.r_[times, np.inf][np.searchsorted(times, self.times)]
            near = after - before <= self.reach
            row[near] = np.interp(self.times[near], times, values)
        return known


def b_splines(sites: Floats, counts: np.ndarray, size: int) -> BSpline:
    """`size` functions, cubic if they are enough, with knots at quantiles of the counted sites."""
    degree, ranks = min(size - 1, 3), counts.cumsum() - counts / 2
    knots = np.interp(np.linspace(ranks[0], ranks[-1], size - degree + 1), ranks, sites)
    return BSpline(np.pad(knots, degree, "edge"), np.eye(size), degree)

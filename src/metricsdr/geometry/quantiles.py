"""Exact Wasserstein distances between quantile functions that share no grid."""

from typing import NamedTuple

import numpy as np
from numba import njit

from metricsdr.core.arrays import Floats, Rows
from metricsdr.geometry.base import Geometry


class Pieces(NamedTuple):
    """Quantile functions made of straight pieces, laid end to end.

    Subject i owns pieces starts[i]:stops[i]. Piece k rises from low[k] to high[k] (equal for an
    atom) and ends at probability levels[k]; a subject's last level is exactly 1.
    """

    starts: Rows
    stops: Rows
    levels: Floats
    low: Floats
    high: Floats

    def take(self, rows: Rows) -> "Pieces":
        return self._replace(starts=self.starts[rows], stops=self.stops[rows])

    @property
    def are_steps(self) -> bool:
        return self.low is self.high or np.array_equal(self.low, self.high)


class QuantileGeometry(Geometry):
    """W_k = (∫ |F⁻¹ − G⁻¹|ᵏ)^(1/k), by merging the two lists of levels."""

    def __init__(self, pieces: Pieces, order: float) -> None:
        self.pieces = pieces
        self.order = float(order)
        self.n = len(pieces.starts)
        self._steps = order in (1, 2) and pieces.are_steps

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        out = np.zeros((len(rows), len(cols)))
        _tile(self.pieces, rows, cols, rows is cols, self.order, self._steps, out)
        return out + out.T if rows is cols else out

    def take(self, rows: Rows) -> "QuantileGeometry":
        return QuantileGeometry(self.pieces.take(rows), self.order)

    def rounding(self) -> float:
        ends = self.pieces.low[self.pieces.starts[0]], self.pieces.high[self.pieces.stops[0] - 1]
        return 1e-15 * float(np.abs(ends).max())


@njit(cache=True, nogil=True)
def _tile(
    pieces: Pieces, rows: Rows, cols: Rows, diagonal: bool, order: float, steps: bool, out: Floats
) -> None:
    for i in range(len(rows)):
        a = pieces.starts[rows[i]]
        for j in range(i + 1 if diagonal else 0, len(cols)):
            b = pieces.starts[cols[j]]
            if steps:
                out[i, j] = _between_steps(pieces.levels, pieces.low, a, b, order == 2)
            else:
                out[i, j] = _between_lines(pieces.levels, pieces.low, pieces.high, a, b, order)


@njit(cache=True, nogil=True)
def _between_steps(levels: Floats, values: Floats, first: int, second: int, squared: bool) -> float:
    # Unsigned positions spare the check for negative indices; the merge has no branch.
    a, b = np.uint64(first), np.uint64(second)
    total = done = 0.0
    while done < 1.0:
        level_a, level_b = levels[a], levels[b]
        level, gap = min(level_a, level_b), abs(values[a] - values[b])
        total += (level - done) * (gap * gap if squared else gap)
        done = level
        a += np.uint64(level_a <= level_b)
        b += np.uint64(level_b <= level_a)
    return np.sqrt(total) if squared else total


@njit(cache=True, nogil=True)
def _between_lines(
    levels: Floats, low: Floats, high: Floats, a: int, b: int, order: float
) -> float:
    """The integral is kept in units of the largest gap so far, so that no order overflows."""
    total = unit = done = start_a = start_b = 0.0
    while done < 1.0:
        level = min(levels[a], levels[b])
        if level > done:
            slope_a = (high[a] - low[a]) / (levels[a] - start_a)
            slope_b = (high[b] - low[b]) / (levels[b] - start_b)
            gap = (low[a] - low[b]) + (slope_a * (done - start_a) - slope_b * (done - start_b))
            end = gap + (slope_a - slope_b) * (level - done)
            largest = max(abs(gap), abs(end))
            if largest > unit:
                total, unit = total * _power(unit / largest, order), largest
            if largest > 0:
                total += (level - done) * _mean_power(gap / unit, end / unit, order)
        done = level
        if levels[a] == level:
            a, start_a = a + 1, level
        if levels[b] == level:
            b, start_b = b + 1, level
    return unit * total ** (1 / order)


@njit(cache=True, nogil=True)
def _power(x: float, order: float) -> float:
    return x if order == 1 else x * x if order == 2 else x**order


@njit(cache=True, nogil=True)
def _mean_power(start: float, end: float, order: float) -> float:
    """The mean of |x|ᵏ along the line from start to end."""
    if abs(end - start) <= 1e-5 * abs(start):
        return _power(abs(start + end) / 2, order)
    rise = end * _power(abs(end), order) - start * _power(abs(start), order)
    return rise / ((order + 1) * (end - start))

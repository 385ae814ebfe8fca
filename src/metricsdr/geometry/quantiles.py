"""Exact Wasserstein distances between quantile functions that share no grid."""

from typing import NamedTuple

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.geometry.base import Geometry

# Of two step functions: the current piece of each, the level reached, and the integral so far.
Merge = tuple[np.uint64, np.uint64, float, float]

_BELOW_ONE = np.nextafter(1.0, 0.0)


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

    tile_size = 128

    def __init__(self, pieces: Pieces, order: float) -> None:
        self.pieces = pieces
        self.order = float(order)
        self.n = len(pieces.starts)
        self._steps = order in (1, 2) and pieces.are_steps

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        _, _, levels, low, high = self.pieces
        starts, diagonal = (self.pieces.starts[rows], self.pieces.starts[cols]), rows is cols
        out = np.zeros((len(rows), len(cols)))
        if self._steps:
            _steps_tile(levels, low, *starts, diagonal, self.order == 2, out)
        else:
            _lines_tile(levels, low, high, *starts, diagonal, self.order, out)
        return out + out.T if diagonal else out

    def take(self, rows: Rows) -> "QuantileGeometry":
        return QuantileGeometry(self.pieces.take(rows), self.order)

    def rounding(self) -> float:
        ends = self.pieces.low[self.pieces.starts[0]], self.pieces.high[self.pieces.stops[0] - 1]
        return 1e-15 * float(np.abs(ends).max())


@kernel()
def _steps_tile(
    levels: Floats,
    values: Floats,
    rows: Rows,
    cols: Rows,
    diagonal: bool,
    square: bool,
    out: Floats,
) -> None:
    """Each step of a merge waits for the one before, so four merges run side by side."""
    last = len(cols) - 1
    for i in range(len(rows)):
        for j in range(i + 1 if diagonal else 0, len(cols), 4):
            p, q = _start(rows[i], cols[j]), _start(rows[i], cols[min(j + 1, last)])
            r, s = _start(rows[i], cols[min(j + 2, last)]), _start(rows[i], cols[min(j + 3, last)])
            while min(min(p[2], q[2]), min(r[2], s[2])) < 1.0:
                p, q = _step(levels, values, square, p), _step(levels, values, square, q)
                r, s = _step(levels, values, square, r), _step(levels, values, square, s)
            for k, total in enumerate((p[3], q[3], r[3], s[3])):
                if j + k <= last:
                    out[i, j + k] = np.sqrt(total) if square else total


@kernel()
def _start(a: int, b: int) -> Merge:
    return np.uint64(a), np.uint64(b), 0.0, 0.0  # unsigned: no check for negative indices


@kernel()
def _step(levels: Floats, values: Floats, square: bool, merge: Merge) -> Merge:
    """Without a branch. A finished merge stays as it is."""
    a, b, done, total = merge
    level_a, level_b, gap = levels[a], levels[b], abs(values[a] - values[b])
    level = min(level_a, level_b)
    total += (level - done) * (gap * gap if square else gap)
    bound = min(level, _BELOW_ONE)
    return a + np.uint64(level_a <= bound), b + np.uint64(level_b <= bound), level, total


@kernel()
def _lines_tile(
    levels: Floats,
    low: Floats,
    high: Floats,
    rows: Rows,
    cols: Rows,
    diagonal: bool,
    order: float,
    out: Floats,
) -> None:
    for i in range(len(rows)):
        for j in range(i + 1 if diagonal else 0, len(cols)):
            out[i, j] = _between_lines(levels, low, high, rows[i], cols[j], order)


@kernel()
def _between_lines(
    levels: Floats, low: Floats, high: Floats, a: int, b: int, order: float
) -> float:
    """The integral is kept in units of the largest gap so far, so that no order overflows."""
    total = unit = done = start_a = start_b = 0.0
    while done < 1.0:
        level = min(levels[a], levels[b])
        if level > done:
            slope_a = (high[a] - low[a]) / (levels[a] - start_a) if high[a] > low[a] else 0.0
            slope_b = (high[b] - low[b]) / (levels[b] - start_b) if high[b] > low[b] else 0.0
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


@kernel()
def _power(x: float, order: float) -> float:
    if order == 1:
        return x
    return x * x if order == 2 else x * x * x if order == 3 else x**order


@kernel()
def _mean_power(start: float, end: float, order: float) -> float:
    """The mean of |x|ᵏ along the line from start to end."""
    if abs(end - start) <= 1e-5 * abs(start):
        return _power(abs(start + end) / 2, order)
    rise = end * _power(abs(end), order) - start * _power(abs(start), order)
    return rise / ((order + 1) * (end - start))

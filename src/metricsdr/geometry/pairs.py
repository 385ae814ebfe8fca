"""Distances that must be computed pair by pair, each at real cost."""

from collections.abc import Callable
from copy import copy

import numpy as np
from joblib import effective_n_jobs

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.jobs import job_map
from metricsdr.geometry.base import Geometry, empty_square

_MOST_REMEMBERED = 5000


class PairFunction(Geometry):
    """`distances(left, right)` gives the distance of each pair (left[k], right[k]) of positions.

    Up to 5,000 subjects, it and every geometry taken from it remember the pairs already computed.
    """

    tile_size = 96

    def __init__(
        self, distances: Callable[[Rows, Rows], Floats], n: int, thread_safe: bool = True
    ) -> None:
        self._distances = distances
        self._rows = np.arange(n)
        self._known = np.full((n, n), np.nan) if n <= _MOST_REMEMBERED else None
        self.n = n
        self.thread_safe = thread_safe

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        return self.between(rows[:, None], cols)

    def between(self, left: Rows, right: Rows) -> Floats:
        left, right = self._rows[left], self._rows[right]
        low, high = np.minimum(left, right), np.maximum(left, right)
        out = np.full(low.shape, np.nan) if self._known is None else self._known[low, high]
        out[low == high] = 0.0
        if (wanted := np.isnan(out)).any():
            keys, repeats = np.unique((low[wanted] << 32) | high[wanted], return_inverse=True)
            out[wanted] = self._distances(keys >> 32, keys & 0xFFFFFFFF)[repeats]
            self._remember(low, high, out)
        return out

    def _remember(self, left: Rows, right: Rows, distances: Floats) -> None:
        # A worker's copy of a large array is a read-only memory map.
        if self._known is not None and self._known.flags.writeable:
            self._known[np.minimum(left, right), np.maximum(left, right)] = distances

    def take(self, rows: Rows) -> "PairFunction":
        subset = copy(self)
        subset._rows, subset.n = self._rows[rows], len(rows)
        return subset

    def matrix(self, n_jobs: int | None = None) -> Floats:
        if effective_n_jobs(n_jobs) == 1:
            return super().matrix()
        out = empty_square(self.n)
        pairs = self.matrix_tiles()  # the same as in one process, so that rounding is too
        tiles = job_map(Geometry.upper_tile, self, pairs, n_jobs=n_jobs, description="Distances")
        for (a, b), tile in zip(pairs, tiles, strict=True):
            out[a, b], out[b, a] = tile, tile.T
            self._remember(self._rows[a, None], self._rows[b], tile)
        return out

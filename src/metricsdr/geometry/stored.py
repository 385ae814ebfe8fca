"""Distances that are already computed."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows, as_run, spans
from metricsdr.core.threads import thread_each
from metricsdr.geometry.base import TILE, Geometry

_WORTH_THREADS = 100_000


class Stored(Geometry):
    """Some rows and the same columns of a square array, which may be memory-mapped."""

    def __init__(self, D: np.ndarray, rows: Rows | None = None, rounding: float = 0.0) -> None:
        self._D = D
        self._rows = np.arange(len(D)) if rows is None else rows
        self._rounding = rounding
        self.n = len(self._rows)

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        rows, cols = self._rows[rows], self._rows[cols]
        run = as_run(cols)
        tile = self._D[rows, run] if isinstance(run, slice) else self._D[np.ix_(rows, cols)]
        return np.asarray(tile, dtype=np.float64)

    def take(self, rows: Rows) -> "Stored":
        return Stored(self._D, self._rows[rows], self._rounding)

    def rounding(self) -> float:
        return self._rounding

    def multiply(self, V: Floats) -> Floats:
        if self._D.dtype != np.float64 or 2 * self.n < len(self._D):
            return super().multiply(V)
        # One product with the whole array costs less than gathering most of it.
        if self.n == len(self._D) and isinstance(as_run(self._rows), slice):
            return self._whole_times(V)
        spread = np.zeros((len(self._D), V.shape[1]))
        np.add.at(spread, self._rows, V)
        return self._whole_times(spread)[self._rows]

    def _whole_times(self, V: Floats) -> Floats:
        out = np.empty(V.shape)

        def fill(rows: slice) -> None:
            np.matmul(self._D[rows], V, out=out[rows])

        height = TILE if V.size < _WORTH_THREADS else min(TILE, -(-len(V) // 2))
        thread_each(fill, spans(len(V), height))
        return out

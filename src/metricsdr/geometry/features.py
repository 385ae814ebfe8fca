"""Objects as rows of features, under the L1 or the L2 norm."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, as_run, spans
from metricsdr.core.caching import cached_property
from metricsdr.core.threads import thread_each, thread_map
from metricsdr.geometry import kernels, lanes
from metricsdr.geometry.base import Geometry

_COORDINATES_A_TASK = 8
_RECYCLED_FLOATS = 2_000_000  # the allocator reuses arrays of this size, and maps larger ones anew


class _Features(Geometry):
    def __init__(self, features: Floats, scale: float = 1.0) -> None:
        self.features = np.ascontiguousarray(features)
        self.scale = scale
        self.n = len(features)

    def take(self, rows: Rows) -> Self:
        return type(self)(self.features[rows], self.scale)

    def rounding(self) -> float:
        return 1e-15 * self.scale * float(np.abs(self.features[0]).sum())

    def _points(self) -> Floats:
        return self.scale * (self.features - self._centre)

    @cached_property
    def _few(self) -> Floats:
        """A few rows, with each column sorted."""
        return np.sort(self.features[:: self.n // 9 + 1], axis=0)

    @property
    def _centre(self) -> Floats:
        """Any central point keeps sums from cancelling, and a median resists outliers."""
        return self._few[len(self._few) // 2]


class L1Features(_Features):
    """d(i, j) = scale · Σ_k |f_ik − f_jk|."""

    linear_time = True

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        out = np.zeros((len(rows), len(cols)))
        kernels.l1_tile(self.features[rows], self.features[cols].T.copy(), self.scale, out)
        return out

    def coordinates(self) -> Floats | None:
        return self._points() if self.features.shape[1] == 1 else None

    def multiply(self, V: Floats) -> Floats:
        """For one coordinate y, Σ_i v_i|y_i − y_j| = 2g_j + Σ_i v_i(y_i − y_j).

        Here g_j = Σ v_i(y_j − y_i) over y_i < y_j, a running sum once y is sorted.
        """
        m, c = self.features.shape[1], V.shape[1]
        if self.n * (m + c) < m * (300 + 2 * c):  # pairs cost less than sorting
            return super().multiply(V)
        out, totals = self._sums_by_column(V) if c > lanes.WIDTH else self._sums_by_sort(V)
        kernels.finish_l1_product(out, totals, V.sum(axis=0), totals @ V, self.scale)
        return out

    def _sorted(self, coordinates: slice) -> tuple[np.ndarray, Floats, Floats]:
        """Each coordinate's order and its gaps, and each subject's sum over the coordinates."""
        columns, centre = self.features[:, coordinates], self._centre[coordinates]
        values, gaps = np.empty(columns.shape[::-1]), np.empty(columns.shape[::-1])
        for rows in spans(self.n, 2048):  # a transpose is fast only within the cache
            np.subtract(columns[rows].T, centre[:, None], out=values[:, rows])
        order = values.argsort(axis=1).astype(np.uint32)
        kernels.find_gaps(values, order, gaps)
        return order, gaps, values.sum(axis=0)

    def _sums_by_sort(self, V: Floats) -> tuple[Floats, Floats]:
        """Few columns: coordinates are sorted a few at a time, used and let go."""
        (block,), (out,) = lanes.as_blocks(V), lanes.blank_blocks(1, self.n)
        totals = np.zeros(self.n)
        for order, gaps, subtotals in self._sorted_in_turn():
            kernels.add_running_sums(order, gaps, block, out)
            totals += subtotals
        return out[:, : V.shape[1]].copy(), totals

    def _sorted_in_turn(self) -> Iterator[tuple[np.ndarray, Floats, Floats]]:
        size = min(_COORDINATES_A_TASK, _RECYCLED_FLOATS // self.n)
        return thread_map(self._sorted, spans(self.features.shape[1], size))

    @cached_property
    def _all_sorted(self) -> tuple[np.ndarray, Floats, Floats]:
        orders, gaps, totals = zip(*self._sorted_in_turn(), strict=True)
        return np.vstack(orders), np.vstack(gaps), np.sum(totals, axis=0)

    def _sums_by_column(self, V: Floats) -> tuple[Floats, Floats]:
        """Many columns: sort once, and each task takes a block of columns."""
        out, (order, gaps, totals) = np.empty(V.shape), self._all_sorted

        def fill(columns: slice) -> None:
            (part,) = lanes.blank_blocks(1, self.n)
            kernels.add_running_sums(order, gaps, lanes.as_blocks(V[:, columns])[0], part)
            out[:, columns] = part[:, : columns.stop - columns.start]

        thread_each(fill, spans(V.shape[1], lanes.WIDTH))
        return out, totals


class L2Features(_Features):
    """d(i, j) = scale · ‖f_i − f_j‖, by a matrix product."""

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        left = self._near_origin(rows)
        right = left if rows is cols else self._near_origin(cols)
        out = left @ right.T
        norms = np.vecdot(left, left), np.vecdot(right, right)
        kernels.finish_l2_tile(out, *norms, self.features, rows, cols, self.scale)
        return out

    def coordinates(self) -> Floats:
        return self._points()

    def _near_origin(self, rows: Rows) -> Floats:
        features = self.features[as_run(rows)]
        return features - self._centre if self._far_from_origin else features

    @cached_property
    def _far_from_origin(self) -> bool:
        """Whether many inner products would cancel, and be done directly, without centring."""
        low, high = self._few[len(self._few) // 4], self._few[-1 - len(self._few) // 4]
        return bool(self._centre @ self._centre > 30 * (high - low) @ (high - low))

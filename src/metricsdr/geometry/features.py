"""Objects as rows of features, under the L1 or the L2 norm."""

from functools import cached_property
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.threads import thread_each, thread_map
from metricsdr.geometry import kernels
from metricsdr.geometry.base import Geometry

_COORDINATES_A_TASK = 8
_COLUMNS_A_TASK = 64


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
    def _centre(self) -> Floats:
        """Any central point keeps sums from cancelling; a median of a few rows resists outliers."""
        few = self.features[:: self.n // 9 + 1]
        return np.sort(few, axis=0)[len(few) // 2]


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
        if self.n * (m + c) < m * (300 + 3 * c):  # pairs cost less than sorting
            return super().multiply(V)
        out, totals = self._sums_by_column(V) if c > _COLUMNS_A_TASK else self._sums_by_sort(V)
        kernels.finish_l1_product(out, totals, V.sum(axis=0), totals @ V, self.scale)
        return out

    def _sorted(self, coordinates: slice) -> tuple[np.ndarray, Floats, Floats]:
        """Each coordinate's order and sorted values, and each subject's sum over them."""
        values = np.subtract(
            self.features[:, coordinates].T, self._centre[coordinates, None], order="C"
        )
        totals = values.sum(axis=0)
        order = values.argsort(axis=1)
        return order.astype(np.uint32), np.take_along_axis(values, order, axis=1), totals

    def _sums_by_sort(self, V: Floats) -> tuple[Floats, Floats]:
        """Few columns: each task sorts some coordinates, uses them and lets them go."""
        V = np.ascontiguousarray(V)

        def sums(coordinates: slice) -> tuple[Floats, Floats]:
            order, values, totals = self._sorted(coordinates)
            part = np.zeros(V.shape)
            kernels.add_running_sums(order, values, V, part)
            return part, totals

        out, totals = np.zeros(V.shape), np.zeros(self.n)
        for part, subtotals in thread_map(sums, spans(self.features.shape[1], _COORDINATES_A_TASK)):
            out += part
            totals += subtotals
        return out, totals

    @cached_property
    def _all_sorted(self) -> list[tuple[np.ndarray, Floats, Floats]]:
        return list(thread_map(self._sorted, spans(self.features.shape[1], _COORDINATES_A_TASK)))

    def _sums_by_column(self, V: Floats) -> tuple[Floats, Floats]:
        """Many columns: sort once, and each task takes as many columns as stay in the cache."""
        out, groups = np.empty(V.shape), self._all_sorted

        def fill(columns: slice) -> None:
            weights = np.ascontiguousarray(V[:, columns])
            part = np.zeros(weights.shape)
            for order, values, _ in groups:
                kernels.add_running_sums(order, values, weights, part)
            out[:, columns] = part

        thread_each(fill, spans(V.shape[1], _COLUMNS_A_TASK))
        return out, np.sum([totals for _, _, totals in groups], axis=0)


class L2Features(_Features):
    """d(i, j) = scale · ‖f_i − f_j‖, by a matrix product."""

    def tile(self, rows: Rows, cols: Rows) -> Floats:
        left = self._centred(rows)
        right = left if rows is cols else self._centred(cols)
        out = left @ right.T
        norms = np.einsum("ij,ij->i", left, left), np.einsum("ij,ij->i", right, right)
        kernels.finish_l2_tile(out, *norms, self.features, rows, cols, self.scale)
        return out

    def coordinates(self) -> Floats:
        return self._points()

    def _centred(self, rows: Rows) -> Floats:
        features = self.features[rows]
        features -= self._centre
        return features

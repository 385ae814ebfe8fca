"""Compiled loops of the feature geometries."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.geometry import lanes


@kernel()
def l1_tile(left: Floats, right_transposed: Floats, scale: float, out: Floats) -> None:
    m, width = right_transposed.shape
    for i in range(len(left)):
        row = out[i]
        # Four coordinates a pass: a quarter of the loads and stores of `row`.
        for k in range(0, m - 3, 4):
            a0, a1, a2, a3 = left[i, k], left[i, k + 1], left[i, k + 2], left[i, k + 3]
            b0, b1 = right_transposed[k], right_transposed[k + 1]
            b2, b3 = right_transposed[k + 2], right_transposed[k + 3]
            for j in range(width):
                row[j] += (abs(a0 - b0[j]) + abs(a1 - b1[j])) + (abs(a2 - b2[j]) + abs(a3 - b3[j]))
        for k in range(m - m % 4, m):
            a0, b0 = left[i, k], right_transposed[k]
            for j in range(width):
                row[j] += abs(a0 - b0[j])
        for j in range(width):
            row[j] *= scale


@kernel()
def add_running_sums(order: np.ndarray, gaps: Floats, V: Floats, out: Floats) -> None:
    """Add Σ V_i(y_j − y_i) over y_i < y_j to out_j, for each sorted coordinate y.

    V and out are blocks of lanes, and gaps holds each value's rise over the one before.
    """
    n = order.shape[1]
    for k in range(len(order)):
        weight = moment = lanes.zeros()
        for rank in range(n):
            ahead = order[k, min(rank + 24, n - 1)]
            lanes.prefetch(V, ahead)
            lanes.prefetch(out, ahead)
            moment = lanes.add_scaled(moment, gaps[k, rank], weight)
            weight = lanes.add_scaled(weight, 1.0, lanes.load(V, order[k, rank]))
            lanes.add_to(out, order[k, rank], moment)


@kernel()
def find_gaps(values: Floats, order: np.ndarray, gaps: Floats) -> None:
    for k in range(len(order)):
        previous = values[k, order[k, 0]]
        for rank in range(order.shape[1]):
            value = values[k, order[k, rank]]
            gaps[k, rank], previous = value - previous, value


@kernel()
def finish_l1_product(
    out: Floats, totals: Floats, weights: Floats, moments: Floats, scale: float
) -> None:
    for j in range(len(out)):
        for column in range(out.shape[1]):
            linear = moments[column] - totals[j] * weights[column]
            out[j, column] = scale * (2 * out[j, column] + linear)


@kernel(fastmath={"reassoc", "contract"})
def _squared_distance(features: Floats, i: int, j: int) -> float:
    total = 0.0
    for k in range(features.shape[1]):
        total += (features[i, k] - features[j, k]) ** 2
    return total


@kernel()
def finish_l2_tile(
    out: Floats, left: Floats, right: Floats, features: Floats, rows: Rows, cols: Rows, scale: float
) -> None:
    """Inner products to distances, given squared norms. Those that cancel are done directly."""
    for i in range(len(rows)):
        row, cancelled = out[i], 0
        for j in range(len(cols)):
            row[j] = (left[i] + right[j]) - 2 * row[j]
            cancelled += row[j] < 1e-3 * (left[i] + right[j])
        if cancelled:
            for j in range(len(cols)):
                if row[j] < 1e-3 * (left[i] + right[j]):
                    row[j] = _squared_distance(features, rows[i], cols[j])
        for j in range(len(cols)):
            row[j] = scale * np.sqrt(row[j])

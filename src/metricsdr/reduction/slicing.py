"""Slices of equal counts along each surrogate. Tied values stay in one slice."""

import numpy as np
from numba import njit

from metricsdr.core.arrays import Floats, Rows

_TIED = 1e-12


def slice_means(S: Floats, V: Floats, n_slices: int) -> tuple[Floats, Floats]:
    """For each column of S and each slice: the count, and the mean of V's rows (0 if empty)."""
    values = np.ascontiguousarray(S.T)
    size, extra = divmod(len(S), n_slices)
    ends = np.arange(1, n_slices) * size + np.minimum(np.arange(1, n_slices), extra)
    counts = np.zeros((len(values), n_slices))
    sums = np.zeros((len(values), n_slices, V.shape[1]))
    _accumulate(values, np.sort(values, axis=1), ends, np.ascontiguousarray(V), counts, sums)
    return counts, sums / np.maximum(counts, 1)[..., None]


@njit(cache=True, nogil=True)
def _accumulate(
    values: Floats, ordered: Floats, ends: Rows, V: Floats, counts: Floats, sums: Floats
) -> None:
    labels = np.zeros(values.shape[1], dtype=np.uint32)
    for k in range(len(values)):
        labels[:] = 0
        for end in ends:
            cut = _cut(ordered[k], end)
            for i in range(len(labels)):
                labels[i] += values[k, i] > cut
        for i in range(len(labels)):
            counts[k, labels[i]] += 1
            for column in range(V.shape[1]):
                sums[k, labels[i], column] += V[i, column]


@njit(cache=True, nogil=True)
def _cut(ordered: Floats, end: int) -> float:
    """The largest value below the boundary. A run of ties goes to the side that has most of it."""
    tolerance = _TIED * max(abs(ordered[0]), abs(ordered[-1]))
    low = high = end
    while 0 < low < len(ordered) and ordered[low] - ordered[low - 1] <= tolerance:
        low -= 1
    while 0 < high < len(ordered) and ordered[high] - ordered[high - 1] <= tolerance:
        high += 1
    end = low if end - low < high - end else high
    return ordered[end - 1] if end else -np.inf

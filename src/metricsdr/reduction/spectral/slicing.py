"""Slices of equal counts along each surrogate. Tied values stay in one slice."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.geometry import lanes

_TIED = 1e-12


def slice_means(S: Floats, blocks: Floats, n_slices: int) -> tuple[Floats, Floats]:
    """For each column of S and each slice: the count, and the mean row (0 if empty).

    The rows are given as blocks of lanes, and the means keep their padding.
    """
    values = np.ascontiguousarray(S.T)
    size, extra = divmod(len(S), n_slices)
    ends = np.arange(1, n_slices) * size + np.minimum(np.arange(1, n_slices), extra)
    counts = np.empty((len(values), n_slices))
    sums = np.zeros((len(values), n_slices * len(blocks), lanes.WIDTH))
    labels = np.empty(len(S), dtype=np.intp)
    _accumulate(values, np.sort(values, axis=1), ends, blocks, labels, counts, sums)
    return counts, sums.reshape(*counts.shape, -1) / np.maximum(counts, 1)[..., None]


@kernel()
def _accumulate(
    values: Floats,
    ordered: Floats,
    ends: Rows,
    blocks: Floats,
    labels: Rows,
    counts: Floats,
    sums: Floats,
) -> None:
    n = len(labels)
    for k in range(len(values)):
        row, own_sums, below = values[k], sums[k], 0
        labels[:] = 0
        for h in range(len(ends)):
            end = _untied_end(ordered[k], ends[h])
            cut = ordered[k, end - 1] if end else -np.inf
            counts[k, h], below = end - below, end
            for i in range(n):
                labels[i] += row[i] > cut
        counts[k, len(ends)] = n - below
        for b in range(len(blocks)):
            block = blocks[b]
            for i in range(n):
                lanes.add_to(own_sums, labels[i] * len(blocks) + b, lanes.load(block, i))


@kernel()
def _untied_end(ordered: Floats, end: int) -> int:
    """Move a boundary out of a run of ties, which goes to the side that has most of it."""
    tolerance = _TIED * max(abs(ordered[0]), abs(ordered[-1]))
    low = high = end
    while 0 < low < len(ordered) and ordered[low] - ordered[low - 1] <= tolerance:
        low -= 1
    while 0 < high < len(ordered) and ordered[high] - ordered[high - 1] <= tolerance:
        high += 1
    return low if end - low < high - end else high

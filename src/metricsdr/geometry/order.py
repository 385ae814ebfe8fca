"""An order of the subjects fixed by their values.

Random draws are laid over this order, so a shuffled file gives the same answer from the same seed.
"""

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.geometry.base import Geometry

_TIED = 1e-9
_ANCHORS = 6


def canonical_order(Z: Floats, geometry: Geometry) -> Rows:
    """By leverage; ties by the distance to, and the inner product with, a few anchors."""
    ranks = _refine(np.zeros(len(Z), dtype=np.intp), np.einsum("ij,ij->i", Z, Z))
    used = np.zeros(len(Z), dtype=bool)
    for _ in range(_ANCHORS):
        sizes = np.bincount(ranks)[ranks]
        tied = np.flatnonzero(sizes > 1)
        if len(tied) == 0 or used.all():
            break
        # Subjects that are still tied cannot be told apart, so they anchor together.
        rank = ranks[np.where(used, np.inf, sizes * len(Z) - ranks).argmin()]
        anchors = np.flatnonzero(ranks == rank)
        used[anchors] = len(anchors) < len(Z)
        inner = Z[tied] @ Z[anchors].mean(axis=0) + Z.shape[1]  # the shift sets the tolerance
        for key in (_summed_distances(geometry, tied, anchors), inner):
            keys = np.zeros(len(Z))
            keys[tied] = key
            ranks = _refine(ranks, keys)
    return np.argsort(ranks, kind="stable")


def _summed_distances(geometry: Geometry, rows: Rows, anchors: Rows) -> Floats:
    if geometry.linear_time and len(anchors) > 100:
        indicator = np.bincount(anchors, minlength=geometry.n).astype(float)
        return geometry.multiply(indicator[:, None])[rows, 0]
    runs = spans(len(rows), (1 << 22) // len(anchors))
    return np.concatenate([geometry.block(rows[run], anchors).sum(axis=1) for run in runs])


def _refine(ranks: Rows, key: Floats) -> Rows:
    """Split each class of tied subjects where the key differs by more than rounding."""
    order = np.lexsort((key, ranks))
    key = key[order]
    splits = (np.diff(ranks[order]) > 0) | (np.diff(key) > _TIED * np.abs(key[1:]))
    refined = np.zeros_like(ranks)
    refined[order[1:]] = np.cumsum(splits)
    return refined

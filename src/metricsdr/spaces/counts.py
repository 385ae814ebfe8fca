"""Counts of independent draws, such as reads of taxa or values in bins."""

from collections.abc import Iterable

import numpy as np

from metricsdr.core.arrays import Floats, Rows

_MOST_DRAWS = 10**9 - 1  # NumPy's limit for hypergeometric draws


def count_totals(rows: Iterable[Floats]) -> Rows | None:
    """The sum of each row, unless some entry is no whole number."""
    totals = []
    for row in rows:
        if np.abs(row - np.rint(row)).max() > 1e-9:
            return None
        totals.append(np.rint(row).sum())
    return np.array(totals, np.intp) if 0 < min(totals) <= max(totals) <= _MOST_DRAWS else None


def rarefied(counts: Floats, size: int, rng: np.random.Generator) -> Floats:
    """The counts among `size` of the draws, taken without replacement."""
    out, seen = np.zeros(len(counts)), counts > 0
    out[seen] = rng.multivariate_hypergeometric(np.rint(counts[seen]).astype(np.int64), size)
    return out

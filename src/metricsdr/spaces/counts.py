"""Counts of independent draws, such as reads of taxa or values in bins."""

from collections.abc import Iterable

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel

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
    out, present = np.zeros(len(counts)), counts > 0
    out[present] = rng.multivariate_hypergeometric(np.rint(counts[present]).astype(np.int64), size)
    return out


def common_depth(totals: Rows) -> int:
    """The smallest total within Tukey's fence on the log scale: a failed sample does not set it."""
    low, high = np.quantile(np.log(totals), [0.25, 0.75])
    return int(totals[np.log(totals) >= low - 1.5 * (high - low)].min())


@kernel()
def expected_diversity(counts: Floats, depth: int) -> Floats:
    """Each row's mean richness, Shannon and Simpson index over all subsamples of this depth.

    A taxon's count k among them is hypergeometric (Hurlbert 1971). Its chances are followed from
    the mode outwards until they vanish. A row with fewer counts is taken whole.
    """
    out = np.zeros((len(counts), 3))
    for i, row in enumerate(counts):
        total = row.sum()
        size = min(depth, total)
        for count in row[row > 0]:
            rest = total - count - size
            mode = np.floor((size + 1) * (count + 1) / (total + 2))
            mass = present = entropy = simpson = 0.0
            for step in (1, -1):
                k, chance = mode, 1.0
                while chance > 1e-17:
                    weight = chance / 2 if k == mode else chance  # both directions pass the mode
                    mass += weight
                    if k > 0:
                        share = k / size
                        present += weight
                        entropy -= weight * share * np.log(share)
                        simpson += weight * share * (1 - share)
                    if step > 0:
                        chance *= (count - k) * (size - k) / ((k + 1) * (rest + k + 1))
                    else:
                        chance *= k * (rest + k) / ((count - k + 1) * (size - k + 1))
                    k += step
            out[i, 0] += present / mass
            out[i, 1] += entropy / mass
            out[i, 2] += simpson / mass
    return out

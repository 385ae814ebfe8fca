"""Connected sets of edges that change in one direction: the network-based statistic."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from metricsdr.core.arrays import Rows
from metricsdr.core.citations import Citation

THRESHOLD = 3.1  # the |t| that an edge must pass: about 0.001 on each side
CITATION = Citation(
    "Zalesky et al. 2010",
    "Zalesky, A., Fornito, A. & Bullmore, E. T. (2010). Network-based statistic: identifying "
    "differences in brain networks. NeuroImage 53, 1197–1207.",
)


def components(
    ends: Rows, passing: tuple[Rows, ...], n_levels: int, n_draws: int
) -> tuple[pd.DataFrame, Rows]:
    """The sets seen, largest first and numbered from 1; and each level's edges' sets, or 0.

    `passing` gives the draw, the level, the edge and the sign of each large t. A set is judged
    against the largest of any level in each draw.
    """
    draws, levels, edges, signs = passing
    graphs, n_nodes = 2 * (draws * n_levels + levels) + signs, int(ends.max()) + 1
    sets = _sets(graphs[:, None] * n_nodes + ends[edges])
    largest = np.zeros(n_draws + 1, dtype=np.intp)
    np.maximum.at(largest, draws, np.bincount(sets)[sets])
    levels, edges, signs, sets = (each[draws == 0] for each in (levels, edges, signs, sets))
    _, first, sets, sizes = np.unique(sets, True, True, True)
    numbers = np.lexsort((first, -sizes)).argsort() + 1
    members = np.zeros((n_levels, len(ends)), dtype=np.intp)
    members[levels, edges] = numbers[sets]
    columns = {
        "level": levels[first],
        "direction": np.where(signs[first], "higher", "lower"),
        "edges": sizes,
        "nodes": np.bincount(np.unique(sets[:, None] * n_nodes + ends[edges]) // n_nodes),
        "pvalue": (largest[:, None] >= sizes).mean(axis=0),
    }
    return pd.DataFrame(columns, pd.Index(numbers, name="component")).sort_index(), members


def _sets(ends: Rows) -> Rows:
    """Each edge's connected set, with all the graphs laid side by side."""
    if not len(ends):
        return ends[:, 0]
    nodes, ends = np.unique(ends, return_inverse=True)
    ends = ends.reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(nodes),) * 2)
    return connected_components(graph, directed=False)[1][ends[:, 0]]

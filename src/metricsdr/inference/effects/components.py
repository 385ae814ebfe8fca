"""Connected sets of edges that change in one direction: the network-based statistic."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation

THRESHOLD = 3.1  # the |t| that an edge must pass: about 0.001 on each side
CITATION = Citation(
    "Zalesky et al. 2010",
    "Zalesky, A., Fornito, A. & Bullmore, E. T. (2010). Network-based statistic: identifying "
    "differences in brain networks. NeuroImage 53, 1197–1207.",
)


class Components:
    """It learns the size of the largest set in each null draw, and then judges the sets seen."""

    def __init__(self, ends: Rows, n_draws: int, threshold: float = THRESHOLD) -> None:
        self._ends, self._n_nodes = ends, int(ends.max()) + 1
        self._n_draws, self._threshold = n_draws, threshold
        self._passed: list[np.ndarray] = []
        self._largest: dict[Hashable, Rows] = {}

    def add_draws(self, t: Floats, edges: Rows) -> None:
        """A row for each draw, and a column for each of these edges."""
        self._passed.append(self._passing(t, edges))

    def end_draws(self, kind: Hashable) -> None:
        """All edges have been added. Draws of one `kind` for several levels are one family."""
        graphs, edges = np.hstack(self._passed)
        self._passed = []
        sets = self._sets(graphs, edges)
        largest = self._largest.setdefault(kind, np.zeros(self._n_draws, dtype=np.intp))
        np.maximum.at(largest, graphs // 2, np.bincount(sets)[sets])

    def seen(self, t: Floats) -> tuple[pd.DataFrame, Rows]:
        """The sets, largest first and numbered from 1, and for each entry of t its set or 0."""
        graphs, edges = self._passing(t, np.arange(t.shape[1]))
        _, first, sets, sizes = np.unique(self._sets(graphs, edges), True, True, True)
        order = np.lexsort((first, -sizes))
        numbers, members = order.argsort() + 1, np.zeros(t.shape, dtype=np.intp)
        members[graphs // 2, edges] = numbers[sets]
        touched = np.unique(sets[:, None] * self._n_nodes + self._ends[edges]) // self._n_nodes
        reached = [(null[:, None] >= sizes).sum(axis=0) for null in self._largest.values()]
        columns = {
            "level": graphs[first] // 2,
            "direction": np.where(graphs[first] % 2, "higher", "lower"),
            "edges": sizes,
            "nodes": np.bincount(touched),
            "pvalue": (1 + np.max(reached, axis=0)) / (self._n_draws + 1),
        }
        return pd.DataFrame(columns, pd.Index(numbers, name="component")).sort_index(), members

    def _passing(self, t: Floats, edges: Rows) -> np.ndarray:
        """The edges past the threshold, each with its graph: two for each row, by sign."""
        rows, columns = np.divmod(np.flatnonzero(np.abs(t) > self._threshold), t.shape[1])
        return np.array([2 * rows + (t[rows, columns] > 0), edges[columns]])

    def _sets(self, graphs: Rows, edges: Rows) -> Rows:
        """Each edge's connected set, with all the graphs laid side by side."""
        if not len(edges):
            return edges
        nodes, ends = np.unique(graphs[:, None] * self._n_nodes + self._ends[edges], False, True)
        ends = ends.reshape(-1, 2)
        graph = sparse.coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(nodes),) * 2)
        return connected_components(graph, directed=False)[1][ends[:, 0]]

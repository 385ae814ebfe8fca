"""Networks on a common set of nodes: weighted or not, directed or not."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, all_finite, as_floats, require_finite
from metricsdr.core.errors import InputError, Option, require_choice
from metricsdr.core.frames import as_pandas
from metricsdr.spaces import edges, graph_statistics
from metricsdr.spaces.base import Metric
from metricsdr.spaces.layout import (
    each_subject,
    first_asymmetry,
    long_rows,
    matrix_stack,
)
from metricsdr.spaces.maps import site_coordinates
from metricsdr.spaces.matrices import Matrices
from metricsdr.spaces.network_metrics import Centrality, Diffusion, Edgewise, Laplacian
from metricsdr.spaces.parts import Parts, Summaries, are_positions
from metricsdr.spaces.shortening import correlations

_MOST_NODES_DRAWN = 30
_PRINTED_ROUNDING = 1e-3
_SUMMARY_STEPS = 2e9
_FEWEST_SUMMARISED = 40
_SCALES = {
    "log": ("log(1 + {})", "Each edge's weight w was replaced by log(1 + w)."),
    "share": ("{}, as a share", "Each edge's weight was divided by its network's total."),
}


class Networks(Matrices):
    """A network for each subject, on a common set of nodes.

    Parameters
    ----------
    data : array of shape (n, k, k), or a sequence or dict of matrices or NetworkX graphs
        Adjacency matrices may be sparse, or data frames, which are matched by their labels. The
        diagonal is ignored. Laplacians are read as the networks that they stand for.
    metric : str or Metric
        "laplacian", "edgewise", "diffusion", "scaled-diffusion", or a centrality: "degree",
        "strength", "closeness", "betweenness" or "eigenvector".
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.
    directed : bool, optional
        By default, networks are undirected if all are symmetric, or all fill only one triangle.
    weight : str or False, optional
        For graphs, the attribute that holds the weights, as in `from_edges`.

    Attributes
    ----------
    nodes : list of str
        The names of the nodes.

    Examples
    --------
    >>> ms.Networks([[[0, 1], [1, 0]], [[0, 3], [3, 0]]])
    Networks(2 subjects, metric='laplacian')
    """

    metrics = (
        Laplacian(),
        Edgewise(),
        Diffusion(),
        Diffusion(unit=None),
        *map(Centrality, graph_statistics.CENTRALITIES),
    )
    noun = "networks"
    name = "Edge weight"
    part_nouns: tuple[str, ...] = ("edge", "node")
    summary_definitions = graph_statistics.SUMMARY_DEFINITIONS
    blocks: list[str] | None = None  # of each node
    coordinates: Floats | None = None  # likewise

    def __init__(
        self,
        data: Any,
        *,
        metric: str | Metric = "laplacian",
        ids: Any = None,
        directed: bool | None = None,
        weight: str | Literal[False] | None = None,
    ) -> None:
        data = self._identify(data, ids)
        items = each_subject(data)
        nodes: list[str] | None
        if all(map(edges.is_graph, items)):
            adjacency, nodes = edges.from_graphs(items, weight, self.subject)
            if directed is None and any(graph.is_directed() for graph in items):
                directed = True
        elif weight is not None:
            raise InputError(Option("weight"), " is for graphs; matrices hold their own weights.")
        else:
            adjacency, nodes = matrix_stack(data, self.subject)
            if _are_laplacians(adjacency):
                adjacency = 0 - adjacency
                self.notes = ("The matrices are Laplacians, so their networks were read.",)
        self._build(adjacency, nodes, directed, metric)

    @classmethod
    def from_edges(
        cls,
        table: pd.DataFrame,
        id: str = "id",
        source: str = "source",
        target: str = "target",
        weight: str | Literal[False] | None = None,
        *,
        nodes: Any = None,
        directed: bool | None = None,
        metric: str | Metric = "laplacian",
    ) -> Self:
        """A table with a row for each edge. A node that a subject lacks is isolated there.

        Parameters
        ----------
        table : pandas.DataFrame
            The long table. Subjects come in the order in which they first appear.
        id, source, target : str
            The names of its columns.
        weight : str or False, optional
            The column of weights, or False for unweighted edges. By default, a column named weight
            in any letter case; failing that, another column of numbers is an error.
        nodes : sequence, optional
            All the nodes, in order. By default those that the edges name.
        directed : bool, optional
            By default, an edge that is listed once runs both ways.
        metric : str or Metric
            As for the constructor.

        Returns
        -------
        Networks

        Examples
        --------
        >>> table = pd.DataFrame({"id": [1, 2], "source": ["a", "b"], "target": ["b", "c"]})
        >>> ms.Networks.from_edges(table).nodes
        ['a', 'b', 'c']
        """
        table = as_pandas(table)
        ids, rows = long_rows(table, id, source, target, None if weight is False else weight)
        if weight is None:
            others = table.columns.drop([id, source, target])
            weight = edges.weight_column(
                [name for name in others if edges.is_weight(name) or _has_numbers(table[name])],
            )
        self = cls._blank(rows, ids)
        weights = (
            None if weight is None or weight is False else as_floats(table[weight], "the weights")
        )
        ends = table[[source, target]]
        adjacency, names = edges.from_table(ends, weights, rows, nodes, directed, self.subject)
        self._build(adjacency, names, directed, metric)
        return self

    def _build(
        self, adjacency: Floats, nodes: list[str] | None, directed: bool | None, metric: Any
    ) -> None:
        if adjacency.shape[1] < 2:
            raise InputError(f"The networks have {adjacency.shape[1]} nodes; give at least 2.")
        self.nodes = nodes or [str(k) for k in range(adjacency.shape[1])]
        diagonals = np.einsum("nii->ni", adjacency)
        if len(np.unique(diagonals)) > 2 and not self.notes:  # a constant one is only a convention
            self.notes = ("The diagonals, which join each node to itself, were left out.",)
        diagonals[:] = 0
        if not directed and _mirror_lone_triangle(adjacency):
            self.notes += (
                "Only one triangle was filled, so the networks were read as undirected.",
            )
        require_finite(adjacency, self._edge)
        unequal = first_asymmetry(adjacency, tolerance=1e-12)
        if unequal and directed is False:
            i, a, b = unequal
            raise InputError(
                f"{self._edge(i, a, b)} is {adjacency[i, a, b]:g} one way and "
                f"{adjacency[i, b, a]:g} the other. Average the two, or drop ",
                Option("directed", False),
                ".",
            )
        self.directed = bool(directed or unequal)
        self._store(adjacency, metric)

    @property
    def _fisher_z(self) -> bool:
        """No correlation is above 1. Below it, the two scales have nearly the same noise."""
        return bool(np.abs(self._objects).max() > 1)

    def _covariances(self) -> Floats:
        return (np.tanh(self.values) if self._fisher_z else self.values) + np.eye(len(self.nodes))

    def _from_covariances(self, covariances: Floats) -> Floats:
        weights = correlations(covariances) * (1 - np.eye(len(self.nodes)))
        return np.arctanh(weights.clip(-1 + 1e-15, 1 - 1e-15)) if self._fisher_z else weights

    def _edge(self, row: int, source: int, target: int) -> str:
        return f"The edge {self.nodes[source]}-{self.nodes[target]} of {self.subject(row)}"

    def rescaled(self, scale: str) -> Self:
        """The same networks with their weights on another scale.

        Parameters
        ----------
        scale : {"log", "share"}
            log(1 + weight), so that the heaviest edges do not swamp the others; or each edge's
            share of its network's total weight, so that a change in the total is no finding.

        Returns
        -------
        Networks

        Examples
        --------
        >>> ms.Networks([[[0, 5], [5, 0]]]).rescaled("share").values[0].tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        require_choice("The scale", scale, _SCALES)
        adjacency, (form, step) = self.values, _SCALES[scale]
        if adjacency.min() < 0:
            edge = self._edge(*np.unravel_index(adjacency.argmin(), adjacency.shape))
            raise InputError(f"{edge} is {adjacency.min():g}, so has no {scale}. Keep the scale.")
        totals = adjacency.sum(axis=(1, 2), keepdims=True) / (1 if self.directed else 2)
        values = np.log1p(adjacency) if scale == "log" else adjacency / np.where(totals, totals, 1)
        other = self._like(values, metric=self.metric)._prepared_from(self, step)
        other.scale = form.format(self.scale)
        return other

    def _name_blocks(self, blocks: Any) -> None:
        if isinstance(blocks, Mapping):
            by_node = {str(node): block for node, block in blocks.items()}
            blocks = [by_node.get(node) for node in self.nodes]
        if len(blocks := list(blocks)) != len(self.nodes) or pd.isna(blocks).any():
            fault = f" must name a block for each of the {len(self.nodes)} nodes."
            raise InputError(Option("blocks"), fault)
        self.blocks, self.part_nouns = list(map(str, blocks)), (*Networks.part_nouns, "block")

    def _place_nodes(self, positions: Any) -> None:
        own = None if are_positions(self.nodes) else pd.Index(self.nodes)
        self.coordinates, names = site_coordinates(len(self.nodes), own, positions, "node")
        if self.coordinates.shape[1] < 2 or not np.ptp(self.coordinates[:, :2], axis=0).any():
            raise InputError(Option("positions"), " must spread the nodes in x and y. Give both.")
        self.nodes = self.nodes if names is None else list(map(str, names))

    @property
    def mean_metric(self) -> Metric:
        return Laplacian()

    def means(self, weights: Floats) -> Self:
        """The weighted mean, moved to the nearest network without negative edges if all are so."""
        adjacency = self.values
        means = np.tensordot(weights, adjacency, axes=1)
        if not self.directed:
            means = (means + means.mT) / 2
        if adjacency.min() >= 0:
            for mean in means:
                mean[:] = nearest_without_negative_edges(mean, self.directed)
        return self._like(means)

    @property
    def picture(self) -> str:  # type: ignore[override]
        few_lines = len(self.nodes) <= _MOST_NODES_DRAWN and np.mean(self._objects != 0) <= 0.5
        return "networks" if few_lines else "matrices"

    @property
    def most_summarised(self) -> int:  # type: ignore[override]
        return max(int(_SUMMARY_STEPS / len(self.nodes) ** 3), _FEWEST_SUMMARISED)

    def _summaries(self) -> dict[Any, Any]:
        each = (graph_statistics.summary(one, self.directed) for one in self.values)
        return pd.DataFrame(each).to_dict("list")

    def _reported(self) -> Summaries:
        networks, unit = self.values, self.unit * (self.scale == "{}")
        return {
            "Density": (np.array(list(map(graph_statistics.density, networks))), ""),
            "Mean strength": (networks.sum(axis=2).mean(axis=1), unit),
            "Efficiency": (np.array(list(map(graph_statistics.efficiency, networks))), unit),
        }

    def _parts(self, noun: str) -> Parts:
        if noun == "node":
            strengths, labels = self.values.sum(axis=2), pd.Index(self.nodes, name=noun)
            return Parts(strengths, labels, noun, f"{self.value_label}, summed", nodes=self.nodes)
        if noun == "block":
            return self._block_totals()
        wanted = ~(np.eye if self.directed else np.tri)(len(self.nodes), dtype=bool)
        entries = self._entries(wanted, noun, "→" if self.directed else "–")
        return replace(entries, coordinates=self.coordinates)

    def _block_totals(self) -> Parts:
        codes, names = pd.factorize(pd.Index(self.blocks))
        members, k = np.eye(len(names))[codes], len(names)
        totals = members.T @ self.values @ members
        if not self.directed:  # an edge within a block stands twice in it
            totals *= 1 - np.eye(k) / 2
        coarse = copy(self)
        coarse.nodes, coarse._objects, coarse._rows = list(names), totals, None
        wanted = np.ones((k, k), dtype=bool) if self.directed else np.tri(k, dtype=bool).T
        parts = coarse._entries(wanted, "block", "→" if self.directed else "–")
        return replace(parts, unit=f"{self.value_label}, summed")


def _has_numbers(column: pd.Series) -> bool:
    """Also as text, which is how one stray cell leaves a column."""
    if column.dtype.kind != "O":
        return column.dtype.kind in "biuf"
    return bool(pd.to_numeric(column.drop_duplicates().astype(object), errors="coerce").count())


def _are_laplacians(matrices: Floats) -> bool:
    """Whether all are D − A. Those with only one of its two marks could be edges, or not."""
    diagonals = np.einsum("nii->ni", matrices)
    if not (diagonals.any() and all_finite(diagonals)):
        return False
    off = ~np.eye(matrices.shape[1], dtype=bool)
    slack = _PRINTED_ROUNDING * np.abs(diagonals).max(axis=1)
    balanced = any(
        all(np.abs(m.sum(axis)).max() <= most for m, most in zip(matrices, slack, strict=True))
        for axis in (0, 1)
    )
    negative = (
        all(m[off].max(initial=0) <= 0 for m in matrices) and matrices.min() < 0 < diagonals.max()
    )
    if balanced != negative:
        raise InputError(
            "The matrices may be signed or normalised Laplacians: they have a diagonal, and "
            f"{'their rows sum to 0' if balanced else 'no positive entry off it'}. Give the "
            "weights of the edges, with a diagonal of 0."
        )
    return balanced


def _mirror_lone_triangle(adjacency: Floats) -> bool:
    filled = np.zeros(adjacency.shape[1:], dtype=bool)
    for matrix in adjacency:
        filled |= np.abs(matrix) > 0
        if (filled & filled.T).any():
            return False
    upper = np.triu(np.ones_like(filled), 1)
    used = [side for side in (upper, upper.T) if filled[side].any()]
    if len(used) != 1:
        return False
    adjacency.mT[:, used[0]] = adjacency[:, used[0]]
    return True


def nearest_without_negative_edges(mean: Floats, directed: bool) -> Floats:
    """Minimise ‖L − L(mean)‖_F over weights ≥ 0.

    With u the change in each node's strength, the weights are max(0, mean − (u_a + u_b) / 2), or
    max(0, mean − u_a) if directed. Newton's method finds u in a few steps.
    """
    if mean.min() >= 0:
        return mean
    k = len(mean)
    u = np.zeros(k)
    for _ in range(100):
        nearest = np.maximum(mean - (u[:, None] if directed else (u[:, None] + u) / 2), 0)
        np.fill_diagonal(nearest, 0)
        residual = u - (nearest - mean).sum(axis=1)
        if np.abs(residual).max() <= 1e-13 * k * np.abs(mean).max():
            break
        active = nearest > 0
        slope = np.diag(active.sum(axis=1))
        u -= np.linalg.solve(np.eye(k) + (slope if directed else (slope + active) / 2), residual)
    return nearest

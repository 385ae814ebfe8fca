"""Centralities of the nodes, and summaries of a whole network."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from metricsdr.core.arrays import Floats, spans
from metricsdr.core.errors import import_extra
from metricsdr.core.threads import thread_each

SUMMARY_DEFINITIONS = {
    "Density": "Density is the share of node pairs with a positive edge.",
    "Transitivity": "Transitivity is the share of two-edge paths that a third edge closes.",
    "Efficiency": "Efficiency is the mean of 1 / shortest path, with lengths of 1 / weight.",
    "Mean authority score": "The top node scores 1, so low values mean that few nodes dominate.",
}


def batches(adjacency: Floats) -> list[slice]:
    return spans(len(adjacency), (1 << 16) // adjacency[0].size)


def summary(adjacency: Floats) -> dict[str, float]:
    """Negative edges count as absent, and transitivity ignores weights and directions."""
    weights = np.maximum(adjacency, 0)
    pairs = len(weights) * (len(weights) - 1)
    links = ((weights + weights.T) > 0).astype(float)
    degrees = links.sum(axis=1)
    lengths = path_lengths(weights)[~np.eye(len(weights), dtype=bool)]
    authority = leading_vectors((weights.T @ weights)[None])[0]
    return {
        "Density": np.count_nonzero(weights) / pairs,
        "Transitivity": (links @ links * links).sum() / max(degrees @ (degrees - 1), 1),
        "Efficiency": (1 / lengths).mean(),
        "Mean authority score": authority.mean() / authority.max(),
    }


def path_lengths(adjacency: Floats) -> Floats:
    """Shortest paths within one network; infinite where there is none."""
    graph = csr_array(adjacency)
    graph.data = 1 / graph.data
    return csgraph.shortest_path(graph)


def _closeness(adjacency: Floats) -> Floats:
    out = np.zeros(adjacency.shape[:2])
    for row, network in zip(out, adjacency, strict=True):
        lengths = path_lengths(network)
        reachable = np.isfinite(lengths)
        others, total = reachable.sum(axis=0) - 1, lengths.sum(axis=0, where=reachable)
        np.divide(others**2, total * (len(row) - 1), out=row, where=others > 0)
    return out


def _betweenness(adjacency: Floats) -> Floats:
    igraph = import_extra("igraph", "graphs")
    k = adjacency.shape[1]
    out = np.zeros(adjacency.shape[:2])
    for row, network in zip(out, adjacency, strict=True):
        if len(weights := network[network > 0]):
            graph = igraph.Graph(n=k, edges=np.argwhere(network > 0).tolist(), directed=True)
            row[:] = graph.betweenness(weights=weights.max() / weights if np.ptp(weights) else None)
    return out / max((k - 1) * (k - 2), 1)


def leading_vectors(adjacency: Floats) -> Floats:
    """The limit of power iteration from equal scores, so disconnected networks have one too."""
    out = np.empty(adjacency.shape[:2])

    def fill(rows: slice) -> None:
        largest = adjacency[rows].max(axis=(1, 2), keepdims=True)
        power = adjacency[rows] / np.where(largest > 0, largest, 1) + np.eye(adjacency.shape[1])
        scores = np.zeros(power.shape[:2])
        for _ in range(28):  # 2²⁸ steps; many more would let rounding break a tie
            power, before = power @ power, scores
            power /= power.max(axis=(1, 2), keepdims=True)
            scores = power.sum(axis=1)
            if np.abs(scores - before).max() < 1e-9:
                break
        out[rows] = scores

    thread_each(fill, batches(adjacency))
    return out / np.linalg.norm(out, axis=1, keepdims=True)


CENTRALITIES = {
    "degree": lambda adjacency: np.count_nonzero(adjacency, axis=2).astype(float),
    "strength": lambda adjacency: adjacency.sum(axis=2),
    "closeness": _closeness,
    "betweenness": _betweenness,
    "eigenvector": leading_vectors,
}

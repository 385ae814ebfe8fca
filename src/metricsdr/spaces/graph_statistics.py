"""Centralities of the nodes, and summaries of a whole network."""

from heapq import heappop, heappush

import numpy as np
from scipy.sparse import csgraph, csr_array

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.compiled import kernel
from metricsdr.core.errors import InputError
from metricsdr.core.threads import thread_each

_TIED = 1e-14  # of a path's length: what rounding can leave of a sum

SUMMARY_DEFINITIONS = {
    "Density": "Density is the share of node pairs with a positive edge.",
    "Mean strength": "A node's strength is the sum of its edges' weights.",
    "Transitivity": "Transitivity is the share of two-edge paths that a third edge closes.",
    "Efficiency": "Efficiency is the mean of 1 / shortest path, where a positive edge has a "
    "length of 1 / weight.",
    "Mean authority score": "The top node scores 1, so low values mean that few nodes dominate.",
}


def batches(adjacency: Floats) -> list[slice]:
    return spans(len(adjacency), (1 << 16) // adjacency[0].size)


def summary(adjacency: Floats, directed: bool) -> dict[str, float]:
    """Negative edges count only in the total. Transitivity ignores weights and directions."""
    weights = np.maximum(adjacency, 0)
    links = ((weights + weights.T) > 0).astype(float)
    degrees = links.sum(axis=1)
    authority = leading_vectors((weights.T @ weights)[None])[0]
    return {
        "Total weight": adjacency.sum() / (1 if directed else 2),
        "Density": density(adjacency),
        "Transitivity": (links @ links * links).sum() / max(degrees @ (degrees - 1), 1),
        "Efficiency": efficiency(adjacency),
        "Mean authority score": authority.mean() / authority.max(),
    }


def density(adjacency: Floats) -> float:
    return np.count_nonzero(adjacency > 0) / (len(adjacency) * (len(adjacency) - 1))


def efficiency(adjacency: Floats) -> float:
    lengths = path_lengths(np.maximum(adjacency, 0))
    return (1 / lengths[~np.eye(len(adjacency), dtype=bool)]).mean()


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
    out, k = np.zeros(adjacency.shape[:2]), adjacency.shape[1]

    def fill(rows: slice) -> None:
        for row, network in zip(out[rows], adjacency[rows], strict=True):
            sources, targets = np.nonzero(network)
            weights = network[sources, targets]
            starts = np.searchsorted(sources, np.arange(k + 1))
            longest = _add_dependencies(starts, targets.copy(), network.max() / weights, row)
            if longest * _TIED > 0.1:
                raise InputError(
                    f"A network's weights run from {weights.min():g} to {weights.max():g}, so "
                    "that rounding would decide which path is shortest. Set the least to 0."
                )

    thread_each(fill, batches(adjacency))
    return out / max((k - 1) * (k - 2), 1)


@kernel()
def _add_dependencies(starts: Rows, targets: Rows, lengths: Floats, out: Floats) -> float:
    """Brandes's algorithm, on edges sorted by source. It returns the longest shortest path."""
    k, longest = len(out), 0.0
    even = np.all(lengths == 1)  # then nodes are found in order, and a queue serves as the heap
    useful = np.empty((len(targets), 2), np.intp)  # edges that were once on a shortest path
    for source in range(k):
        distance, paths, dependency = np.full(k, np.inf), np.zeros(k), np.zeros(k)
        distance[source], paths[source] = 0, 1
        heap, n_reached, n_useful = [(0.0, source)], 0, 0
        while len(heap) > even * n_reached:
            so_far, node = heap[n_reached] if even else heappop(heap)
            if so_far > distance[node]:
                continue
            n_reached, longest = n_reached + 1, max(longest, so_far)
            for edge in range(starts[node], starts[node + 1]):
                target, through = targets[edge], so_far + lengths[edge]
                if through > distance[target] * (1 + _TIED):
                    continue
                if through < distance[target] * (1 - _TIED):
                    distance[target], paths[target] = through, 0
                    if even:
                        heap.append((through, target))
                    else:
                        heappush(heap, (through, target))
                paths[target] += paths[node]
                useful[n_useful, 0], useful[n_useful, 1], n_useful = node, edge, n_useful + 1
        for step in range(n_useful - 1, -1, -1):
            node, edge = useful[step, 0], useful[step, 1]
            target = targets[edge]
            if node != source and distance[node] + lengths[edge] <= distance[target] * (1 + _TIED):
                dependency[node] += paths[node] / paths[target] * (1 + dependency[target])
        out += dependency
    return longest


def leading_vectors(adjacency: Floats) -> Floats:
    """The limit of power iteration from equal scores, so that every network has one.

    Each power is kept in units of the scores so far. Otherwise its entries would lie too far
    apart for floating point wherever the limit is reached slowly, as along a path without a cycle.
    """
    out = np.empty(adjacency.shape[:2])

    def fill(rows: slice) -> None:
        largest = adjacency[rows].max(axis=(1, 2), keepdims=True)
        power = adjacency[rows] / np.where(largest > 0, largest, 1) + np.eye(adjacency.shape[1])
        logs, scores = np.zeros((2, *power.shape[:2]))
        for _ in range(28):  # 2²⁸ steps; many more would let rounding break a tie
            power, before = power @ power, scores
            growth = power.sum(axis=1)
            growth = np.maximum(growth / (top := growth.max(axis=1, keepdims=True)), 1e-150)
            power *= (growth / top)[:, :, None] / growth[:, None]
            logs += np.log(growth)
            scores = np.exp(logs - logs.max(axis=1, keepdims=True))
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

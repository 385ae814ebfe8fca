"""Edge lists and NetworkX graphs to adjacency matrices over the union of their nodes."""

from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.spaces.layout import empty_stack


def is_graph(item: Any) -> bool:
    return hasattr(item, "is_directed") and hasattr(item, "nodes")


def node_name(node: Any) -> str:
    """Nodes that are equal, such as 1 and 1.0, have one name."""
    if isinstance(node, tuple):
        return f"({', '.join(map(node_name, node))})"
    return (
        str(int(node))
        if isinstance(node, float | np.floating | bool) and node % 1 == 0
        else str(node)
    )


def from_graphs(
    graphs: list[Any], weight: Any, subject: Callable[[int], str]
) -> tuple[Floats, list[str]]:
    """Parallel edges add up, as in NetworkX; an edge without a weight weighs 1."""
    names = [{node: node_name(node) for node in graph.nodes} for graph in graphs]
    nodes = _in_order(name for own in names for name in own.values())
    position = {node: k for k, node in enumerate(nodes)}
    stack = empty_stack(len(graphs), len(nodes))
    for i, (matrix, graph, own) in enumerate(zip(stack, graphs, names, strict=True)):
        if (text := pd.Index(own.values())).has_duplicates:
            raise InputError(
                f"The graph of {subject(i)} has several nodes that read "
                f"{listing(text[text.duplicated()])}, such as a number and its text. Relabel them."
            )
        edges = list(graph.edges(data=True))
        key = _weight_attribute([edge[2] for edge in edges], weight, subject(i))
        ends = [np.array([position[own[edge[side]]] for edge in edges], int) for side in (0, 1)]
        weights = as_floats([edge[2].get(key, 1) for edge in edges], "the weights")
        np.add.at(matrix, (ends[0], ends[1]), weights)
        if not graph.is_directed():
            matrix += matrix.T
    return stack, nodes


def _weight_attribute(edges: list[dict[Any, Any]], weight: Any, subject: str) -> Any:
    if weight is False or not edges:
        return None
    if any(("weight" if weight is None else weight) in edge for edge in edges):
        return "weight" if weight is None else weight
    found = {name: value for edge in edges for name, value in edge.items()}
    if weight is not None:
        raise InputError(f"The edges of {subject} have no {weight!r}, only [{listing(found)}].")
    return weight_column(
        [k for k, value in found.items() if is_weight(k) or isinstance(value, Real)]
    )


def is_weight(name: Any) -> bool:
    return str(name).strip().lower() == "weight"


def _name_or_decline(names: list[Any]) -> Iterable[object]:
    return "Say so with ", Option("weight", names[0]), ", or else give ", Option("weight", False)


def weight_column(
    others: list[Any], remedy: Callable[[list[Any]], Iterable[object]] = _name_or_decline
) -> Any:
    """Of the edges' unexplained numbers, those called weight. None if there are none."""
    named = list(filter(is_weight, others))
    if others and len(named) != 1:
        raise InputError(
            f"The edges' {listing(others)} may hold the weights. ", *remedy(others), "."
        )
    return named[0] if named else None


def from_table(
    ends: pd.DataFrame,
    weights: Floats | None,
    rows: list[Rows],
    nodes: Any,
    directed: bool | None,
    subject: Callable[[int], str],
) -> tuple[Floats, list[str]]:
    """`ends` has two columns. A row with no weight may name only a node, or only a subject."""
    codes, seen = pd.factorize(ends.to_numpy().ravel())
    names = list(map(node_name, seen))
    nodes = _in_order(names) if nodes is None else list(dict.fromkeys(map(node_name, nodes)))
    if unknown := sorted(set(names) - set(nodes)):
        raise InputError(
            "The edges use nodes that ", Option("nodes"), f" lacks: {listing(unknown)}. Add them."
        )
    pairs = np.append(pd.Index(nodes).get_indexer(names), -1)[codes].reshape(-1, 2)
    stack = empty_stack(len(rows), len(nodes))
    listed = np.zeros(stack.shape, dtype=bool)
    for i, own in enumerate(rows):
        whole = (pairs[own] >= 0).all(axis=1)
        own, loose = np.r_[own][whole], np.r_[own][~whole]
        if weights is not None and len(lost := loose[np.abs(weights[loose]) > 0]):
            a, b = (nodes[end] if end >= 0 else "?" for end in pairs[lost[0]])
            raise InputError(
                f"The edge {a}-{b} of {subject(i)} has weight {weights[lost[0]]:g}, but an end is "
                "missing. Fill it in, or delete the weight."
            )
        source, target = pairs[own].T
        stack[i, source, target] = 1 if weights is None else weights[own]
        listed[i, source, target] = True
        if listed[i].sum() < len(own):
            a, b = pairs[own][pd.Index(source * len(nodes) + target).duplicated()][0]
            raise InputError(
                f"The edge {nodes[a]}-{nodes[b]} of {subject(i)} is listed more than once. Keep "
                "one row, or add up the weights first."
            )
    one_way = listed & ~listed.mT
    if directed is None and one_way.any() and np.triu(listed & listed.mT, 1).any():
        i, a, b = np.argwhere(one_way)[0]
        raise InputError(
            f"Some edges are listed both ways, but {nodes[a]}-{nodes[b]} of {subject(i)} only one "
            "way. Say which is meant, with ",
            Option("directed", True),
            " or ",
            Option("directed", False),
            ".",
        )
    return (stack if directed else np.where(one_way.mT, stack.mT, stack)), nodes


def _in_order(nodes: Iterable[str]) -> list[str]:
    """Sorted, with whole numbers by their value."""
    return sorted(set(nodes), key=lambda node: (len(node) if node.isdigit() else np.inf, node))

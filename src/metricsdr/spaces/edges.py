"""Edge lists and NetworkX graphs to adjacency matrices over the union of their nodes."""

import re
from collections.abc import Callable, Collection, Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.spaces.layout import empty_stack

_LONGEST_PAIR = 200  # characters
_SEPARATORS = (
    re.compile(r" [a-z]+ |_[a-z]{1,4}_|\.[a-z]{1,4}\."),
    re.compile(r"[\W_]+"),
)  # as in A to B, or A-B


def is_graph(item: Any) -> bool:
    return hasattr(item, "is_directed") and hasattr(item, "nodes")


def node_name(node: Any) -> str:
    """Nodes that are equal, such as 1 and 1.0, have one name."""
    if isinstance(node, tuple):
        return f"({', '.join(map(node_name, node))})"
    is_whole = isinstance(node, float | np.floating | bool) and node % 1 == 0
    return str(int(node) if is_whole else node)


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
    numeric = [name for name, value in found.items() if is_weight(name) or isinstance(value, Real)]
    return weight_column(numeric)


def is_weight(name: Any) -> bool:
    return str(name).strip().lower() == "weight"


def weight_column(others: list[Any]) -> Any:
    """Of the edges' unexplained numbers, those called weight. None if there are none."""
    named = list(filter(is_weight, others))
    if others and len(named) != 1:
        raise InputError(
            f"The edges' {listing(others)} may hold the weights. Say so with ",
            *(Option("weight", others[0]), ", or else give ", Option("weight", False), "."),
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
    codes, distinct = pd.factorize(ends.to_numpy().ravel())
    names = list(map(node_name, distinct))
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


def named_pairs(names: list[str]) -> dict[str, tuple[str, str]]:
    """The two nodes in each name, such as A.B or fc_lh_1_rh_2. Empty unless most names are such.

    A node's name may hold the separator too, so a way to split one name is accepted only if the
    nodes that follow from it explain the others, and every pair of them has a name.
    """
    probe = names[len(names) // 2][:_LONGEST_PAIR] if len(names) > 2 else ""
    cuts = [match.span() for match in re.finditer(r"\b|_|(?<=\D)(?=\d)", probe)]
    starts = sorted({0, *(position for cut in cuts for position in cut)})
    gaps = [it for gap in _SEPARATORS for it in gap.finditer(probe)]
    ends = [len(probe), *(gap.start() for gap in reversed(gaps))]
    for prefix, suffix in ((probe[:start], probe[end:]) for end in ends for start in starts):
        inner = {
            name[len(prefix) : len(name) - len(suffix)]: name
            for name in names
            if name.startswith(prefix) and name.endswith(suffix)
        }
        for gap in gaps if 2 * len(inner) > len(names) else ():
            node = probe[len(prefix) : gap.start()]
            found = _pairs_with(node, gap[0], inner) if node else {}
            if 2 * len(found) > len(names):
                return {name: found[text] for text, name in inner.items() if text in found}
    return {}


def _pairs_with(node: str, separator: str, names: Collection[str]) -> dict[str, tuple[str, str]]:
    """The names of all pairs among a node and its partners, if no pair lacks one."""
    before, after = node + separator, separator + node
    nodes = {node, *(name.removeprefix(before) for name in names if name.startswith(before))}
    nodes |= {name.removesuffix(after) for name in names if name.endswith(after)}
    if not 3 <= (count := len(nodes) * (len(nodes) - 1) // 2) <= len(names):
        return {}
    found = {name: (a, b) for a in nodes for b in nodes if (name := a + separator + b) in names}
    return found if len({frozenset(it) for it in found.values() if it[0] != it[1]}) == count else {}

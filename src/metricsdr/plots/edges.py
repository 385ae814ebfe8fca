"""The edges of a network that change, on the nodes' own positions or as chords of a circle."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.errors import InputError
from metricsdr.plots import style
from metricsdr.spaces.parts import Parts

MOST_CHORDS = 100

_MOST_NAMED = 14
_NAME_ANGLE = 0.13  # radians that a name needs


def changed_edges(parts: Parts, changes: Any, ax: Axes | None = None) -> Axes:
    """The 100 largest changes, whatever the edges' direction, with the busiest nodes named.

    Parameters
    ----------
    parts : Parts
        The edges, as ``Y.parts()`` gives them for networks or covariances. The nodes lie at their
        own positions, if `Response.labelled` gave any, and otherwise on a circle.
    changes : array
        A number for each edge, such as an effect. Those that are zero are not drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> parts = ms.Networks([np.eye(4, k=k) for k in (1, 2)]).parts()
    >>> ax = ms.plots.changed_edges(parts, parts.values[1] - parts.values[0])
    """
    values = as_floats(changes, "the changes").ravel()
    if parts.ends is None or parts.nodes is None or len(values) != len(parts.ends):
        raise InputError(
            f"Give a network's edges and a number for each, not {len(values)} for {parts}."
        )
    chosen = np.argsort(-np.abs(values), kind="stable")[:MOST_CHORDS]
    chosen = chosen[np.abs(values[chosen]) > 0][::-1]
    ends, values = parts.ends[chosen], values[chosen]
    angles = 2 * np.pi * (np.arange(len(parts.nodes)) + 0.5) / len(parts.nodes)
    spots = _on_circle(angles) if parts.coordinates is None else parts.coordinates[:, :2]
    first, last = spots[ends[:, 0]], spots[ends[:, 1]]
    chords, t = np.array([first, last]), np.linspace(0, 1, 16)[:, None, None]
    if parts.coordinates is None:  # bent, so that an edge between neighbours leaves the rim
        chords = (1 - t) ** 2 * first + 0.6 * t * (1 - t) * (first + last) + t**2 * last
    sizes = np.abs(values) / np.abs(values).max(initial=1e-300)
    ax = style.prepared(ax, 5)
    for shown, colour, dashes, label in (
        (values < 0, style.BLUE, "-", "lower"),
        (values > 0, style.RED, "--", "higher"),
    ):
        if shown.any():
            lines = list(chords.transpose(1, 0, 2)[shown])
            look: dict[str, Any] = {"color": colour, "linestyle": dashes, "alpha": 0.7}
            ax.add_collection(LineCollection(lines, linewidths=0.5 + 2.5 * sizes[shown], **look))
            ax.plot([], [], label=f"{label}, by up to {np.abs(values[shown]).max():.3g}", **look)
    load = np.bincount(ends.ravel(), np.repeat(sizes, 2), len(spots)).astype(float)
    areas = min(200 / len(spots), 8) + 40 * load / (load.max() or 1)
    ax.scatter(
        spots[:, 0],
        spots[:, 1],
        areas,
        np.where(load > 0, style.INK, style.GREY),
        linewidths=0,
        zorder=3,
    )
    ax.set(xticks=[], yticks=[], frame_on=False)
    busiest = np.argsort(-load, kind="stable")[: np.count_nonzero(load)]
    if parts.coordinates is None:
        _name_around(ax, parts.nodes, angles, busiest)
    else:
        ax.set(aspect="equal", adjustable="datalim", xmargin=0.2, ymargin=0.06)
        names = [parts.nodes[node] for node in busiest[:_MOST_NAMED]]
        style.name_points(ax, spots[busiest, 0], spots[busiest, 1], names)
    if len(values):
        style.legend(ax)
    return style.label_axes(ax, "Nodes are counted from 0" if parts.counted_from_zero else "")


def _on_circle(angles: Floats) -> Floats:
    """Clockwise from the top."""
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _name_around(ax: Axes, nodes: list[str], angles: Floats, busiest: Rows) -> None:
    """The busiest nodes whose names do not run into one another."""
    named: list[int] = []
    for node in busiest:
        if (np.cos(angles[named] - angles[node]) < np.cos(_NAME_ANGLE)).all():
            named.append(node)
    names = {node: style.short(nodes[node], 18) for node in named[:_MOST_NAMED]}
    for node, (x, y) in zip(names, 1.06 * _on_circle(angles[list(names)]), strict=True):
        turn = {
            "rotation": 90 - np.degrees(angles[node]) + 180 * (x < 0),
            "rotation_mode": "anchor",
        }
        place = {"ha": "right" if x < 0 else "left", "va": "center", "size": 8, **turn}
        ax.text(x, y, names[node], **place, **style.LITERAL)
    reach = np.array([-1, 1]) * (1.1 + 0.04 * max([7, *map(len, names.values())]))
    ax.set(xlim=reach, ylim=reach, aspect="equal")

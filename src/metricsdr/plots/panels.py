"""A few subjects side by side, from the lowest index to the highest."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, SymLogNorm

from metricsdr.core.arrays import Floats
from metricsdr.plots import style
from metricsdr.plots.ordering import Ordering
from metricsdr.spaces.base import Response
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.point_clouds import PointClouds

MOST_PANELS = 6
MOST_EDGES = 200
MOST_POINTS = 300

_COLUMNS = 3
_ROOMY_NODES = 30  # more must shrink, or they merge into a ring


def matrices(
    Y: Networks | Covariances, index: Any = None, flagged: Any = None, ax: Axes | None = None
) -> Axes:
    """Matrices on one colour scale, which is logarithmic if a few entries dwarf the rest.

    Parameters
    ----------
    Y : Networks or Covariances
    index : array of shape (n,), optional
        Orders the subjects: a column of ``model.transform(X)``, a predictor, or a factor.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Covariances([np.eye(2) + r for r in (0.2, 0.0, 0.7)])
    >>> ax = ms.plots.matrices(Y, index=[0.3, -1.2, 0.9])
    """
    ax = style.prepared(ax)
    shown = list(_panels(ax, Y, index, flagged))
    norm = _scale(np.array([matrix for _, matrix, _ in shown]))
    for panel, matrix, _ in shown:
        image = panel.imshow(matrix, cmap=style.SHADES, norm=norm)
    style.colour_bar(ax, image, Y.value_label)
    return ax


def _scale(values: Floats) -> Normalize:
    sizes = np.abs(values[values != 0])
    if len(sizes) and sizes.max() > 100 * (typical := float(np.median(sizes))):
        return SymLogNorm(10 ** np.ceil(np.log10(typical) - 1), 1, values.min(), values.max())
    return Normalize(values.min(), values.max())


def networks(Y: Networks, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """Nodes on a circle, sized by degree, with the strongest edges, whatever their direction.

    Parameters
    ----------
    Y : Networks
    index : array of shape (n,), optional
        Orders the subjects: a column of ``model.transform(X)``, a predictor, or a factor.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Networks([np.eye(4, k=k) for k in (1, 2, 3)])
    >>> ax = ms.plots.networks(Y, index=[0.3, -1.2, 0.9])
    """
    angles = np.linspace(0, 2 * np.pi, len(Y.nodes), endpoint=False)
    spots = np.column_stack([np.sin(angles), np.cos(angles)])
    ax = style.prepared(ax)
    shown = list(_panels(ax, Y, index, flagged))
    heaviest = max(np.abs(adjacency).max() for _, adjacency, _ in shown) or 1.0
    for panel, adjacency, marked in shown:
        sizes = np.maximum(np.abs(adjacency), np.abs(adjacency.T)) / heaviest
        ends = np.argwhere(np.triu(sizes))
        ends = ends[np.argsort(-sizes[*ends.T], kind="stable")[:MOST_EDGES]]
        widths = 0.1 + 0.5 * sizes[*ends.T]
        panel.add_collection(LineCollection(list(spots[ends]), lw=widths, color=style.GREY))
        areas = (3 + 40 * (sizes > 0).mean(axis=1)) * min(_ROOMY_NODES / len(spots), 1) ** 2
        panel.scatter(spots[:, 0], spots[:, 1], areas, color=_colour(marked), lw=0, zorder=3)
        panel.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal", frame_on=marked)
    return ax


def clouds(Y: PointClouds, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The first two coordinates, on common axes. One coordinate is drawn against its rank.

    Parameters
    ----------
    Y : PointClouds
    index : array of shape (n,), optional
        Orders the subjects: a column of ``model.transform(X)``, a predictor, or a factor.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.PointClouds(np.random.default_rng(0).normal(size=(3, 20, 2)))
    >>> ax = ms.plots.clouds(Y, index=[0.3, -1.2, 0.9])
    """
    ax = style.prepared(ax)
    shown = [
        (panel, _plane(cloud), marked) for panel, cloud, marked in _panels(ax, Y, index, flagged)
    ]
    everything = np.concatenate([points for _, points, _ in shown])
    for panel, points, marked in shown:
        panel.scatter(points[:, 0], points[:, 1], 4, color=_colour(marked), alpha=0.6, lw=0)
        panel.update_datalim(everything)
    return ax


def _colour(marked: bool) -> str:
    return style.RED if marked else style.BLUE


def _plane(cloud: Floats) -> Floats:
    if cloud.shape[1] == 1:
        cloud = np.column_stack([np.sort(cloud[:, 0]), np.linspace(0, 1, len(cloud))])
    return cloud[:: -(-len(cloud) // MOST_POINTS), :2]


def _panels(ax: Axes, Y: Response, index: Any, flagged: Any) -> Iterator[tuple[Axes, Any, bool]]:
    """An inset of the axes for each subject shown, with its object and its flag."""
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_PANELS)
    places = ordering.names(rows, Y.ids)
    lines = ceil(len(rows) / _COLUMNS)
    columns = ceil(len(rows) / lines)
    width, height = 1 / columns, 1 / lines
    ax.set_axis_off()
    for k, subject in enumerate(Y[rows].values):
        corner = (k % columns * width, 1 - (k // columns + 1) * height)
        panel = ax.inset_axes((*corner, 0.94 * width, height - 0.11), xticks=[], yticks=[])
        name = "" if Y.ids is None or index is None else f"{style.short(Y.ids[rows[k]], 16)}\n"
        title = f"{name}{places[k]}{' influential' if marked[k] else ''}"
        panel.set_title(title, size=8, pad=3, **style.LITERAL)
        frame = (style.RED, 1.6, "--") if marked[k] else (style.GREY, 0.5, "-")
        panel.spines[:].set(color=frame[0], linewidth=frame[1], linestyle=frame[2])
        yield panel, subject, bool(marked[k])

"""The responses themselves, in the order of a sufficient predictor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.plots import panels, style
from metricsdr.spaces.base import Response
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.quantile_functions import LEVELS, density

MOST_RIDGES = 24
MOST_LINES = 200
MOST_CELLS = 200
MOST_ROWS = 15

_RIDGE_HEIGHT = 2
_MOST_APART = 8  # so few ridges have room not to overlap
_TICKS = 5


def responses(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The picture that suits this kind of response.

    Parameters
    ----------
    Y : Response
    index : array of shape (n,), optional
        Orders the subjects; usually a column of ``model.transform(X)``.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Curves([[0, 1, 3], [2, 2, 1], [1, 2, 4]])
    >>> ax = ms.plots.responses(Y, index=[0.3, -1.2, 0.9])
    """
    return picture_of(Y)(Y, index, flagged, ax)


def picture_of(Y: Response) -> Callable[..., Axes]:
    drawings = ridgelines, curves, heatmap, panels.networks, panels.matrices, panels.clouds
    return {draw.__name__: draw for draw in drawings}.get(Y.picture, distances)


def ridgelines(
    Y: Distributions, index: Any = None, flagged: Any = None, ax: Axes | None = None
) -> Axes:
    """Smoothed densities, each scaled to its own peak, with the far tails cut off.

    Parameters
    ----------
    Y : Distributions
    index : array of shape (n,), optional
        Orders the subjects; usually a column of ``model.transform(X)``.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Distributions([[1, 2, 4], [0, 1, 1, 2], [3, 5, 9]])
    >>> ax = ms.plots.ridgelines(Y, index=[0.3, -1.2, 0.9])
    """
    rows, _, marked = style.spread(index, flagged, len(Y), MOST_RIDGES)
    quantiles = Y[rows].quantiles(LEVELS)
    low = min(np.quantile(quantiles[:, 2], 0.2), quantiles[:, 60].min())
    high = max(np.quantile(quantiles[:, -8], 0.7), quantiles[:, -60].max())
    margin = 0.04 * (high - low) or 1.0
    at = np.linspace(low - margin, high + margin, 150)
    colours = 0.25 + 0.75 * style.RAMP(np.linspace(0, 1, len(rows)))
    height = _RIDGE_HEIGHT if len(rows) > _MOST_APART else 0.9
    ax = style.prepared(ax, 4.5)
    for k, row in enumerate(quantiles):
        heights = density(row, at)
        top = k + height * heights / (heights.max() or 1)
        layer = 2 - k / len(rows)
        ax.fill([at[0], *at, at[-1]], [k, *top, k], color=colours[k], linewidth=0, zorder=layer)
        edge = (style.RED, 1.4, "--") if marked[k] else (style.INK, 0.6, "-")
        ax.plot(at, top, color=edge[0], linewidth=edge[1], linestyle=edge[2], zorder=layer)
        if marked[k] and Y.ids is not None and index is not None:
            name = style.short(Y.ids[rows[k]], 14)
            ax.text(at[-1], k, f" {name}", va="center", size=8, **style.LITERAL)
    _mark_dashes(ax, marked)
    _mark_subjects(ax.yaxis, index, Y, rows, MOST_RIDGES if index is None else _TICKS)
    ax.margins(x=0, y=0.01)
    ax.set_xlabel(Y.value_label, **style.LITERAL)
    return ax


def curves(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """Curves, or quantile functions, coloured by the index.

    Parameters
    ----------
    Y : Curves or Distributions
    index : array of shape (n,), optional
        Orders the subjects; usually a column of ``model.transform(X)``.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Curves([[0, 1, 3], [2, 2, 1], [1, 2, 4]])
    >>> ax = ms.plots.curves(Y, index=[0.3, -1.2, 0.9])
    """
    rows, scores, marked = style.spread(index, flagged, len(Y), MOST_LINES, most_flagged=4)
    parts = Y[rows].parts()
    x, values = parts.positions, parts.values
    segments = np.stack(np.broadcast_arrays(x, values), axis=-1)
    # Drawn in order, the last colour would bury the others.
    mixed = np.random.default_rng(0).permutation(np.flatnonzero(~marked))
    norm = Normalize(*np.quantile(scores, [0.02, 0.98]))
    lines = LineCollection(list(segments[mixed]), cmap=style.RAMP, norm=norm, linewidths=0.7)
    lines.set(array=scores[mixed], alpha=0.75, rasterized=values.size > 10_000)
    ax = style.prepared(ax)
    ax.add_collection(lines)
    for row in values[marked]:
        ax.plot(x, row, "--", color=style.RED, linewidth=1.3)
    ax.autoscale_view()
    _mark_dashes(ax, marked)
    style.colour_bar(ax, lines, style.ROW if index is None else style.INDEX)
    return style.label_parts(ax, parts)


def heatmap(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The columns of the response that vary most, with the subjects from left to right.

    Parameters
    ----------
    Y : Vectors, Directions or Compositions
    index : array of shape (n,), optional
        Orders the subjects; usually a column of ``model.transform(X)``.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Compositions([[5, 1, 3], [2, 2, 7], [9, 2, 4]])
    >>> ax = ms.plots.heatmap(Y, index=[0.3, -1.2, 0.9])
    """
    rows, _, marked = style.spread(index, flagged, len(Y), MOST_CELLS)
    parts = Y.parts()
    deviations = parts.values.std(axis=0)
    columns = np.sort(np.argsort(-deviations, kind="stable")[:MOST_ROWS])
    values = parts.values[:, columns]
    values = (values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1)[columns]
    ax = style.prepared(ax)
    _cells(ax, values[rows].T, Normalize(-2.5, 2.5), "Standard deviations from the mean", marked)
    _mark_subjects(ax.xaxis, index, Y, rows)
    ax.set_yticks(range(len(columns)), map(style.short, parts.labels[columns]), **style.LITERAL)
    return ax


def distances(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The distance matrix in order of the index. A pale diagonal band shows a relation.

    Parameters
    ----------
    Y : Response
    index : array of shape (n,), optional
        Orders the subjects; usually a column of ``model.transform(X)``.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.DistanceMatrix([[0, 2, 1], [2, 0, 3], [1, 3, 0]])
    >>> ax = ms.plots.distances(Y, index=[0.3, -1.2, 0.9])
    """
    rows, _, marked = style.spread(index, flagged, len(Y), MOST_CELLS)
    D = Y.geometry.block(rows, rows)
    ax = style.prepared(ax)
    _cells(ax, D, Normalize(0, float(np.quantile(D, 0.98)) or None), "Distance", marked)
    for axis in (ax.xaxis, ax.yaxis):
        _mark_subjects(axis, index, Y, rows)
    return ax


def _cells(ax: Axes, values: Floats, norm: Normalize, unit: str, marked: np.ndarray) -> None:
    image = ax.imshow(values, cmap=style.SHADES, norm=norm, aspect="auto", interpolation="none")
    style.colour_bar(ax, image, unit)
    if marked.any():
        foot = {"transform": ax.get_xaxis_transform(), "clip_on": False, **style.FLAGGED}
        ax.scatter(np.flatnonzero(marked), np.zeros(marked.sum()), label="influential", **foot)
        style.legend(ax)


def _mark_dashes(ax: Axes, marked: np.ndarray) -> None:
    if marked.any():
        ax.plot([], [], "--", color=style.RED, linewidth=1.3, label="influential")
        style.legend(ax)


def _mark_subjects(axis: Axis, index: Any, Y: Response, rows: Rows, most: int = _TICKS) -> None:
    ticks = evenly(np.arange(len(rows)), most)
    axis.set_ticks(ticks, style.places(index, Y.ids, rows[ticks]), **style.LITERAL)
    axis.set_label_text("Subject" if index is None else style.INDEX)

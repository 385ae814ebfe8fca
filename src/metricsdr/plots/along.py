"""The responses themselves, in the order of a sufficient predictor."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Ellipse, Polygon

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.columns import tail_signs
from metricsdr.core.errors import InputError
from metricsdr.geometry.embedding import Embedding
from metricsdr.plots import panels, style
from metricsdr.plots.ordering import Ordering
from metricsdr.plots.trends import trend
from metricsdr.spaces.base import Response
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.quantile_functions import LEVELS, density

MOST_RIDGES = 24
MOST_LINES = 200
MOST_CELLS = 200
MOST_POINTS = 2000

_RIDGE_HEIGHT = 2
_MOST_APART = 8  # so few ridges have room not to overlap
_TICKS = 5
_STROKES = 250
_MOST_LANDMARKS = 500
_EMPTY = 0.1  # on equal scales, the points then fill a third of the height at most


def responses(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The picture that suits this kind of response.

    Parameters
    ----------
    Y : Response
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
    >>> Y = ms.Distributions([[1, 2, 4], [0, 1, 1, 2], [3, 5, 9]])
    >>> ax = ms.plots.ridgelines(Y, index=[0.3, -1.2, 0.9])
    """
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_RIDGES)
    quantiles = Y[rows].quantiles(LEVELS)
    low = min(np.quantile(quantiles[:, 2], 0.2), quantiles[:, 60].min())
    high = max(np.quantile(quantiles[:, -8], 0.7), quantiles[:, -60].max())
    margin = 0.04 * (high - low) or 1.0
    at = np.linspace(low - margin, high + margin, 150)
    by_rank = style.RAMP(np.linspace(0, 1, len(rows)))
    colours = 0.25 + 0.75 * (ordering.colours(rows) if ordering.levels else by_rank)
    height = _RIDGE_HEIGHT if len(rows) > _MOST_APART else 0.9
    ax = style.prepared(ax, 4.5)
    for k, row in enumerate(quantiles):
        heights = density(row, at)
        top = k + height * heights / (heights.max() or 1)
        layer = 2 - k / len(rows)
        ridge = np.c_[[at[0], *at, at[-1]], [k, *top, k]]
        # Not ax.fill, which looks for the extremes of each segment as if it were a curve.
        ax.add_artist(Polygon(ridge, color=colours[k], linewidth=0, zorder=layer))
        edge = (style.RED, 1.4, "--") if marked[k] else (style.INK, 0.6, "-")
        ax.plot(at, top, color=edge[0], linewidth=edge[1], linestyle=edge[2], zorder=layer)
        if marked[k] and Y.ids is not None and index is not None:
            name = style.short(Y.ids[rows[k]], 14)
            ax.text(at[-1], k, f" {name}", va="center", size=8, **style.LITERAL)
    ax.update_datalim([(at[0], 0)])
    _mark_dashes(ax, marked)
    _mark_subjects(ax.yaxis, ordering, Y, rows, MOST_RIDGES if index is None else _TICKS)
    ax.margins(x=0, y=0.01)
    ax.set_xlabel(Y.value_label, **style.LITERAL)
    return ax


def curves(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """Curves, or quantile functions, coloured by the index.

    Parameters
    ----------
    Y : Curves or Distributions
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
    >>> Y = ms.Curves([[0, 1, 3], [2, 2, 1], [1, 2, 4]])
    >>> ax = ms.plots.curves(Y, index=[0.3, -1.2, 0.9])
    """
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_LINES, most_flagged=4)
    parts = style.parts_of(Y[rows])
    if parts.positions is None:
        raise InputError(f"These {Y.noun} are not lines. Draw them with plots.responses.")
    x, values = _outline(parts.positions, parts.values)
    if isinstance(Y, Curves):  # what lies beyond a curve's own times was only filled in
        spans = np.array([times[[0, -1]] for times, _ in Y[rows].observations()])
        values = np.where((spans[:, :1] <= x) & (x <= spans[:, 1:]), values, np.nan)
    # Drawn in order, the last colour would bury the others.
    mixed = np.random.default_rng(0).permutation(np.flatnonzero(~marked))
    segments = np.stack(np.broadcast_arrays(x, values[mixed]), axis=-1)
    lines = LineCollection(list(segments), colors=ordering.colours(rows[mixed]), linewidths=0.7)
    lines.set(alpha=0.75, rasterized=values.size > 10_000)
    ax = style.prepared(ax)
    ax.add_collection(lines)
    for row in values[marked]:
        ax.plot(x, row, "--", color=style.RED, linewidth=1.3)
    ax.autoscale_view()
    _mark_dashes(ax, marked)
    ordering.add_key(ax)
    return style.label_parts(ax, parts)


def _outline(x: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Where many points share a stroke of the pen, only their lowest and highest can be seen."""
    if len(x) <= 4 * _STROKES:
        return x, values
    starts = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], _STROKES, endpoint=False)))
    ends = np.append(starts[1:], len(x)) - 1
    low, high = (extreme.reduceat(values, starts, axis=1) for extreme in (np.minimum, np.maximum))
    rising = values[:, ends] >= values[:, starts]
    outline = np.stack([np.where(rising, low, high), np.where(rising, high, low)], axis=-1)
    return np.column_stack([x[starts], x[ends]]).ravel(), outline.reshape(len(values), -1)


def heatmap(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The columns of the response that vary most, with the subjects from left to right.

    Parameters
    ----------
    Y : Vectors, Directions or Compositions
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
    >>> Y = ms.Compositions([[5, 1, 3], [2, 2, 7], [9, 2, 4]])
    >>> ax = ms.plots.heatmap(Y, index=[0.3, -1.2, 0.9])
    """
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_CELLS)
    parts = style.parts_of(Y[rows])
    deviations = parts.values.std(axis=0)
    columns = np.sort(np.argsort(-deviations, kind="stable")[: style.MOST_ROWS])
    ax = style.prepared(ax)
    if "share" in Y.part_nouns:
        # On a plain scale, every trace element would look like zero.
        parts = style.parts_of(Y[rows], "share")
        _cells(ax, parts.values[:, columns].T, LogNorm(), parts.unit, marked)
    else:
        values = parts.values[:, columns]
        values = (values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1)[columns]
        _cells(ax, values.T, Normalize(-2.5, 2.5), "Standard deviations from the mean", marked)
    _mark_subjects(ax.xaxis, ordering, Y, rows)
    ax.set_yticks(range(len(columns)), map(style.short, parts.labels[columns]), **style.LITERAL)
    return ax


def distances(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The distance matrix in order of the index. A pale diagonal band shows a relation.

    Parameters
    ----------
    Y : Response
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
    >>> Y = ms.DistanceMatrix([[0, 2, 1], [2, 0, 3], [1, 3, 0]])
    >>> ax = ms.plots.distances(Y, index=[0.3, -1.2, 0.9])
    """
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_CELLS)
    D = Y.geometry.block(rows, rows)
    ax = style.prepared(ax)
    _cells(ax, D, Normalize(0, float(np.quantile(D, 0.98)) or None), "Distance", marked)
    for axis in (ax.xaxis, ax.yaxis):
        _mark_subjects(axis, ordering, Y, rows)
    return ax


def ordination(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The subjects on their first two principal coordinates, coloured by the index.

    Each axis gives its share of the variation, and each level has an ellipse of one standard
    deviation. A second axis with under a tenth of the first's variation would be nearly empty, so
    the first is then drawn against any index.

    Parameters
    ----------
    Y : Response
    index : array of shape (n,), optional
        Numbers or the levels of a factor, which colour the subjects.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> Y = ms.Compositions([[5, 1, 3], [2, 2, 7], [9, 2, 4], [1, 3, 9]])
    >>> ax = ms.plots.ordination(Y, ["wet", "dry", "wet", "dry"])
    """
    ordering = Ordering.of(index, len(Y))
    rows, marked = ordering.spread(flagged, MOST_POINTS)
    landmarks = evenly(np.arange(len(rows)), _MOST_LANDMARKS)
    found = (embedding := Embedding(Y[rows].geometry, landmarks)).coordinates(2)
    found *= tail_signs(found)
    x, y = np.pad(found, [(0, 0), (0, 2 - found.shape[1])]).T
    spectrum = embedding.spectrum(2)
    shares = np.append(spectrum.values[: found.shape[1]] / (spectrum.diagonal.sum() or 1), [0, 0])
    across, up = (f"Principal coordinate {k + 1} ({shares[k]:.0%})" for k in range(2))
    if ordering.given and shares[1] < _EMPTY * shares[0]:
        return trend(ordering.take(rows), pd.Series(x, name=across), marked, ax)
    ax = style.prepared(ax)
    shapes = ordering.values[rows] % len(style.MARKERS) if ordering.levels else np.zeros(len(rows))
    dots: dict[str, Any] = {"s": float(np.clip(4000 / len(rows), 4, 28)), "linewidths": 0}
    dots |= {"alpha": 0.85, "rasterized": len(rows) > style.MOST_VECTOR_MARKS}
    mixed = np.random.default_rng(0).permutation(len(rows))
    for shape in np.unique(shapes):
        alike = mixed[shapes[mixed] == shape]
        colours, marker = ordering.colours(rows[alike]), style.MARKERS[int(shape)]
        ax.scatter(x[alike], y[alike], color=colours, marker=marker, **dots)
    for level in range(len(ordering.levels or [])):
        if (own := ordering.values[rows] == level).sum() > 2:
            ax.add_patch(_ellipse(x[own], y[own], ordering.colours(rows[own])[0]))
    if marked.any():
        ax.scatter(x[marked], y[marked], 70, "none", edgecolors=style.RED, label="influential")
    ax.set_aspect("equal", adjustable="datalim")
    ordering.add_key(ax, markers=True)
    return style.label_axes(ax, across, up)


def _ellipse(x: Floats, y: Floats, colour: Any) -> Ellipse:
    """One standard deviation about the centre, in every direction."""
    variances, axes = np.linalg.eigh(np.cov(x, y))
    (height, width), angle = 2 * np.sqrt(variances.clip(0)), np.arctan2(axes[1, 1], axes[0, 1])
    look: dict[str, Any] = {"facecolor": (colour[:3], 0.08), "edgecolor": colour, "lw": 0.8}
    return Ellipse((x.mean(), y.mean()), width, height, angle=np.degrees(angle), **look)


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


def _mark_subjects(
    axis: Axis, ordering: Ordering, Y: Response, rows: Rows, most: int = _TICKS
) -> None:
    ticks = evenly(np.arange(len(rows)), most)
    if ordering.levels:  # each in the middle of its run
        _, starts, counts = np.unique(ordering.values[rows], return_index=True, return_counts=True)
        ticks = starts + counts // 2
    axis.set_ticks(ticks, ordering.names(rows[ticks], Y.ids), **style.LITERAL)
    axis.set_label_text(ordering.label if ordering.given else "Subject", **style.LITERAL)

"""The responses themselves, in the order of a sufficient predictor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, PowerNorm

from metricsdr.core.arrays import Floats, Rows
from metricsdr.plots import panels, style
from metricsdr.plots.features import LEVELS, column_names, density
from metricsdr.spaces.base import Response
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.point_clouds import PointClouds
from metricsdr.spaces.vectors import Rowwise

MOST_RIDGES = 24
MOST_LINES = 200
MOST_CELLS = 200
MOST_ROWS = 15
MOST_NODES = 30

_RIDGE_HEIGHT = 2
_MOST_APART = 8  # so few ridges have room not to overlap
_TICKS = 5


def responses(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The picture that suits this kind of response."""
    return picture_of(Y)(Y, index, flagged, ax)


def picture_of(Y: Response) -> Callable[..., Axes]:
    match Y:
        case Distributions():
            return ridgelines
        case Curves():
            return curves
        case Networks() if len(Y.nodes) <= MOST_NODES:
            return panels.networks
        case Networks() | Covariances():
            return panels.matrices
        case PointClouds():
            return panels.clouds
        case Rowwise():
            return heatmap
    return distances


def ridgelines(
    Y: Distributions, index: Any = None, flagged: Any = None, ax: Axes | None = None
) -> Axes:
    """Smoothed densities, each scaled to its own peak, with the far tails cut off."""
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
    ax.set_xlabel("Value")
    return ax


def curves(
    Y: Curves | Distributions, index: Any = None, flagged: Any = None, ax: Axes | None = None
) -> Axes:
    """Curves, or quantile functions, coloured by the index."""
    rows, scores, marked = style.spread(index, flagged, len(Y), MOST_LINES, most_flagged=4)
    x, values = lines_of(Y[rows], LEVELS[1:-1])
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
    return label_lines(ax, Y)


def lines_of(Y: Curves | Distributions, levels: Floats) -> tuple[Floats, Floats]:
    return (Y.times, Y.values) if isinstance(Y, Curves) else (levels, Y.quantiles(levels))


def label_lines(ax: Axes, Y: Curves | Distributions) -> Axes:
    ax.margins(x=0)
    if isinstance(Y, Distributions):
        ax.set_xlim(0, 1)
        return style.label_axes(ax, "Probability", "Quantile")
    if Y.dated:
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    return style.label_axes(ax, "Time", "Value")


def heatmap(Y: Rowwise, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The columns of the response that vary most, with the subjects from left to right."""
    rows, _, marked = style.spread(index, flagged, len(Y), MOST_CELLS)
    values = Y.shares if isinstance(Y, Compositions) else Y.values
    deviations = values.std(axis=0)
    columns = np.sort(np.argsort(-deviations, kind="stable")[:MOST_ROWS])
    if isinstance(Y, Compositions):
        norm, unit = PowerNorm(0.5, vmin=0), "Share"
    else:
        values = (values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
        norm, unit = PowerNorm(1, -2.5, 2.5), "Standard deviations from the mean"
    ax = style.prepared(ax)
    names = column_names(Y)
    _cells(ax, values[rows][:, columns].T, norm, unit, marked)
    _mark_subjects(ax.xaxis, index, Y, rows)
    ax.set_yticks(range(len(columns)), [style.short(names[j]) for j in columns], **style.LITERAL)
    return ax


def distances(Y: Response, index: Any = None, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """The distance matrix in order of the index. A pale diagonal band shows a relation."""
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
    ticks = style.evenly(np.arange(len(rows)), most)
    axis.set_ticks(ticks, style.places(index, Y.ids, rows[ticks]), **style.LITERAL)
    axis.set_label_text("Subject" if index is None else style.INDEX)

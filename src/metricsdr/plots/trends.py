"""One number a subject, or one fitted object a level, against a sufficient predictor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from metricsdr.core.arrays import Floats, evenly
from metricsdr.core.errors import InputError
from metricsdr.plots import style
from metricsdr.plots.ordering import Ordering
from metricsdr.spaces.base import Response
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.quantile_functions import LEVELS, density

_SPAN = 0.75
_FEWEST_SMOOTHED = 10
_MOST_SMOOTHED = 10_000
_MOST_ENTRIES = 12


def summaries(Y: Response) -> pd.DataFrame:
    """A few numbers for each subject, to plot against a sufficient predictor.

    Parameters
    ----------
    Y : Response

    Returns
    -------
    DataFrame
        A row for each subject, as ``Y.summaries()`` gives.

    Examples
    --------
    >>> ms.plots.summaries(ms.Distributions([[1, 2, 6], [0, 4]]))["Mean"].round(1).tolist()
    [3.0, 2.0]
    """
    return Y.summaries()


def trend(index: Any, values: Any, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """A summary against the index, with a loess curve, and another without the flagged.

    Parameters
    ----------
    index, values : arrays of shape (n,)
        The names of Series label the axes. A factor as index gives a strip for each level.
    flagged : array of bool, optional
        The subjects to mark, such as ``cooks_distance(X, Y).flagged``.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.trend(np.arange(20), np.sqrt(np.arange(20)))
    """
    ordering = Ordering.of(index, len(values), allow_missing=True)
    x = ordering.values
    y = style.per_subject(values, len(x), "values")
    marked, known = style.flags(flagged, len(x)), np.isfinite(x + y)
    ax = style.prepared(ax)
    if ordering.levels:
        _by_level(ax, ordering, y, marked)
    else:
        style.dots(ax, x, y, marked)
        if known.sum() >= _FEWEST_SMOOTHED:
            ax.plot(*loess(x[known], y[known]), color=style.BLUE, lw=2, label="loess", zorder=4)
        if marked.any() and (kept := known & ~marked).sum() >= _FEWEST_SMOOTHED:
            line: dict[str, Any] = {"color": style.INK, "linewidth": 1.1, "zorder": 5}
            ax.plot(*loess(x[kept], y[kept]), "--", label="without influential", **line)
    if marked.any():
        style.legend(ax)
    name = getattr(values, "name", None)
    return style.label_axes(ax, ordering.label, "" if name is None else style.short(name, 36))


def _by_level(ax: Axes, ordering: Ordering, y: Floats, marked: np.ndarray) -> None:
    """A strip of dots for each level, with a bar at its median."""
    x = ordering.values
    style.dots(ax, x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x)), y, marked)
    medians = pd.Series(y).groupby(x).median()
    ax.hlines(medians, medians.index - 0.32, medians.index + 0.32, color=style.BLUE, lw=2, zorder=4)
    ax.set_xticks(medians.index, ordering.levels, **style.LITERAL)


def loess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Local lines with tricube weights, drawn short of the extremes, where they rest on little."""
    if len(x) > _MOST_SMOOTHED:
        rows = evenly(np.argsort(x, kind="stable"), _MOST_SMOOTHED)
        x, y = x[rows], y[rows]
    at = np.unique(np.quantile(x, np.linspace(0.01, 0.99, 60), method="nearest"))
    offsets = x - at[:, None]
    reach = np.sort(np.abs(offsets), axis=1)[:, [int(_SPAN * len(x)) - 1]]
    weights = np.maximum(1 - np.abs(offsets / np.where(reach > 0, reach, 1e-9)) ** 3, 0) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1)
    offsets -= centre[:, None]
    variance = (weights * offsets**2).sum(axis=1)
    slope = (weights * offsets) @ y / np.where(variance > 1e-12 * x.var(), variance, np.inf)
    return at, weights @ y - slope * centre


def densities(Y: Distributions, names: Sequence[str], ax: Axes | None = None) -> Axes:
    """A few distributions, such as fitted ones, as smoothed densities on common axes.

    Parameters
    ----------
    Y : Distributions
    names : sequence of str
        A name for each.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.densities(ms.Distributions([[1, 2, 4], [3, 5, 9]]), ["young", "old"])
    """
    _require_names(Y, names)
    quantiles = Y.quantiles(LEVELS)
    low, high = quantiles.min(), quantiles.max()
    at = np.linspace(low, high if high > low else low + 1, 400)
    ax, colours = style.prepared(ax), style.colours(len(Y))
    for k, row in enumerate(quantiles):
        heights, dashes = density(row, at), style.dashes(k)
        heights = heights / (np.trapezoid(heights, at) or 1)
        ax.plot(at, heights, dashes, color=colours[k], label=f" {style.short(names[k], 22)}")
    ax.set_ylim(bottom=0)
    style.legend(ax, columns=4)
    return style.label_axes(ax, Y.value_label, "Density")


def _require_names(Y: Response, names: Sequence[str]) -> None:
    if len(names) != len(Y):
        raise InputError(f"There are {len(names)} names for {len(Y)} objects. Give one each.")


def fitted(
    Y: Response, names: Sequence[str] = ("low", "middle", "high"), ax: Axes | None = None
) -> Axes:
    """A few predicted objects: as lines, or by the entries that differ most between them.

    Parameters
    ----------
    Y : Response
        Such as the result of a regression's ``predict``.
    names : sequence of str
        A name for each object.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.fitted(ms.Curves([[0, 1, 3], [1, 2, 5]]), names=["young", "old"])
    """
    _require_names(Y, names)
    parts = style.parts_of(Y)
    colours = style.RAMP(np.linspace(0, 1, len(Y)))
    ax = style.prepared(ax)
    if parts.positions is not None:
        for k, row in enumerate(parts.values):
            dashes = style.dashes(k)
            ax.plot(parts.positions, row, dashes, color=colours[k], lw=2, label=names[k])
        style.label_parts(ax, parts)
    else:
        chosen = parts.widest(_MOST_ENTRIES)
        if "share" in Y.part_nouns:
            parts = style.parts_of(Y, "share")
            ax.set_xscale("log", nonpositive="mask")
        else:
            ax.locator_params(axis="x", nbins=4)
        rows, y = parts.values[:, chosen], np.arange(len(chosen))
        ax.hlines(y, rows.min(axis=0), rows.max(axis=0), color=style.GREY, linewidth=0.8)
        for k, row in enumerate(rows):
            marker = style.marker(k)
            ax.plot(row, y, marker, color=colours[k], markersize=5, label=names[k])
        style.name_rows(ax, parts.labels[chosen])
        style.label_axes(ax, parts.unit, "Counted from 0" if parts.counted_from_zero else "")
    style.legend(ax)
    return ax

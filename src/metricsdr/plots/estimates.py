"""The directions, and how many there are."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from metricsdr.core.arrays import Floats, as_floats
from metricsdr.core.errors import InputError, listing
from metricsdr.plots import style


def loadings(table: pd.DataFrame, ax: Axes | None = None, *, standardised: bool = False) -> Axes:
    """From the columns predictor, direction and loading, with lower and upper for intervals.

    Parameters
    ----------
    table : DataFrame
        Such as ``bootstrap(...).table(standardised=True)``. An infinite interval is dotted.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    standardised : bool
        Whether the axis is to say that the loadings are per standard deviation.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> table = pd.DataFrame({"predictor": ["age", "dose"], "direction": 1, "loading": [0.9, 0.2]})
    >>> ax = ms.plots.loadings(table)
    """
    if absent := [name for name in ("predictor", "direction", "loading") if name not in table]:
        raise InputError(f"The table lacks {listing(absent)}; it has {listing(table.columns)}.")
    predictors = pd.Index(table["predictor"].unique())
    directions = table.groupby("direction", sort=False)
    ax = style.prepared(ax, 1.2 + len(predictors) * (0.2 + 0.08 * len(directions)))
    for k, (direction, part) in enumerate(directions):
        y = predictors.get_indexer(part["predictor"]) + 0.7 * ((k + 0.5) / len(directions) - 0.5)
        colour, marker = style.COLOURS[k % len(style.COLOURS)], style.marker(k)
        if "lower" in part and "upper" in part:
            _intervals(ax, y, part[["lower", "upper"]].to_numpy(float), colour)
        name = f"direction {str(direction).removeprefix('direction_')}"
        ax.plot(part["loading"], y, marker, color=colour, markersize=5, label=name)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    style.name_rows(ax, predictors)
    ax.spines["left"].set_visible(False)
    if len(directions) > 1:
        for row in range(0, len(predictors), 2):
            ax.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=-1)
        style.legend(ax, columns=2)
    return style.label_axes(ax, "Loading" + " per standard deviation" * standardised)


def _intervals(ax: Axes, y: Floats, bounds: Floats, colour: str) -> None:
    """An unbounded one is dotted across the axes: with no line it would look exact."""
    unbounded = np.isinf(bounds).any(axis=1)
    ax.hlines(y[~unbounded], *bounds[~unbounded].T, color=colour, linewidth=1.4)
    for height in y[unbounded]:
        ax.axhline(height, color=colour, linewidth=1.4, linestyle=":")


def dimension(scores: Any, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """A criterion for 1, 2, … directions, such as `dimension_scores_`; its lowest is ringed.

    Parameters
    ----------
    scores : array of shape (d,)
    chosen : int, optional
        The number of directions to ring, if not the lowest.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.dimension([3.1, 1.2, 1.4])
    """
    values = as_floats(scores, "the scores")
    chosen = int(np.nanargmin(values)) + 1 if chosen is None else chosen
    counts = np.arange(1, len(values) + 1)
    ax = style.prepared(ax, 3)
    ax.plot(counts, values, "o-", color=style.BLUE, markersize=4)
    ax.scatter([chosen], [values[chosen - 1]], 130, "none", edgecolors=style.INK, label="chosen")
    ax.set_xticks(counts[:: len(counts) // 12 + 1])
    ax.margins(0.08)
    style.legend(ax)
    return style.label_axes(ax, "Number of directions", "Criterion (lower is better)")


def ratios(table: pd.DataFrame, label: str, ax: Axes | None = None) -> Axes:
    """A forest plot of the columns comparison, ratio, lower and upper, by predictor."""
    table = table[table["ratio"].between(0, np.inf, "neither")]
    ax, y = style.prepared(ax, 1.2 + 0.25 * len(table)), np.arange(len(table), dtype=float)
    _intervals(ax, y, table[["lower", "upper"]].to_numpy(float), style.BLUE)
    ax.plot(table["ratio"], y, "o", color=style.BLUE, markersize=4)
    ax.axvline(1, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set_xscale("log")
    ticks = LogLocator(subs=(1, 2, 5) if np.ptp(np.log10(ax.get_xlim())) < 2.5 else (1,))
    ax.xaxis.set(major_locator=ticks, major_formatter="{x:g}", minor_locator=NullLocator())
    names = (f"{style.short(a)}: {style.short(b)}" for a, b in table["comparison"].items())
    ax.set_yticks(y, names, **style.LITERAL)
    ax.set_ylim(len(table) - 0.5, -0.5)
    return style.label_axes(ax, label)

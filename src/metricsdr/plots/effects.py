"""Shares of the variation, contrasts and residuals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.ticker import FuncFormatter

from metricsdr.core.arrays import Rows
from metricsdr.model.constants import LEVEL
from metricsdr.plots import style, trends


def shares(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `Effects.table()`: a bar and an interval for each of the largest shares."""
    ax, shown, y = _bars(table, "share", ("adjusted p ≤ 0.05", "above 0.05"), ax)
    ax.hlines(y, shown["lower"], shown["upper"], color=style.INK, linewidth=1.1)
    ax.plot(
        shown["unique"],
        y,
        "D",
        color=style.INK,
        mfc="white",
        ms=4,
        clip_on=False,
        zorder=3,
        label="unique",
    )
    ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    style.name_rows(ax, shown.index)
    style.legend(ax)
    rest = style.out_of(len(shown), len(table), "largest")
    return style.label_axes(ax, f"Share of the variation, with 95% interval{rest}")


def contrasts(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `Contrasts.table()`: a bar for each pair's distance, and a mark for unequal spread."""
    ax, shown, y = _bars(table, "distance", ("centres differ", "no clear difference"), ax)
    if (uneven := (shown["dispersion_adjusted"] <= LEVEL).to_numpy()).any():
        ends = shown["distance"][uneven]
        ax.plot(ends, y[uneven], "D", color=style.RED, ms=5, label="dispersions differ")
    style.name_rows(ax, [f"{style.short(a, 12)} – {style.short(b, 12)}" for a, b in shown.index])
    style.legend(ax, columns=2)
    rest = style.out_of(len(shown), len(table), "largest")
    return style.label_axes(ax, f"Distance between the centres{rest}")


def residuals(against: Any, values: pd.Series, ax: Axes | None = None) -> Axes:
    """Against a Series, with a smooth curve, or on a map of the two columns of a data frame."""
    if not isinstance(against, pd.DataFrame):
        ax = trends.trend(against, values, ax=ax)
        ax.axhline(0, color=style.INK, linewidth=0.6, zorder=0)
        return ax
    ax, many = style.prepared(ax), len(values) > style.MOST_VECTOR_MARKS
    marks: dict[str, Any] = {"edgecolors": style.GREY, "linewidths": 0.3, "rasterized": many}
    size, (x, y) = float(np.clip(9000 / len(values), 4, 40)), against.to_numpy().T
    norm = CenteredNorm(0, float(values.abs().quantile(0.95)) or 1.0)
    dots = ax.scatter(x, y, size, values, cmap="RdBu_r", norm=norm, **marks)
    style.colour_bar(ax, dots, str(values.name))
    return style.label_axes(ax, *map(style.short, against.columns))


def _bars(
    table: pd.DataFrame, column: str, labels: tuple[str, str], ax: Axes | None
) -> tuple[Axes, pd.DataFrame, Rows]:
    """The largest rows, in colour where `adjusted` passes the level; those rows; their heights."""
    shown = table.sort_values(column, ascending=False, kind="stable").head(style.MOST_ROWS)
    ax, y = style.prepared(ax, 1.4 + 0.28 * len(shown)), np.arange(len(shown))
    found = (shown["adjusted"] <= LEVEL).to_numpy()
    for rows, colour, label in zip((found, ~found), (style.BLUE, "0.8"), labels, strict=True):
        if rows.any():
            ax.barh(y[rows], shown[column][rows], 0.62, color=colour, alpha=0.7, label=label)
    ax.locator_params(axis="x", nbins=5)
    return ax, shown, y

"""P-values on a logarithmic axis."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from metricsdr.model.constants import LEVEL
from metricsdr.plots import style

_MOST_DRAWN = 2000


def pvalues(values: pd.Series, ax: Axes | None = None) -> Axes:
    ax = style.prepared(ax, 1.2 + 0.25 * len(values))
    ax.plot(values, range(len(values)), "o", color=style.BLUE, clip_on=False)
    ax.axvline(LEVEL, color=style.GREY, linestyle="--", linewidth=0.8)
    style.name_rows(ax, values.index)
    ax.set(xscale="log", xlim=(min(values.min(), 0.01) / 2, 1))
    return style.label_axes(ax, f"Adjusted p-value (the line is at {LEVEL})")


def against_chance(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A quantile plot of a screen's p-values, with the strongest finding named."""
    ax, table = style.prepared(ax, 3.4), table.sort_values("pvalue", kind="stable")
    n, clear = len(table), (table["adjusted"] <= LEVEL).to_numpy()
    expected, seen = np.log10((n + 1) / np.arange(1, n + 1)), -np.log10(table["pvalue"].to_numpy())
    # Past the first few hundred, the points overlap.
    drawn = np.unique(np.geomspace(1, n, _MOST_DRAWN).round().astype(int)) - 1
    ax.plot([0, expected[0]], [0, expected[0]], color=style.GREY, linestyle="--", linewidth=0.8)
    for rows, colour in ((drawn[~clear[drawn]], style.GREY), (drawn[clear[drawn]], style.BLUE)):
        ax.plot(expected[rows], seen[rows], "o", color=colour, markersize=3.5)
    for k in np.flatnonzero(clear)[:1]:
        name = f"{style.short(table.index[k])}  "
        ax.text(expected[k], seen[k], name, ha="right", va="center", **style.LITERAL)
    return style.label_axes(ax, "−log₁₀ p by chance", "−log₁₀ p")

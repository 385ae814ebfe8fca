"""P-values on a logarithmic axis."""

import pandas as pd
from matplotlib.axes import Axes

from metricsdr.model.constants import LEVEL
from metricsdr.plots import style


def pvalues(values: pd.Series, ax: Axes | None = None) -> Axes:
    ax = style.prepared(ax, 1.2 + 0.25 * len(values))
    ax.plot(values, range(len(values)), "o", color=style.BLUE, clip_on=False)
    ax.axvline(LEVEL, color=style.GREY, linestyle="--", linewidth=0.8)
    ax.set_yticks(range(len(values)), map(style.short, values.index), **style.LITERAL)
    ax.set(xscale="log", xlim=(min(values.min(), 0.01) / 2, 1), ylim=(len(values) - 0.5, -0.5))
    return style.label_axes(ax, f"Adjusted p-value (the line is at {LEVEL})")

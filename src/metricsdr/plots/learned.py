"""What a nonlinear model has learned, and how sure a prediction is."""

import numpy as np
from matplotlib.axes import Axes

from metricsdr.core.arrays import Floats
from metricsdr.plots.style import (
    BLUE,
    INK,
    LITERAL,
    label_axes,
    label_parts,
    legend,
    prepared,
    short,
)
from metricsdr.spaces.parts import Parts

_MOST_PARTS = 25


def band(parts: Parts, lower: Floats, upper: Floats, label: str, ax: Axes | None = None) -> Axes:
    """One object's parts between their bounds. Of many unordered parts, the largest are drawn."""
    ax, values = prepared(ax), parts.values[0]
    if parts.positions is not None:
        ax.fill_between(parts.positions, lower, upper, color=BLUE, alpha=0.25, lw=0, label=label)
        ax.plot(parts.positions, values, color=INK, label="prediction")
        label_parts(ax, parts)
    else:
        shown = np.argsort(-np.abs(values), kind="stable")[:_MOST_PARTS][::-1]
        rows = np.arange(len(shown))
        ax.hlines(rows, lower[shown], upper[shown], color=BLUE, alpha=0.5, lw=4, label=label)
        ax.plot(values[shown], rows, "o", color=INK, markersize=4, label="prediction")
        ax.set_yticks(rows, [short(name) for name in parts.labels[shown]], fontsize=8, **LITERAL)
        label_axes(ax, parts.unit)
    legend(ax)
    return ax

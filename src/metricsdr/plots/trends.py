"""One number a subject, or one fitted object a level, against a sufficient predictor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.plots import style
from metricsdr.plots.along import label_lines, lines_of
from metricsdr.plots.features import LEVELS, column_names
from metricsdr.spaces.base import Response
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.vectors import Rowwise

_SPAN = 0.75
_FEWEST_SMOOTHED = 10
_MOST_ENTRIES = 12
_DASHES = ("--", "-", "-.", ":")


def trend(index: Any, values: Any, flagged: Any = None, ax: Axes | None = None) -> Axes:
    """A summary against the index, with a loess curve, and another without the flagged."""
    x = style.per_subject(index, len(values), "the index")
    y = style.per_subject(values, len(x), "values")
    marked, known = style.flags(flagged, len(x)), np.isfinite(x + y)
    ax = style.prepared(ax)
    style.dots(ax, x, y, marked)
    if known.sum() >= _FEWEST_SMOOTHED:
        ax.plot(*loess(x[known], y[known]), color=style.BLUE, linewidth=2, label="loess", zorder=4)
    if marked.any() and (kept := known & ~marked).sum() >= _FEWEST_SMOOTHED:
        line: dict[str, Any] = {"color": style.INK, "linewidth": 1.1, "zorder": 5}
        ax.plot(*loess(x[kept], y[kept]), "--", label="without influential", **line)
    if marked.any():
        style.legend(ax)
    name = getattr(values, "name", None)
    return style.label_axes(ax, style.INDEX, "" if name is None else style.short(name, 36))


def loess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Local lines with tricube weights, drawn short of the extremes, where they rest on little."""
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


def fitted(
    Y: Response, names: Sequence[str] = ("low", "middle", "high"), ax: Axes | None = None
) -> Axes:
    """A few predicted objects: as lines, or by the entries that differ most between them."""
    if len(names) != len(Y):
        raise InputError(f"There are {len(names)} names for {len(Y)} objects. Give one each.")
    colours = style.RAMP(np.linspace(0, 1, len(Y)))
    ax = style.prepared(ax)
    if isinstance(Y, Distributions | Curves):
        x, rows = lines_of(Y, LEVELS[4:-4])
        for k, row in enumerate(rows):
            ax.plot(x, row, _DASHES[k % len(_DASHES)], color=colours[k], lw=2, label=names[k])
        label_lines(ax, Y)
    else:
        entries, rows, unit = _changing_entries(Y)
        y = np.arange(len(entries))
        ax.hlines(y, rows.min(axis=0), rows.max(axis=0), color=style.GREY, linewidth=0.8)
        for k, row in enumerate(rows):
            marker = style.MARKERS[k % len(style.MARKERS)]
            ax.plot(row, y, marker, color=colours[k], markersize=5, label=names[k])
        ax.set_yticks(y, map(style.short, entries), **style.LITERAL)
        ax.set_ylim(len(entries) - 0.5, -0.5)
        ax.locator_params(axis="x", nbins=4)
        style.label_axes(ax, unit, "Counted from 0" if _unlabelled(Y) else "")
    style.legend(ax)
    return ax


def _changing_entries(Y: Response) -> tuple[list[str], Floats, str]:
    if isinstance(Y, Rowwise):
        rows, unit = (Y.shares, "Share") if isinstance(Y, Compositions) else (Y.values, "Value")
        chosen = _widest(rows)
        return [column_names(Y)[j] for j in chosen], rows[:, chosen], unit
    if isinstance(Y, Networks):
        labels, unit, link = Y.nodes, "Edge weight", "→" if Y.directed else "–"
        wanted = ~(np.eye if Y.directed else np.tri)(len(labels), dtype=bool)
    elif isinstance(Y, Covariances):
        labels, unit, link = Y.variables, "Covariance", "×"
        wanted = np.tri(len(labels), dtype=bool).T
    else:
        raise InputError(
            f"A prediction of {type(Y).__name__} is one of the subjects, and has no entries to "
            "draw. Look at its ids, or draw it with plots.responses."
        )
    rows = Y.values[:, wanted]
    chosen = _widest(rows)
    entries = [f"{labels[a]} {link} {labels[b]}" for a, b in np.argwhere(wanted)[chosen]]
    return entries, rows[:, chosen], unit


def _unlabelled(Y: Response) -> bool:
    """Atlases, R and MATLAB count from 1, so bare positions would name the wrong regions."""
    labels = getattr(Y, "nodes", getattr(Y, "variables", None))
    return labels is not None and labels == list(map(str, range(len(labels))))


def _widest(rows: Floats) -> np.ndarray:
    return np.argsort(-np.ptp(rows, axis=0), kind="stable")[:_MOST_ENTRIES]

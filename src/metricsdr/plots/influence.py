"""Who moves the fit, and why."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from metricsdr.plots import style

_MOST_NAMED = 6


def cooks_index(values: Any, ids: Any, threshold: float, ax: Axes | None = None) -> Axes:
    """Cook's distance by row, with the ids of the largest above the threshold.

    Parameters
    ----------
    values : array of shape (n,)
    ids : sequence of length n
    threshold : float
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.cooks_index([0.01, 0.6, 0.02], ["a", "b", "c"], threshold=0.1)
    """
    heights = style.per_subject(values, len(ids), "values")
    rows, flagged = np.arange(len(ids)), heights > threshold
    ax = style.prepared(ax)
    many = len(rows) > style.MOST_VECTOR_MARKS
    stems = np.repeat(rows, 3), np.outer(heights, [0, 1, np.nan]).ravel()  # one path is quick
    ax.plot(*stems, color=style.GREY, linewidth=0.6, solid_capstyle="butt", rasterized=many)
    if flagged.any():
        marked: dict[str, Any] = style.FLAGGED | {"rasterized": many}
        ax.scatter(rows[flagged], heights[flagged], label="influential", **marked)
    ax.axhline(threshold, label=f"threshold {threshold:.3g}", color=style.INK, ls="--", lw=0.8)
    ax.set_ylim(0, 1.08 * np.nanmax([*heights, threshold]))
    _name_largest(ax, rows, heights, ids, np.where(flagged, heights, 0))
    style.legend(ax)
    return style.label_axes(ax, style.ROW, "Cook's distance")


def leverage_residual(
    leverage: Any, residual: Any, ids: Any, flagged: Any, ax: Axes | None = None
) -> Axes:
    """Odd predictors lie to the right, and odd responses at the top.

    Parameters
    ----------
    leverage, residual : arrays of shape (n,)
        As in the result of `cooks_distance`.
    ids : sequence of length n
    flagged : array of bool
        The subjects to mark. The most influential of them are named.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = ms.plots.leverage_residual([0.1, 0.5], [0.4, 3.0], ["a", "b"], [False, True])
    """
    x = style.per_subject(leverage, len(ids), "leverage")
    y = style.per_subject(residual, len(ids), "residual")
    marked = style.flags(flagged, len(ids))
    ax = style.prepared(ax)
    style.dots(ax, x, y, marked)
    ax.axvline(2 * np.nanmean(x), label="twice the mean leverage", color=style.INK, ls=":", lw=0.8)
    ax.set_xlim(left=0)
    _name_largest(ax, x, y, ids, np.where(marked, y**2 * x / np.maximum(1 - x, 1e-12), 0))
    style.legend(ax)
    return style.label_axes(ax, "Leverage (odd predictors)", "Residual (odd response)")


def _name_largest(ax: Axes, x: np.ndarray, y: np.ndarray, ids: Any, size: np.ndarray) -> None:
    rows = [row for row in np.argsort(-size) if size[row] > 0]
    names = list(ids)
    style.name_points(ax, x[rows], y[rows], [names[row] for row in rows[:_MOST_NAMED]])

"""What a nonlinear model has learned, and how sure a prediction is."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.plots.style import (
    BLUE,
    GREY,
    INDEX,
    INK,
    LITERAL,
    label_axes,
    label_parts,
    legend,
    prepared,
    short,
)
from metricsdr.spaces.parts import Parts

_MOST_PREDICTORS, _MOST_SUBJECTS, _MOST_PARTS = 6, 20, 25


def profiles(model: Any, X: Any, ax: Axes | None = None) -> Axes:
    """How each sufficient predictor changes with each predictor, the others being held fixed.

    The bold line is the mean over subjects, and each thin line is one subject's, moved to the same
    level. Thin lines that are not parallel show an interaction. The predictors that matter most
    come first, and at most six are drawn.

    Parameters
    ----------
    model : NonlinearSDR
        Fitted.
    X : array or data frame
        Subjects with the columns of the fit.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        It holds a panel for each pair.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 2))
    >>> ax = ms.plots.profiles(ms.NonlinearSDR(1).fit(X, X[:, 0] ** 2), X)
    """
    if not hasattr(model, "profiles"):
        raise InputError(f"{type(model).__name__} is not a NonlinearSDR. Use plots.loadings.")
    found = model.profiles(X)
    # Each subject's curve is moved to the mean level, so that only its shape is its own.
    curves = {
        name: values - values.mean(axis=1, keepdims=True) + values.mean(axis=(0, 1))
        for name, (_, values) in found.items()
    }
    shown = sorted(curves, key=lambda name: -curves[name].var(axis=1).sum())[:_MOST_PREDICTORS]
    d = model.n_components_
    ax = prepared(ax, 0.9 + 1.5 * d)
    ax.set_axis_off()
    bottom = 0.6 / (0.9 + 1.5 * d)
    width, height = 0.9 / len(shown), (1 - bottom) / d
    letters = 72 // len(shown)
    for k in range(d):
        first = None
        for j, name in enumerate(shown):
            place = 0.1 + j * width, 1 - (k + 1) * height, 0.88 * width, 0.9 * height
            panel = prepared(ax.inset_axes(place, sharey=first))
            _profile(panel, found[name][0], curves[name][:, :, k])
            panel.tick_params(labelsize=7, labelleft=j == 0, labelbottom=k == d - 1)
            if k == d - 1:
                panel.set_xlabel(fill(short(name, 2 * letters), letters), size=7, **LITERAL)
            first = first or panel
            first.set_ylabel(f"{INDEX} {k + 1}" if d > 1 else INDEX, size=8)
    return ax


def _profile(panel: Axes, values: pd.Index, curves: Floats) -> None:
    graded = values.dtype.kind == "f" and len(values) > 2
    x = values.to_numpy() if graded else np.arange(len(values))
    panel.plot(x, curves[:: len(curves) // _MOST_SUBJECTS + 1].T, color=GREY, lw=0.5, alpha=0.5)
    panel.plot(x, curves.mean(axis=0), "-" if graded else "o-", color=BLUE, lw=1.8, markersize=3)
    if not graded:
        labels = [short(f"{value:g}" if isinstance(value, float) else value, 8) for value in values]
        panel.set_xticks(x, labels, rotation=90 if len(x) > 2 else 0, **LITERAL)
        panel.margins(x=0.25)
    elif x[0] > 0 and x[-1] - np.median(x) > 5 * (np.median(x) - x[0]) and x[-1] > 30 * x[0]:
        panel.set_xscale("log")
        panel.xaxis.set(major_locator=LogLocator(numticks=3), minor_locator=NullLocator())
    else:
        panel.xaxis.set_major_locator(MaxNLocator(2))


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

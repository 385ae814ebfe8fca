"""Shares of the variation, effects on the parts of a response, contrasts and residuals."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap
from matplotlib.ticker import PercentFormatter

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.plots import style, trends
from metricsdr.spaces.parts import Parts

_MOST_ROWS = 15
_MOST_NAMED_NODES = 25
_LABEL_WIDTH = 42
_DASHES = ("-", "--", "-.", ":")
_SIGNED = "RdBu_r"
_LEVEL = 0.05


def shares(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `Effects.table()`: a bar and an interval for each of the largest shares."""
    shown = table.sort_values("share", ascending=False, kind="stable").head(_MOST_ROWS)
    ax, y = style.prepared(ax, 1.4 + 0.28 * len(shown)), np.arange(len(shown))
    found = (shown["adjusted"] <= _LEVEL).to_numpy()
    for rows, colour, label in (
        (found, style.BLUE, "has its own link"),
        (~found, "0.8", "none shown"),
    ):
        if rows.any():
            ax.barh(y[rows], shown["share"][rows], 0.62, color=colour, alpha=0.7, label=label)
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
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=5)
    _name_rows(ax, shown.index)
    style.legend(ax)
    rest = _out_of(len(shown), len(table), "largest")
    return style.label_axes(ax, f"Share of the variation, with 95% interval{rest}")


def over_parts(
    parts: Parts,
    values: Any,
    lower: Any = None,
    upper: Any = None,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    names: Sequence[str] = (),
) -> Axes:
    """A number for each part, or a row of them for each of `names`, beside zero.

    Parts in order are drawn as a curve, and many edges as a matrix, which is blank where the band
    holds zero. Of other parts, the clearest are listed.
    """
    values = np.atleast_2d(np.asarray(values, dtype=float))
    if values.shape[1] != len(parts.labels):
        raise InputError(
            f"There are {values.shape[1]} values for {len(parts.labels)} {parts.plural}. Give one "
            "for each."
        )
    banded = lower is not None and upper is not None
    lower, upper = (np.reshape(each if banded else values, values.shape) for each in (lower, upper))
    label = "\n".join(fill(line, _LABEL_WIDTH) for line in (label or parts.unit).splitlines())
    colours = _colours(len(values))
    if parts.positions is not None:
        ax = _curves(style.prepared(ax), parts, values, lower, upper, names, colours)
        ax.axhline(0, color=style.GREY, linewidth=0.8, zorder=0)
        return style.label_axes(ax, ax.get_xlabel(), label)
    found = (lower > 0) | (upper < 0)
    clarity = np.abs(values) / (upper - lower + 1e-300) if banded else np.abs(values)
    if parts.ends is not None and found.any(axis=0).sum() > _MOST_ROWS:
        clearest = clarity.argmax(axis=0), np.arange(values.shape[1])
        which = f" (the clearest of {len(names)} levels)" if len(names) > 1 else ""
        ax = _matrix(style.prepared(ax, 4.6), parts, (values * found)[clearest], label)
        count = f"{found.any(axis=0).sum():,} of {values.shape[1]:,} {parts.plural} change{which}"
        return style.label_axes(ax, fill(count, _LABEL_WIDTH) if banded else "", ax.get_ylabel())
    chosen = _clearest(clarity.max(axis=0), len(values))
    chosen = chosen[np.argsort(-values[clarity[:, chosen].argmax(axis=0), chosen], kind="stable")]
    ax = _rows(ax, parts, chosen, values, lower, upper, names, colours, found)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    rest = _out_of(len(chosen), values.shape[1], "clearest" if banded else "largest")
    return style.label_axes(ax, label + rest, ax.get_ylabel())


def fitted_parts(
    parts: Parts,
    values: Floats,
    lower: Floats,
    upper: Floats,
    names: Sequence[str],
    ax: Axes | None = None,
) -> Axes:
    """Some fitted objects with their band, or the parts in which they differ most clearly."""
    colours = _colours(len(values))
    if parts.positions is not None:
        return _curves(style.prepared(ax), parts, values, lower, upper, names, colours)
    chosen = _clearest(
        np.ptp(values, axis=0) / ((upper - lower).mean(axis=0) + 1e-300), len(values)
    )
    ax = _rows(ax, parts, chosen, values, lower, upper, names, colours, np.ones(values.shape, bool))
    rest = _out_of(len(chosen), values.shape[1], "most changed")
    return style.label_axes(ax, parts.unit + rest, ax.get_ylabel())


def contrasts(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """From `Contrasts.table()`: a bar for each pair's distance, and a mark for unequal spread."""
    shown = table.sort_values("distance", ascending=False, kind="stable").head(_MOST_ROWS)
    ax, y = style.prepared(ax, 1.4 + 0.28 * len(shown)), np.arange(len(shown))
    found = (shown["adjusted"] <= _LEVEL).to_numpy()
    for rows, colour, label in (
        (found, style.BLUE, "centres differ"),
        (~found, "0.8", "not shown to"),
    ):
        if rows.any():
            ax.barh(y[rows], shown["distance"][rows], 0.62, color=colour, alpha=0.7, label=label)
    if (uneven := (shown["dispersion_adjusted"] <= _LEVEL).to_numpy()).any():
        ends = shown["distance"][uneven]
        ax.plot(ends, y[uneven], "D", color=style.RED, ms=5, label="dispersions differ")
    ax.locator_params(axis="x", nbins=5)
    _name_rows(ax, [f"{style.short(a, 12)} – {style.short(b, 12)}" for a, b in shown.index])
    style.legend(ax, columns=2)
    rest = _out_of(len(shown), len(table), "largest")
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
    dots = ax.scatter(x, y, size, values, cmap=_SIGNED, norm=_centred(values.to_numpy()), **marks)
    style.colour_bar(ax, dots, str(values.name))
    return style.label_axes(ax, *map(style.short, against.columns))


def _curves(
    ax: Axes,
    parts: Parts,
    values: Floats,
    lower: Floats,
    upper: Floats,
    names: Sequence[str],
    colours: Any,
) -> Axes:
    x, many = np.asarray(parts.positions), values.size > 10 * style.MOST_VECTOR_MARKS
    for k, colour in enumerate(colours):
        ax.fill_between(x, lower[k], upper[k], color=colour, alpha=0.2, lw=0, rasterized=many)
        line: dict[str, Any] = {"color": colour, "lw": 1.5, "label": _key(names, k)}
        ax.plot(x, values[k], _DASHES[k % len(_DASHES)], **line)
    if names:
        style.legend(ax, columns=4)
    return style.label_parts(ax, parts)


def _rows(
    ax: Axes | None,
    parts: Parts,
    chosen: Rows,
    values: Floats,
    lower: Floats,
    upper: Floats,
    names: Sequence[str],
    colours: Any,
    filled: np.ndarray,
) -> Axes:
    ax = style.prepared(ax, 1.6 + len(chosen) * (0.14 + 0.08 * len(values)))
    for k, colour in enumerate(colours):
        y = np.arange(len(chosen)) + 0.7 * ((k + 0.5) / len(values) - 0.5)
        marker = style.MARKERS[k % len(style.MARKERS)]
        ax.hlines(y, lower[k, chosen], upper[k, chosen], color=colour, linewidth=1.2)
        faces = [colour if solid else "white" for solid in filled[k, chosen]]
        ax.scatter(
            values[k, chosen], y, 18, marker=marker, facecolors=faces, edgecolors=[colour], zorder=3
        )
        ax.plot([], [], marker, color=colour, ms=4, label=_key(names, k))
    ax.locator_params(axis="x", nbins=4)
    _name_rows(ax, parts.labels[chosen])
    if names:
        style.legend(ax)
    return style.label_axes(ax, "", "Counted from 0" if parts.counted_from_zero else "")


def _matrix(ax: Axes, parts: Parts, values: Floats, label: str) -> Axes:
    nodes, (rows, columns) = parts.nodes or [], np.asarray(parts.ends).T
    matrix = np.full((len(nodes), len(nodes)), np.nan)
    matrix[rows, columns] = np.where(values == 0, np.nan, values)
    if not parts.directed:
        matrix[columns, rows] = matrix[rows, columns]
    # Without its pale middle, so that the smallest change still differs from none.
    colours = ListedColormap(colormaps[_SIGNED](np.r_[0:0.32:64j, 0.68:1:64j]))
    image = ax.imshow(matrix, colours, _centred(values[values != 0]), interpolation="nearest")
    style.colour_bar(ax, image, label)
    ax.spines[:].set(visible=True, color=style.GREY)
    if len(nodes) > _MOST_NAMED_NODES:
        return style.label_axes(ax, "", "Node, counted from 0")
    names = [style.short(node, 12) for node in nodes]
    ax.set_xticks(range(len(nodes)), names, rotation=90, fontsize="x-small", **style.LITERAL)
    ax.set_yticks(range(len(nodes)), names, fontsize="x-small", **style.LITERAL)
    return ax


def _centred(values: Floats) -> CenteredNorm:
    return CenteredNorm(0, float(np.quantile(np.abs(values), 0.95)) or 1.0)


def _colours(count: int) -> Any:
    few = count <= len(style.COLOURS)
    return style.COLOURS[:count] if few else list(map(tuple, style.RAMP(np.linspace(0, 1, count))))


def _key(names: Sequence[str], k: int) -> str | None:
    """A label that starts with an underscore would be left out of the legend."""
    return f" {style.short(names[k], 22)}" if names else None


def _clearest(clarity: Floats, n_levels: int) -> Rows:
    return np.argsort(-clarity, kind="stable")[: max(2 * _MOST_ROWS // (n_levels + 1), 3)]


def _out_of(shown: int, total: int, which: str) -> str:
    return f"\n(the {shown} {which} of {total:,})" if shown < total else ""


def _name_rows(ax: Axes, names: Any) -> None:
    ax.set_yticks(range(len(names)), map(style.short, names), **style.LITERAL)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)

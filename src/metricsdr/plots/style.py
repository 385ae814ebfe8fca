"""What the figures share. Colours are safe for colour-blind readers, and never the only cue."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.transforms import Bbox

from metricsdr.core.arrays import Floats, as_floats
from metricsdr.core.errors import InputError
from metricsdr.spaces.base import Response
from metricsdr.spaces.parts import Parts

BLUE, RED, GREY, INK = "#0072b2", "#d55e00", "#8a8f98", "#1f2328"
COLOURS = (BLUE, "#e69f00", INK, "#009e73", "#cc79a7", GREY)
# Lightness rises along it, so it survives grey print. Viridis's palest end is lost on white.
RAMP = ListedColormap(colormaps["viridis"](np.linspace(0, 0.88, 256)))
SHADES = "YlGnBu"
INDEX = "Sufficient predictor"
ROW = "Row, counted from 0"
MARKERS = "osD^vP"
FLAGGED: dict[str, Any] = {"marker": "^", "color": RED, "s": 24, "linewidths": 0, "zorder": 3}
# A user's names are never mathematics, whatever dollar signs they hold.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
MOST_VECTOR_MARKS = 400
MOST_ROWS = 15

_DASHES = ("-", "--", "-.", ":")
_LONGEST_NAME = 28
_NAME_POINTS = 8


def prepared(ax: Axes | None, height: float = 3.8) -> Axes:
    """The caller's axes or a new figure's, without the top and right frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colours(count: int) -> Floats:
    """For the levels of a factor."""
    return to_rgba_array(COLOURS) if count <= len(COLOURS) else RAMP(np.linspace(0, 1, count))


def dashes(k: int) -> str:
    return _DASHES[k % len(_DASHES)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def short(name: object, most: int = _LONGEST_NAME) -> str:
    """A printable name. A long one loses its middle, since names often differ at the end."""
    text = "".join(char if char.isprintable() else " " for char in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def label_axes(ax: Axes, x: str, y: str = "") -> Axes:
    ax.set_xlabel(x, **LITERAL)
    ax.set_ylabel(y, **LITERAL)
    return ax


def out_of(shown: int, total: int, which: str) -> str:
    return f"\n(the {shown} {which} of {total:,})" if shown < total else ""


def name_rows(ax: Axes, names: Any) -> None:
    ax.set_yticks(range(len(names)), map(short, names), **LITERAL)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def legend(ax: Axes, columns: int = 3) -> None:
    """Above the axes, where it hides neither data nor the vertical axis's power of ten."""
    box = ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.1,
        borderpad=0.1,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for text in box.get_texts():
        text.set(**LITERAL)


def title_legend(ax: Axes, title: str) -> Axes:
    """Say what the legend's entries are values of."""
    if (box := ax.get_legend()) is not None:
        box.set_title(short(title, 50))
        box.get_title().set(size="small", **LITERAL)
    return ax


def colour_bar(ax: Axes, colours: ScalarMappable, label: str) -> None:
    bar = ax.figure.colorbar(colours, ax=ax, aspect=30, pad=0.03)
    bar.set_label(label, **LITERAL)
    bar.ax.spines[:].set_visible(False)


def per_subject(values: Any, n: int, what: str) -> Floats:
    numbers = as_floats(values, what)
    if numbers.shape not in ((n,), (n, 1)):
        raise InputError(
            f"There are {n} subjects, but {what} has shape {numbers.shape}. Give one number for "
            "each, such as model.transform(X)[:, 0]."
        )
    return numbers.ravel()


def flags(flagged: Any, n: int) -> np.ndarray:
    if flagged is None:
        return np.zeros(n, dtype=bool)
    mask = np.asarray(flagged)
    if mask.dtype != bool or mask.shape != (n,):
        raise InputError(
            f"flagged holds {mask.size} values of type {mask.dtype}; give True or False for each "
            f"of the {n} subjects, such as cooks_distance(X, Y).flagged."
        )
    return mask


def parts_of(Y: Response, noun: str | None = None) -> Parts:
    if (parts := Y.parts(noun)) is None:
        raise InputError(f"These {Y.noun} have no entries to draw. Use plots.responses.")
    return parts


def label_parts(ax: Axes, parts: Parts) -> Axes:
    """For parts that lie in order along the horizontal axis."""
    ax.margins(x=0)
    if isinstance(parts.labels, pd.DatetimeIndex):
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    return label_axes(ax, parts.axis or "", parts.unit)


def dots(ax: Axes, x: Floats, y: Floats, flagged: np.ndarray) -> None:
    """A dot for each subject, and a triangle for a flagged one."""
    many = len(x) > MOST_VECTOR_MARKS
    size = float(np.clip(5000 / len(x), 3, 18))
    plain: dict[str, Any] = {"s": size, "alpha": 0.75, "linewidths": 0, "rasterized": many}
    ax.scatter(x[~flagged], y[~flagged], color=GREY, **plain)
    if flagged.any():
        marked: dict[str, Any] = FLAGGED | {"s": 1.5 * size + 4, "rasterized": many}
        ax.scatter(x[flagged], y[flagged], label="influential", **marked)


def name_points(ax: Axes, x: Floats, y: Floats, names: Sequence[object]) -> None:
    """Name the first points, each in the first place that covers no point and no other name."""
    ax.autoscale_view()
    ax.apply_aspect()
    # In points, and a little short, as the layout may yet shrink the axes.
    size = 0.9 * np.array(ax.bbox.size) * 72 / ax.figure.dpi
    spots = (ax.transData - ax.transAxes).transform(np.column_stack([x, y])) * size
    taken = [Bbox.from_bounds(a - 3, b - 3, 6, 6) for a, b in spots]
    for point, (a, b), name in zip(zip(x, y, strict=True), spots, names, strict=False):
        text = short(name, 18)
        width, height = 0.62 * _NAME_POINTS * len(text), _NAME_POINTS + 2
        for rise, side in ((rise, side) for rise in (0, 11, -11, 22, -22) for side in (1, -1)):
            left = a + 5 if side > 0 else a - 5 - width
            box = Bbox.from_bounds(left, b + rise - height / 2, width, height)
            if box.x0 >= 0 and box.x1 <= size[0] and box.y0 >= 2 and not box.count_overlaps(taken):
                taken.append(box)
                ax.annotate(
                    text,
                    point,
                    (5 * side, rise),
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="center",
                    fontsize=_NAME_POINTS,
                    arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5} if rise else None,
                    **LITERAL,
                )
                break

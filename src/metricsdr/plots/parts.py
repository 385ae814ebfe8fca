"""Estimates over the parts of a response, with their bands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.model.constants import LEVEL
from metricsdr.plots import style
from metricsdr.plots.blocks import changed_blocks
from metricsdr.plots.edges import MOST_CHORDS, changed_edges
from metricsdr.plots.maps import over_sites, over_sites_and_times
from metricsdr.spaces.parts import Parts

_LABEL_WIDTH = 42
_WIDEST = 2  # typical intervals, beyond the estimates


@dataclass(frozen=True)
class _Series:
    """Rows of values with their bands. The first has the look of a factor's level `first`."""

    values: Floats
    lower: Floats
    upper: Floats
    names: Sequence[str]
    first: int = 0

    def __iter__(self) -> Iterator[tuple[int, Any, str | None]]:
        """Each row's look, colour and key. A key that starts with an underscore would be hidden."""
        count = self.first + len(self.values)
        few = count <= len(style.COLOURS)
        for k, look in enumerate(range(self.first, count)):
            colour = style.COLOURS[look] if few else style.RAMP(look / (count - 1))
            yield look, colour, f" {style.short(self.names[k], 22)}" if self.names else None


def over_parts(
    parts: Parts,
    values: Any,
    lower: Any = None,
    upper: Any = None,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    names: Sequence[str] = (),
    first: int | None = None,
    starred: np.ndarray | None = None,
    adjusted: Floats | None = None,
    beside: Sequence[str] | None = None,
    clusters: Rows | None = None,
    most: int | None = None,
) -> Axes:
    """A number for each part, or a row of them for each of `names`, beside zero.

    Parts in order are drawn as a curve, and many edges as chords, without those whose band holds
    zero. Of other parts, or if `most` is given, the clearest are listed. `names` are levels, from
    the one numbered `first`; the reference is 0. Parts that are `starred` have q ≤ 0.05. Taxa are
    chosen and filled by their `adjusted` p-values, and have their prevalences `beside` them.
    Parts with a number in `clusters` are shaded, outlined or drawn with the clear ones.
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
    series = _Series(values, lower, upper, names, int(len(names) > 1) if first is None else first)
    found = (lower > 0) | (upper < 0) if adjusted is None else adjusted <= LEVEL
    joined = np.zeros(values.shape, bool) if clusters is None else clusters > 0
    if parts.positions is not None:
        ax = _curves(ax, parts, series)
        shade(ax, parts.positions, joined)
        ax.axhline(0, color=style.GREY, linewidth=0.8, zorder=0)
        if banded and found.any():
            _mark_clear(ax, parts.positions, series, found)
        return style.label_axes(ax, ax.get_xlabel(), label)
    clarity = np.abs(values) / (upper - lower + 1e-300) if banded else np.abs(values)
    if adjusted is not None:
        clarity = np.minimum(clarity, 1) + 1 / (adjusted + 1e-9)
        series = replace(series, values=np.where(upper > lower, values, np.nan))  # else unseen
    if most is None and parts.noun == "block" and len(values) == 1:
        return changed_blocks(parts, values[0], found[0] & banded, label, ax)
    if most is None and (sites := parts.sites):
        k = (clarity**2).sum(axis=1).argmax()
        label += f"\nthe clearest level: {names[k]}" if len(names) > 1 else ""
        marked = found[k] & banded | joined[k]
        if sites.times is not None:
            return over_sites_and_times(parts, sites, values[k], marked, label, ax)
        if sites.coordinates is not None:
            return over_sites(sites, values[k], marked, label, ax)
    count = (found | joined).any(axis=0).sum()
    if (
        most is None
        and parts.ends is not None
        and parts.noun != "block"
        and (count > style.MOST_ROWS or joined.any())
    ):
        clearest = clarity.argmax(axis=0), np.arange(values.shape[1])
        ax = changed_edges(parts, (values * (found | joined))[clearest], ax)
        among = f"{MOST_CHORDS} largest of " * int(count > MOST_CHORDS) + f"{count:,}"
        shown = f"The {among} {'clear ' * banded}changes"
        shown += ", alone or in a cluster" * bool(joined.any())
        shown += ", each at its clearest level" * (len(names) > 1)
        lines = [label, fill(shown, _LABEL_WIDTH), ax.get_xlabel()]
        return style.label_axes(ax, "\n".join(filter(None, lines)))
    chosen = _clearest(clarity.max(axis=0), len(values), most)
    chosen = chosen[np.argsort(-values[clarity[:, chosen].argmax(axis=0), chosen], kind="stable")]
    ax = _rows(ax, parts, chosen, series, found)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set_xlim(_view(ax.get_xlim(), values[:, chosen], (upper - lower)[:, chosen]))
    label += style.out_of(len(chosen), values.shape[1], "clearest" if banded else "largest")
    if beside is not None:
        right = ax.secondary_yaxis("right")
        right.set_yticks(range(len(chosen)), [beside[j] for j in chosen], fontsize="small")
        right.set_ylabel("Prevalence")
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
    hollow = "the band holds zero" if adjusted is None else "no clear change"
    keys = [f"hollow: {hollow}"] * bool(banded and not found[:, chosen].all())
    if starred is not None and (stars := (starred & ~found).any(axis=0)[chosen]).any():
        rows = zip(parts.labels[chosen], stars, strict=True)
        style.name_rows(ax, [f"{name}{' *' * int(star)}" for name, star in rows])
        keys.append(f"* q ≤ {LEVEL}")
    return style.label_axes(ax, "\n".join([label, "; ".join(keys)]).strip(), ax.get_ylabel())


def shade(ax: Axes, positions: Floats, joined: np.ndarray) -> None:
    """Each run of parts that lies in a clear cluster."""
    runs = np.flatnonzero(np.diff(np.pad(joined.any(axis=0), 1))).reshape(-1, 2)
    for k, (start, stop) in enumerate(runs):
        look: dict[str, Any] = {"color": style.GREY, "alpha": 0.2, "lw": 0, "zorder": 0}
        ax.axvspan(positions[start], positions[stop - 1], label=None if k else "cluster", **look)
        style.legend(ax, columns=4)


def _mark_clear(ax: Axes, positions: Floats, series: _Series, found: np.ndarray) -> None:
    """A row of ticks along the foot for each series, where its band misses zero."""
    ticks: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "marker": "|", "s": 25}
    ticks["rasterized"] = len(positions) > style.MOST_VECTOR_MARKS
    for k, (_, colour, _) in enumerate(series):
        x = positions[found[k]]
        ax.scatter(x, np.full(len(x), 0.02 + 0.035 * k), color=colour, **ticks)
    ax.margins(y=0.07 + 0.04 * len(found))
    ax.scatter([], [], 25, style.INK, marker="|", label="band misses zero")
    style.legend(ax, columns=4)


def fitted_parts(
    parts: Parts,
    values: Floats,
    lower: Floats,
    upper: Floats,
    names: Sequence[str],
    ax: Axes | None = None,
) -> Axes:
    """Some fitted objects with their band, or the parts in which they differ most clearly."""
    series = _Series(values, lower, upper, names)
    if parts.positions is not None:
        return _curves(ax, parts, series)
    chosen = _clearest(
        np.ptp(values, axis=0) / ((upper - lower).mean(axis=0) + 1e-300), len(values)
    )
    chosen = chosen[np.argsort(-values[:, chosen].mean(axis=0), kind="stable")]
    ax = _rows(ax, parts, chosen, series, np.ones(values.shape, bool))
    rest = style.out_of(len(chosen), values.shape[1], "most changed")
    return style.label_axes(ax, parts.unit + rest, ax.get_ylabel())


def lines_by_level(
    band: Floats, names: Sequence[str], steps: pd.Index, parts: Parts, part: int, ax: Axes | None
) -> Axes:
    """One part's means, lower and upper ends: a line for each level, over steps such as visits."""
    ax, is_factor = style.prepared(ax), isinstance(steps[0], str)
    x = np.arange(len(steps), dtype=float) if is_factor else steps.to_numpy(float)
    for k, (look, colour, key) in enumerate(_Series(band[0], band[1], band[2], names)):
        at = x + np.ptp(x) / len(x) * 0.08 * (k - (len(names) - 1) / 2)  # so no bar hides another
        ax.vlines(at, band[1, k], band[2, k], color=colour, linewidth=1)
        line = style.marker(look) + style.dashes(look)
        ax.plot(at, band[0, k], line, color=colour, lw=1.5, ms=4, label=key)
    if is_factor:
        names = [style.short(step, 14) for step in steps]
        every = -(-len(x) * (max(map(len, names)) + 1) // _LABEL_WIDTH)  # as many as fit
        ax.set_xticks(x[::every], names[::every], **style.LITERAL)
    ax.set_ylim(_view(ax.get_ylim(), band[0], band[2] - band[1]))
    style.legend(ax, columns=4)
    name = style.short(parts.labels[part], 36)
    label = f"{parts.unit}\nat {parts.place(name)}"
    if parts.units:
        label = name + f" ({parts.units[part]})" * bool(parts.units[part])
    return style.label_axes(ax, style.short(steps.name), label)


def _curves(ax: Axes | None, parts: Parts, series: _Series) -> Axes:
    ax, x = style.prepared(ax), np.asarray(parts.positions)
    band: dict[str, Any] = {"alpha": 0.2, "lw": 0, "rasterized": len(x) > style.MOST_VECTOR_MARKS}
    for k, (look, colour, key) in enumerate(series):
        ax.fill_between(x, series.lower[k], series.upper[k], color=colour, **band)
        dashes = style.dashes(look)
        ax.plot(x, series.values[k], dashes, color=colour, lw=1.5, label=key)
        shown = np.pad(np.isfinite(series.values[k]), 1)
        if (lone := shown[1:-1] & ~shown[:-2] & ~shown[2:]).any():  # which no line would show
            ax.vlines(x[lone], series.lower[k, lone], series.upper[k, lone], colour, clip_on=False)
            ax.plot(x[lone], series.values[k, lone], style.marker(look), c=colour, clip_on=False)
    if series.names:
        style.legend(ax, columns=4)
    return style.label_parts(ax, parts)


def _rows(ax: Axes | None, parts: Parts, chosen: Rows, series: _Series, filled: np.ndarray) -> Axes:
    count = len(series.values)
    ax = style.prepared(ax, 1.6 + len(chosen) * (0.14 + 0.08 * count))
    for k, (look, colour, key) in enumerate(series):
        y = np.arange(len(chosen)) + 0.7 * ((k + 0.5) / count - 0.5)
        marker = style.marker(look)
        ax.hlines(y, series.lower[k, chosen], series.upper[k, chosen], color=colour, linewidth=1.2)
        faces = [colour if solid else "white" for solid in filled[k, chosen]]
        marks: dict[str, Any] = {"facecolors": faces, "edgecolors": [colour], "zorder": 3}
        ax.scatter(series.values[k, chosen], y, 18, marker=marker, **marks)
        ax.plot([], [], marker, color=colour, ms=4, label=key)
    ax.locator_params(axis="x", nbins=4)
    style.name_rows(ax, parts.labels[chosen])
    if series.names:
        style.legend(ax, columns=4)
    return style.label_axes(ax, "", "Counted from 0" if parts.counted_from_zero else "")


def _view(limits: tuple[float, float], values: Floats, widths: Floats) -> tuple[float, float]:
    """An interval that rests on two or three groups can dwarf the rest, and runs off the axes."""
    if not (known := np.isfinite(values) & (widths > 0)).any():
        return limits
    reach = _WIDEST * np.median(widths[known])
    ends = np.r_[0, values[np.isfinite(values)]]
    return max(limits[0], ends.min() - reach), min(limits[1], ends.max() + reach)


def _clearest(clarity: Floats, n_levels: int, most: int | None = None) -> Rows:
    return np.argsort(-clarity, kind="stable")[
        : most or max(2 * style.MOST_ROWS // (n_levels + 1), 3)
    ]

"""A change on a map: at its sites, or over its sites and times. Clusters are marked."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm

from metricsdr.core.arrays import Floats
from metricsdr.plots import style
from metricsdr.spaces.parts import Parts, Sites

_MOST_NAMED = 70
_KEY = "clear, alone or in a cluster"


def over_sites(
    sites: Sites, values: Floats, marked: np.ndarray, label: str, ax: Axes | None = None
) -> Axes:
    """A disc for each site, seen from above, with a ring if it is `marked`."""
    ax, points = style.prepared(ax, 4.5), _from_above(np.asarray(sites.coordinates))
    order = np.lexsort([np.abs(values), marked])  # where sites overlap, the largest change shows
    area = float(np.clip(16_000 / len(np.unique(points, axis=0)), 1, 260))
    look: dict[str, Any] = {"cmap": "RdBu_r", "norm": CenteredNorm(), "clip_on": False}
    look |= {"edgecolors": np.where(marked, style.INK, style.GREY)[order]}
    look |= {"linewidths": np.where(marked, 0.1, 0.02)[order] * np.sqrt(area)}
    look |= {"rasterized": len(points) > style.MOST_VECTOR_MARKS}
    discs = ax.scatter(points[order, 0], points[order, 1], area, values[order], **look)
    shades = np.abs(values) / (np.abs(values).max() or 1)
    for k in range(len(points) * (len(points) <= _MOST_NAMED)):
        text: dict[str, Any] = {"ha": "center", "va": "center", "size": 5, **style.LITERAL}
        colour = "white" if shades[k] > 0.6 else style.INK
        ax.text(points[k, 0], points[k, 1], style.short(sites.names[k], 8), color=colour, **text)
    ax.set(aspect="equal", adjustable="datalim", xticks=[], yticks=[], frame_on=False)
    style.colour_bar(ax, discs, label)
    if marked.any():
        ax.scatter([], [], 40, "white", edgecolors=style.INK, linewidths=1.5, label=_KEY)
        style.legend(ax)
    return ax


def _from_above(coordinates: Floats) -> Floats:
    """In perspective, so that the low sensors of a cap lie outside the high ones."""
    x, y, z = np.pad(coordinates - coordinates.mean(axis=0), [(0, 0), (0, 2)]).T[:3]
    return np.column_stack([x, y]) * (1 + (z.max() - z) / (np.ptp(z) or 1))[:, None]


def over_sites_and_times(
    parts: Parts, sites: Sites, values: Floats, marked: np.ndarray, label: str, ax: Axes | None
) -> Axes:
    """A row for each site and a column for each time, with a line around the `marked` cells."""
    ax, times, count = style.prepared(ax, 4.5), np.asarray(sites.times), len(sites.names)
    borders = np.r_[times[0], (times[1:] + times[:-1]) / 2, times[-1]]
    look: dict[str, Any] = {"cmap": "RdBu_r", "norm": CenteredNorm(), "rasterized": True}
    cells = ax.pcolormesh(borders, np.arange(count + 1) - 0.5, values.reshape(sites.shape), **look)
    inside, lines = np.pad(marked.reshape(sites.shape), 1), []
    for site, step in np.argwhere(inside[1:, 1:-1] != inside[:-1, 1:-1]):
        lines.append([(borders[step], site - 0.5), (borders[step + 1], site - 0.5)])
    for site, step in np.argwhere(inside[1:-1, 1:] != inside[1:-1, :-1]):
        lines.append([(borders[step], site - 0.5), (borders[step], site + 0.5)])
    if lines:
        ax.add_collection(LineCollection(lines, colors=style.INK, linewidths=0.9, label=_KEY))
        style.legend(ax)
    named = range(0, count, -(-count // (2 * style.MOST_ROWS)))
    ax.set_yticks(named, [style.short(sites.names[k]) for k in named], size=6, **style.LITERAL)
    ax.set_ylim(count - 0.5, -0.5)
    style.colour_bar(ax, cells, label)
    return style.label_axes(ax, parts.axis or "")

"""The page's figures, each an SVG image with a caption that says what it leaves out."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, MaxNLocator

# Text stays text, so the browser finds a font for any script; the salt makes the bytes repeatable.
_STYLE = {
    "axes.titley": 1,
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "metricsdr",
}
_POINTS, _GAP = 72, 4  # in an inch; and between a text and its neighbour
_MOST_TICKS, _STEPS = 6, [1, 2, 2.5, 5, 10]
_WIDTH = 4.4  # inches: two fit a desktop page, and one is still legible on a phone


@dataclass(frozen=True, eq=False)
class Picture:
    """`draw(ax=)` is called only if the page shows the picture."""

    draw: Callable[..., object]
    caption: str
    height: float = 3.3

    @cached_property
    def svg(self) -> bytes:
        # The page must not depend on the caller's matplotlib settings, which come back afterwards.
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            figure = Figure(figsize=(_WIDTH, self.height), dpi=_POINTS, layout="constrained")
            canvas, buffer = FigureCanvasSVG(figure), io.BytesIO()
            self.draw(ax=(ax := figure.add_subplot()))
            if len(figure.axes) == 1 and not ax.child_axes:
                figure.set_layout_engine("none")
                _fill_figure(ax, *figure.bbox.size)
            # Only dense marks are pixels. Panels of matrices compress poorly, so they get fewer.
            figure.dpi = 130 if ax.child_axes else 200
            # savefig would first draw everything once more.
            canvas.print_svg(buffer, metadata={"Date": None, "Creator": None})
        return buffer.getvalue()

    @property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg).decode()


def _fill_figure(ax: Axes, width: float, height: float) -> None:
    """Lay out lone axes from one measurement of their text. The layout engine takes dozens."""
    renderer = RendererSVG(width, height, io.StringIO())

    def room(texts: Iterable[Any], side: int) -> float:
        sizes = [text.get_window_extent(renderer).size[side] for text in texts if text.get_text()]
        return max(sizes, default=-_GAP) + _GAP

    for axis in (ax.xaxis, ax.yaxis):
        if type(axis.get_major_locator()) is AutoLocator and ax.get_aspect() == "auto":
            # Each tick is five artists, so make none that is out of view.
            low, high = sorted(axis.get_view_interval())
            places = np.array(MaxNLocator(_MOST_TICKS, steps=_STEPS).tick_values(low, high))
            slack = 1e-9 * (high - low)
            axis.set_ticks(places[(places >= low - slack) & (places <= high + slack)])
    longest = sorted(ax.get_yticklabels(), key=lambda text: len(text.get_text()))[-3:]
    beside, below = room(longest, 0) + _GAP, room(ax.get_xticklabels()[-1:], 1) + _GAP
    left, bottom = (
        beside + room([ax.yaxis.label], 0) + _GAP,
        below + room([ax.xaxis.label], 1) + _GAP,
    )
    box = ax.get_legend()
    top = max(box.get_window_extent(renderer).height if box else 0, 2 * _GAP) + _GAP
    across, up = width - left - 4 * _GAP, height - bottom - top
    ax.set_position((left / width, bottom / height, across / width, up / height))
    # Under narrow axes, a long label moves left so as to stay in the picture.
    centre = min(left + across / 2, width - room([ax.xaxis.label], 0) / 2)
    ax.xaxis.set_label_coords((centre - left) / across, -(below + _GAP) / up)
    ax.yaxis.set_label_coords(-(beside + _GAP) / across, 0.5)


def figure_files(pictures: Iterable[Picture]) -> bytes:
    """A zip file of the pictures and their captions, numbered as on the page."""
    numbered, buffer = dict(enumerate(pictures, 1)), io.BytesIO()
    captions = "".join(f"Figure {k}. {picture.caption}\n" for k, picture in numbered.items())
    files = {"captions.txt": captions.encode(errors="backslashreplace")}
    files |= {f"figure-{k}.svg": picture.svg for k, picture in numbered.items()}
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)  # undated, so repeatable
    return buffer.getvalue()

"""The page's figures, each an SVG image with a caption that says what it leaves out."""

import io
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.figure import Figure

# Text stays text, so the browser finds a font for any script; the salt makes the bytes repeatable.
STYLE = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "metricsdr",
}
_WIDTH = 4.4  # inches: two fit a desktop page, and one is still legible on a phone


@dataclass(frozen=True)
class Picture:
    """`source` is None where there is only something to say."""

    source: str | None
    caption: str


def svg(draw: Callable[..., object], height: float) -> str:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    draw(ax=figure.subplots())
    buffer = io.BytesIO()
    # Only dense marks are pixels. Panels of matrices compress poorly, so they get fewer.
    dpi = 130 if figure.axes[0].child_axes else 200
    figure.savefig(buffer, format="svg", dpi=dpi, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(buffer.getvalue()).decode()

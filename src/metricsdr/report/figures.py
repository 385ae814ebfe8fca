"""The page's figures, each an SVG image with a caption that says what it leaves out."""

import io
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metricsdr import plots
from metricsdr.core.ids import as_text
from metricsdr.plots import along, panels, style
from metricsdr.report.record import MOST_PICTURED, Record
from metricsdr.report.words import NOUNS, series
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.vectors import Rowwise

# Text stays text, so the browser finds a font for any script; the salt makes the bytes repeatable.
STYLE = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "metricsdr",
}
MOST_LOADINGS = 30

_LEVELS = ("low score", "middle", "high")
_WIDTH = 4.4  # inches: two fit a desktop page, and one is still legible on a phone
_PICTURES: dict[Callable[..., Axes], tuple[int, str]] = {
    along.ridgelines: (
        along.MOST_RIDGES,
        "Smoothed densities, each scaled to its own peak and stacked by rank. Far tails are cut.",
    ),
    along.curves: (along.MOST_LINES, "The curves, coloured by their score."),
    along.heatmap: (
        along.MOST_CELLS,
        f"The response's columns (at most the {along.MOST_ROWS} that vary most), with subjects in "
        "order of their score.",
    ),
    along.distances: (
        along.MOST_CELLS,
        "Distances between subjects, in order of their score. A pale band along the diagonal means "
        "that subjects with like scores have like responses.",
    ),
    panels.networks: (
        panels.MOST_PANELS,
        f"Networks from the lowest score to the highest, with up to {panels.MOST_EDGES} strongest "
        "edges. A node's size shows its degree.",
    ),
    panels.matrices: (panels.MOST_PANELS, "Matrices from the lowest score to the highest."),
    panels.clouds: (
        panels.MOST_PANELS,
        f"The first two coordinates of up to {panels.MOST_POINTS} points, from the lowest score to "
        "the highest.",
    ),
}

_DEFINITIONS = {
    "Mode": "The mode is the peak of a smoothed density.",
    "Density": "Density is the share of node pairs with a positive edge.",
    "Transitivity": "Transitivity is the share of two-edge paths that a third edge closes.",
    "Efficiency": "Efficiency is the mean of 1 / shortest path, with lengths of 1 / weight.",
    "Mean authority score": "The top node scores 1, so low values mean that few nodes dominate.",
}


@dataclass(frozen=True)
class Picture:
    """`source` is None where there is only something to say."""

    source: str | None
    caption: str


def estimates(facts: dict[str, Any]) -> Iterator[Picture]:
    fit, table = facts["fit"], pd.DataFrame(facts["loadings"]).set_index(["predictor", "direction"])
    table = table.filter(like="standardised_").astype(float)
    table = table.rename(columns=lambda name: name.removeprefix("standardised_")).reset_index()
    if facts["n_resamples"]:  # JSON has no infinity
        table = table.fillna({"lower": -np.inf, "upper": np.inf})
    sizes = table["loading"].abs().groupby(table["predictor"]).max()
    shown = table[table["predictor"].isin(sizes.nlargest(MOST_LOADINGS).index)]
    rows = min(len(sizes), MOST_LOADINGS)
    caption = "Standardised loadings" + (", with 95% intervals." if facts["n_resamples"] else ".")
    if np.isinf(shown["lower"]).any():
        caption += " A dotted one is unbounded: that loading rests on too few subjects."
    if rows < len(sizes):
        caption += f" Only the {rows} largest of {len(sizes)} predictors are drawn."

    def draw(ax: Axes) -> None:
        plots.loadings(shown, ax).set_xlabel("Loading per standard deviation")

    yield Picture(_svg(draw, max(1 + rows * (0.17 + 0.07 * fit["n_directions"]), 2.4)), caption)
    if len(fit["dimension_scores"] or []) > 1:
        scores = np.array(fit["dimension_scores"], dtype=float)
        yield Picture(
            _svg(partial(plots.dimension, scores, fit["n_directions"]), 2.6),
            "The choice of the number of directions. Numbers with nearly the same criterion fit "
            "about equally well.",
        )


def directions(record: Record, facts: dict[str, Any]) -> Iterator[list[Picture]]:
    for k in range(min(record.model.n_components_, MOST_PICTURED)):
        yield [_responses(record, k), *_fitted(record, k), *_trends(record, facts, k)]


def _responses(record: Record, k: int) -> Picture:
    Y, n = record.Y[:], len(record.Y)
    Y.ids = record.ids
    draw = along.picture_of(Y)
    most, caption = _PICTURES[draw]
    if n > most:
        caption += f" It shows {most} of the {n:,} subjects, spread over the direction."
    return Picture(_along(partial(draw, Y, record.scores[:, k], record.flagged_rows), k), caption)


def _fitted(record: Record, k: int) -> Iterator[Picture]:
    if record.fitted is None:
        return
    Y, noun = record.fitted[k], NOUNS.get(type(record.Y).__name__, "responses")
    where = "at the 10th, 50th and 90th percentiles of the direction"
    if not isinstance(Y, Distributions | Curves | Rowwise | Networks | Covariances):
        rows = [np.flatnonzero(record.Y.positions == position)[0] for position in Y.positions]
        yield Picture(
            None,
            f"These {noun} have no mean to draw. The subjects that best stand for it {where} are "
            f"{series(as_text(record.ids[rows]))}.",
        )
        return
    caption = (
        f"Fitted {noun} {where}: local Fréchet means in the {record.Y.mean_metric.name} metric, "
        "without intervals."
    )
    if not isinstance(Y, Distributions | Curves):
        caption += " The entries that change most are drawn."
    yield Picture(_svg(lambda ax: plots.fitted(Y, _LEVELS, ax), 3.6), caption)


def _trends(record: Record, facts: dict[str, Any], k: int) -> Iterator[Picture]:
    if (summaries := record.summaries) is None:
        return
    rows = summaries.index.to_numpy()
    trends = {row["summary"]: row for row in facts["trends"] if row["direction"] == k + 1}
    part = f", for {len(rows)} of the {len(record.Y):,} subjects" * (len(rows) < len(record.Y))
    for name, trend in trends.items():
        data = record.scores[rows, k], summaries[name], record.flagged_rows[rows]
        correlation = f"{trend['rank_correlation']:z.2f}".replace("-", "−")
        caption = f"{name} against direction {k + 1}{part}. Rank correlation {correlation}."
        if k == 0 and not isinstance(record.Y, Rowwise) and name in _DEFINITIONS:
            caption += f" {_DEFINITIONS[name]}"
        yield Picture(_along(partial(plots.trend, *data), k, 2.8), caption)
    if level := [name for name in summaries if name not in trends]:
        yield Picture(None, f"Not drawn, being the same for every subject: {series(level)}.")


def influence(record: Record) -> Iterator[Picture]:
    if (result := record.influence) is None:
        return
    unit = "subject" if record.n_groups is None else "group"
    yield Picture(
        _svg(result.plot, 3.2),
        f"Metric Cook's distance: how far leaving out each {unit} moves the fit.",
    )
    data = result.leverage, result.residual, result.ids, result.flagged
    yield Picture(
        _svg(partial(plots.leverage_residual, *data), 3.2),
        f"Why a {unit} is influential: unusual predictors (right), a response that the predictors "
        "do not account for (top), or both.",
    )


def _along(plot: Callable[..., Axes], k: int, height: float = 3.6) -> str:
    def draw(ax: Axes) -> None:
        plot(ax=ax)
        for each in ax.figure.axes:
            for label in (each.xaxis.label, each.yaxis.label):
                if label.get_text() == style.INDEX:
                    label.set_text(f"Score on direction {k + 1}")

    return _svg(draw, height)


def _svg(draw: Callable[..., object], height: float) -> str:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    draw(ax=figure.subplots())
    buffer = io.BytesIO()
    # Only dense marks are pixels. Panels of matrices compress poorly, so they get fewer.
    dpi = 130 if figure.axes[0].child_axes else 200
    figure.savefig(buffer, format="svg", dpi=dpi, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(buffer.getvalue()).decode()

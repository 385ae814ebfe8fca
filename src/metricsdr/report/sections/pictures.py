"""The responses along each direction."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import spearmanr

from metricsdr import plots
from metricsdr.core.citations import Citation
from metricsdr.core.ids import as_text
from metricsdr.plots import along, panels, style
from metricsdr.report.figures import Picture, svg
from metricsdr.report.record import MOST_PICTURED, Record
from metricsdr.report.section import Facts, Section, has_directions
from metricsdr.report.words import series

_LEVELS = ("low score", "middle", "high")
_SOURCE = Citation(
    "Petersen & Müller 2019",
    "Petersen, A. & Müller, H.-G. (2019). Fréchet regression for random objects with Euclidean "
    "predictors. The Annals of Statistics 47, 691–719.",
)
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


def _correlations(record: Record) -> list[dict[str, Any]]:
    """How each summary that varies goes with each pictured direction."""
    if record.summaries is None:
        return []
    trends = []
    for k, index in enumerate(record.scores[record.summaries.index].T[:MOST_PICTURED]):
        low, high = np.quantile(index, [0.2, 0.8])
        trends += [
            {
                "direction": k + 1,
                "summary": name,
                "rank_correlation": spearmanr(index, values).statistic,
                "lowest_fifth": values[index <= low].median(),
                "highest_fifth": values[index >= high].median(),
            }
            for name, values in record.summaries.items()
            if np.ptp(values) > 1e-9 * values.abs().max() and np.ptp(index) > 0
        ]
    return trends


def _pictures(record: Record, facts: Facts) -> Iterator[list[Picture]]:
    for k in range(min(record.model.n_components_, MOST_PICTURED)):
        yield [_responses(record, k), *_fitted(record, k), *_trends(record, facts, k)]


def _responses(record: Record, k: int) -> Picture:
    Y, n = record.Y.with_ids(record.study.ids), len(record.Y)
    draw = along.picture_of(Y)
    most, caption = _PICTURES[draw]
    if n > most:
        caption += f" It shows {most} of the {n:,} subjects, spread over the direction."
    return Picture(_along(partial(draw, Y, record.scores[:, k], record.flagged_rows), k), caption)


def _fitted(record: Record, k: int) -> Iterator[Picture]:
    if record.fitted is None:
        return
    Y, noun = record.fitted[k], record.Y.noun
    where = "at the 10th, 50th and 90th percentiles of the direction"
    if not record.Y.has_means or (parts := Y.parts()) is None:
        rows = [np.flatnonzero(record.Y.positions == position)[0] for position in Y.positions]
        yield Picture(
            None,
            f"These {noun} have no mean to draw. The subjects that best stand for it {where} are "
            f"{series(as_text(record.study.ids[rows]))}.",
        )
        return
    caption = (
        f"Fitted {noun} {where}: local Fréchet means in the {record.Y.mean_metric.name} metric, "
        "without intervals."
    )
    if parts.positions is None:
        caption += " The entries that change most are drawn."
    yield Picture(svg(lambda ax: plots.fitted(Y, _LEVELS, ax), 3.6), caption)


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
        if k == 0 and name in record.Y.summary_definitions:
            caption += f" {record.Y.summary_definitions[name]}"
        yield Picture(_along(partial(plots.trend, *data), k, 2.8), caption)
    if level := [name for name in summaries if name not in trends]:
        yield Picture(None, f"Not drawn, being the same for every subject: {series(level)}.")


def _along(plot: Callable[..., Axes], k: int, height: float = 3.6) -> str:
    def draw(ax: Axes) -> None:
        plot(ax=ax)
        for each in ax.figure.axes:
            for label in (each.xaxis.label, each.yaxis.label):
                if label.get_text() == style.INDEX:
                    label.set_text(f"Score on direction {k + 1}")

    return svg(draw, height)


SECTION = Section(
    "pictures",
    "Pictures",
    has_directions,
    lambda record: {"trends": _correlations(record)},
    pictures=_pictures,
    citations=lambda record: [_SOURCE] if record.fitted else [],
)

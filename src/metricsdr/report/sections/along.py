"""The responses along each direction that visibly does something."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from metricsdr import plots
from metricsdr.plots import along, panels, style
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.steps import MOST_PICTURED, binned_share
from metricsdr.report.words import decimals, number, percent, series
from metricsdr.spaces.parts import Parts

# Shares of the variation. A cloud of points shows no pattern that explains much less.
VISIBLE = 0.05
_CAPTIONS = {
    "ridgelines": (
        along.MOST_RIDGES,
        "Smoothed densities, each scaled to its own peak and stacked by rank. Far tails are cut.",
    ),
    "curves": (along.MOST_LINES, "The curves, coloured by {}."),
    "heatmap": (
        along.MOST_CELLS,
        f"Up to {style.MOST_ROWS} columns, those that vary most, in order of {{}}.",
    ),
    "networks": (
        panels.MOST_PANELS,
        f"Networks in order of {{}}, with up to {panels.MOST_EDGES} strongest edges. A node's size "
        "shows its degree.",
    ),
    "clouds": (
        panels.MOST_PANELS,
        f"The first two coordinates of up to {panels.MOST_POINTS} points, in order of {{}}.",
    ),
    "ordination": (
        along.MOST_POINTS,
        "Principal coordinates, by {}. Points that lie close together have like responses.",
    ),
}


def observed(record: Record, index: pd.Series, name: str | None = None) -> Picture:
    """The responses as measured, against a score or a predictor."""
    # Side by side, large matrices look alike, whatever sets them apart.
    name = name or (record.Y.picture if record.Y.picture in _CAPTIONS else "ordination")
    (most, caption), n = _CAPTIONS[name], len(record.Y)
    caption = caption.format(index.name)
    if name == "ordination" and index.dtype == "category":
        caption += " Any ellipse spans one standard deviation."
    if n > most:
        caption += f" It shows {most:,} of the {n:,} {record.row_noun}s, evenly spread."
    return Picture(partial(getattr(plots, name), record.Y.with_ids(record.names), index), caption)


def _trends(record: Record) -> list[Facts]:
    """How each summary that varies goes with each of the first directions."""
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
                "share_of_ranks": binned_share(index, values.rank().to_numpy()[:, None]),
            }
            for name, values in record.summaries.items()
            if np.ptp(values) > 1e-9 * values.abs().max() and np.ptp(index) > 0
        ]
    return trends


def leads(record: Record) -> bool:
    """Whether the first direction shows the finding, since no one predictor does."""
    if record.request.focus or record.findings or record.study.confounders:
        return False
    return (
        record.has_combinations
        and bool(record.fifths)
        and (record.direction_shares or [0])[0] >= VISIBLE
    )


def _details(record: Record, facts: Facts) -> Iterator[str]:
    if leads(record) and (parts := record.fifths[0].parts()):
        low, _, high = parts.values
        label = parts.labels[most := np.abs(high - low).argmax()]
        where = parts.place(f"{label:g}" if isinstance(label, float) else str(label))
        yield (
            "Direction 1 combines the predictors in a score. From its lowest fifth to its "
            f"highest, the largest change is at {where}: from "
            f"{number(low[most])} to {number(high[most])}{unit(record, parts)}."
        )


def unit(record: Record, parts: Parts) -> str:
    if parts.unit.startswith(record.Y.value_label) and record.Y.scale == "{}":
        return f" {record.Y.unit}".rstrip()
    return f" in {parts.unit[0].lower()}{parts.unit[1:]}"


def _content(record: Record, facts: Facts) -> Facts:
    shares = dict(enumerate(facts["direction_shares"] or [], 1))
    drawn = [k for k, share in shares.items() if share >= VISIBLE][:MOST_PICTURED]
    others = series(
        f"direction {k} ({percent(max(shares[k], 0))})" for k in shares if k not in drawn
    )
    pictures = {k: list(_pictures(record, facts, k)) for k in drawn}
    best = pictures[1][0] if leads(record) else None
    return {"pictures": pictures, "others": others, "best": best}


def _pictures(record: Record, facts: Facts, direction: int) -> Iterator[Picture]:
    index = pd.Series(record.scores[:, direction - 1], name=f"score on direction {direction}")
    if record.fifths:
        caption = f"The mean {record.noun} in the lowest, middle and highest fifth by {index.name}."
        names = "lowest", "middle", "highest"
        yield Picture(partial(plots.fitted, record.fifths[direction - 1], names), caption)
    yield observed(record, index)
    if (summaries := record.summaries) is None:
        return
    rows, n = summaries.index.to_numpy(), len(record.Y)
    trends = [trend for trend in facts["trends"] if trend["direction"] == direction]
    trend = max(trends, key=lambda trend: trend["share_of_ranks"], default=None)
    if trend is None or trend["share_of_ranks"] < VISIBLE:
        return
    name = trend["summary"]
    subset = f", for {len(rows):,} of the {n:,} {record.row_noun}s" * (len(rows) < n)
    caption = (
        f"{name}: the summary that follows the score most closely{subset}. It is typically "
        f"{number(trend['lowest_fifth'])} in the lowest fifth of the scores, and "
        f"{number(trend['highest_fifth'])} in the highest (rank correlation "
        f"{decimals(trend['rank_correlation'])}). {record.Y.summary_definitions.get(name, '')}"
    )
    data = index[rows], summaries[name], record.flagged_rows[rows]
    yield Picture(partial(plots.trend, *data), caption.strip())


def _methods(record: Record, facts: Facts) -> Iterator[str]:
    if facts["trends"] and max(facts["direction_shares"] or [0]) >= VISIBLE:
        yield "Smooth curves through summaries are loess fits with a span of 0.75."


SECTION = Section(
    "along",
    None,
    is_shown=lambda record: record.has_combinations,
    facts={"trends": _trends, "direction_shares": lambda record: record.direction_shares},
    details=_details,
    content=_content,
    methods=_methods,
)

"""The subjects that the fit leans on."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metricsdr import plots
from metricsdr.core.citations import Citation
from metricsdr.core.ids import as_text
from metricsdr.report.figures import Picture, svg
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections.sensitivity import first_holds, is_large, move
from metricsdr.report.words import count, decimals, number, series

_FALSE_ALARM = 0.01
_MOST_LISTED = 10
_MOST_NAMED = 5
_SOURCE = Citation(
    "Soale 2025",
    "Soale, A.-N. (2025). Detecting influential observations in single-index Fréchet regression. "
    "Technometrics, 1–12.",
)


def _influence(record: Record) -> dict[str, Any] | None:
    influence, comparison, masked = record.influence, record.comparison, record.masked
    if influence is None:
        return None
    table = record.influence_table()
    table = table[[column for column in table if not column.startswith("change_")]].reset_index()
    ranked = table.sort_values("cooks_distance", ascending=False)

    def largest(column: str) -> pd.DataFrame:
        return table.dropna(subset=column).nlargest(_MOST_LISTED, column)

    return {
        "unit": "subject" if record.n_groups is None else "group",
        "n_axes": influence.n_axes,
        "embedding": influence.embedding,
        "negative_share": influence.negative_share,
        "threshold": influence.threshold,
        "cutoff": influence.cutoff(_FALSE_ALARM),
        "flagged": as_text(pd.Index(influence.influential)),
        "beyond_cutoff": list(ranked.loc[ranked["beyond_cutoff"], "id"]),
        "largest": largest("cooks_distance"),
        "largest_first_axis": largest("cooks_distance_first_axis"),
        "masked_groups": masked
        and [
            {"ids": as_text(ids), "together": together, "largest_alone": np.nanmax(alone)}
            for ids, together, alone in zip(
                masked.groups, masked.together, masked.alone, strict=True
            )
        ],
        "without": comparison
        and {
            **move(comparison.full, comparison.reduced),
            "loadings": comparison.table().reset_index(),
        },
    }


def _cautions(facts: Facts) -> Iterator[str]:
    if influence := facts["influence"]:
        if (without := influence["without"]) and is_large(without, facts):
            yield (
                f"The fit changes a great deal (Δ = {decimals(without['delta'])}) without the "
                f"{count(len(influence['flagged']), 'flagged ' + influence['unit'])}."
                f"{first_holds([without])}"
            )
        for group in influence["masked_groups"] or []:
            yield f"{series(group['ids'])} are influential together, and mask one another."


def _printed(facts: Facts) -> Iterator[str]:
    if not (influence := facts["influence"]):
        return
    yield (
        f"Most influential {influence['unit']}s ({len(influence['flagged'])} flagged, "
        f"{len(influence['beyond_cutoff']) or 'none'} beyond the calibrated cut-off):"
    )
    yield _largest("Cook's distance", influence["largest"], "cooks_distance")
    if influence["n_axes"] > 1:
        rows = influence["largest_first_axis"]
        yield _largest("first axis only", rows, "cooks_distance_first_axis")


def _largest(label: str, rows: list[dict[str, Any]], column: str) -> str:
    named = ", ".join(f"{row['id']} ({number(row[column])})" for row in rows[:_MOST_NAMED])
    return f"  {label}: {named or 'not computed'}"


def _pictures(record: Record, facts: Facts) -> Iterator[Picture]:
    if (result := record.influence) is None:
        return
    unit = "subject" if record.n_groups is None else "group"
    yield Picture(
        svg(result.plot, 3.2),
        f"Metric Cook's distance: how far leaving out each {unit} moves the fit.",
    )
    data = result.leverage, result.residual, result.ids, result.flagged
    yield Picture(
        svg(partial(plots.leverage_residual, *data), 3.2),
        f"Why a {unit} is influential: unusual predictors (right), a response that the predictors "
        "do not account for (top), or both.",
    )


SECTION = Section(
    "influence",
    "Influence",
    facts=lambda record: {"influence": _influence(record)},
    cautions=_cautions,
    printed=_printed,
    pictures=_pictures,
    citations=lambda record: [_SOURCE] if record.influence else [],
)

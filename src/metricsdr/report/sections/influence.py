"""The subjects that the fit leans on."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metricsdr import plots
from metricsdr.core.citations import Citation
from metricsdr.core.ids import as_text
from metricsdr.reduction.fitting import Loadings
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections.sensitivity import first_holds, is_large, move
from metricsdr.report.words import count, decimals, number, series

_MOST_LISTED = 10
_MOST_NAMED = 5
_SOURCE = Citation(
    "Soale 2025",
    "Soale, A.-N. (2025). Detecting influential observations in single-index Fréchet regression. "
    "Technometrics 67, 311–322.",
)


def _namer(record: Record) -> Callable[[str], str]:
    """From the id of a subject to its label."""
    if record.request.labels is None:
        return str
    labels = dict(zip(as_text(record.study.ids), record.names, strict=True))
    return lambda id: labels.get(id, id)


def _influence(record: Record) -> dict[str, Any] | None:
    influence, comparison, masked = record.influence, record.comparison, record.masked
    if influence is None:
        return None
    table = record.influence_table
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
        "cutoff": record.outlying and record.outlying.threshold,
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
            **move(record, Loadings.of(comparison.reduced, record.study).values),
            "left_out": as_text(pd.Index(comparison.left_out)),
            "loadings": comparison.table().reset_index(),
        },
    }


def beyond_cutoff(facts: Facts) -> str:
    influence = facts["influence"]
    return f"the {count(len(influence['beyond_cutoff']), influence['unit'])} beyond the cut-off"


def _masking(record: Record, ids: list[str], most: int) -> str:
    """Rows that mask one another. Many are told by their groups."""
    ties = record.study.dependence
    if len(ids) <= most or ties.groups is None or ties.labels is None:
        return series(map(_namer(record), ids), most)
    groups = ties.labels[np.unique(ties.groups[as_text(record.study.ids).isin(ids)])]
    return f"{len(ids):,} rows of {ties.outermost} {series(as_text(groups), most)}"


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if not (influence := facts["influence"]):
        return
    if (
        (without := influence["without"])
        and influence["beyond_cutoff"]
        and is_large(without, facts)
    ):
        yield (
            f"The directions change a great deal (Δ = {decimals(without['delta'])}) without "
            f"{beyond_cutoff(facts)}."
            f"{first_holds([without])} Check those records, and report both fits."
        )
    for group in influence["masked_groups"] or []:
        names = _masking(record, group["ids"], 6)
        yield f"{names} are influential together, and mask one another. Check their records."


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    if not (influence := facts["influence"]):
        return
    yield (
        f"Most influential {influence['unit']}s ({len(influence['flagged'])} flagged, "
        f"{len(influence['beyond_cutoff']) or 'none'} beyond the calibrated cut-off):"
    )
    yield _largest("Cook's distance", influence["largest"], "cooks_distance")
    if influence["n_axes"] > 1 and (rows := influence["largest_first_axis"]):
        yield _largest("first axis only", rows, "cooks_distance_first_axis")


def _largest(heading: str, rows: list[Facts], column: str) -> str:
    named = (f"{row.get('label', row['id'])} ({number(row[column])})" for row in rows[:_MOST_NAMED])
    return f"  {heading}: {', '.join(named) or 'not computed'}"


def _content(record: Record, facts: Facts) -> Facts:
    if (result := record.influence) is None:
        return {}
    unit, names = ("group", result.ids) if record.n_groups else ("subject", record.names)
    pictures = [
        Picture(
            partial(plots.cooks_index, result.values, names, result.threshold),
            f"Metric Cook's distance: how far leaving out each {unit} moves the fit.",
        ),
        Picture(
            partial(
                plots.leverage_residual, result.leverage, result.residual, names, result.flagged
            ),
            f"Why a {unit} is influential: unusual predictors (right), a response that the "
            "predictors do not account for (top), or both.",
        ),
    ]
    name = _namer(record)
    beyond = facts["influence"]["beyond_cutoff"]
    return {
        "pictures": pictures,
        "beyond": beyond if record.n_groups else list(map(name, beyond)),
        "masked": [
            (_masking(record, g["ids"], 30), g) for g in facts["influence"]["masked_groups"] or []
        ],
    }


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    if result := record.influence:
        axes = "the first axis" if result.n_axes == 1 else f"the first {result.n_axes} axes"
        scaling = "redone after each deletion" if result.embedding == "refit" else "held fixed"
        columns = "the chosen predictors" if record.chose_among_many else "all the predictors"
        yield (
            f"Influence was measured by the metric Cook's distance ({_SOURCE}), from the linear "
            f"regression of {axes} of a multidimensional scaling on {columns}"
            f"{' and confounders' * bool(record.study.confounders)}, with the scaling {scaling}."
        )
        yield _SOURCE


SECTION = Section(
    "influence",
    None,
    facts={"influence": _influence},
    tables={"influence.csv": lambda record: record.influence_table},
    cautions=_cautions,
    printed=_printed,
    content=_content,
    methods=_methods,
)

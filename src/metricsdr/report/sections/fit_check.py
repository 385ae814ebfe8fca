"""Can it be trusted? First, what the tests assumed, and what the model leaves in its residuals."""

from collections.abc import Iterator
from functools import partial

from metricsdr.core.citations import Citation
from metricsdr.model.constants import LEVEL
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections.methods import dependence
from metricsdr.report.words import decimals, percent, series

_SIZEABLE = 0.02  # of the residual variation; with many subjects, trifles are significant too


def _fit_check(record: Record) -> Facts | None:
    if (check := record.fit_check) is None:
        return None
    return {
        "predictors": check.table().rename_axis("predictor").reset_index(),
        "neighbours": check.neighbours.rename_axis("along").reset_index(),
    }


def _missed(facts: Facts) -> list[Facts]:
    rows = facts["fit_check"]["predictors"] if facts["fit_check"] else []
    return [row for row in rows if row["adjusted"] <= LEVEL and row["missed"] >= _SIZEABLE]


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if missed := _missed(facts):
        names = series(f"{row['predictor']} ({percent(row['missed'])})" for row in missed)
        remedy = (
            f"Leave out {record.option('linear')}"
            if record.request.linear
            else "Transform it, as by a logarithm, or cut it into levels"
        )
        yield f"A curve in {names} would explain that much more of what the fit leaves. {remedy}."


def _sentences(record: Record, facts: Facts) -> Iterator[str]:
    check = facts["fit_check"]
    yield from _cautions(record, facts)
    if not _missed(facts):
        yield "The residuals show no sizeable curve in any predictor that the fit has missed."
    uneven = [row["predictor"] for row in check["predictors"] if row["spread_adjusted"] <= LEVEL]
    if uneven:
        yield f"Their size changes with {series(uneven)}, which the bands and intervals allow for."
    for row in check["neighbours"]:
        yield (
            f"At neighbouring {row['along']} they have a correlation of "
            f"{decimals(row['correlation'])}, and of {decimals(row['remaining'])} once that is "
            "allowed for."
        )


def _content(record: Record, facts: Facts) -> Facts:
    content = {"allowance": dependence(record), "sentences": [], "pictures": []}
    if record.fit_check is None:
        return content
    check = record.fit_check
    pictures = [
        Picture(check.plot, "The residuals against the predictor that is fitted worst.", 2.8)
    ]
    for kind in check.neighbours.index:
        caption = f"The residuals by their {kind}, before their correlation is allowed for."
        pictures.append(Picture(partial(check.plot, against=kind), caption, 2.8))
    return content | {"sentences": list(_sentences(record, facts)), "pictures": pictures}


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    if record.fit_check:
        yield record.fit_check.method
        yield from record.fit_check.citations


SECTION = Section(
    "fit_check",
    "Checks",
    facts={"fit_check": _fit_check},
    cautions=_cautions,
    content=_content,
    methods=_methods,
)

"""Do the findings hold without the subjects that the fit leans on?"""

from collections.abc import Iterator

from metricsdr.model.constants import LEVEL
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections.influence import beyond_cutoff
from metricsdr.report.words import p_is, percent, series


def _retest(record: Record) -> Facts | None:
    if (effects := record.retest) is None:
        return None
    shares = effects.table().reindex(record.ranking.index).dropna().rename_axis("predictor")
    return {"r2": effects.r2, "r2_interval": effects.r2_interval, "shares": shares.reset_index()}


def _lost(record: Record, facts: Facts) -> list[Facts]:
    clear = record.clear_terms
    rows = facts["retest"]["shares"]
    return [row for row in rows if row["predictor"] in clear and row["adjusted"] > LEVEL]


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if lost := _lost(record, facts):
        names = series(f"{x['predictor']} (adjusted {p_is(x['adjusted'])})" for x in lost)
        yield (
            f"Without {beyond_cutoff(facts)}, {names} {'is' if len(lost) == 1 else 'are'} no "
            "longer clear. Check those records, and report both results."
        )


def _content(record: Record, facts: Facts) -> Facts:
    return {
        "sentence": f"Without {beyond_cutoff(facts)}, the predictors account for "
        f"{percent(facts['retest']['r2'])} of the variation.",
        "whole": {row["predictor"]: row for row in facts["effects"]["shares"]},
    }


SECTION = Section(
    "retest",
    None,
    is_shown=lambda record: bool(record.retest and record.effects),
    facts={"retest": _retest},
    cautions=_cautions,
    content=_content,
    methods=lambda record, facts: [
        f"Shares and tests were repeated without {beyond_cutoff(facts)}."
    ],
)

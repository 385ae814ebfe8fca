"""What was analysed, who was left out, and each step's notes."""

from collections import defaultdict
from collections.abc import Iterator

from metricsdr.io.study import NO_WEIGHT, NOT_CHOSEN, ON_REQUEST
from metricsdr.model.constants import LEVEL
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, method_name, p_is, series
from metricsdr.spaces.outcomes import Events

# The page has the notes on the other steps.
_PRINTED = ("data", "screen", "fit", "contrasts", "part_effects", "influence")
_WISHED = NOT_CHOSEN, ON_REQUEST, NO_WEIGHT


def _data(record: Record) -> Facts:
    study = record.study
    return {
        "n_subjects": len(record.Y),
        "n_groups": record.n_groups,
        "groups": record.group_counts,
        "size": record.size,
        "dates": study.dependence.dates is not None,
        "coordinates": study.dependence.coordinates is not None,
        "response": type(record.Y).__name__,
        "metric": record.Y.metric.name,
        "predictors": study.predictors,
        "confounders": study.confounders,
        "reference_levels": {
            name: own[0] for name in study.predictors if (own := study.coding.levels_of(name))
        },
        "n_tested": len(record.tested.Y),
    }


def _left_out(record: Record) -> list[Facts]:
    return [{"id": id, "reason": reason} for id, reason in record.request.left_out.items()]


def _notes(record: Record) -> list[Facts]:
    return [{"about": step, "text": note} for note, step in record.notes.items()]


def _by_reason(record: Record) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for id, reason in record.request.left_out.items():
        ids[reason].append(id)
    return ids


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if left_out := [why for why in record.request.left_out.values() if why not in _WISHED]:
        yield (
            f"The analysis leaves out {count(len(left_out), record.row_noun)}. Check that the "
            "reasons, listed at the end, have nothing to do with the response."
        )
    if (p := record.request.left_out_pvalue) is not None and p <= LEVEL:
        remedy = f" Give {record.option('missing', 'impute')}." * (not isinstance(record.Y, Events))
        yield (
            f"Those who lack a predictor have other responses than the rest ({p_is(p)}), "
            f"so leaving them out may bias the results.{remedy}"
        )
    for step, reason in sorted(record.not_computed.items()):
        yield f"{record.steps[step]} could not be computed. {reason}"


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    survey = f", with {it.description}" if (it := record.study.dependence.survey) else ""
    yield (
        f"Analysed {record.size}{survey} (metric {record.Y.metric.name}, "
        f"method {method_name(record.request.method)}); "
        f"{len(facts['left_out']) or 'none'} left out."
    )
    for reason, ids in _by_reason(record).items():
        yield f"Left out: {series(ids, 20)} ({reason})"
    yield from (f"Note: {note}" for note, step in record.notes.items() if step in _PRINTED)


SECTION = Section(
    "data",
    None,
    facts={
        "data": _data,
        "left_out": _left_out,
        "notes": _notes,
        "skipped": lambda record: record.request.skip,
    },
    cautions=_cautions,
    printed=_printed,
    content=lambda record, facts: {"by_reason": _by_reason(record)},
)

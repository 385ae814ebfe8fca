"""What was analysed, who was left out, and each step's notes."""

from collections import defaultdict
from collections.abc import Iterator

from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import PARTS, count, method_name, series

_PRINTED = ("data", "fit", "influence")  # the page has the notes on the other parts


def _facts(record: Record) -> Facts:
    coding = record.study.coding
    levels = dict(zip(coding.columns, coding.levels, strict=True))
    return {
        "data": {
            "n_subjects": len(record.Y),
            "n_groups": record.n_groups,
            "response": type(record.Y).__name__,
            "metric": record.Y.metric.name,
            "predictors": record.study.predictors,
            "confounders": record.study.confounders,
            "reference_levels": {
                name: own[0] for name in record.study.predictors if (own := levels[name])
            },
        },
        "left_out": [{"id": id, "reason": reason} for id, reason in record.left_out.items()],
        "notes": [{"about": part, "text": note} for note, part in record.notes.items()],
        "not_computed": record.not_computed,
    }


def _cautions(facts: Facts) -> Iterator[str]:
    if facts["left_out"]:
        yield f"The analysis leaves out {count(len(facts['left_out']), 'subject')}."
    for part in facts["not_computed"]:
        yield f"{PARTS[part]} could not be computed."


def _printed(facts: Facts) -> Iterator[str]:
    data = facts["data"]
    groups = f" in {count(data['n_groups'], 'group')}" if data["n_groups"] else ""
    yield (
        f"Analysed {count(data['n_subjects'], 'subject')}{groups} (metric {data['metric']}, method "
        f"{method_name(facts['fit']['method'])}); {len(facts['left_out']) or 'none'} left out."
    )
    for reason, ids in by_reason(facts["left_out"]).items():
        yield f"Left out: {series(ids, 20)} ({reason})"
    for part, why in facts["not_computed"].items():
        yield f"{PARTS[part]} could not be computed. {why}"
    yield from (f"Note: {note['text']}" for note in facts["notes"] if note["about"] in _PRINTED)


def by_reason(left_out: list[dict[str, str]]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for subject in left_out:
        ids[subject["reason"]].append(subject["id"])
    return ids


SECTION = Section("data", "Data and notes", facts=_facts, cautions=_cautions, printed=_printed)

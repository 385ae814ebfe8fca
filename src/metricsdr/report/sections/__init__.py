"""The sections of the report, in the order of the reader's questions."""

from typing import Any

from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections import (
    along,
    changes,
    data,
    directions,
    fit_check,
    influence,
    link,
    methods,
    predictors,
    retest,
    sample,
    screen,
    sensitivity,
)

SECTIONS: list[Section] = [
    sample.SECTION,
    link.SECTION,
    screen.SECTION,
    predictors.SECTION,
    changes.SECTION,
    directions.SECTION,
    along.SECTION,
    fit_check.SECTION,
    influence.SECTION,
    retest.SECTION,
    sensitivity.SECTION,
    data.SECTION,
    methods.SECTION,
]


def shown(record: Record) -> list[Section]:
    return [section for section in SECTIONS if section.is_shown(record)]


def supplied(section: Section, kind: str, record: Record, facts: Facts) -> list[Any]:
    """The section's sentences of one kind, or none if they fail."""
    return record.attempt("wording", lambda: list(getattr(section, kind)(record, facts))) or []


def collected(kind: str, record: Record, facts: Facts) -> list[Any]:
    return [item for section in shown(record) for item in supplied(section, kind, record, facts)]

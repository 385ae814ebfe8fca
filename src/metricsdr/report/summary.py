"""A record as plain data: summary.json, from which the page and the printed text are made."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections import SECTIONS, collected
from metricsdr.report.sections.link import headline

FORMAT_VERSION = 1


def summary(record: Record) -> Facts:
    facts = {
        key: record.attempt("wording", lambda find: plain(find(record)), find)
        for section in SECTIONS
        for key, find in section.facts.items()
    }
    start = {"format_version": FORMAT_VERSION, "finding": finding(record, facts)}
    return start | {"title": record.request.title, **facts, "not_computed": {**record.not_computed}}


def finding(record: Record, facts: Facts) -> Facts:
    return {
        "status": record.status,
        "headline": headline(record, facts),
        "details": collected("details", record, facts),
        "cautions": collected("cautions", record, facts),
    }


def plain(value: Any) -> Any:
    """What JSON can hold: a table becomes its rows, and a number that is not finite None."""
    match value:
        case None | str():
            return value
        case bool() | np.bool_():
            return bool(value)
        case Integral():
            return int(value)
        case Real():
            return float(value) if np.isfinite(float(value)) else None
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case pd.DataFrame():
            return plain(value.to_dict("records"))
        case list() | tuple() | np.ndarray() | pd.Index():
            return list(map(plain, value))
    return str(value)

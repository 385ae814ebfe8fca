"""A record as plain data: summary.json, from which the page and the printed text are made."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections import SECTIONS
from metricsdr.report.sections.tests import clear_predictors
from metricsdr.report.words import pvalue, series

FORMAT_VERSION = 1


def summary(record: Record) -> Facts:
    facts = {"format_version": FORMAT_VERSION, "finding": None, "title": record.title}
    for section in SECTIONS:
        facts |= _plain(section.facts(record))
    return facts | {"finding": finding(record.status, record.Y.noun, facts)}


def finding(status: str, noun: str, facts: Facts) -> Facts:
    facts = facts | {"finding": {"status": status}}
    shown = [section for section in SECTIONS if section.is_shown(facts)]
    return {
        "status": status,
        "headline": _headline(status, noun, facts),
        "details": [line for section in shown for line in section.details(facts)],
        "cautions": [line for section in shown for line in section.cautions(facts)],
    }


def _headline(status: str, noun: str, facts: Facts) -> str:
    data = facts["data"]
    held = f", with {series(data['confounders'])} held fixed" if data["confounders"] else ""
    if status == "untested":
        return f"Whether the {noun} vary with the predictors could not be tested."
    test = f"{held} (p = {pvalue(facts['association']['pvalue'])})"
    if status == "none":
        return f"No association was found between the {noun} and the predictors{test}."
    if status == "weak":
        return f"There is weak evidence that the {noun} vary with the predictors{test}."
    if len(data["predictors"]) == 1:
        return f"The {noun} vary with {data['predictors'][0]}{test}."
    clearest = series(clear_predictors(facts)[:3])
    return (
        f"The {noun} vary with the predictors{test}{clearest and ', most clearly with '}{clearest}."
    )


def _plain(value: Any) -> Any:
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
            return {str(key): _plain(item) for key, item in value.items()}
        case pd.DataFrame():
            return _plain(value.to_dict("records"))
        case list() | tuple() | np.ndarray() | pd.Index():
            return list(map(_plain, value))
    return str(value)

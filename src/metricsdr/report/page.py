"""One HTML page that needs no other file, no script and no network."""

import warnings
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style

from metricsdr.report import citations, figures, words
from metricsdr.report.record import LEVEL, MOST_PICTURED, Record
from metricsdr.report.text import by_reason


def page(record: Record, facts: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("metricsdr.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda value: words.number(value).replace("-", "−"),
        decimals=lambda value: words.decimals(value).replace("-", "−"),
        pvalue=words.pvalue,
        count=words.count,
        method_name=words.method_name,
        series=words.series,
        by_reason=by_reason,
        cited_in=citations.cited_in,
    )
    return environment.get_template("report.html").render(
        facts,
        pictures=_pictures(record, facts),
        parts=words.PARTS,
        noun=words.NOUNS.get(facts["data"]["response"], "responses"),
        most_pictured=MOST_PICTURED,
        method_phrase=citations.method_phrase(record.method),
        metric_phrase=citations.metric_phrase(record.Y.metric),
        level=LEVEL,
        has_fitted=record.fitted is not None,
    )


def _pictures(record: Record, facts: dict[str, Any]) -> dict[str, Any]:
    # The page must not depend on the caller's matplotlib settings, which come back afterwards.
    with style.context(["default", figures.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        shown = record.status != "none"
        return {
            "estimates": list(figures.estimates(facts)) if shown else [],
            "directions": list(figures.directions(record, facts)) if shown else [],
            "influence": list(figures.influence(record)),
        }

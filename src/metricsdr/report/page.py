"""One HTML page that needs no other file, no script and no network."""

import warnings

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib import style

from metricsdr.report import figures, words
from metricsdr.report.record import LEVEL, MOST_PICTURED, Record
from metricsdr.report.section import Facts, has_directions
from metricsdr.report.sections import SECTIONS
from metricsdr.report.sections.data import by_reason


def page(record: Record, facts: Facts) -> str:
    folders = "templates", "sections"
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("metricsdr.report", folder) for folder in folders]),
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
    )
    shown = [section for section in SECTIONS if section.is_shown(facts)]
    # The page must not depend on the caller's matplotlib settings, which come back afterwards.
    with style.context(["default", figures.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        sections = [(section, list(section.pictures(record, facts))) for section in shown]
    return environment.get_template("report.html").render(
        facts,
        record=record,
        sections=sections,
        references=sorted({work.text for section in shown for work in section.citations(record)}),
        parts=words.PARTS,
        noun=record.Y.noun,
        most_pictured=MOST_PICTURED,
        level=LEVEL,
        has_directions=has_directions(facts),
    )

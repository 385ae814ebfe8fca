"""One HTML page that needs no other file, no script and no network."""

import re
from functools import cache, partial
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from metricsdr.core.citations import Citation
from metricsdr.model.constants import LEVEL
from metricsdr.report import words
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections import shown, supplied
from metricsdr.report.sections.methods import opening


def page(record: Record, facts: Facts) -> tuple[str, list[Picture]]:
    """The page, and the pictures that it shows."""
    pictures: list[Picture] = []
    methods = [list(opening(record))]
    for section in shown(record):
        methods += [[]] * bool(section.title)
        methods[-1] += supplied(section, "methods", record, facts)
    cited = {item.text for items in methods for item in items if isinstance(item, Citation)}
    context = facts | {
        "record": record,
        "noun": record.noun,
        "level": LEVEL,
        "steps": words.STEPS,
        "drawn": partial(drawn, record, pictures),
        "paragraphs": [" ".join(x for x in items if isinstance(x, str)) for items in methods],
        "references": sorted(cited),
    }
    bodies, best = [], None
    for section in shown(record):
        try:
            content = section.content(record, facts)
            body = render(f"{section.name}.html", context | content)
            best = content.get("best") or best
        except Exception as error:  # one section must not cost the others
            record.not_computed.setdefault("wording", reason := record.reason(error))
            body = render("failed.html", {"section": section, "reason": reason})
        bodies.append((section, body))
    html = str(render("report.html", context | {"bodies": bodies, "best": best}))
    return html, list(dict.fromkeys(pictures))


def drawn(
    record: Record, pictures: list[Picture], picture: Picture
) -> tuple[str | None, str | None]:
    """The image, or the reason that there is none."""
    if "figures" in record.request.skip:
        return None, None
    try:
        source = picture.source
    except Exception as error:
        return None, record.reason(error)
    pictures.append(picture)
    return source, None


def render(template: str, context: dict[str, Any]) -> Markup:
    return Markup(_environment().get_template(template).render(context))


def _unbroken(text: object) -> Markup:
    """A browser would break a name at its hyphens. A term may break between its predictors."""
    html = re.sub(r"(?<=\w)(?=[(\[])|(?<=\D:)(?=\w)", "<wbr>", str(escape(text)))
    return Markup(re.sub(r"[^\s<>]+[-–/][^\s<>]+", r'<span class="word">\g<0></span>', html))


def _prose(text: str) -> Markup:
    """A browser would break a small p-value at the sign of its exponent."""
    html = str(escape(text))
    return Markup(re.sub(r"(?<=p = )\de-\d+", r'<span class="word">\g<0></span>', html))


@cache
def _environment() -> Environment:
    folders = "templates", "sections"
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("metricsdr.report", folder) for folder in folders]),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda value: words.number(value).replace("-", "−"),
        decimals=lambda value: words.decimals(value).replace("-", "−"),
        percent=lambda value: words.percent(value).replace("-", "−"),
        span=words.span,
        pvalue=words.pvalue,
        p_is=words.p_is,
        unbroken=_unbroken,
        prose=_prose,
        count=words.count,
        method_name=words.method_name,
        series=words.series,
    )
    return environment

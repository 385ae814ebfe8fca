"""The summary, the printed text and the files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from metricsdr.inference.outcomes.results import Table
from metricsdr.io.results import OUTPUT_FILES, csv_text
from metricsdr.model.constants import LEVEL
from metricsdr.report.figures import Picture, figure_files
from metricsdr.report.outcomes import sentences
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.page import drawn, render
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections import changes, data, methods
from metricsdr.report.summary import FORMAT_VERSION, plain
from metricsdr.report.text import laid_out

_MOST_DRAWN = 30
_SECTIONS = Section("outcome", "Results"), data.SECTION, methods.SECTION


def summary(record: OutcomeRecord) -> Facts:
    facts = {key: find(record) for section in _SECTIONS for key, find in section.facts.items()}
    facts["data"] |= {"metric": None, "n_events": int(record.fit.Y.events.sum())}
    finding = {
        "status": record.status,
        "headline": sentences.headline(record),
        "details": list(sentences.details(record)),
        "cautions": [*sentences.cautions(record), *data.SECTION.cautions(record, facts)],
    }
    held_out, influence = record.held_out, record.influence
    results = {
        "fit": {"method": sentences.model_name(record), "formula": record.fit.formula},
        "association": record.association and {"pvalue": record.association.pvalue},
        "tests": record.tests and record.tests.table().reset_index(),
        "ratios": record.ratios and record.ratios.table().reset_index(),
        "proportional_hazards": record.fit_check and record.fit_check.table().reset_index(),
        "held_out": held_out and {k: v for k, v in vars(held_out).items() if k != "probabilities"},
        "changes": changes.SECTION.facts["changes"](_by_object(record)),
        "influence": influence
        and {"n_flagged": len(influence.influential), "flagged": influence.influential},
    }
    start = {"format_version": FORMAT_VERSION, "finding": finding, "title": record.request.title}
    return plain(start | results | facts | {"not_computed": record.not_computed})


def text(record: OutcomeRecord) -> str:
    facts = summary(record)
    finding, tables = facts["finding"], filter(None, [record.ratios, record.tests])
    return laid_out(
        [
            [finding["headline"], *finding["details"]],
            [f"Caution: {line}" for line in finding["cautions"]],
            *(list(_printed(table)) for table in tables if len(table.rows)),
            list(data.SECTION.printed(record, facts))[1:],  # the first line is of metrics
        ]
    )


def contents(record: OutcomeRecord) -> dict[str, str | bytes]:
    """Every file is always there, if only empty, so that none is left from an earlier run."""
    files: dict[str, str | bytes] = dict.fromkeys(OUTPUT_FILES, "")
    tables = {
        "effects.csv": record.ratios and record.ratios.table(),
        "influence.csv": record.influence and _influence(record),
        "part_effects.csv": changes.SECTION.tables["part_effects.csv"](_by_object(record)),
    }
    files |= {name: csv_text(table) for name, table in tables.items() if table is not None}
    facts, pictures = summary(record), list[Picture]()
    files["report.html"] = _page(record, facts, pictures)
    files["figures.zip"] = figure_files(pictures)
    files["summary.json"] = json.dumps(facts, indent=2, allow_nan=False) + "\n"
    return files


def _page(record: OutcomeRecord, facts: Facts, pictures: list[Picture]) -> str:
    shown = [
        Picture(result.plot, f"How {name} differs {result.contrast}, with a 95% band.")
        for name, result in record.part_effects.items()
    ]
    if record.ratios and len(rows := record.ratios.rows.dropna()[:_MOST_DRAWN]):
        caption = f"The first {_MOST_DRAWN} ratios" if len(rows) == _MOST_DRAWN else "The ratios"
        draw = replace(record.ratios, rows=rows).plot
        shown += [Picture(draw, f"{caption}, with 95% intervals.", 1.2 + 0.22 * len(rows))]
    context = facts | {
        "noun": record.Y.noun,
        "level": LEVEL,
        "undeclared_dependence": None,
        "steps": record.steps,
        "drawn": partial(drawn, record, pictures),
        "paragraphs": [" ".join(sentences.methods(record))],
        "references": sentences.references(record),
        "ratio_title": record.ratios and record.ratios.title,
        "pictures": shown[1:],
        **data.SECTION.content(record, facts),
    }
    bodies = [(section, render(f"{section.name}.html", context)) for section in _SECTIONS]
    html = render("report.html", context | {"bodies": bodies, "best": next(iter(shown), None)})
    pictures.sort(key=shown.index)
    return str(html)


def _by_object(record: OutcomeRecord) -> OutcomeRecord:
    named = {name: replace(it, predictor=name) for name, it in record.part_effects.items()}
    return replace(record, part_effects=named)


def _influence(record: OutcomeRecord) -> pd.DataFrame:
    table = record.influence.table()
    return record.by_subject(table, len(table) == len(record.Y))


def _printed(result: Table) -> Iterator[str]:
    title, *rows = str(replace(result, notes=())).splitlines()
    yield f"{title}:"
    yield from (f"  {row}" for row in rows)

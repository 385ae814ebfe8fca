"""The summary, the printed text and the files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from metricsdr.core.citations import Citation
from metricsdr.core.columns import deviations, is_graded
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.outcomes.ratios import ONE_UNIT
from metricsdr.inference.outcomes.results import Table
from metricsdr.io.results import OUTPUT_FILES, csv_text
from metricsdr.model.constants import LEVEL
from metricsdr.plots.style import MOST_ROWS
from metricsdr.report.figures import Picture, figure_files
from metricsdr.report.outcomes import sentences
from metricsdr.report.outcomes.record import OutcomeRecord
from metricsdr.report.page import drawn, render
from metricsdr.report.section import Facts, Section
from metricsdr.report.sections import changes, data, methods, sample
from metricsdr.report.summary import FORMAT_VERSION, plain
from metricsdr.report.text import laid_out
from metricsdr.report.words import number

_MOST_DRAWN = 30
_SECTIONS = sample.SECTION, Section("outcome", "Results"), data.SECTION, methods.SECTION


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
        "summary_ratios": _summary_ratios(record).reset_index() if record.summary_ratios else None,
        "proportional_hazards": record.fit_check and record.fit_check.table().reset_index(),
        "held_out": held_out and {k: v for k, v in vars(held_out).items() if k != "probabilities"},
        "changes": changes.SECTION.facts["changes"](_by_object(record)),
        "influence": influence
        and {"n_flagged": len(influence.influential), "flagged": influence.influential},
    }
    start = {"format_version": FORMAT_VERSION, "finding": finding, "title": record.request.title}
    return plain(start | results | facts | {"not_computed": record.not_computed})


def _summary_ratios(record: OutcomeRecord) -> pd.DataFrame:
    each = {name: result.rows for name, result in record.summary_ratios.items()}
    return pd.concat(each, names=["predictor"]).reset_index("summary")


def text(record: OutcomeRecord) -> str:
    facts = summary(record)
    of_objects = (
        replace(it, title=f"The same, for each summary of {name} in its place")
        for name, it in record.summary_ratios.items()
    )
    finding, tables = facts["finding"], filter(None, [record.ratios, *of_objects, record.tests])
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
        "summary_effects.csv": _summary_ratios(record) if record.summary_ratios else None,
        "part_effects.csv": changes.SECTION.tables["part_effects.csv"](_by_object(record)),
    }
    files |= {name: csv_text(table) for name, table in tables.items() if table is not None}
    facts, pictures = summary(record), list[Picture]()
    files["report.html"] = _page(record, facts, pictures)
    files["figures.zip"] = figure_files(pictures)
    files["summary.json"] = json.dumps(facts, indent=2, allow_nan=False) + "\n"
    return files


def _page(record: OutcomeRecord, facts: Facts, pictures: list[Picture]) -> str:
    shown = [_of_parts(name, result) for name, result in record.part_effects.items()]
    shown += _forest(record)
    told = list(sentences.methods(record))
    context = facts | {
        "noun": record.Y.noun,
        "level": LEVEL,
        "undeclared_dependence": None,
        "steps": record.steps,
        "drawn": partial(drawn, record, pictures),
        "paragraphs": [" ".join(it for it in told if isinstance(it, str))],
        "references": sorted(it.text for it in told if isinstance(it, Citation)),
        "ratio_title": record.ratios and record.ratios.title,
        "pictures": shown[1:],
        "record": record,
        **data.SECTION.content(record, facts),
        **sample.table(record, {"No event": ~(had := record.fit.Y.events > 0), "Event": had}),
    }
    bodies = [(section, render(f"{section.name}.html", context)) for section in _SECTIONS]
    html = render("report.html", context | {"bodies": bodies, "best": next(iter(shown), None)})
    pictures.sort(key=shown.index)
    return str(html)


def _of_parts(name: str, result: PartEffects) -> Picture:
    parts = result.parts
    rows = min(len(parts.labels), MOST_ROWS) * (parts.positions is None and not parts.sites)
    caption = f"How {name} differs {result.contrast}, given the other predictors, with 95% limits."
    return Picture(result.plot, caption, max(1.8 + 0.17 * rows, Picture.height))


def _forest(record: OutcomeRecord) -> Iterator[Picture]:
    """A number's ratio is drawn for one standard deviation, since for one unit it may not show."""
    if not record.ratios or not len(rows := record.ratios.rows.dropna()[:_MOST_DRAWN].copy()):
        return
    coding = record.study.coding
    for name in rows.index[rows["comparison"] == ONE_UNIT]:
        if is_graded(x := record.study.coded(name))[0]:
            sd = deviations(x, record.study.dependence.weights).item()
            rows.loc[name, ["ratio", "lower", "upper"]] **= sd
            rows.loc[name, "comparison"] = f"1 SD ({number(sd)})"
    for name, levels in zip(coding.columns, coding.levels, strict=True):
        if levels:  # the table names the reference
            own = rows.index == name
            rows.loc[own, "comparison"] = rows["comparison"][own].str.removesuffix(
                f" against {levels[0]}"
            )
    caption = f"The first {_MOST_DRAWN} ratios" if len(rows) == _MOST_DRAWN else "The ratios"
    caption += " of the table, with 95% intervals. A number's is for one standard deviation."
    yield Picture(replace(record.ratios, rows=rows).plot, caption, 1.2 + 0.22 * len(rows))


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

"""The summary that the command prints."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import fill
from typing import Any

import pandas as pd

from metricsdr.report.words import PARTS, count, decimals, method_name, number, series

_WIDTH = 100
_MOST_NAMED = 5
_PRINTED = ("data", "fit", "influence")  # the page has the notes on the other parts


def plain_text(facts: dict[str, Any]) -> str:
    text = "\n\n".join("\n".join(lines) for lines in _paragraphs(facts) if lines)
    # An id must not be able to send control codes to a terminal.
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _paragraphs(facts: dict[str, Any]) -> Iterator[list[str]]:
    finding, data = facts["finding"], facts["data"]
    yield [_wrapped(line) for line in (finding["headline"], *finding["details"])]
    yield [_wrapped(f"Caution: {line}") for line in finding["cautions"]]
    if finding["status"] != "none":
        intervals = ", with 95% intervals" if facts["n_resamples"] else ""
        yield [f"Standardised loadings{intervals}:", _loadings(facts)]
    if influence := facts["influence"]:
        yield list(_influential(influence))
    groups = f" in {count(data['n_groups'], 'group')}" if data["n_groups"] else ""
    yield [
        f"Analysed {count(data['n_subjects'], 'subject')}{groups} (metric {data['metric']}, method "
        f"{method_name(facts['fit']['method'])}); {len(facts['left_out']) or 'none'} left out.",
        *(
            _wrapped(f"Left out: {series(ids, 20)} ({reason})")
            for reason, ids in by_reason(facts["left_out"]).items()
        ),
        *(
            _wrapped(f"{PARTS[part]} could not be computed. {why}")
            for part, why in facts["not_computed"].items()
        ),
        *(
            _wrapped(f"Note: {note['text']}")
            for note in facts["notes"]
            if note["about"] in _PRINTED
        ),
    ]


def by_reason(left_out: list[dict[str, str]]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for subject in left_out:
        ids[subject["reason"]].append(subject["id"])
    return ids


def _wrapped(line: str) -> str:
    return fill(
        line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )


def _loadings(facts: dict[str, Any]) -> str:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    boundless = f" {'[unbounded]':>14}" if facts["n_resamples"] else ""
    for row in facts["loadings"]:
        loading, lower, upper = (
            decimals(row[f"standardised_{part}"]) for part in ("loading", "lower", "upper")
        )
        interval = boundless if row["lower"] is None else f" [{lower:>5}, {upper:>5}]"
        cells[f"direction_{row['direction']}"][f"  {row['predictor']}"] = loading + interval
    table = pd.DataFrame(cells).to_string()
    references = facts["data"]["reference_levels"].items()
    return table + "".join(
        f"\n  Levels of {name} are compared with {level}." for name, level in references
    )


def _influential(influence: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Most influential {influence['unit']}s ({len(influence['flagged'])} flagged, "
        f"{len(influence['beyond_cutoff']) or 'none'} beyond the calibrated cut-off):"
    )
    yield _largest("Cook's distance", influence["largest"], "cooks_distance")
    if influence["n_axes"] > 1:
        rows = influence["largest_first_axis"]
        yield _largest("first axis only", rows, "cooks_distance_first_axis")


def _largest(label: str, rows: list[dict[str, Any]], column: str) -> str:
    named = ", ".join(f"{row['id']} ({number(row[column])})" for row in rows[:_MOST_NAMED])
    return f"  {label}: {named or 'not computed'}"

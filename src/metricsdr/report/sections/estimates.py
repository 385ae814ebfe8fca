"""The table of a results section: each comparison's estimate for the response's summaries."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.effects.settings import crossed_columns, readable
from metricsdr.model.constants import LEVEL
from metricsdr.model.outcome import varying_parts
from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.words import number, p_is, pvalue, sentence, series

MOST_COMPARISONS = 4
_COLUMNS = ["comparison", "summary", "effect", "se", "pointwise_lower", "pointwise_upper"]
_COLUMNS += ["pvalue", "lower", "upper", "adjusted", "unit"]


def comparisons(record: Record, result: PartEffects) -> list[str]:
    """What each row of the result compares."""
    name, compared = result.predictor, result.compared
    if compared and result.levels:
        if isinstance(compared[0], str):
            return [f"where {name} is {level} rather than {compared[0]}" for level in result.levels]
        return [f"as {name} goes from {readable(compared)[0]} to {it}" for it in result.levels]
    if ":" in name and (columns := crossed_columns(record.fit.model, name)):
        steps = [
            [f"{column} ({level} against {levels[0]})" for level in levels[1:]]
            if (levels := record.tested.coding.levels_of(column))
            else [f"each unit of {column}"]
            for column in columns
        ]
        return [f"for the interaction of {series(cell)}" for cell in product(*steps)]
    return [f"along {level} of {name}" for level in result.levels] or [result.contrast]


def rows_of(record: Record, result: PartEffects) -> pd.DataFrame:
    """The result's table, with a column for the comparison and one for the part."""
    table = result.table().drop(columns="level", errors="ignore").rename_axis("part").reset_index()
    table.insert(0, "comparison", np.repeat(comparisons(record, result), len(result.parts.labels)))
    return table.set_axis(pd.Index([result.predictor] * len(table), name="predictor"))


def table(record: Record) -> pd.DataFrame:
    """Without the summaries that are the same in everyone, as the density of full networks is."""
    tables = []
    for result in record.summary_effects.values():
        rows, labels = rows_of(record, result), result.parts.labels
        tables.append(rows[rows["part"].isin(labels[varying_parts(result.parts.values)])])
    whole = pd.concat(tables or [pd.DataFrame()]).rename(columns={"part": "summary"})
    return whole.reindex(columns=_COLUMNS).rename_axis("predictor")


def by_comparison(predictor: str, facts: Facts) -> dict[str, list[Facts]]:
    """Of many comparisons, the clearest, in their own order."""
    found: dict[str, list[Facts]] = {}
    for row in facts["summary_effects"]:
        if row["predictor"] == predictor:
            found.setdefault(row["comparison"], []).append(row)
    clearest = sorted(found, key=lambda name: min(row["adjusted"] for row in found[name]))
    return {name: rows for name, rows in found.items() if name in clearest[:MOST_COMPARISONS]}


def in_words(row: Facts) -> str:
    unit = "percentage points" if row["unit"].startswith("%") else row["unit"]
    test = p_is(row["pvalue"])
    if row["pvalue"] <= LEVEL < row["adjusted"]:
        test += f", but adjusted {p_is(row['adjusted'])}"
    return sentence(
        f"{row['comparison']}, the estimated difference in “{row['summary']}” is "
        f"{number(row['effect'])}{f' {unit}'.rstrip()} (95% interval {_interval(row)}; "
        f"{test})."
    )


def _interval(row: Facts) -> str:
    return f"{number(row['pointwise_lower'])} to {number(row['pointwise_upper'])}"


def printed(predictor: str, facts: Facts) -> Iterator[str]:
    for comparison, rows in by_comparison(predictor, facts).items():
        cells = {
            f"  {row['summary']}" + f" ({row['unit']})" * bool(row["unit"]): {
                "estimate": number(row["effect"]),
                "SE": number(row["se"]),
                "95% interval": _interval(row),
                "p": pvalue(row["pvalue"]),
                "adjusted p": pvalue(row["adjusted"]),
            }
            for row in rows
        }
        yield ""
        yield f"Estimates {comparison}:"
        yield from pd.DataFrame(cells).T.to_string().splitlines()

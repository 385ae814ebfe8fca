"""The directions: their loadings, and how many there are."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from metricsdr import plots
from metricsdr.report.figures import Picture, svg
from metricsdr.report.record import LEVEL, Record
from metricsdr.report.section import Facts, Section, has_directions
from metricsdr.report.sections.tests import clear_predictors
from metricsdr.report.words import count, decimals, number, series

_MOST_LOADINGS = 30
_SMALLEST_NAMED = 0.1  # standardised; with many subjects, trifling loadings exclude zero too
_CLEAR_TREND = 0.3


def _facts(record: Record) -> Facts:
    d, p = record.model.components_.shape
    return {
        "fit": {
            "method": record.method,
            "n_directions": d,
            "dimension_chosen": record.dims is None,
            "dimension_scores": getattr(record.model, "dimension_scores_", None),
            "largest_delta": (2 * min(d, p - d)) ** 0.5,
            "explained": getattr(record.model, "explained_", None),
        },
        "loadings": _loadings(record),
        "n_resamples": record.intervals and len(record.intervals.resamples),
    }


def _loadings(record: Record) -> pd.DataFrame:
    model, intervals = record.model, record.intervals
    d, p = model.components_.shape
    table = pd.DataFrame(
        {
            "predictor": list(model.predictor_names_) * d,
            "direction": np.repeat(np.arange(1, d + 1), p),
            "loading": model.components_.ravel(),
            "lower": intervals.lower.ravel() if intervals else np.nan,
            "upper": intervals.upper.ravel() if intervals else np.nan,
        }
    )
    scaled = table[["loading", "lower", "upper"]].mul(np.tile(model.scale_, d), axis=0)
    return table.join(scaled.add_prefix("standardised_"))


def _details(facts: Facts) -> Iterator[str]:
    d = facts["fit"]["n_directions"]
    chosen = facts["finding"]["status"] == "found" and facts["fit"]["dimension_chosen"]
    weighted = "a weighted sum" if d == 1 else "each a weighted sum"
    how = "The data suggest" if chosen else "The fit has"
    yield f"{how} {count(d, 'direction')}, {weighted} of the predictors."
    for direction in range(1, d + 1):
        yield f"Direction {direction} {_make_up(facts, direction)}"
    yield from _disagreements(facts)


def _disagreements(facts: Facts) -> Iterator[str]:
    """Where a predictor's test and its loadings tell different stories."""
    tests = {test["predictor"]: test["pvalue"] for test in facts["predictor_tests"] or []}

    def with_loading(least: float) -> list[str]:
        coded = [row["predictor"] for row in facts["loadings"] if _sign(row, least)]
        return [name for name in tests if any(f"{c}[".startswith(f"{name}[") for c in coded)]

    loaded = with_loading(0)
    if loaded and (unloaded := [name for name in clear_predictors(facts) if name not in loaded]):
        yield (
            f"The tests point to {series(unloaded)}, but the loadings do not. The estimate may be "
            "too rough to show that link, or the link may lie along a further direction."
        )
    if unconfirmed := [name for name in with_loading(_SMALLEST_NAMED) if tests[name] > LEVEL]:
        yield (
            f"The loadings point to {series(unconfirmed)}, but the tests do not. A loading can "
            "be chance, or stand in for a curved effect of a related predictor."
        )


def _sign(row: Facts, least: float = _SMALLEST_NAMED) -> int:
    """Of a loading of some size whose interval excludes zero; otherwise 0."""
    if row["lower"] is None or abs(row["standardised_loading"]) < least:
        return 0
    return (row["lower"] > 0) - (row["upper"] < 0)


def _make_up(facts: Facts, direction: int) -> str:
    rows = [row for row in facts["loadings"] if row["direction"] == direction]
    rows.sort(key=lambda row: -abs(row["standardised_loading"]))
    rising = [row["predictor"] for row in rows if _sign(row) > 0]
    falling = [row["predictor"] for row in rows if _sign(row) < 0]
    moves = (("rises", rising), ("falls", falling))
    if clauses := [f"{verb} with {series(names, 4)}" for verb, names in moves if names]:
        return f"{', and '.join(clauses)}.{_trend(facts, direction)}"
    doubt = (
        "no sizeable loading is clearly apart from zero"
        if facts["n_resamples"]
        else "it has no intervals"
    )
    return f"leans most on {rows[0]['predictor']}, but {doubt}."


def _trend(facts: Facts, direction: int) -> str:
    trends = [trend for trend in facts["trends"] if trend["direction"] == direction]
    best = max(trends, key=lambda trend: abs(trend["rank_correlation"]), default=None)
    if best is None or abs(best["rank_correlation"]) < _CLEAR_TREND:
        return ""
    if best["lowest_fifth"] == best["highest_fifth"]:  # as with a rare outcome
        return ""
    name = best["summary"]
    if facts["data"]["response"] not in ("Vectors", "Directions"):  # those are the user's columns
        name = name if name.startswith("Shannon") else name[0].lower() + name[1:]
        name = name if name.startswith("principal") else f"the {name}"
    return (
        f" From its lowest 20% of subjects to its highest 20%, {name} typically goes "
        f"from {number(best['lowest_fifth'])} to {number(best['highest_fifth'])}."
    )


def _cautions(facts: Facts) -> Iterator[str]:
    if facts["finding"]["status"] == "weak":
        yield "The estimator's own check found no link, so the directions may be noise."
    if facts["finding"]["status"] == "untested":
        yield "Without that test, the directions may be noise."
    if not facts["fit"]["dimension_chosen"] and facts["fit"]["n_directions"] > 1:
        yield (
            "The number of directions was set, not estimated. Any beyond what the data support are "
            "noise, even where their intervals exclude zero."
        )


def _printed(facts: Facts) -> Iterator[str]:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    boundless = f" {'[unbounded]':>14}" if facts["n_resamples"] else ""
    for row in facts["loadings"]:
        loading, lower, upper = (
            decimals(row[f"standardised_{part}"]) for part in ("loading", "lower", "upper")
        )
        interval = boundless if row["lower"] is None else f" [{lower:>5}, {upper:>5}]"
        cells[f"direction_{row['direction']}"][f"  {row['predictor']}"] = loading + interval
    yield f"Standardised loadings{', with 95% intervals' if facts['n_resamples'] else ''}:"
    yield from pd.DataFrame(cells).to_string().splitlines()
    for name, level in facts["data"]["reference_levels"].items():
        yield f"  Levels of {name} are compared with {level}."


def _pictures(record: Record, facts: Facts) -> Iterator[Picture]:
    fit, table = facts["fit"], pd.DataFrame(facts["loadings"]).set_index(["predictor", "direction"])
    table = table.filter(like="standardised_").astype(float)
    table = table.rename(columns=lambda name: name.removeprefix("standardised_")).reset_index()
    if facts["n_resamples"]:  # JSON has no infinity
        table = table.fillna({"lower": -np.inf, "upper": np.inf})
    sizes = table["loading"].abs().groupby(table["predictor"]).max()
    shown = table[table["predictor"].isin(sizes.nlargest(_MOST_LOADINGS).index)]
    rows = min(len(sizes), _MOST_LOADINGS)
    caption = "Standardised loadings" + (", with 95% intervals." if facts["n_resamples"] else ".")
    if np.isinf(shown["lower"]).any():
        caption += " A dotted one is unbounded: that loading rests on too few subjects."
    if rows < len(sizes):
        caption += f" Only the {rows} largest of {len(sizes)} predictors are drawn."

    def draw(ax: Axes) -> None:
        plots.loadings(shown, ax).set_xlabel("Loading per standard deviation")

    yield Picture(svg(draw, max(1 + rows * (0.17 + 0.07 * fit["n_directions"]), 2.4)), caption)
    if len(fit["dimension_scores"] or []) > 1:
        scores = np.array(fit["dimension_scores"], dtype=float)
        yield Picture(
            svg(partial(plots.dimension, scores, fit["n_directions"]), 2.6),
            "The choice of the number of directions. Numbers with nearly the same criterion fit "
            "about equally well.",
        )


SECTION = Section(
    "directions", "Directions", has_directions, _facts, _details, _cautions, _printed, _pictures
)

"""The result in plain words, and the reasons to doubt it."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from metricsdr.report.record import LEVEL
from metricsdr.report.words import (
    NOUNS,
    PARTS,
    count,
    decimals,
    method_name,
    number,
    pvalue,
    series,
)

Facts = dict[str, Any]

# Of the largest Δ. For one direction the two limits are the same.
_LARGE_MOVE = 0.5
_LARGE_ANGLE = 30
_SMALLEST_NAMED = 0.1  # standardised; with many subjects, trifling loadings exclude zero too
_CLEAR_TREND = 0.3


def finding(status: str, facts: Facts) -> dict[str, Any]:
    details = _no_link(facts) if status == "none" else _link(status, facts)
    return {
        "status": status,
        "headline": _headline(status, facts),
        "details": list(details),
        "cautions": list(_cautions(status, facts)),
    }


def _headline(status: str, facts: Facts) -> str:
    data = facts["data"]
    noun = NOUNS.get(data["response"], "responses")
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
    clearest = series(_clear_predictors(facts)[:3])
    return (
        f"The {noun} vary with the predictors{test}{clearest and ', most clearly with '}{clearest}."
    )


def _clear_predictors(facts: Facts) -> list[str]:
    tests = [test for test in facts["predictor_tests"] or [] if test["adjusted"] <= LEVEL]
    return [test["predictor"] for test in sorted(tests, key=lambda test: -test["statistic"])]


def _no_link(facts: Facts) -> Iterator[str]:
    yield "No direction is reported, since the best one could be chance alone."
    size = facts["data"]["n_groups"] or facts["data"]["n_subjects"]
    unit = "group" if facts["data"]["n_groups"] else "subject"
    yield (
        f"This does not show that there is no link: {count(size, unit)} may be too few to see a "
        f"weak one, and the {facts['data']['metric']} metric may miss what changes."
    )
    if clear := _clear_predictors(facts):
        yield (
            f"The separate tests do point to {series(clear)}. With the overall test negative, "
            "that is a lead to check on new data."
        )


def _link(status: str, facts: Facts) -> Iterator[str]:
    n_predictors, d = len(facts["data"]["predictors"]), facts["fit"]["n_directions"]
    if facts["predictor_tests"] and n_predictors > 1:
        who = "These matter" if len(clear := _clear_predictors(facts)) > 1 else "One matters"
        given = f"once the others are known, allowing for {n_predictors} tests"
        yield (
            f"{who} {given}: {series(clear, 12)}." if clear else f"No predictor stands out {given}."
        )
    chosen = status == "found" and facts["fit"]["dimension_chosen"]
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
    if loaded and (unloaded := [name for name in _clear_predictors(facts) if name not in loaded]):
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


def _cautions(status: str, facts: Facts) -> Iterator[str]:
    if status == "weak":
        yield "The estimator's own check found no link, so the directions may be noise."
    if status == "untested":
        yield "Without that test, the directions may be noise."
    if (
        status != "none"
        and not facts["fit"]["dimension_chosen"]
        and facts["fit"]["n_directions"] > 1
    ):
        yield (
            "The number of directions was set, not estimated. Any beyond what the data support are "
            "noise, even where their intervals exclude zero."
        )
    large = _LARGE_MOVE * (facts["fit"]["largest_delta"] or 1)
    if influence := facts["influence"]:
        if (without := influence["without"]) and without["delta"] > large:
            yield (
                f"The fit changes a great deal (Δ = {decimals(without['delta'])}) without the "
                f"{count(len(influence['flagged']), 'flagged ' + influence['unit'])}."
                f"{_first_holds([without])}"
            )
        for group in influence["masked_groups"] or []:
            yield f"{series(group['ids'])} are influential together, and mask one another."
    fits = facts["sensitivity"] or []
    if far := [fit for fit in fits if fit["delta"] > large]:
        names = series((f"{method_name(fit['method'])} under {fit['metric']}" for fit in far), 4)
        yield (
            f"The result is quite different in {len(far)} of {count(len(fits), 'fit')} with "
            f"another metric or method: {names}.{_first_holds(fits)}"
        )
    if facts["left_out"]:
        yield f"The analysis leaves out {count(len(facts['left_out']), 'subject')}."
    for part in facts["not_computed"]:
        yield f"{PARTS[part]} could not be computed."


def _first_holds(fits: list[Facts]) -> str:
    angle = max(fit["first_direction_angle"] for fit in fits)
    return f" Direction 1 holds, to within {ceil(angle)}°." if angle < _LARGE_ANGLE else ""

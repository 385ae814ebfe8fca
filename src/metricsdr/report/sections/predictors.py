"""Which predictors matter, by their shares of the variation, and which levels differ?"""

from collections.abc import Iterator

import pandas as pd

from metricsdr.core.citations import Citation
from metricsdr.inference.cautions import overlap_note
from metricsdr.model.constants import LEVEL
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import found_share, percent, pvalue, series, span

_SHARES = ["share", "lower", "upper", "unique", "alone", "pvalue", "adjusted"]
_CONTRASTS = ["first", "second", "distance", "pvalue", "adjusted", "dispersion_pvalue"]
_MOST_NAMED, _MOST_PRINTED = 6, 20
_SUPPRESSED = 0.1  # of what a predictor adds to the others, the most that it then explains alone


def _effects(record: Record) -> Facts | None:
    if (effects := record.effects) is None:
        return None
    return {
        "r2": effects.r2,
        "adjusted_r2": effects.adjusted_r2,
        "r2_interval": effects.r2_interval,
        "confounded": effects.confounded,
        "linear": record.request.linear,
        "formula": record.request.formula,
        "model": record.fit.formula,
        "shares": _shares_table(record).reset_index(),
    }


def _shares_table(record: Record) -> pd.DataFrame:
    return record.ranking.reindex(
        columns=[*_SHARES, "link", "spread_pvalue", "within"]
    ).rename_axis("predictor")


def _contrasts_table(record: Record) -> pd.DataFrame:
    tables = {name: result.table().reset_index() for name, result in record.contrasts.items()}
    table = pd.concat(tables).droplevel(1) if tables else pd.DataFrame(columns=_CONTRASTS)
    return table.rename_axis("factor")


def _rows(record: Record) -> list[Facts]:
    table = _shares_table(record).reset_index().astype(object)
    return table.where(table.notna(), None).to_dict("records")


def _share(row: Facts) -> str:
    is_found = row["share"] is not None and row["adjusted"] <= LEVEL
    return found_share(row["share"], row["upper"]) if is_found else percent(row["share"])


def _with_share(row: Facts) -> str:
    return row["predictor"] + (f" ({share})" if (share := _share(row)) not in ("0%", "n/a") else "")


def _shows_only_adjusted(row: Facts) -> bool:
    return row["share"] is not None and row["alone"] < _SUPPRESSED * row["unique"]


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    overlaps = record.tests.overlaps if record.tests else {}
    if hidden := {name: it for name, it in overlaps.items() if name not in record.clear_terms}:
        yield overlap_note(hidden)


def _details(record: Record, facts: Facts) -> Iterator[str]:
    rows = _rows(record)
    clear = [row for row in rows if row["adjusted"] <= LEVEL]
    if record.status == "none":
        if leads := [name for name in record.clear_terms if name not in record.findings]:
            yield (
                f"The separate tests do point to {series(leads)}. With the overall "
                "test negative, that is a lead to check on new data."
            )
        return
    if record.scattered:
        yield f"The scatter about the mean changes with {series(record.scattered)}."
    for term in (term for term in record.interactions if term in record.findings):
        yield "The effect of {} depends on {}.".format(
            term.split(":")[0], series(term.split(":")[1:])
        )
    if len(rows) < 2:
        return
    if not clear and record.scattered:
        return
    if not clear:
        yield (
            "No single predictor stands out once the others are known, as happens when they carry "
            "the same information or each has a small effect."
        )
        return
    names = series(map(_with_share, clear), _MOST_NAMED)
    yield f"With the rest held fixed, {names} {'matter' if len(clear) > 1 else 'matters'}."
    if masked := [row["predictor"] for row in clear if _shows_only_adjusted(row)]:
        yield f"Without the rest held fixed, {series(masked)} would account for next to nothing."
    if larger := rows[: rows.index(clear[0])]:
        yield (
            f"The {'shares' if len(larger) > 1 else 'share'} of "
            f"{series(map(_with_share, larger), 3)} may be chance, or belong to related predictors."
        )


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    if not (rows := _rows(record)[:_MOST_PRINTED]):
        return
    cells = {
        f"  {row['predictor']}": {
            "share": _share(row),
            "95% interval": span([row["lower"], row["upper"]]),
            "unique": percent(row["unique"]),
            "p": pvalue(row["pvalue"]),
            "adjusted p": pvalue(row["adjusted"]),
        }
        for row in rows
    }
    table = pd.DataFrame(cells).T
    yield "Each predictor, given the others:"
    yield from (table if record.effects else table.iloc[:, -2:]).to_string().splitlines()


def _pairs(rows: list[Facts], column: str, what: str) -> str:
    pairs = [f"{row['first']} against {row['second']}" for row in rows if row[column] <= LEVEL]
    if not pairs:
        return f"No two levels differ clearly in {what}."
    which = "in every pair" if len(pairs) == len(rows) else series(pairs)
    return f"The levels differ in {what}{f': {which}' * (len(rows) > 1)}."


def _is_permanova(record: Record) -> bool:
    return bool(record.tests and record.request.linear)


def _content(record: Record, facts: Facts) -> Facts:
    rows, picture = [row | {"told": _share(row)} for row in _rows(record)], None
    if record.effects and len(rows) > 1:
        caption = "Each predictor's share of the variation, with a 95% interval."
        picture = Picture(record.effects.plot, caption, min(max(1.2 + 0.26 * len(rows), 2.4), 8))
    pairs = {
        factor: [row for row in facts["contrasts"] if row["factor"] == factor]
        for factor in record.contrasts
    }
    contrasts = [
        (
            factor,
            [_pairs(own, "adjusted", "location"), _pairs(own, "dispersion_adjusted", "dispersion")],
            own,
        )
        for factor, own in pairs.items()
    ]
    best = picture if record.status != "none" else None
    tests = record.tests if _is_permanova(record) else None
    ratios = tests.table()["statistic"].to_dict() if tests else {}
    return {"rows": rows, "ratios": ratios, "picture": picture, "best": best, "factors": contrasts}


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    if tests := record.tests:
        yield (
            f"Each term had a score test with the others held fixed, by {tests.method}, and the "
            "p-values were adjusted by the step-down maximum statistic."
        )
    if levels := facts["data"]["reference_levels"]:
        yield f"Reference levels: {series((f'{b} for {a}' for a, b in levels.items()), 30)}."
    for result in filter(None, [record.effects, *list(record.contrasts.values())[:1]]):
        yield result.method
        yield from result.citations


SECTION = Section(
    "predictors",
    "Predictors",
    facts={
        "predictor_tests": lambda record: record.tests and record.tests.table().reset_index(),
        "effects": _effects,
        "contrasts": lambda record: _contrasts_table(record).reset_index(),
    },
    tables={"effects.csv": _shares_table, "contrasts.csv": _contrasts_table},
    details=_details,
    cautions=_cautions,
    printed=_printed,
    content=_content,
    methods=_methods,
)

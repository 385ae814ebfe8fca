"""The directions: their loadings, and how many there are."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from metricsdr import plots
from metricsdr.core.citations import Citation
from metricsdr.reduction.part_loadings import part_loadings
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, decimals, series

_MOST_LOADINGS = 30
_SMALLEST_NAMED = 0.1  # standardised; with many subjects, trifling loadings exclude zero too


def _fit(record: Record) -> Facts:
    d = record.scores.shape[1]
    p = record.loadings and len(record.loadings.names)
    return {
        "method": record.request.method,
        "n_directions": d,
        "dimension_chosen": record.request.dimension_chosen,
        "dimension_scores": getattr(record.model, "dimension_scores_", None),
        "largest_delta": p and (2 * min(d, p - d)) ** 0.5,
        "explained": getattr(record.model, "explained_", None),
        "selected": getattr(record.model, "selected_", None),
    }


def _loadings(record: Record) -> pd.DataFrame:
    if (fit := record.loadings) is None:
        return pd.DataFrame()
    intervals = record.intervals
    d, p = fit.values.shape
    table = pd.DataFrame(
        {
            "predictor": list(fit.names) * d,
            "direction": np.repeat(np.arange(1, d + 1), p),
            "loading": fit.values.ravel(),
            "lower": intervals.lower.ravel() if intervals else np.nan,
            "upper": intervals.upper.ravel() if intervals else np.nan,
        }
    )
    scaled = table[["loading", "lower", "upper"]].mul(np.tile(fit.scale, d), axis=0)
    return table.join(scaled.add_prefix("standardised_"))


def _columns(record: Record) -> list[str]:
    return [f"direction_{k + 1}" for k in range(record.scores.shape[1])]


def _loadings_table(record: Record) -> pd.DataFrame:
    fit = record.loadings
    index = pd.Index(fit.names if fit else [], name="predictor")
    return pd.DataFrame(fit and fit.values.T, index, _columns(record))


def _scores_table(record: Record) -> pd.DataFrame:
    return record.by_subject(pd.DataFrame(record.scores, record.study.ids, _columns(record)))


def _largest(rows: list[Facts], size: str = "standardised_loading") -> list[Facts]:
    """The rows of the predictors that a page has room for."""
    sizes: dict[str, float] = defaultdict(float)
    for row in rows:
        sizes[row["predictor"]] = max(sizes[row["predictor"]], abs(row[size]))
    names = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)[-_MOST_LOADINGS:]
    return [row for row in rows if row["predictor"] in names]


def _sentences(record: Record, facts: Facts) -> Iterator[str]:
    d = facts["fit"]["n_directions"]
    how = "The data suggest" if facts["fit"]["dimension_chosen"] else "The fit has"
    form = "a weighted sum" if record.loadings else "a smooth function"
    yield f"{how} {count(d, 'direction')}, {'each ' * (d > 1)}{form} of the predictors."
    if selected := facts["fit"]["selected"]:
        yield f"The search chose {series(selected, 12)}."
    for direction in range(1, d + 1) if record.loadings else ():
        yield f"Direction {direction} {_make_up(record, facts, direction)}."


def _make_up(record: Record, facts: Facts, direction: int) -> str:
    """Only predictors that the tests confirm are said to move it: a loading can be chance."""
    rows = [row for row in facts["loadings"] if row["direction"] == direction]
    rows.sort(key=lambda row: -abs(row["standardised_loading"]))
    coding = record.study.coding
    owners = {name: column for column, names in coding.terms.items() for name in names}
    confirmed = set(record.clear_predictors)
    clear = [row for row in rows if owners[row["predictor"]] in confirmed and _sign(row)]
    moves: dict[str, list[str]] = {"rises with": [], "falls with": [], "draws on": []}
    for row in clear:
        if (owner := owners[row["predictor"]]) in coding.axes:  # an axis's sign tells nothing
            moves["draws on"] += [owner] * (owner not in moves["draws on"])
        else:
            moves["rises with" if _sign(row) > 0 else "falls with"].append(row["predictor"])
    told = ", and ".join(f"{verb} {series(names, 4)}" for verb, names in moves.items() if names)
    largest = f"has its largest loading on {owners[rows[0]['predictor']]}"
    return told if clear[:1] == rows[:1] else ", and ".join(filter(None, [told, largest]))


def _sign(row: Facts) -> int:
    """Of a loading of some size whose interval, if it has one, excludes zero; otherwise 0."""
    loading = row["standardised_loading"]
    doubtful = row["lower"] is not None and row["lower"] <= 0 <= row["upper"]
    return 0 if doubtful or abs(loading) < _SMALLEST_NAMED else int(np.sign(loading))


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if not facts["fit"]["dimension_chosen"] and facts["fit"]["n_directions"] > 1:
        yield (
            "The number of directions was set, not estimated, so the later ones may be noise. "
            "Leave the number out to have it estimated."
        )


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    yield " ".join(_sentences(record, facts))
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for row in (rows := _largest(facts["loadings"])):
        loading, lower, upper = (
            decimals(row[f"standardised_{part}"]) for part in ("loading", "lower", "upper")
        )
        interval = "" if row["lower"] is None else f" [{lower:>5}, {upper:>5}]"
        cells[f"direction_{row['direction']}"][f"  {row['predictor']}"] = loading + interval
    if rows:
        yield f"Standardised loadings{', with 95% intervals' * (rows[0]['lower'] is not None)}:"
        yield from pd.DataFrame(cells).to_string().splitlines()
    for name, level in facts["data"]["reference_levels"].items():
        yield f"  Levels of {name} are compared with {level}."


def _content(record: Record, facts: Facts) -> Facts:
    rows, pictures = _largest(facts["loadings"]), []
    if len(rows) > 1:
        table = pd.DataFrame(rows).drop(columns=["loading", "lower", "upper"])
        table = table.rename(columns=lambda name: name.removeprefix("standardised_"))
        caption = "Standardised loadings" + ", with 95% intervals" * (rows[0]["lower"] is not None)
        if (drawn := table["predictor"].nunique()) < (
            p := len(facts["loadings"]) // facts["fit"]["n_directions"]
        ):
            caption += f", of the {drawn} of {p:,} predictors with the largest"
        pictures.append(_loadings_picture(table.dropna(axis=1), f"{caption}."))
    if record.loadings is None and hasattr(record.model, "plot"):
        caption = "How each direction depends on each predictor, with the others as observed."
        height = 0.9 + 1.5 * facts["fit"]["n_directions"]
        pictures.append(Picture(partial(record.model.plot, record.study.table), caption, height))
    pictures += _object_pictures(record)
    if len(facts["fit"]["dimension_scores"] or []) > 2:
        scores = np.array(facts["fit"]["dimension_scores"], dtype=float)
        caption = (
            "The choice of the number of directions. Numbers with nearly the same criterion fit "
            "about equally well."
        )
        draw = partial(plots.dimension, scores, facts["fit"]["n_directions"])
        pictures.append(Picture(draw, caption, 2.4))
    return {"sentences": list(_sentences(record, facts)), "rows": rows, "pictures": pictures}


def _object_pictures(record: Record) -> Iterator[Picture]:
    """Of each object predictor that matters, on the direction that loads on it most."""
    coding, fit = record.study.coding, record.loadings
    for name in record.clear_predictors if hasattr(record.model, "coding_") else ():
        if fit and name in coding.axes and coding.axes[name].landmarks.part_nouns:
            own = (fit.values * fit.scale)[:, np.isin(fit.names, coding.terms[name])]
            direction = int((own**2).sum(axis=1).argmax()) + 1
            caption = (
                f"How {name} differs where it adds one standard deviation to direction {direction}."
            )
            yield Picture(partial(part_loadings(record.model, name).plot, direction), caption)


def _loadings_picture(table: pd.DataFrame, caption: str) -> Picture:
    draw = partial(plots.loadings, table, standardised=True)
    height = 1 + table["predictor"].nunique() * (0.17 + 0.07 * table["direction"].nunique())
    return Picture(draw, caption, max(height, 2.4))


def _methods(record: Record, facts: Facts) -> Iterator[str | Citation]:
    model, d = record.model, facts["fit"]["n_directions"]
    number = "chosen from the data" if facts["fit"]["dimension_chosen"] else f"set to {d}"
    phrase = getattr(model, "phrase", type(model).__name__)
    yield f"Sufficient dimension reduction used {phrase}; the number of directions was {number}."
    yield from getattr(model, "citations", ())
    if record.study.confounders:
        yield "For this, the predictors were adjusted for the confounders by least squares."
    if record.intervals:
        yield f"Intervals of the loadings came from {record.intervals.method}."


SECTION = Section(
    "directions",
    "Directions",
    is_shown=lambda record: record.has_combinations,
    facts={
        "fit": _fit,
        "loadings": _loadings,
        "held_out_loadings": lambda record: None,  # version 1 of the summary has the key
        "n_resamples": lambda record: record.intervals and len(record.intervals.resamples),
    },
    tables={"loadings.csv": _loadings_table, "scores.csv": _scores_table},
    cautions=_cautions,
    printed=_printed,
    content=_content,
    methods=_methods,
)

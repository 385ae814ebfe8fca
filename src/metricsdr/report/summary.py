"""A record as plain data: summary.json, from which the page and the printed text are made."""

import platform
from importlib.metadata import version
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import subspace_angles
from scipy.stats import spearmanr

from metricsdr.core.ids import as_text
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.subspaces import subspace_distance
from metricsdr.report.finding import finding
from metricsdr.report.record import MOST_COMPARED, MOST_PICTURED, Record

FORMAT_VERSION = 1
FALSE_ALARM = 0.01

_MOST_LISTED = 10
_PACKAGES = ("metricsdr", "numpy", "scipy", "scikit-learn", "pandas", "numba", "matplotlib")


def summary(record: Record) -> dict[str, Any]:
    model, association, tests = record.model, record.association, record.tests
    d, p = model.components_.shape
    levels = dict(zip(model.coding_.columns, model.coding_.levels, strict=True))
    facts = {
        "title": record.title,
        "data": {
            "n_subjects": len(record.ids),
            "n_groups": record.n_groups,
            "response": type(record.Y).__name__,
            "metric": record.Y.metric.name,
            "predictors": record.predictors,
            "confounders": record.confounders,
            "reference_levels": {
                name: own[0] for name in record.predictors if (own := levels[name])
            },
        },
        "fit": {
            "method": record.method,
            "n_directions": d,
            "dimension_chosen": record.dims is None,
            "dimension_scores": getattr(model, "dimension_scores_", None),
            "largest_delta": (2 * min(d, p - d)) ** 0.5,
            "explained": getattr(model, "explained_", None),
        },
        "association": association and {"pvalue": association.pvalue, "method": association.method},
        "loadings": _loadings(record),
        "n_resamples": record.intervals and len(record.intervals.resamples),
        "predictor_tests": tests and tests.table().reset_index(),
        "trends": _trends(record),
        "influence": _influence(record),
        "sensitivity": _sensitivity(record),
        "left_out": [{"id": id, "reason": reason} for id, reason in record.left_out.items()],
        "notes": [{"about": part, "text": note} for note, part in record.notes.items()],
        "not_computed": record.not_computed,
        "settings": record.settings,
        "random_state": record.random_state,
        "versions": {"python": platform.python_version(), **{p: version(p) for p in _PACKAGES}},
    }
    facts = _plain(facts)
    return {"format_version": FORMAT_VERSION, "finding": finding(record.status, facts), **facts}


def _plain(value: Any) -> Any:
    """What JSON can hold: a table becomes its rows, and a number that is not finite None."""
    match value:
        case None | str():
            return value
        case bool() | np.bool_():
            return bool(value)
        case Integral():
            return int(value)
        case Real():
            return float(value) if np.isfinite(float(value)) else None
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case pd.DataFrame():
            return _plain(value.to_dict("records"))
        case list() | tuple() | np.ndarray() | pd.Index():
            return list(map(_plain, value))
    return str(value)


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


def _trends(record: Record) -> list[dict[str, Any]]:
    """How each summary that varies goes with each pictured direction."""
    if record.summaries is None:
        return []
    trends = []
    for k, index in enumerate(record.scores[record.summaries.index].T[:MOST_PICTURED]):
        low, high = np.quantile(index, [0.2, 0.8])
        trends += [
            {
                "direction": k + 1,
                "summary": name,
                "rank_correlation": spearmanr(index, values).statistic,
                "lowest_fifth": values[index <= low].median(),
                "highest_fifth": values[index >= high].median(),
            }
            for name, values in record.summaries.items()
            if np.ptp(values) > 1e-9 * values.abs().max() and np.ptp(index) > 0
        ]
    return trends


def _sensitivity(record: Record) -> list[dict[str, Any]] | None:
    """Δ from the reported fit to each of the others."""
    if record.sensitivity is None:
        return None
    fits = {tuple(label.split(", ", 1)): fit for label, fit in record.sensitivity.fits.items()}
    own = fits.pop((record.method, record.Y.metric.name), record.model)
    reference = own if len(record.Y) > MOST_COMPARED else record.model
    return [
        {"method": method, "metric": metric, **_move(reference, fit)}
        for (method, metric), fit in fits.items()
    ]


def _move(model: Reducer, other: Reducer) -> dict[str, float]:
    """Δ between two fits, and the degrees from the first direction to the other's subspace."""
    ours, theirs = (fit.components_ * model.scale_ for fit in (model, other))
    return {
        "delta": subspace_distance(ours, theirs),
        "first_direction_angle": np.degrees(subspace_angles(ours[:1].T, theirs.T)[0]),
    }


def _influence(record: Record) -> dict[str, Any] | None:
    influence, comparison, masked = record.influence, record.comparison, record.masked
    if influence is None:
        return None
    table = record.influence_table()
    table = table[[column for column in table if not column.startswith("change_")]].reset_index()
    ranked = table.sort_values("cooks_distance", ascending=False)

    def largest(column: str) -> pd.DataFrame:
        return table.dropna(subset=column).nlargest(_MOST_LISTED, column)

    return {
        "unit": "subject" if record.n_groups is None else "group",
        "n_axes": influence.n_axes,
        "embedding": influence.embedding,
        "negative_share": influence.negative_share,
        "threshold": influence.threshold,
        "cutoff": influence.cutoff(FALSE_ALARM),
        "flagged": as_text(pd.Index(influence.influential)),
        "beyond_cutoff": list(ranked.loc[ranked["beyond_cutoff"], "id"]),
        "largest": largest("cooks_distance"),
        "largest_first_axis": largest("cooks_distance_first_axis"),
        "masked_groups": masked
        and [
            {"ids": as_text(ids), "together": together, "largest_alone": np.nanmax(alone)}
            for ids, together, alone in zip(
                masked.groups, masked.together, masked.alone, strict=True
            )
        ],
        "without": comparison
        and {
            **_move(comparison.full, comparison.reduced),
            "loadings": comparison.table().reset_index(),
        },
    }

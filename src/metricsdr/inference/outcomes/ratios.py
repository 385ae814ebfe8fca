"""Odds and hazard ratios as contrasts of the coefficients, and who moves them."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import deviations
from metricsdr.core.resampling import Units
from metricsdr.data.survey import Survey
from metricsdr.inference.effects.settings import Focus, Settings, readable
from metricsdr.inference.outcomes.likelihood import Likelihood
from metricsdr.model.constants import LEVEL
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import implied_reach
from metricsdr.model.outcome import varying_parts
from metricsdr.spaces.outcomes import Events
from metricsdr.spaces.parts import Parts

Clusters = Units | Survey | None
ONE_UNIT = "one unit more"


def name_of(model: Model, uses: frozenset[str]) -> str:
    return ":".join(name for name in model.study.coding.columns if name in uses)


def comparisons(model: Model, columns: Floats) -> pd.DataFrame:
    """For each predictor and interaction, its contrasts of these columns' coefficients.

    `model` is least squares on the same columns, so a contrast's row weights give it back.
    """
    rows, written = {}, model.design.written
    for uses in dict.fromkeys(term.uses for term in written):
        names = tuple(name for name in model.study.coding.columns if name in uses)
        focus = Focus(model, name_of(model, uses), names)
        settings, words = zip(*(_compared(focus, name) for name in names), strict=True)
        contrasts = focus.changes(list(settings)).T @ columns
        for phrases, contrast in zip(product(*words), contrasts, strict=True):
            if np.abs(contrast).max() > 0:
                rows[focus.name, " × ".join(phrases)] = contrast
    return pd.DataFrame(rows).T.rename_axis(["predictor", "comparison"])


def _compared(focus: Focus, name: str) -> tuple[Settings, list[str]]:
    """Each level against the first; one unit more; or of a curve, its 90th and 10th percentiles."""
    settings = focus.settings(None, name)
    if settings.is_factor:
        return settings, [f"{level} against {settings.values[0]}" for level in settings.values[1:]]
    low, high = settings.values[0], settings.values[-1]
    x = focus.observed(name)
    terms = [term for term in focus.model.design.written if term.uses == {name}]
    if all(np.allclose(np.corrcoef(x.T, term.values.T) ** 2, 1, 0, 1e-12) for term in terms):
        return Settings.of_numbers([low, low + 1]), [ONE_UNIT]
    return Settings.of_numbers([low, high]), ["{1} against {0}".format(*readable((low, high)))]


def ratio_table(fit: Likelihood, contrasts: pd.DataFrame, clusters: Clusters) -> pd.DataFrame:
    """Wald's intervals. With clusters they have the sandwich's errors, and Student's quantile."""
    L = _padded(contrasts, fit)
    logs, errors = L @ fit.coefficients, _errors(fit, L, clusters)
    quantile = _law(clusters).isf(LEVEL / 2)
    logs[fit.diverges(L)] = np.nan
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp(logs + np.outer([0, -quantile, quantile], errors))
    columns = {"ratio": ratio, "lower": lower, "upper": upper, "se": errors + 0 * logs}
    return pd.DataFrame(columns, contrasts.index).reset_index("comparison")


def per_deviation(
    summaries: Parts, given: Floats, Y: Events, weights: Floats | None, clusters: Clusters
) -> pd.DataFrame:
    """Each summary's ratio for one standard deviation, in a model of it and the `given` columns."""
    centred = summaries.values - np.average(summaries.values, 0, weights)
    tables, sds = [], deviations(centred, weights)
    for k in varying_parts(summaries.values):
        fit = Likelihood.of(np.c_[centred[:, k] / (sd := sds[k]), given], Y, weights)
        name = summaries.labels[k], f"1 SD ({readable((sd,))[0]} {summaries.units[k]}".strip() + ")"
        rows = pd.MultiIndex.from_tuples([name], names=["summary", "comparison"])
        tables.append(ratio_table(fit, pd.DataFrame([1.0], rows), clusters))
    return pd.concat(tables)


def as_tested(table: pd.DataFrame, pvalue_of: Callable[[str], float]) -> pd.DataFrame:
    """Where an interval misses 1 but the test of that one ratio does not reject, the test sets it.

    Wald's errors are too small with few clusters, and a straight confounder leaves its bend behind.
    A factor's joint test says nothing of one level's error, so several levels keep Wald's.
    """
    table, missing = table.copy(), (table["lower"] > 1) | (table["upper"] < 1)
    for name in table.index[missing & ~table.index.duplicated(keep=False)]:
        if (pvalue := pvalue_of(name)) > LEVEL:
            log = np.log(table.loc[name, "ratio"])
            reach = abs(log) * implied_reach(pvalue, LEVEL)
            with np.errstate(over="ignore"):
                table.loc[name, ["lower", "upper"]] = np.exp([log - reach, log + reach])
    return table


def deletion_table(fit: Likelihood, contrasts: pd.DataFrame, clusters: Clusters) -> pd.DataFrame:
    """From one Newton step without each row or cluster (Pregibon 1981; Cain and Lange 1984).

    Where events are few, each has far more than the mean influence, so a cut-off such as 4/n flags
    them all. The flag is on the size of the change itself.
    """
    L = _padded(contrasts, fit)
    changes = fit.scores @ fit.covariance / (1 - fit.leverage).clip(1e-9)[:, None]
    changes = clusters.totals(changes) if isinstance(clusters, Units) else changes
    shifts = np.abs(changes @ L.T) / _errors(fit, L, clusters) * ~fit.diverges(L)
    return pd.DataFrame(
        {
            "cooks_distance": np.vecdot(changes @ fit.information, changes) / changes.shape[1],
            "shift": shifts.max(axis=1),
            "of": [": ".join(name) for name in contrasts.index[shifts.argmax(axis=1)]],
            "flagged": shifts.max(axis=1) > 1,
        }
    )


def _padded(contrasts: pd.DataFrame, fit: Likelihood) -> Floats:
    return np.pad(contrasts.to_numpy(), [(0, 0), (0, len(fit.coefficients) - contrasts.shape[1])])


def drift_pvalues(scores: Floats, variances: Floats, clusters: Clusters) -> Floats:
    """Of each column, from `Likelihood.drift`."""
    errors = _sandwich(scores, clusters) if clusters else np.sqrt(variances.clip(0))
    return 2 * _law(clusters).sf(np.abs(scores.sum(axis=0)) / errors.clip(1e-4))


def _errors(fit: Likelihood, L: Floats, clusters: Clusters) -> Floats:
    if clusters:
        return _sandwich(fit.scores @ fit.covariance @ L.T, clusters)
    return np.sqrt(np.abs(np.vecdot(L @ fit.covariance, L)))


def _sandwich(rows: Floats, clusters: Units | Survey) -> Floats:
    """The standard errors of the columns' totals."""
    if isinstance(clusters, Survey):
        return np.sqrt(clusters.variances(rows).clip(1e-300))
    return np.linalg.norm(clusters.totals(rows), axis=0)


def _law(clusters: Clusters) -> Any:
    """Of an estimate over its error."""
    if isinstance(clusters, Units):
        return stats.t(clusters.count - 1, scale=np.sqrt(clusters.count / (clusters.count - 1)))
    return stats.t(clusters.freedom) if clusters else stats.norm

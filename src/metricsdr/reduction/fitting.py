"""Fitting and refitting any estimator: one of ours, a `Pipeline`, or a user's own."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.data.predictors import take_rows
from metricsdr.data.study import Study
from metricsdr.reduction.base import Refitter, dimension_parameters
from metricsdr.reduction.residuals import regress_out


def require_estimator(estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(f"The estimator is {estimator!r}; give one like ms.SurrogateOLS().")


def fitted(estimator: Any, X: Any, Y: Any, keywords: dict[str, Any]) -> Any:
    """A fitted copy. Each of its steps gets those of the keywords that its `fit` takes."""
    require_estimator(estimator)
    with config_context(enable_metadata_routing=False):  # the keywords are routed here, by name
        return clone(estimator, safe=False).fit(X, Y, **_accepted(estimator, keywords))


def fit_to_population(estimator: Any, study: Study) -> Any:
    """To the study; or to a survey's resample, whose units keep a row's copies together."""
    study = study.self_weighting
    survey = study.dependence.survey
    ties = {"groups": survey.units, "dates": False} if survey else study.dependence.keywords()
    return fitted(estimator, study.table, study.Y, ties)


def _accepted(estimator: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(estimator, Pipeline):
        return {key: value for key, value in keywords.items() if has_fit_parameter(estimator, key)}
    steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
    return {f"{name}__{k}": v for name, step in steps for k, v in _accepted(step, keywords).items()}


def grouped_fit(estimator: Any, X: Any, Y: Any, groups: Any) -> Any:
    """Fit a copy of an estimator, or of each step of a `Pipeline`, with `groups`.

    Parameters
    ----------
    estimator : estimator or Pipeline
    X, Y
        The predictors and the response.
    groups : array-like
        The person that each row belongs to.

    Returns
    -------
    estimator
        The fitted copy.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100)
    >>> ms.grouped_fit(ms.MetricSDR(), sample.X, sample.Y, np.arange(100) // 2).n_components_
    1
    """
    return fitted(estimator, X, Y, {"groups": groups})


def at_own_dimension(fit: Any, d: int) -> Any:
    """An unfitted copy, with d wherever the dimension was left to be chosen."""
    chosen = {key: d for key, value in dimension_parameters(fit).items() if value == "auto"}
    return clone(fit).set_params(**chosen) if chosen else fit


@dataclass(frozen=True)
class Loadings:
    """A fit's sufficient predictors as combinations of the coded predictors, in their units."""

    values: Floats
    names: tuple[str, ...]
    scale: Floats

    @classmethod
    def of(cls, fit: Any, study: Study) -> Self:
        if all(hasattr(fit, name) for name in ("components_", "predictor_names_", "scale_")):
            return cls(fit.components_, tuple(fit.predictor_names_), fit.scale_)
        if hasattr(fit, "components_") and not hasattr(fit, "transform"):
            slopes = np.transpose(np.atleast_2d(fit.components_))
        else:
            scores = scores_of(fit, study.table)
            slopes, left = regress_out(scores, study.X)
            if (left.std(axis=0) > 1e-6 * scores.std(axis=0)).any():
                raise InputError(
                    f"The scores of {type(fit).__name__} are not linear in X, so it has no "
                    "loadings. Transform X first, or use an estimator such as ms.MetricSDR()."
                )
        return cls(slopes.T, tuple(study.coding.names), study.X.std(axis=0))


def scores_of(fit: Any, X: Any) -> Floats:
    """The sufficient predictors, of a pipeline that goes on to predict too."""
    while isinstance(fit, Pipeline) and not hasattr(fit, "transform"):
        fit = fit[:-1]
    if not hasattr(fit, "transform"):
        raise InputError(f"{type(fit).__name__} has no transform. Give a dimension reduction.")
    return np.asarray(fit.transform(X), dtype=float).reshape(len(X), -1)


def refitter_of(fit: Any, study: Study, afresh: bool) -> Refitter:
    """The estimator's own `refitter`, unless it has none or a subclass has changed its `fit`."""
    changed = next(c for c in type(fit).__mro__ if {"fit", "refitter"} & vars(c).keys())
    if "refitter" in vars(changed):
        return fit.refitter(study.X, study.Y.with_ids(None), afresh)
    full = Loadings.of(fit, study)
    return partial(_through_fit, at_own_dimension(fit, len(full.values)), study, full)


def fit_to_rows(estimator: Any, study: Study, rows: Rows) -> Any:
    X, Y = take_rows(study.table, rows), study.Y[rows]
    return fitted(estimator, X, Y, study.dependence.keywords(rows))


def _through_fit(estimator: Any, study: Study, full: Loadings, rows: Rows) -> Floats:
    d, names = len(full.values), list(full.names)
    loadings = Loadings.of(fit_to_rows(estimator, study, rows), study)
    if len(loadings.values) != d:
        raise InputError(f"It has {len(loadings.values)} directions, not {d}. Fix their number.")
    return pd.DataFrame(loadings.values, columns=loadings.names).reindex(columns=names).to_numpy()

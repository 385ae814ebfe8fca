"""Do the directions depend on the choice of metric or of estimator?"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, require_count
from metricsdr.core.jobs import job_map
from metricsdr.data.study import Study
from metricsdr.reduction.adjusted import Adjusted, adjusted
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.fitting import fitted, require_estimator
from metricsdr.reduction.methods import METHODS, named_estimator
from metricsdr.reduction.subspaces import subspace_distance
from metricsdr.spaces.base import Metric, Response

_ESTIMATORS = ("auto", "sa-ols", "sa-sir")
_SLOW = "It is slow, so it is fitted only when asked for by name."


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    """What `sensitivity` returns.

    Attributes
    ----------
    fits : dict
        The fitted estimators, by the label "estimator, metric".
    skipped : dict
        The reason for each one left out.
    """

    fits: dict[str, Any]
    skipped: dict[str, str]

    @property
    def notes(self) -> tuple[str, ...]:
        own = dict.fromkeys(note for fit in self.fits.values() for note in fit.notes_)
        return (*own, *(f"Left out {label}. {reason}" for label, reason in self.skipped.items()))

    def table(self) -> pd.DataFrame:
        """Δ between each pair of fits, on standardised loadings."""
        loadings = [fit.components_ * fit.scale_ for fit in self.fits.values()]
        upper = np.triu([[subspace_distance(A, B) for B in loadings] for A in loadings], 1)
        return pd.DataFrame(upper + upper.T, pd.Index(self.fits, name="fit"), list(self.fits))

    def __repr__(self) -> str:
        numbered = self.table().set_axis(range(1, len(self.fits) + 1), axis=1)
        numbered.index = [f"{k}. {label}" for k, label in enumerate(self.fits, 1)]
        table = numbered.to_string(float_format="{:.2f}".format)
        return "\n".join(["Δ between the fits; 0 is the same subspace", table, *self.notes])


def sensitivity(
    X: Any,
    Y: Any,
    *,
    estimators: Any = None,
    metrics: Any = None,
    n_components: Any = None,
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    n_jobs: int | None = None,
) -> Sensitivity:
    """Fit every estimator under every metric, and compare the fits.

    Parameters
    ----------
    X, Y
        The predictors and the response.
    estimators : list or dict, optional
        Estimators or their short names, perhaps by label. By default MetricSDR, sa-OLS and sa-SIR.
    metrics : list, optional
        By default Y's own and the other quick ones of its kind.
    n_components : int or "auto", optional
        The dimension of all fits. By default that which the first estimator finds, which is one if
        it is given by name.
    confounders : list, optional
        Columns of X to hold fixed, as `Adjusted` does.
    groups, dates, coordinates : optional
        How the subjects depend on one another, as in `association_test`.
    n_jobs : int, optional
        Worker processes. It changes no result.

    Returns
    -------
    Sensitivity

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100)
    >>> list(ms.sensitivity(sample.X, sample.Y, estimators=["sa-ols"]).fits)
    ['sa-ols, w1', 'sa-ols, w2']
    """
    study = Study.of(
        X, Y, confounders=confounders, groups=groups, dates=dates, coordinates=coordinates
    )
    response, keywords = study.observed, study.dependence.keywords()
    labelled = _labelled(_ESTIMATORS if estimators is None else estimators)
    labelled = {label: adjusted(estimator, study) for label, estimator in labelled.items()}
    responses, skipped = _measured(response, metrics, n_jobs)
    if n_components in (None, "auto"):
        first = next(iter(labelled.values()))
        chooser = first if n_components is None else first.at_dimension(n_components)
        n_components = fitted(chooser, X, response, keywords).n_components_
    d = require_count("n_components", n_components)
    shared = X, keywords, [estimator.at_dimension(d) for estimator in labelled.values()]
    results = job_map(_fits, shared, list(responses.values()), n_jobs=n_jobs, description="Fits")
    outcomes = [outcome for under_one_metric in results for outcome in under_one_metric]
    fits = {}
    for (metric, name), outcome in zip(product(responses, labelled), outcomes, strict=True):
        if isinstance(outcome, str):
            skipped[f"{name}, {metric}"] = outcome
        else:
            fits[f"{name}, {metric}"] = outcome
    if not fits:
        label, reason = list(skipped.items())[-1]
        raise InputError(f"Nothing could be fitted. For {label}: {reason}")
    if len({tuple(fit.predictor_names_) for fit in fits.values()}) > 1:
        raise InputError("The fits have different predictors. Give all the same confounders.")
    return Sensitivity(fits, skipped)


def _fits(
    shared: tuple[Any, dict[str, Any], list[Reducer]], response: Response
) -> list[Reducer | str]:
    X, keywords, estimators = shared
    outcomes: list[Reducer | str] = []
    for estimator in estimators:
        try:
            outcomes.append(fitted(estimator, X, response, keywords))
        except InputError as error:
            outcomes.append(str(error))
    return outcomes


def _labelled(estimators: Any) -> dict[str, Reducer]:
    labelled: dict[str, Reducer] = {}
    by_label = isinstance(estimators, Mapping)
    for key in _listed(estimators, "estimators"):
        given = estimators[key] if by_label else key
        estimator = named_estimator(given, 1) if isinstance(given, str) else given
        require_estimator(estimator)
        label = key if by_label or isinstance(key, str) else _name(key)
        labelled[_unused(label, labelled)] = estimator
    return labelled


def _name(estimator: Reducer) -> str:
    if isinstance(estimator, Adjusted):
        return f"adjusted {_name(estimator.estimator)}"
    plain = repr(estimator.at_dimension(1))
    return next((name for name in METHODS if repr(named_estimator(name, 1)) == plain), plain)


def _measured(
    response: Response, metrics: Any, n_jobs: int | None
) -> tuple[dict[str, Response], dict[str, str]]:
    """The response under each metric, and the reason for each metric that is left out."""
    own = response.metric
    if metrics is None:
        wanted = [own, *(metric for metric in response.metrics if metric.name != own.name)]
    else:
        wanted = list(response.metrics_named(_listed(metrics, "metrics")))
    responses: dict[str, Response] = {}
    skipped: dict[str, str] = {}
    for metric in wanted:
        label = _unused(metric.name, responses | skipped)
        if metrics is None and metric is not own and metric.slow:
            skipped[label] = _SLOW
            continue
        try:
            responses[label] = _stored_under(response, metric, n_jobs)
        except InputError as error:
            skipped[label] = str(error)
    return responses, skipped


def _stored_under(response: Response, metric: Metric, n_jobs: int | None) -> Response:
    """A metric's features can be far larger than its distances, so they are let go at once."""
    measured = response if metric is response.metric else response.with_metric(metric)
    return measured.stored(n_jobs)


def _listed(choices: Any, what: str) -> list[Any]:
    listed = list(choices) if pd.api.types.is_list_like(choices) else [choices]
    if not listed:
        raise InputError(f"{what} is empty; give at least one, or None for the defaults.")
    return listed


def _unused(label: object, taken: Mapping[str, object]) -> str:
    names = (f"{label} ({k})" if k > 1 else str(label) for k in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)

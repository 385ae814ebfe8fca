"""Cross-validated predictions of objects, which scikit-learn's own function cannot join."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from metricsdr.core.arrays import Rows
from metricsdr.core.errors import InputError, Option, require_count
from metricsdr.core.jobs import job_map
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import as_table, take_rows
from metricsdr.data.study import Study
from metricsdr.reduction.fitting import fitted
from metricsdr.spaces.base import Response


def cross_val_predict(
    estimator: Any,
    X: Any,
    Y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    n_jobs: int | None = None,
) -> Response:
    """Each subject's response, predicted by a fit on the other folds.

    Parameters
    ----------
    estimator : estimator or Pipeline
        One that predicts objects, such as `MetricRegressor`.
    X, Y
        The predictors and the response. A level that a fold's fit lacks counts as the average one.
    cv : int or splitter
        A number of folds, or a scikit-learn splitter. The folds are whole groups, periods or
        regions; of independent subjects they are runs of rows, as in scikit-learn.
    groups, dates, coordinates : optional
        How the subjects depend on one another, as in `association_test`. Each fit is told too.
    n_jobs : int, optional
        The number of workers.

    Returns
    -------
    Response
        A prediction for each subject, in the order of Y.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=60)
    >>> ms.cross_val_predict(ms.FrechetRegression(), sample.X, sample.Y, cv=3)
    Distributions(60 subjects, metric='w2')
    """
    table, response = as_table(X), matched_response(X, Y)
    # Only the dependence is wanted: a pipeline may accept columns that a study would refuse.
    numbers = pd.DataFrame(table).select_dtypes("number").to_numpy(float, na_value=0)
    plain = pd.DataFrame(np.c_[np.zeros(len(table)), numbers], pd.DataFrame(table).index)
    study = Study.of(plain, response, groups=groups, dates=dates, coordinates=coordinates)
    if isinstance(cv, Integral) and not study.dependence.independent:
        folds = study.dependence.folds(require_count("cv", cv, 2))
    else:
        folds = list(check_cv(cv).split(table, groups=study.dependence.groups))
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(len(response))):
        raise InputError(Option("cv"), " must test every subject exactly once, as KFold does.")
    if any((np.ptp(numbers[train], axis=0) == 0).any() for train, _ in folds):
        table = pd.DataFrame(table)  # only a frame can declare the level that an indicator lost
    tasks = [(train, test, _told(study, train)) for train, test in folds]
    shared = estimator, table, response
    first, *others = job_map(_predict, shared, tasks, n_jobs=n_jobs, description="Folds")
    predicted = first.joined(others)[np.argsort(tested)]
    # Without means, the ids name the training subjects that were chosen.
    chosen = not predicted.has_means and predicted.ids is not None
    return predicted if chosen else predicted.identified_like(response)


def _told(study: Study, rows: Rows) -> dict[str, Any]:
    """The keywords of a fit to these rows. Within one group there are no groups to respect."""
    keywords = study.dependence.keywords(rows)
    if np.ptp(keywords.get("groups", [0])) == 0:
        keywords.pop("groups", None)
    return keywords


def _predict(
    shared: tuple[Any, Any, Response], task: tuple[Rows, Rows, dict[str, Any]]
) -> Response:
    (estimator, X, Y), (train, test, keywords) = shared, task
    return fitted(estimator, take_rows(X, train), Y[train], keywords).predict(take_rows(X, test))

"""Cross-validated predictions of objects, which scikit-learn's own function cannot join."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, check_cv

from metricsdr.core.arrays import Rows
from metricsdr.core.errors import InputError
from metricsdr.core.jobs import job_map
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import as_table, take_rows
from metricsdr.spaces.base import Response


def cross_val_predict(
    estimator: Any, X: Any, Y: Any, *, cv: Any = 5, groups: Any = None, n_jobs: int | None = None
) -> Response:
    """Each subject's response, predicted by a fit on the other folds.

    Parameters
    ----------
    estimator : estimator or Pipeline
        One that predicts objects, such as `FrechetRegression`.
    X, Y
        The predictors and the response.
    cv : int or splitter
        A number of folds, which then keep `groups` together, or a scikit-learn splitter.
    groups : array-like, optional
        The person that each row belongs to.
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
    splitter = GroupKFold(cv) if groups is not None and isinstance(cv, int) else check_cv(cv)
    folds = list(splitter.split(table, groups=groups))
    tested = np.concatenate([test for _, test in folds])
    if not np.array_equal(np.sort(tested), np.arange(len(response))):
        raise InputError("cv must test every subject exactly once, as KFold does.")
    shared = estimator, table, response
    first, *others = job_map(_predict, shared, folds, n_jobs=n_jobs, description="Folds")
    predicted = first.joined(others)[np.argsort(tested)]
    # Ids that are there already name the training subjects that were chosen.
    return predicted.identified_like(response) if predicted.ids is None else predicted


def _predict(shared: tuple[Any, Any, Response], fold: tuple[Rows, Rows]) -> Response:
    (estimator, X, Y), (train, test) = shared, fold
    return clone(estimator).fit(take_rows(X, train), Y[train]).predict(take_rows(X, test))

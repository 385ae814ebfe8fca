"""Fréchet regression: the object that minimises E[d²(Y, ω) | X = x]."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats, spans
from metricsdr.core.errors import InputError
from metricsdr.core.whitening import whiten
from metricsdr.data.annotations import group_codes
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import match_columns
from metricsdr.data.study import Study
from metricsdr.reduction.problem import Problem
from metricsdr.regression.weights import global_weights, local_weights, validated_bandwidth
from metricsdr.spaces.base import Response

_WEIGHTS_AT_ONCE = 1 << 23


class FrechetRegression(RegressorMixin, BaseEstimator):
    """Predict response objects, from X or from sufficient predictors in a `Pipeline`.

    A prediction is the weighted Fréchet mean argmin_ω Σ_i w_i(x) d²(Y_i, ω) of the training
    responses, with the weights of a linear or a local linear fit.

    Parameters
    ----------
    local : bool
        False is global regression, which is least squares for vectors. True is local linear.
    bandwidth : float, optional
        Of the local kernel, in standard deviations of the whitened predictors. By default it is
        chosen by leave-one-out cross-validation.

    Attributes
    ----------
    mean_metric_ : Metric
        The metric in which means and the score are taken.
    bandwidth_ : float or None
        The bandwidth in use, or None for global regression.

    References
    ----------
    Petersen, A. and Müller, H.-G. (2019). Fréchet regression for random objects with Euclidean
    predictors. The Annals of Statistics, 47(2), 691-719.

    Examples
    --------
    >>> Y = ms.Distributions.from_quantiles([[0, 2], [1, 3], [2, 4]])
    >>> ms.FrechetRegression().fit([[0], [1], [2]], Y).predict([[1.5]]).values.round(6)
    array([[1.5, 3.5]])
    """

    def __init__(self, local: bool = False, *, bandwidth: float | None = None) -> None:
        self.local = local
        self.bandwidth = bandwidth

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Keep the responses, and choose the bandwidth.

        Parameters
        ----------
        X : array or data frame
            A row of predictors for each subject.
        y : Response or array
            The objects; an array holds numbers or vectors.
        groups : array-like, optional
            The person of each row. The choice of bandwidth leaves out a person's rows together.

        Returns
        -------
        self
        """
        if not isinstance(self.local, bool | np.bool_):
            raise InputError(f"local is {self.local!r}; give True or False.")
        data = Study.of(X, y)
        match_columns(self, X, reset=True)
        self.coding_, self.response_ = data.coding, data.Y
        self.whitened_ = whiten(data.X, data.coding.names)
        self.mean_metric_ = data.Y.mean_metric
        self.array_shape_ = None if isinstance(y, Response) else np.asarray(y).shape[1:]
        self.bandwidth_ = self._bandwidth(groups, data.ids) if self.local else None
        return self

    def _bandwidth(self, groups: Any, ids: Any) -> float:
        if self.bandwidth is None:
            n = len(ids)
            codes = np.arange(n) if groups is None else group_codes(groups, ids, n)[0]
            return validated_bandwidth(Problem(self.whitened_, self.response_.joined([])), codes)
        if not isinstance(self.bandwidth, Real) or not 0 < self.bandwidth < np.inf:
            raise InputError(f"bandwidth is {self.bandwidth!r}; give a positive number, or None.")
        return float(self.bandwidth)

    def predict(self, X: Any) -> Any:
        """A response of the kind that was fitted; an array if y was one."""
        objects = self._objects(X)
        if self.array_shape_ is None:
            return objects
        return objects.values.reshape(len(objects), *self.array_shape_)

    def _objects(self, X: Any) -> Response:
        check_is_fitted(self, "response_")
        at = self.whitened_.apply(self.coding_.apply(match_columns(self, X)))
        runs = spans(len(at), _WEIGHTS_AT_ONCE // len(self.response_))
        first, *others = (self.response_.means(self._weights(at[run])) for run in runs)
        return first.joined(others) if others else first

    def _weights(self, at: Floats) -> Floats:
        if self.bandwidth_ is None:
            return global_weights(self.whitened_.Z, at)
        return local_weights(self.whitened_.Z, at, self.bandwidth_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The Fréchet R²: 1 − Σ d²(y, prediction) / Σ d²(y, mean of y), in `mean_metric_`."""
        truth = matched_response(X, y)
        n = len(truth)
        weights = np.ones(n) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        mean = truth.means(weights[None] / weights.sum())
        geometry = self._objects(X).joined([truth, mean]).geometry
        rows = np.arange(n)
        error = weights @ geometry.between(n + rows, rows) ** 2
        total = weights @ geometry.between(n + rows, np.full(n, 2 * n)) ** 2
        if total == 0:
            raise InputError("R² is undefined when all the responses are equal. Score on more.")
        return float(1 - error / total)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

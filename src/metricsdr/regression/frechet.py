"""Fréchet regression: the object that minimises E[d²(Y, ω) | X = x]."""

from numbers import Real

import numpy as np

from metricsdr.core.arrays import Floats, spans
from metricsdr.core.errors import InputError
from metricsdr.core.whitening import whiten
from metricsdr.data.dependence import Dependence
from metricsdr.data.study import Study
from metricsdr.reduction.problem import Problem
from metricsdr.regression.base import ObjectRegressor
from metricsdr.regression.weights import global_weights, local_weights, validated_bandwidth
from metricsdr.spaces.base import Response

_WEIGHTS_AT_ONCE = 1 << 23


class FrechetRegression(ObjectRegressor):
    """Predict response objects, from X or from sufficient predictors in a `Pipeline`.

    A prediction is the weighted Fréchet mean argmin_ω Σ_i w_i(x) d²(Y_i, ω) of the training
    responses, with the weights of a linear or a local linear fit.

    Parameters
    ----------
    local : bool
        False is global regression, which is least squares for vectors. True is local linear.
    bandwidth : float, optional
        Of the local kernel, in standard deviations of the whitened predictors. By default it is
        chosen by leaving out each subject, group, period or region in turn.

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

    def _fit(self, study: Study) -> None:
        if not isinstance(self.local, bool | np.bool_):
            raise InputError(f"local is {self.local!r}; give True or False.")
        self.response_, self.mean_metric_ = study.observed, study.observed.mean_metric
        self.whitened_ = whiten(study.X, study.coding.names)
        self.bandwidth_ = self._bandwidth(study.dependence) if self.local else None

    def _bandwidth(self, dependence: Dependence) -> float:
        if self.bandwidth is None:
            problem = Problem(self.whitened_, self.response_.joined([]))
            return validated_bandwidth(problem, dependence.blocks().codes)
        if not isinstance(self.bandwidth, Real) or not 0 < self.bandwidth < np.inf:
            raise InputError(f"bandwidth is {self.bandwidth!r}; give a positive number, or None.")
        return float(self.bandwidth)

    def _objects(self, X: Floats) -> Response:
        at = self.whitened_.apply(X)
        runs = spans(len(at), _WEIGHTS_AT_ONCE // len(self.response_))
        first, *others = (self.response_.means(self._weights(at[run])) for run in runs)
        return first.joined(others) if others else first

    def _weights(self, at: Floats) -> Floats:
        if self.bandwidth_ is None:
            return global_weights(self.whitened_.Z, at)
        return local_weights(self.whitened_.Z, at, self.bandwidth_)

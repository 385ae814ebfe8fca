"""Adjustment for confounders: directions among the other predictors only."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, listing
from metricsdr.data.predictors import Coding, match_columns
from metricsdr.data.study import Study
from metricsdr.reduction.base import Problem, Reducer, signs
from metricsdr.reduction.residuals import regress_out, residual_response, spread
from metricsdr.reduction.spectral.surrogates import MOST_FOR_ALL_PAIRS
from metricsdr.spaces.base import Response

_EXPLAINED = 1e-7
_CLOSER = 0.98


class Adjusted(Reducer):
    """Any estimator, fitted to what the confounders leave of the other predictors.

    `confounders` are columns of X, by name or by position. Each other predictor is regressed on
    them, so the scores are uncorrelated with them. So is the response, where that brings the
    responses closer together (`adjusts_response_`). `components_` covers the other predictors, in
    their own units. `estimator_` is the inner fit, whose fitted attributes can be read here too.
    """

    def __init__(self, estimator: Reducer, confounders: Any) -> None:
        self.estimator = estimator
        self.confounders = confounders

    def fit(self, X: Any, y: Any) -> Self:
        """Find the directions. X holds the confounders and the other predictors."""
        require_reducer(self.estimator)
        if isinstance(self.estimator, Adjusted):
            raise InputError("Adjusted holds another Adjusted. List all the confounders in one.")
        data = Study.of(X, y)
        match_columns(self, X, reset=True)
        self.coding_, self.is_confounder_ = (
            data.coding,
            confounder_mask(data.coding, self.confounders),
        )
        self.predictor_names_ = np.array(data.coding.names)[~self.is_confounder_].tolist()
        others, confounders = data.X[:, ~self.is_confounder_], data.X[:, self.is_confounder_]
        self.mean_, self.scale_ = others.mean(axis=0), others.std(axis=0)
        self.confounder_mean_ = confounders.mean(axis=0)
        self.slopes_, left = regress_out(others, confounders)
        _require_unexplained(others, left, self.predictor_names_)
        response = self._response(data.Y, confounders)
        self.adjusts_response_ = response is not data.Y
        fit = clone(self.estimator).fit(pd.DataFrame(left, columns=self.predictor_names_), response)
        if len(response) > MOST_FOR_ALL_PAIRS:
            fit.notes_.append(
                f"Past {MOST_FOR_ALL_PAIRS:,} subjects the confounders are taken out of the "
                "predictors only, and act as noise in the response."
            )
        # The sign rule goes by the predictors' own standard deviations, not the residuals'.
        fit.components_ *= signs(fit.components_ * self.scale_)[:, None]
        self.estimator_, self.components_ = fit, fit.components_
        return self

    def _response(self, response: Response, confounders: Floats) -> Response:
        """Left in, the confounders' effect is noise. Wild responses can make it worse taken out."""
        if not confounders.size or len(response) > MOST_FOR_ALL_PAIRS:
            return response
        residual = residual_response(response, confounders)
        return residual if spread(residual) < _CLOSER * spread(response) else response

    def _directions(self, problem: Problem, d: int | None) -> Floats:
        return self.estimator._directions(problem, d)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "components_")
        matrix = self.coding_.apply(match_columns(self, X))
        expected = (matrix[:, self.is_confounder_] - self.confounder_mean_) @ self.slopes_
        return (matrix[:, ~self.is_confounder_] - self.mean_ - expected) @ self.components_.T

    def held(self) -> "Adjusted":
        return Adjusted(self.estimator_.held(), self.confounders)

    def __getattr__(self, name: str) -> Any:
        fitted = name.endswith("_") and not name.startswith("_") and name != "feature_names_in_"
        if fitted and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"'Adjusted' object has no attribute {name!r}")


def require_reducer(estimator: Any) -> None:
    if not isinstance(estimator, Reducer):
        raise InputError(
            f"The estimator is {estimator!r}; give one of this package's, like ms.SurrogateOLS()."
        )


def confounder_mask(coding: Coding, confounders: Any) -> np.ndarray:
    """Which coded columns belong to the confounders, given by name or by position in X."""
    if confounders is None:
        confounders = []
    keys = list(confounders) if pd.api.types.is_list_like(confounders) else [confounders]
    if getattr(confounders, "ndim", 1) > 1 or len(set(map(str, keys))) < len(keys):
        raise InputError(
            "confounders holds a table or repeated values. Put the confounders in X, and give the "
            "name of each of their columns once."
        )
    chosen = {_column(coding.columns, key) for key in keys}
    if len(chosen) == len(coding.columns):
        raise InputError("Every column of X is a confounder. Leave at least one predictor.")
    return np.array([column in chosen for column, names in coding.terms.items() for _ in names])


def _column(columns: tuple[str, ...], key: Any) -> str:
    if str(key) in columns:
        return str(key)
    if np.asarray(key).dtype.kind in "iu" and -len(columns) <= key < len(columns):
        return columns[key]
    raise InputError(
        f"The confounder {key!r} is not a column of X. Give names or positions from "
        f"{listing(columns, 20)}."
    )


def _require_unexplained(values: Floats, residuals: Floats, names: list[str]) -> None:
    gone = (residuals.std(axis=0) <= _EXPLAINED * values.std(axis=0)) | (
        np.ptp(values, axis=0) == 0
    )
    if gone.any():
        raise InputError(
            "These predictors are constant once the confounders are held fixed: "
            f"{listing(np.array(names)[gone])}. Drop them, or make them confounders too."
        )

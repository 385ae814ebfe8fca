"""Adjustment for confounders: directions among the other predictors only."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, NoEvidenceWarning, listing
from metricsdr.data.study import Study
from metricsdr.reduction.base import Reducer, Refitter, verdict
from metricsdr.reduction.fitting import fitted, refitter_of, require_estimator, scores_of
from metricsdr.reduction.problem import signs
from metricsdr.reduction.residuals import regress_out, residual_response, spread
from metricsdr.reduction.spectral.surrogates import MOST_FOR_ALL_PAIRS
from metricsdr.spaces.base import Response

_EXPLAINED = 1e-7
_CLOSER = 0.98


class Adjusted(Reducer):
    """Any estimator, fitted to what the confounders leave of the other predictors.

    Each other predictor is regressed on the confounders, so the scores are uncorrelated with them.
    So is the response, where that brings the responses closer together.

    Parameters
    ----------
    estimator : estimator
    confounders : list of str or int
        Columns of X, by name or by position.

    Attributes
    ----------
    estimator_ : estimator
        The inner fit. Its fitted attributes are here too; `components_` omits the confounders.
    adjusts_response_ : bool
        Whether the confounders were regressed out of the distances.

    References
    ----------
    Frisch, R. & Waugh, F. V. (1933). Partial time regressions as compared with individual trends.
    Econometrica 1, 387–401.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100, p=6)
    >>> ms.Adjusted(ms.SurrogateOLS(), [5]).fit(sample.X, sample.Y).components_.shape
    (1, 5)
    """

    def __init__(self, estimator: Any, confounders: Any) -> None:
        self.estimator = estimator
        self.confounders = confounders

    @property
    def phrase(self) -> str:
        return getattr(self.estimator, "phrase", type(self.estimator).__name__)

    @property
    def citations(self) -> tuple[Citation, ...]:
        return getattr(self.estimator, "citations", ())

    def _fit(self, study: Study) -> None:
        if isinstance(self.estimator, Adjusted):
            raise InputError("Adjusted holds another Adjusted. List all the confounders in one.")
        study = study.adjusted_for(self.confounders)
        self.is_confounder_ = study.is_confounder
        self.predictor_names_ = np.array(study.coding.names)[~self.is_confounder_].tolist()
        others, confounders = study.X[:, ~self.is_confounder_], study.X[:, self.is_confounder_]
        self.mean_, self.scale_ = others.mean(axis=0), others.std(axis=0)
        self.confounder_mean_ = confounders.mean(axis=0)
        self.slopes_, left = regress_out(others, confounders)
        _require_unexplained(others, left, self.predictor_names_)
        response = self._response(study.Y, confounders)
        self.adjusts_response_ = response is not study.Y
        estimator = clone(self.estimator, safe=False)
        if hasattr(estimator, "terms"):  # which coded columns belong together
            estimator.terms = study.owners[~self.is_confounder_]
        with warnings.catch_warnings(action="ignore", category=NoEvidenceWarning):
            fit = fitted(estimator, self._named(left), response, study.dependence.keywords())
        if hasattr(fit, "associated_") and not hasattr(fit, "selected_"):  # SparseSDR has its own
            fit.associated_ = verdict(study)
        if hasattr(fit, "components_"):
            # The sign rule goes by the predictors' own standard deviations, not the residuals'.
            fit.components_ *= signs(fit.components_ * self.scale_)[:, None]
        self.estimator_, self.notes_ = fit, [*getattr(fit, "notes_", ()), *self.notes_]
        self.n_components_ = scores_of(fit, self._named(left[:1])).shape[1]
        self.__dict__.update({k: v for k, v in vars(fit).items() if k[-1] == "_" and k not in _OWN})

    def _named(self, residuals: Floats) -> pd.DataFrame:
        return pd.DataFrame(residuals, columns=self.predictor_names_)

    def _response(self, response: Response, confounders: Floats) -> Response:
        """Left in, the confounders' effect is noise. Wild responses can make it worse taken out."""
        if not confounders.size or getattr(self.estimator, "surrogate", None) == "response":
            return response  # the classical methods use the values, and not the distances
        if len(response) > MOST_FOR_ALL_PAIRS:
            self.notes_.append(
                f"Past {MOST_FOR_ALL_PAIRS:,} subjects the confounders are taken out of the "
                "predictors only, and act as noise in the response."
            )
            return response
        residual = residual_response(response, confounders)
        return residual if spread(residual) < _CLOSER * spread(response) else response

    def _reduce(self, X: Floats) -> Floats:
        expected = (X[:, self.is_confounder_] - self.confounder_mean_) @ self.slopes_
        left = X[:, ~self.is_confounder_] - self.mean_ - expected
        return scores_of(self.estimator_, self._named(left))

    def table(self, standardised: bool = False) -> pd.DataFrame:
        """The loadings, a row for each predictor: per unit of it, or per standard deviation."""
        return self.estimator_.table().mul(self.scale_ if standardised else 1, axis=0)

    def refitter(self, X: Floats, y: Response, afresh: bool = False) -> Refitter:
        """The inner estimator's refits, to what the confounders leave.

        To first order the error of the adjustment does not move the loadings, so it is redone
        only for a fit afresh, or for a resample that has lost a rare level.
        """
        again = partial(self._adjusted_again, X, y)
        if afresh:
            return again
        return partial(_unless_constant, self._inner_refitter(X, y, afresh), again, X)

    def _adjusted_again(self, X: Floats, Y: Response, rows: Rows) -> Floats:
        return self._inner_refitter(X[rows], Y[rows], afresh=True)(np.arange(len(rows)))

    def _inner_refitter(self, X: Floats, Y: Response, afresh: bool) -> Refitter:
        confounders = X[:, self.is_confounder_]
        left = regress_out(X[:, ~self.is_confounder_], confounders)[1]
        response = residual_response(Y, confounders) if self.adjusts_response_ else Y
        return refitter_of(self.estimator_, Study.of(self._named(left), response), afresh)


def adjusted(estimator: Any, study: Study) -> Any:
    """The estimator with the study's confounders held fixed."""
    if not study.confounders or isinstance(estimator, Adjusted):
        return estimator
    require_estimator(estimator)
    return Adjusted(estimator, list(study.confounders))


def _unless_constant(usual: Refitter, otherwise: Refitter, X: Floats, rows: Rows) -> Floats:
    return (usual if np.ptp(X[rows], axis=0).all() else otherwise)(rows)


# These describe X as it was given, of which the inner fit saw only residuals.
_OWN = ("coding_", "feature_names_in_", "n_features_in_", "mean_", "scale_", "notes_")


def _require_unexplained(values: Floats, residuals: Floats, names: list[str]) -> None:
    constant = np.ptp(values, axis=0) == 0
    if (gone := constant | (residuals.std(axis=0) <= _EXPLAINED * values.std(axis=0))).any():
        raise InputError(
            "These predictors are constant once the confounders are held fixed: "
            f"{listing(np.array(names)[gone])}. Drop them, or make them confounders too."
        )

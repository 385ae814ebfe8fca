"""What every estimator shares, and what those with linear directions share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, NoEvidenceWarning, Option, require_count
from metricsdr.core.threads import single_blas
from metricsdr.core.whitening import whiten
from metricsdr.data.pairing import matched_response, require_variation
from metricsdr.data.predictors import match_columns
from metricsdr.data.study import Study
from metricsdr.geometry.correlation import distance_correlation
from metricsdr.geometry.features import L2Features
from metricsdr.model.overall import is_associated
from metricsdr.reduction.dimension import dimension_scores
from metricsdr.reduction.problem import Problem, as_components, whiten_resample
from metricsdr.spaces.base import Response

# The rows of a resample, to its loadings in the units of X; NaN where those rows cannot tell them.
Refitter = Callable[[Rows], Floats]


class Reducer(TransformerMixin, BaseEstimator, ABC):
    """A few sufficient predictors, of any form. A subclass gives `_fit` and `_reduce`."""

    n_components: int | str
    n_components_: int

    @abstractmethod
    def _fit(self, study: Study) -> None:
        """Set `n_components_`, and add a sentence to `notes_` for each approximation."""

    @abstractmethod
    def _reduce(self, X: Floats) -> Floats:
        """The sufficient predictors of coded rows."""

    @property
    def phrase(self) -> str:
        """How a methods section names it."""
        return type(self).__name__

    @property
    def citations(self) -> tuple[Citation, ...]:
        """The works that `phrase` cites."""
        return ()

    def fit(
        self, X: Any, y: Any, groups: Any = None, dates: Any = None, coordinates: Any = None
    ) -> Self:
        """Find the sufficient predictors.

        Parameters
        ----------
        X : array or data frame
            A row of predictors for each subject.
        y : Response or array
            The objects; an array holds numbers or vectors.
        groups, dates, coordinates : optional
            How the subjects depend on one another, as in `association_test`.

        Returns
        -------
        self
        """
        study = Study.of(X, y, groups=groups, dates=dates, coordinates=coordinates)
        match_columns(self, X, reset=True)
        self.coding_, self.predictor_names_ = study.coding, study.coding.names
        self.notes_ = [*study.coding.notes, *study.notes]
        # Once woken, BLAS's threads spin for a while on the cores that our own threads need.
        with single_blas():
            self._fit(study)
        return self

    def _dimension(self, most: int) -> int | None:
        if self.n_components == "auto":
            return None
        if (d := require_count("n_components", self.n_components)) > most:
            fault = f" is {d}, but X has only {most} dimensions. Lower it."
            raise InputError(Option("n_components"), fault)
        return d

    def transform(self, X: Any) -> Floats:
        """The sufficient predictors: shape (n, d)."""
        check_is_fitted(self, "n_components_")
        return self._reduce(self.coding_.apply(match_columns(self, X)))

    def score(self, X: Any, y: Any) -> float:
        """The distance correlation between the sufficient predictors and y."""
        check_is_fitted(self, "n_components_")
        table = match_columns(self, X)
        scores = self._reduce(self.coding_.admitting(table).apply(table))
        return distance_correlation(L2Features(scores), matched_response(X, y).geometry)

    def at_dimension(self, d: int | str) -> Self:
        """An unfitted copy that looks for d directions."""
        return clone(self).set_params(**dict.fromkeys(dimension_parameters(self), d))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "n_components_")
        return np.array([f"direction_{k + 1}" for k in range(self.n_components_)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


def dimension_parameters(estimator: Any) -> dict[str, Any]:
    """The parameters that give a number of directions, those of inner estimators included."""
    options = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {key: value for key, value in options.items() if key.endswith("n_components")}


def verdict(study: Study) -> bool:
    """`associated_`: the finding of `association_test`, with a warning if there is none."""
    if not (associated := is_associated(study)):
        warnings.warn(
            "There is no evidence that the predictors tell anything about the response, so the "
            "directions may be noise. Do not interpret them.",
            NoEvidenceWarning,
            stacklevel=4,
        )
    return associated


class LinearReducer(Reducer):
    """A subclass finds `_directions` among the whitened predictors.

    Attributes
    ----------
    components_ : array of shape (d, p)
        The loadings in the units of X. The scores are uncorrelated, with variance 1.
    n_components_ : int
    predictor_names_, mean_, scale_
        The names, means and standard deviations of the p coded predictors.
    notes_ : list of str
        A sentence for each approximation made.
    """

    @abstractmethod
    def _directions(self, problem: Problem, d: int | None) -> Floats:
        """Columns that combine those of Z, the most important first. d is None for 'auto'."""

    def _fit(self, study: Study) -> None:
        whitened = whiten(study.X, study.coding.names, getattr(self, "shrinkage", None))
        problem = Problem(whitened, study.Y, self.notes_)
        self.mean_, self.scale_ = whitened.mean, whitened.scale
        directions = self._directions(problem, d := self._dimension(whitened.Z.shape[1]))
        if d is None and directions.shape[1] > 1 and not study.dependence.independent:
            directions = self._cross_validated(study, problem, directions)
        self.components_ = as_components(whitened, directions)
        self.n_components_ = len(self.components_)

    def _cross_validated(self, study: Study, problem: Problem, directions: Floats) -> Floats:
        """Only the directions that help to predict subjects unrelated to those of the fit."""
        X, most = (study.X - self.mean_) / self.scale_, directions.shape[1]

        def scores(rows: Rows, d: int) -> Floats:
            try:
                return X @ np.nan_to_num(self._refit(X, study.Y, d, rows) * self.scale_).T
            except InputError:  # these rows cannot show d directions, which then predict nothing
                return np.zeros((len(X), 1))

        criterion = dimension_scores(scores, problem.geometry, study.dependence, most)
        if (d := int(criterion.argmin()) + 1) < most:
            directions = self._directions(Problem(problem.whitened, study.Y), d)
            self.dimension_scores_, over = criterion, study.dependence.blocks_noun
            self.notes_.append(
                f"Row by row the data suggest {most} directions. In cross-validation over whole "
                f"{over}, those past the first {d} did not help."
            )
        return directions

    def _reduce(self, X: Floats) -> Floats:
        return (X - self.mean_) @ self.components_.T

    def table(self, standardised: bool = False) -> pd.DataFrame:
        """The loadings, a row for each predictor: per unit of it, or per standard deviation."""
        loadings = self.components_ * self.scale_ if standardised else self.components_
        index = pd.Index(self.predictor_names_, name="predictor")
        return pd.DataFrame(loadings.T, index, self.get_feature_names_out())

    def refitter(self, X: Floats, y: Response, afresh: bool = False) -> Refitter:
        """A quicker way than `fit` to the loadings of resamples, at this fit's dimension.

        Parameters
        ----------
        X, y
            The coded predictors and the response of this fit.
        afresh : bool
            If False, a refit may start from this fit and keep its tuning.

        Returns
        -------
        callable
            From rows, which may repeat, to loadings like `components_`. Those that the rows
            cannot tell are NaN. It must pickle.
        """
        return partial(self._refit, (X - self.mean_) / self.scale_, y, self.n_components_)

    def _refit(self, standardised: Floats, Y: Response, d: int, rows: Rows) -> Floats:
        require_variation(response := Y[rows])
        whitened, known = whiten_resample(standardised[rows], getattr(self, "shrinkage", None), d)
        directions = copy(self)._directions(Problem(whitened, response, rows=rows), d)
        return np.where(known, as_components(whitened, directions) / self.scale_, np.nan)

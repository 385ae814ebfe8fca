"""What every estimator shares: checks, whitening, scaling, the sign rule and scoring."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, require_count
from metricsdr.core.threads import single_blas
from metricsdr.core.whitening import Whitened, whiten
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import match_columns
from metricsdr.data.study import Study
from metricsdr.geometry.base import TILE, Geometry
from metricsdr.geometry.correlation import distance_correlation
from metricsdr.geometry.features import L2Features
from metricsdr.geometry.order import canonical_order
from metricsdr.spaces.base import Response


@dataclass
class Problem:
    """One fit's data, and the notes on any approximation that the fit makes."""

    whitened: Whitened
    response: Response
    notes: list[str] = field(default_factory=list)

    @property
    def Z(self) -> Floats:
        return self.whitened.Z

    @cached_property
    def geometry(self) -> Geometry:
        """A small matrix is a single tile, so it is kept and not computed for each product."""
        small = len(self.response) <= TILE // 2
        return (self.response.stored() if small else self.response).geometry

    @cached_property
    def order(self) -> Rows:
        return canonical_order(self.Z, self.geometry)

    def sample(self, size: int) -> Rows:
        """Up to `size` subjects, evenly spread over the canonical order."""
        n = self.geometry.n
        return (
            self.order[((np.arange(size) + 0.5) * n / size).astype(int)] if size < n else self.order
        )


class Reducer(TransformerMixin, BaseEstimator, ABC):
    """A subclass finds directions among the whitened predictors.

    After `fit`: `components_` (d, p) in the units of X, giving uncorrelated scores of unit
    variance; `n_components_`; `predictor_names_`, `mean_` and `scale_` (standard deviations) of the
    p coded predictors; and `notes_`, a sentence for each approximation made.
    """

    n_components: int | str

    @abstractmethod
    def _directions(self, problem: Problem, d: int | None) -> Floats:
        """Columns that combine those of Z, the most important first. d is None for 'auto'."""

    def fit(self, X: Any, y: Any) -> Self:
        """Find the directions. y is a response, or an array of numbers or vectors."""
        data = Study.of(X, y)
        match_columns(self, X, reset=True)
        # Once woken, BLAS's threads spin for a while on the cores that our own threads need.
        with single_blas():
            whitened = whiten(data.X, data.coding.names, getattr(self, "shrinkage", None))
            problem = Problem(whitened, data.Y)
            directions = self._directions(problem, self._dimension(whitened.Z.shape[1]))
            self.components_ = as_components(whitened, directions)
        self.n_components_ = len(self.components_)
        self.coding_, self.predictor_names_ = data.coding, data.coding.names
        self.mean_, self.scale_ = whitened.mean, whitened.scale
        self.notes_ = problem.notes
        return self

    def _dimension(self, most: int) -> int | None:
        if self.n_components == "auto":
            return None
        if (d := require_count("n_components", self.n_components)) > most:
            raise InputError(f"n_components is {d}, but X has only {most} dimensions. Lower it.")
        return d

    def transform(self, X: Any) -> Floats:
        """The sufficient predictors: shape (n, d)."""
        return self._scores(X)

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "components_")
        return (self.coding_.apply(match_columns(self, X)) - self.mean_) @ self.components_.T

    def score(self, X: Any, y: Any) -> float:
        """The distance correlation between the sufficient predictors and y."""
        response = matched_response(X, y)
        return distance_correlation(L2Features(self._scores(X)), response.geometry)

    def table(self, standardised: bool = False) -> pd.DataFrame:
        """The loadings, a row for each predictor: per unit of it, or per standard deviation."""
        loadings = self.components_ * self.scale_ if standardised else self.components_
        index = pd.Index(self.predictor_names_, name="predictor")
        return pd.DataFrame(loadings.T, index, self.get_feature_names_out())

    def held(self) -> "Reducer":
        """An unfitted copy with the dimension, and any tuning, held at this fit's values."""
        return self.at_dimension(self.n_components_)

    def at_dimension(self, d: int) -> "Reducer":
        """An unfitted copy that looks for d directions."""
        return clone(self).set_params(**{k: d for k in self.get_params() if "n_components" in k})

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "components_")
        return np.array([f"direction_{k + 1}" for k in range(self.n_components_)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


def as_components(whitened: Whitened, directions: Floats) -> Floats:
    """Gram-Schmidt on the scores, then the sign rule."""
    triangle = np.linalg.qr(whitened.Z @ directions, mode="r") / np.sqrt(len(whitened.Z))
    loadings = (whitened.root @ directions @ np.linalg.inv(triangle)).T
    return loadings * signs(loadings)[:, None] / whitened.scale


def signs(standardised_loadings: Floats) -> Floats:
    """The sign rule: each row's largest loading is positive, the first of them if they tie."""
    sizes = np.abs(standardised_loadings)
    largest = (sizes >= (1 - 1e-9) * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.copysign(1, standardised_loadings[np.arange(len(sizes)), largest])

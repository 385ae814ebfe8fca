"""What the regressors of objects share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.core.ids import index_ids
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import match_columns
from metricsdr.data.study import Study
from metricsdr.learners.splits import subjects_of
from metricsdr.regression.extent import Extent, warn_of_outside
from metricsdr.spaces.base import Response


class ObjectRegressor(RegressorMixin, BaseEstimator, ABC):
    """A subclass gives `_fit` and `_objects`."""

    @abstractmethod
    def _fit(self, study: Study) -> None: ...

    @abstractmethod
    def _objects(self, X: Floats) -> Response:
        """The predictions for coded rows."""

    def fit(
        self, X: Any, y: Any, groups: Any = None, dates: Any = None, coordinates: Any = None
    ) -> Self:
        """Learn to predict the response.

        Parameters
        ----------
        X : array or data frame
            A row of predictors for each subject.
        y : Response or array
            The objects; an array holds numbers or vectors.
        groups, dates, coordinates : optional
            How the subjects depend on one another, as in `association_test`. Whatever is chosen by
            held-out error then holds out whole groups, periods or regions.

        Returns
        -------
        self
        """
        study = Study.of(X, y, groups=groups, dates=dates, coordinates=coordinates)
        match_columns(self, X, reset=True)
        self.coding_ = study.coding
        self.array_shape_ = None if isinstance(y, Response) else np.asarray(y).shape[1:]
        self._fit(study)
        order = study.dependence.order
        self.extent_ = Extent.of(study.X[order], subjects_of(study.dependence))
        return self

    def predict(self, X: Any) -> Any:
        """The predicted object for each row, with a warning if any row is `outside`.

        Parameters
        ----------
        X : array or data frame
            With the columns of the fit.

        Returns
        -------
        Response or ndarray
            Of the kind that was fitted; an array if y was one.
        """
        coded, ids = self._coded(X)
        warn_of_outside(self.extent_.outside(coded), ids)
        objects = named(self._objects(coded), ids)
        if self.array_shape_ is None:
            return objects
        return objects.values.reshape(len(objects), *self.array_shape_)

    def outside(self, X: Any) -> np.ndarray:
        """Whether each row is far outside the training data, where predictions are guesses.

        It is if a predictor lies beyond its range by three quarters of that range, or if the row's
        Mahalanobis distance is over 1.75 times the largest in training. Each extreme is the mean of
        five subjects.

        Parameters
        ----------
        X : array or data frame
            With the columns of the fit.

        Returns
        -------
        ndarray of bool
        """
        coded, _ = self._coded(X)
        return self.extent_.outside(coded)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The Fréchet R²: 1 − Σ d²(y, prediction) / Σ d²(y, mean of y), in `mean_metric_`.

        Parameters
        ----------
        X, y
            The predictors and the response of the subjects to score.
        sample_weight : array-like, optional
            A weight for each.

        Returns
        -------
        float
        """
        check_is_fitted(self, "extent_")
        table, truth = match_columns(self, X), matched_response(X, y)
        predicted = self._objects(
            self._with_parts(self.coding_.admitting(table).apply(table), table)
        )
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight, float)
        # Joined to a prediction, the mean takes the metric of the fit.
        mean = predicted[0].joined([truth.means(weights[None] / weights.sum())])[1]
        return explained_share(
            paired_distances(predicted, truth), paired_distances(mean, truth), weights
        )

    def _coded(self, X: Any) -> tuple[Floats, Any]:
        check_is_fitted(self, "extent_")
        table = match_columns(self, X)
        return self._with_parts(self.coding_.apply(table), table), index_ids(table)

    def _with_parts(self, coded: Floats, table: Any) -> Floats:
        """What `_objects` takes."""
        return coded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def named(objects: Response, ids: Any) -> Response:
    """Where a prediction is a training subject, it keeps that subject's id."""
    return objects.with_ids(ids) if objects.has_means else objects


def paired_distances(predicted: Response, truth: Response) -> Floats:
    """From each prediction to its subject, in the metric of the means; or from one to all."""
    m, rows = len(predicted), np.arange(len(truth))
    return predicted.joined([truth]).geometry.between(m + rows, rows % m)


def explained_share(errors: Floats, from_mean: Floats, weights: Floats | float = 1) -> float:
    """The Fréchet R², from each subject's distances to its prediction and to the mean."""
    if (total := np.sum(weights * from_mean**2)) == 0:
        raise InputError("R² is undefined when all the responses are equal. Score on more.")
    return float(1 - np.sum(weights * errors**2) / total)

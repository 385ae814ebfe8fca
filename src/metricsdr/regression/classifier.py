"""MetricClassifier: a diagnosis from objects and other predictors."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats
from metricsdr.core.ids import index_ids
from metricsdr.core.threads import single_blas
from metricsdr.data.predictors import match_columns
from metricsdr.learners.logits import PartsOf, stacked_logits
from metricsdr.learners.splits import subjects_of
from metricsdr.learners.stack import seed_of
from metricsdr.regression.disclosure import Exposure
from metricsdr.regression.extent import Extent, warn_of_outside
from metricsdr.regression.labelled import Labelled, without
from metricsdr.regression.part_coding import PartCoding
from metricsdr.regression.saved import Savable

_FAR = 4.0  # standard deviations, in root mean square over an object's parts


class MetricClassifier(Savable, ClassifierMixin, BaseEstimator):
    """Tell a diagnosis, or any class, from objects and other predictors. It has nothing to tune.

    Each object is taken as all its parts, so its metric matters only if it has none. Ridge, sparse
    and subnetwork discriminants of the parts, splines of the other predictors, and a forest of both
    each give a score. A logistic regression on held-out subjects weighs the scores, and turns them
    into calibrated probabilities.

    Parameters
    ----------
    random_state : int, optional
        The seed of the trees and of the search for splines.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of the columns of `predict_proba`.
    weights_ : pandas.Series
        Each learner's share of the weight.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> ill = np.arange(80) % 2 == 0
    >>> curves = ms.Curves(rng.normal(size=(80, 20)) + 4 * np.outer(ill, np.arange(20) == 7))
    >>> model = ms.MetricClassifier().fit(curves[:60], ill[:60])
    >>> model.score(curves[60:], ill[60:]) > 0.8
    True
    """

    _saved = ("stack", "parts", "extent", "labels")

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn to predict the classes.

        Parameters
        ----------
        X : Response, Predictors, data frame or array
            The predictors. Give thousands of like columns as `Vectors`.
        y : array-like
            Each subject's class.
        groups : array-like, optional
            The person, site or cohort of each row. Whole groups are held out, so the probabilities
            are calibrated for new ones.

        Returns
        -------
        self
        """
        data = Labelled.of(X, y, groups)
        match_columns(self, data.table, reset=True)
        table, order = data.table, data.dependence.order
        fold, subjects = data.folds()[order], subjects_of(data.dependence)
        folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
        # In this order, a shuffled file gives the same fit.
        columns = {name: table[name].iloc[order] for name in data.objects}
        self.parts_ = {name: PartCoding.learn(it, subjects) for name, it in columns.items()}
        plain, objects, start = data.X[order], [], 0
        for name, coding in self.parts_.items():
            objects.append(PartsOf(name, start + np.arange(len(coding.mean)), coding.ends))
            start += len(coding.mean)
        matrix = np.hstack([plain, *(self.parts_[name].apply(it) for name, it in columns.items())])
        with single_blas():
            self.stack_, self.weights_ = stacked_logits(
                matrix, data.indicators[order], objects, folds, subjects, seed_of(self.random_state)
            )
        self.coding_, self.labels_ = data.coding, tuple(data.classes.tolist())
        self.exposure_ = Exposure.of_classes(data, self.parts_)
        self.extent_ = Extent.of(plain, subjects) if plain.shape[1] else None
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.labels_)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, with a warning if any row is `outside`.

        Parameters
        ----------
        X : Response, Predictors, data frame or array
            As in the fit. An object's parts are matched by their names.

        Returns
        -------
        ndarray of shape (n, classes)
        """
        matrix, outside, ids = self._coded(X)
        warn_of_outside(outside, ids)
        return softmax(self.stack_.predict(matrix), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row.

        Parameters
        ----------
        X : Response, Predictors, data frame or array

        Returns
        -------
        ndarray of shape (n,)
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def outside(self, X: Any) -> np.ndarray:
        """Whether each row is far outside the training data, where predictions are guesses.

        It is as in `MetricRegressor.outside`, or if an object's parts are four standard deviations
        from their means, in root mean square.

        Parameters
        ----------
        X : Response, Predictors, data frame or array

        Returns
        -------
        ndarray of bool
        """
        return self._coded(X)[1]

    def _coded(self, X: Any) -> tuple[Floats, np.ndarray, pd.Index | None]:
        check_is_fitted(self, "extent_")
        table: Any = match_columns(self, X)
        blocks = [coding.apply(table[name]) for name, coding in self.parts_.items()]
        far = [(parts**2).mean(axis=1) > _FAR**2 for parts in blocks]
        if self.extent_ is not None:
            blocks.insert(0, self.coding_.apply(without(table, list(self.parts_))))
            far.append(self.extent_.outside(blocks[0]))
        return np.hstack(blocks), np.any(far, axis=0), index_ids(table)

    def _try(self) -> None:
        width = len(self.coding_.names) + sum(len(it.mean) for it in self.parts_.values())
        self.stack_.predict(np.zeros((1, width))).reshape(len(self.labels_))

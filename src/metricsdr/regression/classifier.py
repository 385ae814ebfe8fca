"""MetricClassifier: a diagnosis from objects and other predictors."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from metricsdr.core.arrays import Floats
from metricsdr.learners.targets import Classes
from metricsdr.regression.labelled import Labelled
from metricsdr.regression.scorer import Scorer


class MetricClassifier(ClassifierMixin, Scorer):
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
        self._fit(data, Classes(data.indicators[data.dependence.order]))
        self.labels_ = tuple(data.classes.tolist())
        self.exposure_ = self.exposure_.with_levels(self.labels_, data.indicators, data)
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
        return softmax(self._scores(X), axis=1)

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

    def _try(self) -> None:
        self._trial_scores().reshape(len(self.labels_))

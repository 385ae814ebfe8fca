"""What the models of classes and of survival times share: a stack that sees objects' parts."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats
from metricsdr.core.ids import index_ids
from metricsdr.core.threads import single_blas
from metricsdr.data.predictors import match_columns
from metricsdr.learners.scoring import PartsOf, stacked_scores
from metricsdr.learners.splits import subjects_of
from metricsdr.learners.stack import seed_of
from metricsdr.learners.targets import Classes, Times
from metricsdr.regression.disclosure import Exposure
from metricsdr.regression.extent import Extent, warn_of_outside
from metricsdr.regression.labelled import Labelled, without
from metricsdr.regression.part_coding import PartCoding
from metricsdr.regression.saved import Savable

_FAR = 4.0  # standard deviations, in root mean square over an object's parts


class Scorer(Savable, BaseEstimator):
    """A subclass says what its scores are fitted to, and what they mean."""

    def __init__(self, *, random_state: Any = 0) -> None:
        self.random_state = random_state

    def _fit(self, data: Labelled, target: Classes | Times) -> Floats:
        """The held-out scores. They and the target are in the order `data.dependence.order`."""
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
            self.stack_, self.weights_, held_out = stacked_scores(
                matrix, target, objects, folds, subjects, seed_of(self.random_state)
            )
        self.coding_, self.exposure_ = data.coding, Exposure.of_predictors(data, self.parts_)
        self.extent_ = Extent.of(plain, subjects) if plain.shape[1] else None
        return held_out

    def _scores(self, X: Any) -> Floats:
        matrix, outside, ids = self._coded(X)
        warn_of_outside(outside, ids, depth=4)
        return self.stack_.predict(matrix)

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

    def _trial_scores(self) -> Floats:
        width = len(self.coding_.names) + sum(len(it.mean) for it in self.parts_.values())
        return self.stack_.predict(np.zeros((1, width)))

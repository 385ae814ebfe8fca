"""HazardModel: the risk of an event from objects and other predictors."""

from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, as_floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import as_table
from metricsdr.learners.pooling import pools
from metricsdr.learners.splits import subjects_of
from metricsdr.learners.targets import Times
from metricsdr.regression.labelled import Labelled
from metricsdr.regression.scorer import Scorer
from metricsdr.spaces.outcomes import Survival, as_numbers


class HazardModel(Scorer):
    """`MetricClassifier`'s learners, weighed and calibrated by a Cox model of held-out subjects.

    Parameters
    ----------
    random_state : int, optional
        The seed of the trees and of the search for splines.

    Attributes
    ----------
    times_, baseline_ : ndarray
        Points on Breslow's cumulative hazard, which is straight between them. Each is the mean of
        five subjects' events, since the usual steps would give away the time of each.
    weights_ : pandas.Series
        Each learner's share of the weight.
    """

    _saved = ("stack", "parts", "extent", "times", "baseline")

    def fit(self, X: Any, y: Survival, groups: Any = None) -> Self:
        """Learn the hazard ratios and the baseline. X and `groups` are as in `MetricClassifier`."""
        y = y.as_in(matched_response(as_table(X), as_numbers(y)))
        data = by_earliness(X, y, groups)
        order = data.dependence.order
        target = Times(y.times[order], y.events[order])
        baseline = target.baseline(np.exp(self._fit(data, target)[:, 0]))
        cases = np.flatnonzero(target.events)
        rows = cases[pools(target.times[cases], subjects_of(data.dependence)[cases])]
        self.times_, self.baseline_ = target.times[rows].mean(axis=1), baseline[rows].mean(axis=1)
        self.exposure_ = self.exposure_.with_levels(["an event"], y.events[:, None], data)
        return self

    def predict(self, X: Any) -> Floats:
        """Each row's hazard over a typical training subject's, with a warning if any is outside."""
        return np.exp(self._scores(X)[:, 0].clip(-300, 300))

    def predict_risk(self, X: Any, times: Any) -> Floats:
        """The chance of the event by each of these times, with a column for each."""
        times, last = as_floats(times, "times").ravel(), self.times_[-1]
        if len(wrong := times[~((times >= 0) & (times <= last))]):
            raise InputError(
                Option("times"),
                f" has {listing(f'{it:g}' for it in wrong)}. The risk is known from 0 to {last:g}, "
                "the mean time of the last five events. Give times within that.",
            )
        baseline = np.interp(times, np.r_[0, self.times_], np.r_[0, self.baseline_])
        return -np.expm1(-np.outer(self.predict(X), baseline))

    def _try(self) -> None:
        np.interp(self._trial_scores().item(), self.times_, self.baseline_)


def by_earliness(X: Any, Y: Survival, groups: Any) -> Labelled:
    """For the folds, the classes are whether an event came sooner than expected."""
    early = Times(Y.times, Y.events).responses[:, 0] > 0
    if not early.any():
        raise InputError("No subject outlived another's event, so no risk can be learned.")
    return Labelled.of(X, early, groups)

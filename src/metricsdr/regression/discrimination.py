"""How well new subjects' classes are told apart, and what the objects add to that."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from scipy.stats import t as student

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, require_share
from metricsdr.core.resampling import Units
from metricsdr.core.threads import thread_map
from metricsdr.data.predictors import take_rows
from metricsdr.learners.stack import seed_of
from metricsdr.regression.classifier import MetricClassifier
from metricsdr.regression.labelled import Labelled, without

# From tables to fit and to predict, the fitted rows and their groups: the predictions.
Predictor = Callable[[Any, Any, Rows, Rows | None], Floats]
# From predictions and folds, a share of pairs in order and each row's influence on it.
Judge = Callable[[Floats, Rows], tuple[float, Floats]]


@dataclass(frozen=True, eq=False, repr=False)
class HeldOutAUC:
    """The result of `held_out_auc`.

    Attributes
    ----------
    auc, interval : float, (float, float)
        Of all the predictors.
    without_objects : float or None
        The AUC of the other predictors alone. None unless X has both, as are the next two.
    added, added_interval : float, (float, float)
        The difference that the objects make.
    probabilities : pandas.DataFrame
        Each subject's held-out probability of each class; or for survival times, hazard ratio.
    """

    auc: float
    interval: tuple[float, float]
    probabilities: pd.DataFrame
    level: float
    n_folds: int
    without_objects: float | None = None
    added: float | None = None
    added_interval: tuple[float, float] | None = None
    measure: str = "AUC"  # or for survival times, "concordance"

    def __repr__(self) -> str:
        text = "Held-out {} {:.2f} ({:.0%} interval {:.2f} to {:.2f})."
        text = text.format(self.measure, self.auc, self.level, *self.interval)
        if self.added_interval is None:
            return text
        added = " The objects add {:.2f} ({:.2f} to {:.2f}) to the other predictors' {:.2f}."
        return text + added.format(self.added, *self.added_interval, self.without_objects)


def held_out_auc(
    X: Any, y: Any, *, groups: Any = None, level: float = 0.95, random_state: Any = 0
) -> HeldOutAUC:
    """The AUC of `MetricClassifier` on five held-out folds, and what the objects add to it.

    Only subjects of one fold are compared. With several classes it is the mean of each against the
    rest. The variance is DeLong's, summed within groups, and multiplied by 1 + k/(k − 1) because
    the k folds share their training subjects (Nadeau and Bengio's correction).

    Parameters
    ----------
    X : Response, Predictors, data frame or array
    y : array-like
        Each subject's class.
    groups : array-like, optional
        The person, site or cohort of each row. Whole groups are held out.
    level : float
        Of the intervals.
    random_state : int, optional
        The classifier's seed.

    Returns
    -------
    HeldOutAUC
        With `.auc`, `.interval`, `.without_objects`, `.added`, `.added_interval` and
        `.probabilities`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> ill = np.arange(60) % 2
    >>> ms.held_out_auc(ms.Curves(rng.normal(ill[:, None], size=(60, 9))), ill).auc > 0.9
    True
    """
    level, data = require_share("level", level, 0.95), Labelled.of(X, y, groups)
    seed = seed_of(random_state)  # the folds run at once, so they cannot share a generator

    def predict(table: Any, new: Any, rows: Rows, groups: Rows | None) -> Floats:
        model = MetricClassifier(random_state=seed)
        return model.fit(table, data.codes[rows], groups).predict_proba(new)

    return held_out_in(data, predict, partial(_auc, data.codes), data.classes, "AUC", level)


def held_out_in(
    data: Labelled, predict: Predictor, judge: Judge, columns: Any, measure: str, level: float
) -> HeldOutAUC:
    fold, units = data.folds(), data.dependence.units
    n_folds, quantile = int(fold.max()) + 1, student.ppf((1 + level) / 2, units.count - 1)
    _require_pairs(data, fold)

    def variance(influences: Floats) -> float:
        total = (units.totals(influences) ** 2).sum() * units.count / (units.count - 1)
        return float(total * (1 + n_folds / (n_folds - 1)))

    probabilities = _held_out(data, data.table, fold, predict)
    auc, influences = judge(probabilities, fold)
    # Where no pair is out of order the variance is 0, and the smaller class sets the width.
    fewest = np.count_nonzero(units.totals(data.indicators), axis=0).min()
    size = auc * (1 - auc) / v if (v := variance(influences)) > 1e-20 else fewest
    table = pd.DataFrame(probabilities, getattr(data.table, "index", None), columns)
    whole = auc, _wilson(auc, quantile**2 / size), table, level, n_folds
    if not data.objects or not data.X.shape[1]:
        return HeldOutAUC(*whole, measure=measure)
    plain = _held_out(data, without(data.table, data.objects), fold, predict)
    other, theirs = judge(plain, fold)
    added, half = auc - other, float(quantile * variance(influences - theirs) ** 0.5)
    return HeldOutAUC(*whole, other, added, (added - half, added + half), measure)


def _require_pairs(data: Labelled, fold: Rows) -> None:
    counts = Units.of(fold).totals(data.indicators)
    compared = ((counts > 0) & (counts < counts.sum(axis=1, keepdims=True))).any(axis=0)
    usable = compared & (np.count_nonzero(counts, axis=0) > 1)
    if not usable.all() or data.dependence.units.count < 3:
        raise InputError(
            f"Class {data.classes[usable.argmin()]} is in too few subjects or groups to be both "
            "learned, and compared with another class among the held-out ones. Add more."
        )


def _held_out(data: Labelled, table: Any, fold: Rows, predict: Predictor) -> Floats:
    def predicted(k: int) -> Floats:
        train, test = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
        groups = None if data.dependence.independent else data.dependence.units.codes[train]
        return predict(take_rows(table, train), take_rows(table, test), train, groups)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*far outside the training data")
        found = list(thread_map(predicted, np.unique(fold).tolist()))
    return np.vstack(found)[np.argsort(fold, kind="stable").argsort()]


def _auc(codes: Rows, probabilities: Floats, fold: Rows) -> tuple[float, Floats]:
    """The share of pairs within folds that are in order, and each row's influence on it."""
    aucs, influences = [], []
    for label, scores in enumerate(probabilities.T):
        in_order, pairs = np.zeros((2, len(codes)))
        for k in np.unique(fold):
            rows = np.flatnonzero(fold == k)
            ranks, case = rankdata(scores[rows]), codes[rows] == label
            cases, others = rows[case], rows[~case]
            pairs[cases], pairs[others] = len(others), len(cases)
            in_order[cases] = ranks[case] - rankdata(scores[cases])
            in_order[others] = len(cases) - (ranks[~case] - rankdata(scores[others]))
        aucs.append(in_order.sum() / pairs.sum())
        influences.append((in_order - aucs[-1] * pairs) / (pairs.sum() / 2))
    return float(np.mean(aucs)), np.mean(influences, axis=0)


def _wilson(share: float, ratio: float) -> tuple[float, float]:
    """Wilson's interval, which stays within 0 and 1. `ratio` is z² over the effective size."""
    centre, half = share + ratio / 2, (ratio * share * (1 - share) + ratio**2 / 4) ** 0.5
    return float((centre - half) / (1 + ratio)), float((centre + half) / (1 + ratio))

"""What a dimension reduction loses for prediction."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.threads import single_blas
from metricsdr.data.study import Study
from metricsdr.learners.choices import named_learners
from metricsdr.learners.stack import STACKING, Stacking
from metricsdr.reduction.fitting import at_own_dimension, fit_to_rows, scores_of
from metricsdr.regression.held_out import OrderedStudy
from metricsdr.spaces.base import Metric

_QUICK = ("linear", "splines", "Gaussian process", "extra trees")
_SMOOTH = ("linear", "Gaussian process")
_EFFORT = 0.5


@dataclass(frozen=True)
class HeldOutComparison:
    """The Fréchet R² in `metric`, on the same held-out subjects, from each set of predictors."""

    all_predictors: float
    directions: float
    n_subjects: int
    n_folds: int
    metric: Metric
    phrase = f"a stacked regression ({STACKING}) of linear, spline, kernel and tree models"
    citations = (STACKING,)


def held_out_comparison(study: Study, fit: Any, most: int = 600) -> HeldOutComparison:
    """Compare a quick MetricRegressor with a smooth function of a fitted reducer's directions.

    The reducer is refitted in each fold, at its own dimension. At most `most` subjects are used.
    """
    d = scores_of(fit, study.table[:2]).shape[1]
    study = study if len(study.X) <= most else study.take(_some_rows(study, most))
    data, reducer = OrderedStudy.of(study), at_own_dimension(fit, d)
    with single_blas(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is no evidence")
        refits = [fit_to_rows(reducer, study, data.order[train]) for train, _ in data.splits.folds]
        reduced = [scores_of(refit, study.table)[data.order] for refit in refits]

        def score(names: tuple[str, ...], each_X: list[Floats]) -> float:
            stacking = Stacking(named_learners(names, data.splits.redundancy), effort=_EFFORT)
            held_out = stacking.validate(each_X, data.coordinates, data.splits)[1]
            return data.score(data.errors(data.objects(held_out)))

        # With the directions among its inputs, the stack has no need to look for indices.
        scores = score(_QUICK, [np.hstack([data.X, X]) for X in reduced]), score(_SMOOTH, reduced)
    return HeldOutComparison(*scores, len(data.X), len(data.splits.folds), data.Y.mean_metric)


def _some_rows(study: Study, most: int) -> Rows:
    """Whole groups as far as they fit, but no fewer than would leave the folds short of groups."""
    units = study.dependence.units
    count = max(most * units.count // len(study.X), most // 10)
    rows = units.rows[np.isin(units.codes[units.rows], evenly(np.arange(units.count), count))]
    order = study.dependence.order()
    return np.sort(evenly(order[np.isin(order, rows)], most))

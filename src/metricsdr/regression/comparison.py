"""What a dimension reduction loses for prediction."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.errors import NoEvidenceWarning
from metricsdr.core.threads import single_blas
from metricsdr.data.study import Study
from metricsdr.geometry.embedding import Embedding
from metricsdr.learners.choices import named_learners
from metricsdr.learners.splits import Splits
from metricsdr.learners.stack import STACKING, Stacking
from metricsdr.reduction.fitting import at_own_dimension, fit_to_rows, scores_of
from metricsdr.regression.coordinates import in_mean_metric
from metricsdr.spaces.base import Metric

_QUICK = ("linear", "splines", "Gaussian process", "extra trees")
_SMOOTH = ("linear", "Gaussian process")
_EFFORT = 0.5
_AXES = 100


@dataclass(frozen=True)
class HeldOutComparison:
    """The R² of the same held-out subjects' coordinates in `metric`, by each set of predictors.

    The mean of the other folds scores 0.
    """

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
    order, splits = study.dependence.order, Splits.of(study.dependence)
    # Scored in coordinates, since large objects are slow to rebuild and to make valid.
    C = Embedding(in_mean_metric(study.observed).geometry).coordinates(len(order))[order]
    truth, reducer, study = C[splits.tested], at_own_dimension(fit, d), study.stored()
    means = splits.training_means(C)[splits.fold_of_tested]

    def score(names: tuple[str, ...], each_X: list[Floats]) -> float:
        stacking = Stacking(named_learners(names, splits.redundancy), effort=_EFFORT)
        held_out = stacking.validate([X[order] for X in each_X], C[:, :_AXES], splits)[1]
        left = ((truth - np.hstack([held_out, means[:, _AXES:]])) ** 2).sum()
        return float(1 - left / ((truth - means) ** 2).sum())

    with single_blas(), warnings.catch_warnings(action="ignore", category=NoEvidenceWarning):
        refits = (fit_to_rows(reducer, study, order[train]) for train, _ in splits.folds)
        reduced = [scores_of(refit, study.table) for refit in refits]
        # With the directions among its inputs, the stack has no need to look for indices.
        scores = score(_QUICK, [np.hstack([study.X, X]) for X in reduced]), score(_SMOOTH, reduced)
    return HeldOutComparison(*scores, len(order), len(splits.folds), study.observed.mean_metric)


def _some_rows(study: Study, most: int) -> Rows:
    """Whole groups, unless they are so large that the folds would be short of them."""
    units = study.dependence.units
    count = max(most * units.count // len(study.X), most // 10)
    rows = units.rows[np.isin(units.codes[units.rows], evenly(np.arange(units.count), count))]
    order = study.dependence.order
    return np.sort(evenly(order[np.isin(order, rows)], most))

"""The score test of plain columns in independent rows, whose variance the model knows."""

from dataclasses import replace

import numpy as np
from scipy.stats import chi2, rankdata

from metricsdr.inference.objects.turning import RESIDUAL
from metricsdr.model.evidence import Evidence
from metricsdr.model.mixed_model import Model
from metricsdr.spaces.outcomes import Events, Survival


def unskewed(found: Evidence, turned: Model, Y: Events) -> Evidence:
    """With Rao's statistic for the metric's trend, a third of its variance from the sandwich.

    Where events are rare and a column is skewed, so is its score. The model's variance then errs in
    one tail and the sandwich's, twice as far, in the other. The mixture cancels them.
    """
    F = turned.lacking([turned.design.tested[RESIDUAL]]).residuals
    residuals = turned.study.coded(RESIDUAL)[:, 0] - Y.events.mean()
    expected = Y.events - residuals
    variances = expected if isinstance(Y, Survival) else expected * (1 - expected)
    information, score = F.T * (2 * variances + residuals**2) @ F / 3, residuals @ F
    solved, _, rank, _ = np.linalg.lstsq(information, score, 1e-10)
    if not rank:
        return found
    # The draws keep their order, and so their likeness to those of the other tests.
    draws = found.views["trend", "metric"][1:]
    values = np.r_[score @ solved, chi2.ppf((rankdata(draws) - 0.5) / len(draws), rank)]
    return replace(found, views=found.views | {("trend", "metric"): values})

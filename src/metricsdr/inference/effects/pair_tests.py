"""Tests that two levels have the same mean, by flipping the signs of residuals."""

from typing import Any

import numpy as np
from scipy.linalg import null_space

from metricsdr.core.arrays import Floats
from metricsdr.data.decorrelation import Decorrelation
from metricsdr.data.dependence import Dependence
from metricsdr.independence.nulls import NullDraws, leverage_corrected, normal_scores, tail
from metricsdr.independence.overall import N_DRAWS
from metricsdr.inference.effects.adjustment import Adjustment
from metricsdr.inference.effects.views import View, plain_views
from metricsdr.inference.predictor_tests import step_down


def pair_tests(
    fit: Adjustment,
    weights: Floats,
    whitened: Floats,
    signature: Floats,
    dependence: Dependence,
    random_state: Any,
    pooled: bool = False,
) -> tuple[Floats, Floats]:
    """That each column of weights gives zero on the coordinates: p-values, and adjusted ones.

    `pooled` says that equal means bring equal noise, so a level that chances to vary little is
    given the variance of all.
    """
    residuals, weights = fit.model.residuals(whitened), weights / np.linalg.norm(weights, axis=0)
    plain, results = plain_views(fit.whiten, fit.model, dependence), []
    drift = np.ones(weights.shape[1])
    if not dependence.independent and len(fit.views) > len(plain):
        variances = [_variances(view, weights, residuals) for view in (fit.views[-1], plain[0])]
        drift = np.maximum(variances[0] / variances[1], 1)
    for view in plain:
        draws = NullDraws.of(dependence, Decorrelation(view.units), N_DRAWS, random_state)
        left, columns = view.residuals(residuals), []
        for weight, widening in zip(weights.T, drift, strict=True):
            tested, seen = view.weights(weight[:, None]), weight @ whitened
            # The model in which this pair is equal, and its residuals.
            basis, under_null = view.basis @ null_space(tested.T @ view.basis), left + tested * seen
            sums = widening * _flipped(tested, under_null, basis, signature, draws)
            if pooled:
                floor = (under_null**2).sum() / (fit.model.freedom + 1)
                sums *= max(floor / (sums.mean() + 1e-300), 1)
            columns.append(np.r_[seen**2 @ signature, sums[1:]])
        strengths = normal_scores(np.column_stack(columns))
        results.append((tail(strengths, strengths[0]), step_down(strengths)))
    pvalues, adjusted = np.max(results, axis=0)
    return pvalues, adjusted


def _variances(view: View, weights: Floats, residuals: Floats) -> Floats:
    left = view.residuals(residuals)
    sums = (view.units.totals(weight[:, None] * left) for weight in view.weights(weights).T)
    return np.array([(each**2).sum() for each in sums]) + 1e-300


def _flipped(
    tested: Floats, residuals: Floats, basis: Floats, signature: Floats, draws: NullDraws
) -> Floats:
    """‖Σ ±u_g‖² for each draw, where u_g is unit g's part in the difference of the centres.

    Fitting moves a little of a scattered level's variance into the other levels' residuals. Over
    many axes even that is significant, so the draws are scaled by the share that is lost.
    """
    scores = draws.units.totals(tested * leverage_corrected(residuals, basis, draws.units))
    sums = np.vecdot(draws.signs @ (scores * signature @ scores.T), draws.signs)
    free = np.maximum(1 - (basis**2).sum(axis=1), 1e-8)
    variances = (residuals**2 @ signature).clip(0) / free
    leaked = np.vecdot(basis @ (basis.T * variances @ basis), basis)
    again = ((2 * free - 1) * variances + leaked) / free
    weights = tested[:, 0] ** 2
    return sums * (weights @ variances + 1e-300) / (weights @ again + 1e-300)

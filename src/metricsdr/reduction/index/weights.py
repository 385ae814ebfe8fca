"""Weights for the subjects of an index model, from their leave-one-out residuals."""

import numpy as np
from scipy.special import chdtri

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.smoothing import Smoother


def student_weights(
    smoother: Smoother, factors: Floats, fitted: Floats, residuals: Floats
) -> tuple[Floats, Floats]:
    """Student-t weights about a noise level that varies smoothly with the indices; mean 1.

    Also how fast each subject's log weight falls with each of its residuals.
    """
    leverage = np.minimum(smoother.U**2 @ factors, c.MOST_LEVERAGE)
    squares = (residuals / smoother.roots / (1 - leverage)) ** 2 + 1e-12
    # A variate counts less if it is hardly predictable, or if its noise is below the floor.
    signal, noise = ((part**2).mean(axis=0) + 1e-12 for part in (fitted, residuals))
    importance = signal / (signal + c.HALF_IMPORTANCE) * np.minimum(noise, 1)
    importance /= importance.max()
    coefficients = importance / (smoother.weights @ squares / len(squares))
    misfit = squares @ coefficients
    level = _trend(smoother, misfit + c.VARIANCE_OFFSET * importance.sum()) ** c.VARIANCE_POWER
    level *= np.median(misfit / level) / chdtri(importance.sum(), 0.5)
    weights = 1 / (c.T_DEGREES * level + misfit)
    falls = 2 * coefficients * residuals * (weights / smoother.weights)[:, None]
    return weights / weights.mean(), falls


def _trend(smoother: Smoother, sizes: Floats) -> Floats:
    """A smooth fit on the log scale, up to a factor, and never beyond the sizes themselves."""
    logs = smoother.weighted(np.log(sizes)[:, None])
    fit = smoother.U @ smoother.fit(logs, (logs**2).sum() + 1e-9).coordinates / smoother.roots
    logs /= smoother.roots
    return np.exp(np.clip(fit[:, 0], logs.min(), logs.max()))

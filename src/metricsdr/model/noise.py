"""The size of each row's noise: as it is measured, and as the predictors foretell it."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.model import constants
from metricsdr.model.covariance import Covariance
from metricsdr.model.regression import Regression


def from_median(
    residuals: Floats, columns: Floats, covariance: Covariance, inflation: Floats
) -> Floats:
    """√(1 + r²) for each row's distance r from the fitted median, as in Brown and Forsythe's test.

    Distances from the mean would move with its error, and skewed noise would pass for uneven.
    """
    regression = Regression(covariance.whiten(columns), np.zeros(columns.shape[1]))
    lengths = np.linalg.norm(residuals, axis=1)
    left = residuals / (np.median(lengths) or lengths.max() or 1.0)
    for _ in range(constants.MEDIAN_STEPS):  # towards the least sum of those sizes
        pulls = left / np.sqrt(1 + np.vecdot(left, left))[:, None]
        left = left - columns @ regression.coefficients(covariance.whiten(pulls))
    return np.hypot(1, np.linalg.norm(left, axis=1) * inflation)


def fitted_sizes(radii: Floats, columns: Floats) -> Floats:
    """Log-linear in the columns, the first a constant, with slopes shrunk by Breiman's garrote."""
    shown, X = ~np.isnan(radii), np.arcsinh(columns)
    if not 2 < 2 * X.shape[1] <= shown.sum() or not radii[shown].any():
        return np.ones((len(X), 1))
    squares = radii[shown] ** 2
    logs, inverse = np.log(squares + squares.mean() / 10), np.linalg.pinv(X[shown].T @ X[shown])
    slopes = inverse @ (X[shown].T @ logs)
    errors = inverse.diagonal() * (logs - X[shown] @ slopes).var()
    slopes *= np.maximum(1 - (constants.GARROTE * errors / (slopes**2 + 1e-300)) ** 2, 0)
    # A row far from the others would extrapolate past any contrast that was seen.
    fitted = (X @ slopes - np.median(X @ slopes)).clip(-np.ptp(logs), np.ptp(logs))
    sizes = np.exp(fitted / 2)[:, None]
    return sizes / np.sqrt(np.mean(sizes**2))

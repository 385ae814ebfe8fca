"""The shape of the residuals' covariance, free of the subjects' differences in scatter."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.linear import descending_eigh
from metricsdr.model import constants


def shape_axes(residuals: Floats, constant: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """Principal axes with each row given one length about the centre: a step of Tyler's estimate.

    It returns the first `count` variances; the rows' scores; and the weights that regress a column
    on those. With many columns, ordinary axes follow single subjects. Shrinking them would then set
    the more scattered arm apart from the other, though their means are the same.
    """
    variances, vectors = _principal(residuals, constants.MAJOR_AXES + 1)
    excess = residuals @ vectors * (1 - np.sqrt(variances[-1] / variances))  # of the major axes
    weights = _inverse_squared_radii(residuals - excess @ vectors.T, constant)
    centre = (weights * constant) @ residuals / (weights @ constant**2)
    rows = (residuals - np.outer(constant, centre)) * np.sqrt(weights)[:, None]
    variances, vectors = _principal(rows, count)
    return variances, residuals @ vectors, rows @ (vectors / variances) * np.sqrt(weights)[:, None]


def _inverse_squared_radii(points: Floats, constant: Floats) -> Floats:
    """About the centre that they give as weights."""
    lengths, centre = np.vecdot(points, points), np.zeros(points.shape[1])
    for _ in range(constants.MEDIAN_STEPS):
        squares = lengths - constant * (2 * (points @ centre) - constant * (centre @ centre))
        least = np.quantile(squares, constants.NEAREST_SHARE)
        weights = 1 / (squares.clip(least) + 1e-6 * squares.mean() + 1e-100)
        centre = (weights * constant) @ points / (weights @ constant**2)
    return weights


def _principal(rows: Floats, count: int) -> tuple[Floats, Floats]:
    is_wide = rows.shape[1] > len(rows)
    variances, vectors = descending_eigh(rows @ rows.T if is_wide else rows.T @ rows)
    variances, vectors = variances[:count].clip(0) + 1e-9 * variances[0] + 1e-30, vectors[:, :count]
    return variances, rows.T @ vectors / np.sqrt(variances) if is_wide else vectors

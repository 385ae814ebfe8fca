"""Shrinkage of a fit towards the linear estimate, which keeps weak signals stable."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.ordering import r_squared
from metricsdr.reduction.index.search import n_parameters


def shrunk(linear: Floats, B: Floats, shrinkage: float) -> Floats:
    """B moved that share of the way to the span of the leading linear directions."""
    target = linear[:, : B.shape[1]]
    target = target @ nearest_orthonormal(target.T @ B)
    return nearest_orthonormal(B + shrinkage * (target - B))


def shrinkage_weight(data: IndexData, linear: Floats, B: Floats, influence: Floats) -> float:
    """High only if B is imprecise, and beats the linear estimate by less than chance would."""
    n, p, d = influence.shape
    error = np.sqrt((influence**2).sum() / d) * (1 + c.SMALL_SAMPLE / n)
    if not (need := np.interp(error, c.IMPRECISE, (0, c.MOST_SHRINKAGE))):
        return 0.0
    gain = IndexModel(data, shrunk(linear, B, 1)).deviance - IndexModel(data, B).deviance
    # Chance does more for a link with more indices, fewer subjects, more noise and more predictors.
    scope = (d + c.SMALL_SAMPLE / n) * (1 - r_squared(data, B))
    scope *= 1 + (p / n / c.CROWDED) ** c.CROWDING_POWER
    return float(np.interp(gain / (n_parameters(B) * scope), c.CHANCE_GAIN, (need, 0)))

"""The final directions: a fit to the bounded scores, averaged with one to the plain coordinates.

The scores show any kind of link and withstand any noise. Where the predictors only move the
response's centre and the noise is well behaved, its principal coordinates alone are more precise.
"""

from dataclasses import dataclass, replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import GaussNewton, refined


@dataclass(frozen=True)
class Estimate:
    """Orthonormal directions (p, d), and each subject's influence on them (n, p, d)."""

    B: Floats
    influence: Floats


def final_fit(
    data: IndexData, coordinates: Floats, start: Floats, for_intervals: bool = False
) -> tuple[Floats, Estimate]:
    """The fit to the scores alone, and the average of the two fits."""
    data = replace(data, least_gain=c.FINAL_VARIATE_GAIN)
    robust = _weighted_fit(data, start, for_intervals)
    robust = replace(robust, influence=robust.influence * (1 + c.SCORES_OVERFIT / len(data.Z)))
    if not coordinates.size or start.shape[1] == len(start):
        return robust.B, robust
    plain = replace(data, scores=coordinates, noise_floor=c.COORDINATE_NOISE_FLOOR, quadratic=True)
    return robust.B, _averaged(robust, _weighted_fit(plain, robust.B, for_intervals))


def _weighted_fit(data: IndexData, start: Floats, for_intervals: bool) -> Estimate:
    model = refined(IndexModel(data, start), c.FINAL_STEPS, c.FINAL_TOLERANCE, reweight=True)
    influence = GaussNewton(model).influence() / model.flattening()
    if for_intervals:  # twice, since the first leave-one-out steps are themselves too short
        influence *= _overfit(model, influence * _overfit(model, influence))
    return Estimate(model.B, influence)


def _overfit(model: IndexModel, influence: Floats) -> float:
    """How much steeper the link is than at each subject's leave-one-out indices; at least 1.

    Many loadings can move the subjects onto wiggles of the link, and the wiggles then make the
    loadings look precise. They vanish once no subject has helped to place itself.
    """
    Z = model.data.Z - np.einsum("np,npd->nd", model.data.Z, influence) @ model.B.T
    held_out = IndexModel(replace(model.data, Z=Z), model.B, model.smoother.weights)
    return max(_steepness(model) / _steepness(held_out), 1)


def _steepness(model: IndexModel) -> float:
    return ((model.slopes() ** 2).sum() + 1e-12) / ((model.fitted**2)[:, model.kept].sum() + 1e-12)


def _averaged(robust: Estimate, plain: Estimate) -> Estimate:
    """The average of least variance, but never many standard errors from the robust fit."""
    rotation = nearest_orthonormal(plain.B.T @ robust.B)
    shift, influence = plain.B @ rotation - robust.B, plain.influence @ rotation
    gap = robust.influence - influence
    share = np.vdot(robust.influence, gap) / (np.vdot(gap, gap) + 1e-300)
    allowed = c.MOST_SHIFT * (robust.influence**2).sum() + 1e-300
    share = np.clip(share, 0, 1) * allowed / max(allowed, (shift**2).sum())
    B = nearest_orthonormal(robust.B + share * shift)
    return Estimate(B, robust.influence - share * gap)

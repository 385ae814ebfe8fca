"""Intervals for shares that hold at zero, with uneven noise, and under dependence.

A share plus what chance adds to it is a sum of squares. It is taken to be a scaled non-central χ²,
whose variance is linear in the true share: the slope comes from the subjects' influences, and the
intercept from the size and the dimension of the noise. The interval inverts that law.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from metricsdr.core.arrays import Floats
from metricsdr.core.resampling import Units
from metricsdr.data.dependence import Dependence
from metricsdr.inference.effects.shapley import Models, Path
from metricsdr.model import constants

_ORDERS = 12
_BLOCKS = 10
_HALVINGS = 24


@dataclass(frozen=True)
class Subjects:
    """A row for each: of the columns Z, of G·Z, and of G's diagonal."""

    Z: Floats
    product: Floats
    diagonal: Floats


def share_intervals(
    shares: Floats,
    models: Models,
    subjects: Subjects,
    dependence: Dependence,
    dimension: float,
    rng: np.random.Generator,
) -> Floats:
    """The 95% limits of each of `shares`, which are net of chance, and then of their sum.

    `dimension` is the number of equal axes that the noise is worth.
    """
    steps = [_steps(path, models, subjects) for path in models.paths(rng, _ORDERS)]
    influence, chance, uneven, used, columns = (
        _with_total(np.mean(each, axis=0)) for each in zip(*steps, strict=True)
    )
    shares, columns = _with_total(shares), np.maximum(columns, 1e-9)
    influence -= np.outer(subjects.diagonal, influence.sum(axis=0))
    variance = (influence**2).sum(axis=0) + 1e-300
    by_blocks, freedom = _block_variance(influence, dependence)
    # A survey's weights are in the influences already.
    modelled = 1 if dependence.survey else np.maximum(used / columns, 1)
    design_effect = np.maximum(by_blocks / variance, modelled)
    chance = np.maximum(chance, 1e-14)
    seen = np.maximum(shares + chance, 1e-14)
    # A share below chance says little of the slope, which is then that of pure noise.
    slope = np.maximum(
        design_effect * variance / seen, 4 * chance / (columns * dimension) * (shares < chance)
    )
    # A variance that a few subjects make up is no surer than one from a few blocks.
    squares = influence**2 / variance
    effective = 2 / np.maximum((squares**2).sum(axis=0) - 1 / len(squares), 1e-12)
    freedom = min(freedom, (models.freedom - columns[-1]) * dimension)
    quantile = stdtrit(np.minimum(effective, max(freedom, 1)), 0.975)
    widest = np.maximum(chance, uneven) * design_effect / modelled
    lower = _limit(seen, widest, slope, columns * dimension, quantile)
    upper = _limit(np.maximum(seen, chance), chance, slope, columns * dimension, -quantile)
    return np.array([lower, upper])


def _with_total(values: Floats) -> Floats:
    return np.concatenate([values, values.sum(axis=-1, keepdims=True)], axis=-1)


def _steps(path: Path, models: Models, subjects: Subjects) -> list[Floats]:
    """For each predictor as it enters: every subject's part in its gain; the gain that chance gives
    with even noise, and with the noise as it is; the freedom that it uses; and its columns."""
    Q, B = subjects.Z @ path.rotation, path.rotation.T @ models.explained @ path.rotation
    gains, used = B.diagonal(), path.diagonal(models.noise)
    # How much each column lowers each subject's squared residual.
    lowered = Q * (2 * subjects.product @ path.rotation - Q @ (2 * np.triu(B, 1) + np.diag(gains)))
    left = np.maximum(models.freedom - used.cumsum(), 1)
    scale, unexplained = models.freedom / left, np.maximum(1 - gains.cumsum(), 0)
    chance = scale * used * unexplained / left
    squares = Q * Q
    leverage = np.minimum(squares.cumsum(axis=1) + 1 / len(Q), constants.MOST_LEVERAGE)
    noise = (subjects.diagonal[:, None] - lowered.cumsum(axis=1)) / (1 - leverage)
    uneven = scale * used * np.vecdot(squares.T, noise.T)
    by_column = lowered * scale, chance, uneven, used, np.ones(len(used))
    return [path.totals(values, models.count) for values in by_column]


def _block_variance(influence: Floats, dependence: Dependence) -> tuple[Floats, float]:
    """The variance of each column's sum from nearly independent blocks, and its freedom.

    Where dates cross groups or places, what the periods add is counted too.
    """

    def by(blocks: Units) -> Floats:
        return (blocks.totals(influence) ** 2).sum(axis=0) * blocks.count / max(blocks.count - 1, 1)

    if survey := dependence.survey:
        units, contrasts = survey.contrasts(dependence.sample(len(influence)), constants.MOST_UNITS)
        return ((contrasts @ units.totals(influence)) ** 2).sum(axis=0), survey.freedom
    if dependence.independent:
        return (influence**2).sum(axis=0), len(influence) - 1
    blocks = dependence.blocks(_BLOCKS)
    if dependence.dates is None or len(dependence.kinds) == 1:
        return by(blocks), blocks.count - 1
    periods = replace(dependence, groupings={}, coordinates=None).blocks(_BLOCKS)
    added = np.maximum(by(periods) - (influence**2).sum(axis=0), 0)
    return by(blocks) + added, min(blocks.count, max(periods.count, _BLOCKS)) - 1


def _limit(seen: Floats, chance: Floats, slope: Floats, freedom: Floats, z: Floats) -> Floats:
    """The true share at which the one seen has the normal score z, by bisection of its root."""
    low, high = np.zeros(len(seen)), np.ones(len(seen))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        share = middle**2
        scale = (slope * share + 2 * chance**2 / freedom) / (2 * chance + 4 * share)
        above = _normal_score(seen / scale, chance / scale, share / scale) > z
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    return np.where(z > 0, low, high) ** 2


def _normal_score(x: Floats, freedom: Floats, shift: Floats) -> Floats:
    """Of a non-central χ², by Sankaran's (1963) approximation."""
    mean, half_variance = freedom + shift, freedom + 2 * shift
    h = 1 - 2 / 3 * mean * (freedom + 3 * shift) / half_variance**2
    p, m = np.minimum(half_variance / mean**2, 2), (h - 1) * (1 - 3 * h)
    centre = 1 + h * p * (h - 1 - (2 - h) * m * p / 2)
    return ((x / mean) ** h - centre) / (h * np.sqrt(2 * p) * (1 + m * p / 2))

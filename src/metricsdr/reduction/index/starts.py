"""What first and second moments of the predictors say: starts, an order, and a test."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import betaincc, chdtrc

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index.model import IndexModel, Sample, complement
from metricsdr.reduction.products import gram
from metricsdr.reduction.spectral.base import descending_eigh

_LEVERAGE_SCALE = 2.0
_RIDGE = 1.5
_EVENING = 0.05
_RANK_FLOOR = 0.01
_LEADING = 3
_SHARPENING_STEPS = 3


def _evened(features: Floats) -> Floats:
    """All but the smallest features brought to one size."""
    return features / np.sqrt(features.var(axis=0) + _EVENING)


def moment_directions(sample: Sample, curved: Floats | None = None) -> Floats:
    """All p directions by reduced-rank ridge regression, with high leverage weighted down.

    This is stable but blind to symmetric links, except along the orthonormal columns of `curved`,
    where quadratic effects count too.
    """
    n, p = sample.Z.shape
    weights = 1 / (_LEVERAGE_SCALE + (sample.Z**2).mean(axis=1))
    weights /= weights.mean()
    Z, features = (V - weights @ V / n for V in (sample.Z, sample.features))
    covariance, cross = Z.T * weights @ Z / n, Z.T * weights @ features / n
    effects = cross @ cross.T
    if curved is not None:
        axes = curved @ _inverse_root(curved.T @ covariance @ curved)
        residuals = features - Z @ np.linalg.solve(covariance, cross)
        curvatures = _second_moments(Z @ axes, weights[:, None] * residuals)
        effects += gram(curvatures @ axes.T @ covariance) / 2
    ridge = _RIDGE * p / n * sample.metric
    return np.linalg.qr(eigh(effects, covariance + ridge)[1][:, ::-1])[0]


def by_importance(sample: Sample, B: Floats) -> Floats:
    """B rotated so that the directions with the largest linear and quadratic effects lead."""
    within = Sample(sample.Z @ B, sample.features, B.T @ sample.metric @ B)
    return B @ moment_directions(within, np.eye(B.shape[1]))


def starts(sample: Sample, model: IndexModel | None, breadth: int) -> list[Floats]:
    """Guesses at one more direction than the model has, from what it leaves unexplained."""
    if model is None:
        B: Floats = np.zeros((sample.Z.shape[1], 0))
        targets = [_evened(sample.features)]
    else:
        # A new direction may only scale or bend the effect of the old ones.
        products = model.residuals[:, :_LEADING, None] * model.fitted[:, None, :_LEADING]
        B, targets = model.B, [model.residuals, products.reshape(len(products), -1)]
        targets.append(np.trace(products, axis1=1, axis2=2)[:, None])
    rest = complement(B)
    W, root = _bounded(sample.Z @ rest)
    guesses = [_leading(gram(target.T @ W)) for target in targets[:2]]
    for target in targets:
        moments = _second_moments(W, target)
        leading, *others = descending_eigh(gram(moments))[1].T[:breadth]
        guesses += [_sharpened(moments, leading), *([leading, *others] if others else [])]
    return [np.linalg.qr(np.column_stack([B, rest @ root @ guess]))[0] for guess in guesses]


def linear_rank(sample: Sample) -> int:
    """How many canonical correlations of predictors and features lie well above those of noise."""
    (n, p), features = sample.Z.shape, sample.features
    covariance = features.T @ features / n + _RANK_FLOOR * np.eye(features.shape[1])
    correlations = _bounded(sample.Z)[0].T @ features @ _inverse_root(covariance) / n
    largest_by_chance = (np.sqrt(p) + np.sqrt(features.shape[1])) ** 2 / n
    return int((np.linalg.svdvals(correlations) ** 2 > largest_by_chance).sum())


def independence_pvalue(sample: Sample) -> float:
    """Are the features uncorrelated with the predictors, and with their squares and products?

    Each sum of squared covariances is referred to a scaled χ², and the leading feature has an F
    test; Bonferroni joins the three.
    """
    W, features = _bounded(sample.Z)[0], _evened(sample.features)
    n, p = W.shape
    few = W[:: -(-n // 1000)]
    centred = (few @ few.T) ** 2
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    square = ((centred**2).sum() - (centred.diagonal() ** 2).sum()) / (len(few) * (len(few) - 1))
    quadratic = np.mean((W**2).sum(axis=1) ** 2) - p, square
    covariance = features.T @ features / (n - 1)

    def pvalue(statistic: float, trace: float, square: float) -> float:
        mean, half_variance = trace * covariance.trace(), square * (covariance**2).sum()
        if min(trace, square) < 1e-9:  # the square of a lone balanced binary predictor
            return 1.0
        return chdtrc(mean**2 / half_variance, statistic * mean / half_variance)

    # A projection onto p of the n − 1 dimensions varies less, the more of them it takes.
    first = pvalue(((W.T @ features) ** 2).sum() / n, p, p * (n - 1 - p) / (n + 1))
    second = pvalue(n * (_second_moments(W, features) ** 2).sum(), *quadratic)
    # With few subjects a predictor, the minor features can drown a strong link in the leading one.
    share = ((W.T @ features[:, 0]) ** 2).sum() / (n * features[:, 0] @ features[:, 0])
    leading = betaincc(p / 2, (n - 1 - p) / 2, min(share, 1)) if n > p + 1 else 1.0
    return min(first / 0.45, second / 0.45, leading / 0.1, 1.0)


def _bounded(Z: Floats) -> tuple[Floats, Floats]:
    """Rows shrunk to nearly one length, so that heavy tails do no harm, and whitened again."""
    shrunk = Z / np.sqrt((Z**2).mean(axis=1, keepdims=True) + 0.2)
    shrunk -= shrunk.mean(axis=0)
    root = _inverse_root(shrunk.T @ shrunk / len(Z))
    return shrunk @ root, root


def _inverse_root(covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(np.maximum(values, 1e-12)) @ vectors.T


def _second_moments(W: Floats, targets: Floats) -> Floats:
    """Cov(t, wwᵀ) for each column t of the targets."""
    return np.array([W.T * (target - target.mean()) @ W for target in targets.T]) / len(W)


def _leading(matrix: Floats) -> Floats:
    return descending_eigh(matrix)[1][:, 0]


def _sharpened(moments: Floats, direction: Floats) -> Floats:
    """Climb Σ (vᵀ M v)², which unlike Σ M² ignores the targets that are only noise."""
    for _ in range(_SHARPENING_STEPS):
        direction = _leading(np.tensordot(moments @ direction @ direction, moments, axes=1))
    return direction

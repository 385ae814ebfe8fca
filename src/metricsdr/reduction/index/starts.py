"""What first and second moments of the predictors say: starts, an order, and a test."""

import numpy as np
from scipy.linalg import eigh
from scipy.special import betaincc, chdtrc

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.model import IndexData, IndexModel, complement
from metricsdr.reduction.products import gram
from metricsdr.reduction.spectral.base import descending_eigh


def _equalised(scores: Floats) -> Floats:
    """All but the smallest scores brought to one size."""
    return scores / np.sqrt(scores.var(axis=0) + c.SCALING_FLOOR)


def moment_directions(data: IndexData, curved: Floats | None = None) -> Floats:
    """All p directions by reduced-rank ridge regression, with high leverage weighted down.

    This is stable but blind to symmetric links, except along the orthonormal columns of `curved`,
    where quadratic effects count too.
    """
    n, p = data.Z.shape
    weights = 1 / (c.LEVERAGE_SCALE + (data.Z**2).mean(axis=1))
    weights /= weights.mean()
    Z, scores = (V - weights @ V / n for V in (data.Z, data.scores))
    covariance, cross = Z.T * weights @ Z / n, Z.T * weights @ scores / n
    effects = cross @ cross.T
    if curved is not None:
        axes = curved @ _inverse_root(curved.T @ covariance @ curved)
        residuals = scores - Z @ np.linalg.solve(covariance, cross)
        curvatures = _second_moments(Z @ axes, weights[:, None] * residuals)
        effects += gram(curvatures @ axes.T @ covariance) / 2
    ridge = c.RIDGE * p / n * data.precision
    return np.linalg.qr(eigh(effects, covariance + ridge)[1][:, ::-1])[0]


def by_importance(data: IndexData, B: Floats) -> Floats:
    """B rotated so that the directions with the largest linear and quadratic effects lead."""
    within = IndexData(data.Z @ B, data.scores, B.T @ data.precision @ B)
    return B @ moment_directions(within, np.eye(B.shape[1]))


def starts(data: IndexData, model: IndexModel | None, breadth: int) -> list[Floats]:
    """Guesses at one more direction than the model has, from what it leaves unexplained."""
    if model is None:
        B: Floats = np.zeros((data.Z.shape[1], 0))
        targets = [_equalised(data.scores)]
    else:
        # A new direction may only scale or bend the effect of the old ones.
        products = (
            model.residuals[:, : c.LEADING_VARIATES, None]
            * model.fitted[:, None, : c.LEADING_VARIATES]
        )
        B, targets = model.B, [model.residuals, products.reshape(len(products), -1)]
        targets.append(np.trace(products, axis1=1, axis2=2)[:, None])
    rest = complement(B)
    W, root = _bounded(data.Z @ rest)
    guesses = [_leading(gram(target.T @ W), 1) for target in targets[:2]]
    guesses += [_leading(gram(_second_moments(W, target)), breadth) for target in targets]
    return [
        np.linalg.qr(np.column_stack([B, rest @ root @ guess]))[0] for guess in np.vstack(guesses)
    ]


def linear_rank(data: IndexData) -> int:
    """How many canonical correlations of predictors and scores lie well above those of noise."""
    (n, p), scores = data.Z.shape, data.scores
    covariance = scores.T @ scores / n + c.RANK_FLOOR * np.eye(scores.shape[1])
    correlations = _bounded(data.Z)[0].T @ scores @ _inverse_root(covariance) / n
    largest_by_chance = (np.sqrt(p) + np.sqrt(scores.shape[1])) ** 2 / n
    return int((np.linalg.svdvals(correlations) ** 2 > largest_by_chance).sum())


def independence_pvalue(data: IndexData) -> float:
    """Are the scores uncorrelated with the predictors, and with their squares and products?

    Each sum of squared covariances is referred to a scaled χ², and the leading score has an F
    test; Bonferroni joins the three.
    """
    W, scores = _bounded(data.Z)[0], _equalised(data.scores)
    n, p = W.shape
    few = W[:: -(-n // 1000)]
    centred = (few @ few.T) ** 2
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    square = ((centred**2).sum() - (centred.diagonal() ** 2).sum()) / (len(few) * (len(few) - 1))
    quadratic = np.mean((W**2).sum(axis=1) ** 2) - p, square
    covariance = scores.T @ scores / (n - 1)

    def pvalue(statistic: float, trace: float, square: float) -> float:
        mean, half_variance = trace * covariance.trace(), square * (covariance**2).sum()
        if min(trace, square) < 1e-9:  # the square of a lone balanced binary predictor
            return 1.0
        return chdtrc(mean**2 / half_variance, statistic * mean / half_variance)

    # A projection onto p of the n − 1 dimensions varies less, the more of them it takes.
    first = pvalue(((W.T @ scores) ** 2).sum() / n, p, p * (n - 1 - p) / (n + 1))
    second = pvalue(n * (_second_moments(W, scores) ** 2).sum(), *quadratic)
    # With few subjects a predictor, the minor scores can drown a strong link in the leading one.
    share = ((W.T @ scores[:, 0]) ** 2).sum() / (n * scores[:, 0] @ scores[:, 0])
    leading = betaincc(p / 2, (n - 1 - p) / 2, min(share, 1)) if n > p + 1 else 1.0
    return min(first / 0.45, second / 0.45, leading / 0.1, 1.0)


def _bounded(Z: Floats) -> tuple[Floats, Floats]:
    """Rows shrunk to nearly one length, so that heavy tails do no harm, and whitened again."""
    shrunk = Z / np.sqrt((Z**2).mean(axis=1, keepdims=True) + c.LENGTH_OFFSET)
    shrunk -= shrunk.mean(axis=0)
    root = _inverse_root(shrunk.T @ shrunk / len(Z))
    return shrunk @ root, root


def _inverse_root(covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(np.maximum(values, 1e-12)) @ vectors.T


def _second_moments(W: Floats, targets: Floats) -> Floats:
    """Cov(t, wwᵀ) for each column t of the targets."""
    return np.array([W.T * (target - target.mean()) @ W for target in targets.T]) / len(W)


def _leading(matrix: Floats, count: int) -> Floats:
    return descending_eigh(matrix)[1].T[:count]

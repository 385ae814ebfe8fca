"""What first and second moments of the predictors say: a linear estimate, and starts."""

import numpy as np
from scipy.linalg import eigh

from metricsdr.core.arrays import Floats
from metricsdr.core.linear import descending_eigh, inverse_root
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import complement
from metricsdr.reduction.products import gram


def _equalised(scores: Floats) -> Floats:
    """All but the smallest scores brought to one size."""
    return scores / np.sqrt(scores.var(axis=0) + c.SCALING_FLOOR)


def moment_directions(data: IndexData, curved: Floats | None = None) -> Floats:
    """All p directions by reduced-rank ridge regression, with outlying subjects weighted down.

    This is stable but blind to symmetric links, except along the orthonormal columns of `curved`,
    where quadratic effects count too.
    """
    n, p = data.Z.shape
    weights = 1 / (c.LEVERAGE_SCALE + (data.Z**2).mean(axis=1))
    misfit = (_regression(data, weights)[-1] ** 2).sum(axis=1) + 1e-12
    weights /= c.RESIDUAL_SCALE + misfit / np.median(misfit)
    weights /= weights.mean()
    Z, covariance, cross, residuals = _regression(data, weights)
    effects = cross @ cross.T
    if curved is not None:
        axes = curved @ inverse_root(curved.T @ covariance @ curved)
        effects += gram(_curvatures(Z @ axes, residuals, weights) @ axes.T @ covariance)
    ridge = c.RIDGE * p / n * data.precision
    return np.linalg.qr(eigh(effects, covariance + ridge)[1][:, ::-1])[0]


def _regression(data: IndexData, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Weighted: the centred predictors, their covariance, that with the scores, and residuals."""
    shares = weights / weights.sum()
    Z, scores = (V - shares @ V for V in (data.Z, data.scores))
    covariance, cross = Z.T * shares @ Z, Z.T * shares @ scores
    # A resample may leave a rare predictor constant.
    slopes = np.linalg.solve(covariance + 1e-12 * np.eye(len(cross)), cross)
    return Z, covariance, cross, scores - Z @ slopes


def _curvatures(indices: Floats, residuals: Floats, weights: Floats) -> Floats:
    """Cov(r, uuᵀ) for each residual r, per standard deviation of the products uuᵀ.

    Their variance is 2 for normal indices, and far more for a rare level or a heavy tail.
    """
    n, d = indices.shape
    products = (indices[:, :, None] * indices[:, None] - np.eye(d)).reshape(n, -1)
    root = inverse_root(products.T * weights @ products / n, least=2)
    return (residuals.T * weights @ products @ root / n).reshape(-1, d, d)


def starts(data: IndexData, model: IndexModel | None, breadth: int) -> list[Floats]:
    """Guesses at one more direction than the model has, from what it leaves unexplained."""
    if model is None:
        B: Floats = np.zeros((data.Z.shape[1], 0))
        targets = [_equalised(data.scores)]
    else:
        # A new direction may only scale or bend the effect of the old ones.
        leading = slice(c.LEADING_VARIATES)
        products = model.residuals[:, leading, None] * model.fitted[:, None, leading]
        B, targets = model.B, [model.residuals, products.reshape(len(products), -1)]
        targets.append(np.trace(products, axis1=1, axis2=2)[:, None])
    rest = complement(B)
    W, root = _bounded(data.Z @ rest)
    guesses = [_leading(gram(target.T @ W), 1) for target in targets[:2]]
    guesses += [_leading(gram(_second_moments(W, target)), breadth) for target in targets]
    return [
        np.linalg.qr(np.column_stack([B, rest @ root @ guess]))[0] for guess in np.vstack(guesses)
    ]


def linear_rank(data: IndexData, strict: bool) -> int:
    """How many canonical correlations of predictors and scores lie above those of noise."""
    (n, p), scores = data.Z.shape, data.scores
    floor = c.STRICT_RANK_FLOOR if strict else c.RANK_FLOOR
    covariance = scores.T @ scores / n + floor * np.eye(scores.shape[1])
    correlations = _bounded(data.Z)[0].T @ scores @ inverse_root(covariance) / n
    a, b = p / n, min(scores.shape[1] / n, 1 - p / n)
    # The edge of Wachter's (1980) law. The strict bound lies higher, the fewer the subjects.
    edge = np.sqrt(a) + np.sqrt(b) if strict else np.sqrt(a * (1 - b)) + np.sqrt(b * (1 - a))
    return int((np.linalg.svdvals(correlations) > edge).sum())


def _bounded(Z: Floats) -> tuple[Floats, Floats]:
    """Rows shrunk to nearly one length, so that heavy tails do no harm, and whitened again."""
    shrunk = Z / np.sqrt((Z**2).mean(axis=1, keepdims=True) + c.LENGTH_OFFSET)
    shrunk -= shrunk.mean(axis=0)
    root = inverse_root(shrunk.T @ shrunk / len(Z))
    return shrunk @ root, root


def _second_moments(W: Floats, targets: Floats) -> Floats:
    """Cov(t, wwᵀ) for each column t of the targets."""
    return np.array([W.T * (target - target.mean()) @ W for target in targets.T]) / len(W)


def _leading(matrix: Floats, count: int) -> Floats:
    return descending_eigh(matrix)[1].T[:count]

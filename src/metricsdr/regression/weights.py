"""The weights of Petersen & Müller's Fréchet regression, on whitened predictors."""

import numpy as np
from scipy.spatial.distance import cdist

from metricsdr.core.arrays import Floats, Rows
from metricsdr.geometry.embedding import Embedding
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.products import packed_products, unpacked

_MOST_FOR_VALIDATION = 600
_BANDWIDTHS = np.geomspace(0.03, 30, 22)


def global_weights(Z: Floats, at: Floats) -> Floats:
    """(1 + zᵀz_i) / n, a row for each point: with these, the mean of vectors is least squares."""
    return (1 + at @ Z.T) / len(Z)


def local_weights(Z: Floats, at: Floats, bandwidth: float, squares: Floats | None = None) -> Floats:
    """Local linear weights under a Gaussian kernel. Infinite `squares` exclude pairs."""
    p = Z.shape[1]
    squares = cdist(at, Z, "sqeuclidean") if squares is None else squares
    # Where subjects are sparse, the kernel widens until it reaches enough of them to fit a plane.
    reach = min(2 * p + 2, np.isfinite(squares).sum(axis=1).min()) - 1
    widths = np.maximum(bandwidth**2, np.partition(squares, reach, axis=1)[:, [reach]] / 4)
    kernel = np.exp(-np.minimum(squares / (2 * widths), 100))
    kernel /= kernel.sum(axis=1, keepdims=True)
    centres = kernel @ Z
    spread = unpacked(kernel @ packed_products(Z, len(at)), p)
    spread += 1e-9 * np.eye(p) - centres[:, :, None] * centres[:, None, :]
    tilt = np.linalg.solve(spread, (at - centres)[..., None])[..., 0]
    weights = kernel * (1 + tilt @ Z.T - (tilt * centres).sum(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def validated_bandwidth(problem: Problem, groups: Rows) -> float:
    """The bandwidth that best predicts each left-out group's MDS scores."""
    rows = problem.sample(_MOST_FOR_VALIDATION)
    Z, scores = problem.Z[rows], Embedding(problem.geometry.take(rows)).coordinates(40)
    squares = cdist(Z, Z, "sqeuclidean")
    squares[groups[rows, None] == groups[rows]] = np.inf
    errors = [
        np.linalg.norm(local_weights(Z, Z, h, squares) @ scores - scores) for h in _BANDWIDTHS
    ]
    # The best bandwidth shrinks like n^(−1/(p + 4)).
    shrink = (len(rows) / len(problem.Z)) ** (1 / (Z.shape[1] + 4))
    # Errors this close differ by chance, and the smoother fit is the safer one.
    return float(_BANDWIDTHS[np.array(errors) <= 1.005 * min(errors)][-1] * shrink)

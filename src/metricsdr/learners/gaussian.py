"""A Gaussian process with a length for each predictor, tuned by marginal likelihood.

The kernel is the rational quadratic (1 + r²/2α)^(−α), which spans rough and very smooth functions.
It is evaluated against a fixed number of centres, so the cost is linear in n. They are drawn from a
normal distribution like that of the rows, so none of them is a subject.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.learners.base import NOISE_FLOOR, Training
from metricsdr.learners.ridge import Ridge

_TUNING_ROWS, _TUNING_CENTRES, _TUNING_AXES, _TUNING_STEPS = 1500, 80, 5, 20
_MOST_ROWS, _CENTRES = 20_000, 200
_ROWS_AT_ONCE = 4096
_JITTER = 1e-8
_USUAL_ALPHA, _STRETCH = 3.0, 10
_SCALE_PRIOR, _LOG_ALPHA_PRIOR = 0.5, 2.0  # standard deviations
_USUAL_NOISE = 0.2  # of the first axis's variance


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """r is the distance from U[:, columns] · scales to a centre."""

    columns: Rows
    scales: Floats
    centres: Floats
    alpha: float
    coefficients: Floats
    intercept: Floats

    def predict(self, U: Floats) -> Floats:
        points = U[:, self.columns] * self.scales
        runs = spans(len(U), _ROWS_AT_ONCE)
        kernels = (_kernel(points[run], self.centres, self.alpha)[0] for run in runs)
        return np.vstack([kernel @ self.coefficients for kernel in kernels]) + self.intercept


def gaussian_process(training: Training) -> GaussianProcess:
    training, columns = training.at_most(_MOST_ROWS), training.inputs.symmetric
    scales, alpha = _tuned(training.at_most(_TUNING_ROWS), columns)
    points = training.U[:, columns] * scales
    centres = _drawn_like(points, round(_CENTRES * training.effort), training.seed)
    kernel = _kernel(points, centres, alpha)[0]
    root = _inverse_root(_kernel(centres, centres, alpha)[0])
    slopes, intercept = Ridge(kernel @ root.T, training.Y, training.redundancy).solve()
    return GaussianProcess(columns, scales, centres, alpha, root.T @ slopes, intercept)


def _drawn_like(points: Floats, count: int, seed: int) -> Floats:
    mean = points.mean(axis=0)
    _, sizes, axes = np.linalg.svd((points - mean) / np.sqrt(len(points)), full_matrices=False)
    return (
        mean + np.random.default_rng(seed).normal(size=(count, len(mean))) @ axes.T * sizes @ axes
    )


def _kernel(points: Floats, centres: Floats, alpha: float) -> tuple[Floats, Floats]:
    base = 1 + cdist(points, centres, "sqeuclidean") / (2 * alpha)
    return np.exp(-alpha * np.log(base)), base


def _inverse_root(kernel: Floats) -> Floats:
    return lapack.dtrtri(np.linalg.cholesky(kernel + _JITTER * np.eye(len(kernel))), lower=1)[0]


def _tuned(training: Training, columns: Rows) -> tuple[Floats, float]:
    data = training.U[:, columns], training.Y[:, :_TUNING_AXES], training.redundancy
    start = np.append(np.full(len(columns), 0.7 / np.sqrt(len(columns))), 0)
    options = {"maxfun": _TUNING_STEPS, "ftol": 1e-12, "gtol": 1e-4}
    return _unpacked(minimize(_loss, start, data, "L-BFGS-B", jac=True, options=options).x)


def _unpacked(parameters: Floats) -> tuple[Floats, float]:
    """The scales and α, whose logarithm is stretched so that one step suits both."""
    return parameters[:-1], _USUAL_ALPHA * float(np.exp(np.clip(_STRETCH * parameters[-1], -6, 6)))


def _loss(parameters: Floats, Z: Floats, Y: Floats, redundancy: float) -> tuple[float, Floats]:
    """−log posterior for each row, and its gradient. Each output has its own signal and noise."""
    scales, alpha = _unpacked(parameters)
    points = Z * scales
    centres = evenly(np.arange(len(Z)), _TUNING_CENTRES)
    kernel, base = _kernel(points, points[centres], alpha)
    root = _inverse_root(kernel[centres])
    ridge = Ridge(kernel @ root.T, Y, redundancy)
    totals = ridge.total.diagonal()
    floor = NOISE_FLOOR * _USUAL_NOISE * totals.max()
    deviances, left = ridge.deviances(ridge.projected, totals + floor)
    best = deviances.argmin(axis=0), np.arange(Y.shape[1])

    # The chain rule, back from the features to the kernel, the points and the scales.
    factors, vectors, features = ridge.factors[best[0]].T, ridge.vectors, ridge.features
    slopes = vectors @ (factors * ridge.projected / np.sqrt(ridge.values)[:, None])
    by_features = features @ (vectors * (factors.sum(axis=1) / ridge.values) @ vectors.T)
    by_features -= (ridge.Y - features @ slopes) * (ridge.freedom / left[best]) @ slopes.T
    by_kernel = by_features @ root
    by_kernel[centres] -= root.T @ (features.T @ by_kernel) / 2
    by_kernel *= kernel
    by_squares = -0.5 * by_kernel / base
    by_alpha = alpha * (by_kernel.sum() + 2 * by_squares.sum() - np.vdot(by_kernel, np.log(base)))
    by_points = by_squares.sum(axis=1)[:, None] * points - by_squares @ points[centres]
    by_points[centres] += by_squares.sum(axis=0)[:, None] * points[centres] - by_squares.T @ points
    gradient = np.append(2 * (Z * by_points).sum(axis=0), _STRETCH * by_alpha)

    precision = np.append(np.full(len(scales), 1 / _SCALE_PRIOR), _STRETCH / _LOG_ALPHA_PRIOR) ** 2
    deviance = (deviances[best] - ridge.freedom * np.log(totals + floor)).sum()
    loss = (deviance + precision @ parameters**2) / 2
    return loss / len(Z), (gradient + precision * parameters) / len(Z)

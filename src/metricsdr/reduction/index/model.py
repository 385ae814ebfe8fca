"""The model scores = g(Z B) + noise, with g smooth, and its fit over orthonormal B."""

from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.smoothing import Smoother


@dataclass(frozen=True)
class IndexData:
    """Whitened predictors and response scores, a row for each subject.

    `precision` is the inverse of the predictors' correlation matrix, so bᵀ·precision·b is the sum
    of the squared standardised loadings of a direction b.
    """

    Z: Floats
    scores: Floats
    precision: Floats
    noise_floor: float = field(default_factory=lambda: c.NOISE_FLOOR)


class IndexModel:
    """The best link for given orthonormal directions B. A lower `deviance` is a better B.

    `fitted` and `residuals` have a column for each canonical variate, in units of its noise, and
    `kept` marks the variates that the indices predict.
    """

    def __init__(self, data: IndexData, B: Floats, weights: Floats | None = None) -> None:
        n = len(data.Z)
        self.data, self.B = data, B
        self.smoother = Smoother(data.Z @ B, np.ones(n) if weights is None else weights)
        variates = _canonical_variates(self.smoother, data)
        smooth = self.smoother.fit(variates, 1.0)
        self.kept = smooth.deviance <= max(-c.LEAST_VARIATE_GAIN, smooth.deviance.min())
        self.kept[c.SPARE_VARIATES + B.shape[1] :] = False
        self.deviance = float(smooth.deviance[self.kept].sum())
        noise = np.sqrt(smooth.unexplained / n)
        self._factors = smooth.factors[:, self.kept]
        self._coordinates = smooth.coordinates / noise
        self.fitted = self.smoother.U @ self._coordinates
        self.residuals = variates / noise - self.fitted

    def refined(self, steps: int, tolerance: float, reweight: bool = False) -> "IndexModel":
        """At most `steps` steps, until one would lower the deviance by under `tolerance`."""
        model = IndexModel(self.data, self.B, self._weights()) if reweight else self
        for _ in range(steps):
            step, expected_gain = model._step()
            if expected_gain < tolerance:
                break
            B = orthonormal(model.B + step / max(np.linalg.norm(step) / c.LONGEST_STEP, 1))
            model = IndexModel(self.data, B, model._weights() if reweight else None)
        return model

    def slopes(self) -> Floats:
        """The gradient of each kept variate's link at each subject: shape (variates, d, n)."""
        return self.smoother.slopes(self._coordinates[:, self.kept])

    def _step(self) -> tuple[Floats, float]:
        """Gauss-Newton with the link projected out, in coordinates whose first axes are B."""
        (p, d), smoother = self.B.shape, self.smoother
        frame = np.hstack([self.B, complement(self.B)])
        ZT = frame.T @ self.data.Z.T
        gradient, hessian = _prior(frame.T @ self.data.precision @ frame, d)
        residuals = self.residuals.T[self.kept]
        for slope, residual, factors in zip(self.slopes(), residuals, self._factors.T, strict=True):
            jacobian = (slope[:, None] * ZT).reshape(d * p, -1)
            absorbed = jacobian @ smoother.U * np.sqrt(factors)
            mean = jacobian @ smoother.roots / np.sqrt(len(residual))
            hessian += jacobian @ jacobian.T - absorbed @ absorbed.T - mean * mean.T
            gradient += jacobian @ residual
        rotations = _rotations(p, d)
        damped = rotations @ hessian @ rotations.T + np.eye(len(rotations))
        step = np.linalg.solve(damped, rotations @ gradient) @ rotations
        return frame @ step.reshape(d, p).T, float(step @ gradient)

    def _weights(self) -> Floats:
        """Student-t weights about a noise level that varies smoothly with the indices."""
        smoother = self.smoother
        leverage = np.minimum(smoother.U**2 @ self._factors, c.MOST_LEVERAGE)
        squares = (self.residuals[:, self.kept] / smoother.roots / (1 - leverage)) ** 2
        signal = (self.fitted[:, self.kept] ** 2).mean(axis=0) + 1e-12
        importance = signal / (signal + c.HALF_IMPORTANCE)
        importance /= importance.max()
        misfit = squares @ (importance / (smoother.weights @ squares / len(squares)))
        logs = smoother.weighted(np.log(misfit + c.VARIANCE_OFFSET * importance.sum())[:, None])
        trend = smoother.U @ smoother.fit(logs, (logs**2).sum() + 1e-9).coordinates
        level = np.exp(c.VARIANCE_POWER * trend / smoother.roots)[:, 0]
        level *= np.mean(misfit / level) / importance.sum()
        weights = 1 / (c.T_DEGREES * level + misfit)
        return weights / weights.mean()


def _canonical_variates(smoother: Smoother, data: IndexData) -> Floats:
    """Uncorrelated combinations of the scores, the most predictable first.

    A floor under the noise keeps a minor score from counting as much as a major one.
    """
    Y = smoother.weighted(data.scores)
    projected, total = smoother.U.T @ Y, Y.T @ Y
    explained = projected.T * (smoother.values / (smoother.values + c.PILOT_PENALTY)) @ projected
    floor = data.noise_floor * np.linalg.eigvalsh(total - explained)[-1] + 1e-6 * len(Y)
    vectors = eigh(explained, total + floor * np.eye(len(total)), check_finite=False)[1]
    return Y @ vectors[:, ::-1]


def _prior(precision: Floats, d: int) -> tuple[Floats, Floats]:
    """Gradient and curvature of the prior that all subspaces of standardised X are equally likely.

    It matters only where predictors are so correlated that the data cannot part them.
    """
    p, inverse = len(precision), np.linalg.inv(precision[:d, :d])
    pull = inverse @ precision[:d]
    curvature = inverse[:, None, :, None] * (precision - precision[:, :d] @ pull)[:, None]
    return p * (np.eye(d, p) - pull).ravel(), p * curvature.reshape(d * p, -1)


@cache
def _rotations(p: int, d: int) -> Floats:
    """The ways to turn one of the first d axes towards a later axis, a flat (d, p) row for each."""
    pairs = [(i, j) for i, j in combinations(range(p), 2) if i < d]
    rotations = np.zeros((len(pairs), d, p))
    for rotation, (i, j) in zip(rotations, pairs, strict=True):
        rotation[i, j] = 1
        if j < d:
            rotation[j, i] = -1
    return rotations.reshape(-1, d * p)


def complement(B: Floats) -> Floats:
    return np.linalg.qr(B, mode="complete")[0][:, B.shape[1] :]


def orthonormal(B: Floats) -> Floats:
    """The nearest matrix with orthonormal columns."""
    left, _, right = np.linalg.svd(B, full_matrices=False)
    return left @ right

"""The model features = g(Z B) + noise, with g smooth, and its fit over orthonormal B."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from metricsdr.core.arrays import Floats
from metricsdr.reduction.smoothing import Smoother

_PILOT_PENALTY = 0.1
_NOISE_FLOOR = 0.02
_WORTH_FITTING = -2.0
_LONGEST_STEP = 0.5
_TAIL_FREEDOM = 10.0
_LOCAL_VARIANCE_POWER = 0.7
_VARIANCE_OFFSET = 0.1
_HALF_IMPORTANCE = 2.0
_PRIOR = 1.0


@dataclass(frozen=True)
class Sample:
    """Whitened predictors and response features. bᵀ·metric·b is a squared standardised length."""

    Z: Floats
    features: Floats
    metric: Floats


class IndexModel:
    """The best link for given directions B. A lower `deviance` is a better B."""

    def __init__(self, sample: Sample, B: Floats, weights: Floats | None = None) -> None:
        n = len(sample.Z)
        self.sample, self.B = sample, B
        self._smoother = Smoother(sample.Z @ B, np.ones(n) if weights is None else weights)
        variates = _canonical_variates(self._smoother, sample.features)
        smooth = self._smoother.fit(variates, 1.0)
        self._kept = smooth.deviance <= max(_WORTH_FITTING, smooth.deviance.min())
        self.deviance = float(smooth.deviance[self._kept].sum())
        noise = np.sqrt(smooth.unexplained / n)
        self._factors = smooth.factors[:, self._kept]
        self._coordinates = smooth.coordinates / noise
        self.fitted = self._smoother.U @ self._coordinates
        self.residuals = variates / noise - self.fitted

    def refined(self, steps: int, tolerance: float, reweight: bool = False) -> "IndexModel":
        model = IndexModel(self.sample, self.B, self._weights()) if reweight else self
        for _ in range(steps):
            step = model._step()
            length = float(np.linalg.norm(step))
            B = orthonormal(model.B + step / max(length / _LONGEST_STEP, 1))
            model = IndexModel(self.sample, B, model._weights() if reweight else None)
            if length < tolerance:
                break
        return model

    def _step(self) -> Floats:
        """Gauss-Newton with the link projected out (variable projection)."""
        ZT, smoother = np.ascontiguousarray(self.sample.Z.T), self._smoother
        gradient, hessian = self._prior()
        slopes = smoother.slopes(self._coordinates[:, self._kept])
        residuals = self.residuals.T[self._kept]
        for slope, residual, factors in zip(slopes, residuals, self._factors.T, strict=True):
            jacobian = (slope[:, None] * ZT).reshape(self.B.size, -1)
            absorbed = jacobian @ smoother.U * np.sqrt(factors)
            mean = jacobian @ smoother.roots / np.sqrt(len(residual))
            hessian += jacobian @ jacobian.T - absorbed @ absorbed.T - mean * mean.T
            gradient += jacobian @ residual
        moves = _tangents(self.B)
        damped = moves.T @ hessian @ moves + np.eye(moves.shape[1])
        return (moves @ np.linalg.solve(damped, moves.T @ gradient)).reshape(self.B.T.shape).T

    def _prior(self) -> tuple[Floats, Floats]:
        """Every subspace of the standardised predictors is equally likely.

        This matters only where predictors are so correlated that the data cannot part them.
        """
        B, metric = self.B, self.sample.metric
        pulled = metric @ B
        inverse = np.linalg.inv(B.T @ pulled)
        curvature = np.kron(inverse, metric - pulled @ inverse @ pulled.T)
        return _PRIOR * len(B) * (B - pulled @ inverse).T.ravel(), _PRIOR * len(B) * curvature

    def _weights(self) -> Floats:
        """Student-t weights about a noise level that varies smoothly with the indices."""
        smoother = self._smoother
        leverage = np.minimum(smoother.U**2 @ self._factors, 0.9)
        squares = (self.residuals[:, self._kept] / smoother.roots / (1 - leverage)) ** 2
        signal = (self.fitted[:, self._kept] ** 2).mean(axis=0) + 1e-12
        importance = signal / (signal + _HALF_IMPORTANCE)
        importance /= importance.max()
        misfit = squares @ (importance / (smoother.weights @ squares / len(squares)))
        logs = smoother.weighted(np.log(misfit + _VARIANCE_OFFSET * importance.sum())[:, None])
        trend = smoother.U @ smoother.fit(logs, (logs**2).sum() + 1e-9).coordinates
        level = np.exp(_LOCAL_VARIANCE_POWER * trend / smoother.roots)[:, 0]
        level *= np.mean(misfit / level) / importance.sum()
        weights = 1 / (_TAIL_FREEDOM * level + misfit)
        return weights / weights.mean()


def _canonical_variates(smoother: Smoother, features: Floats) -> Floats:
    """Uncorrelated combinations of the features, the most predictable first.

    A floor under the noise keeps a minor feature from counting as much as a major one.
    """
    Y = smoother.weighted(features)
    projected, total = smoother.U.T @ Y, Y.T @ Y
    explained = projected.T * (smoother.values / (smoother.values + _PILOT_PENALTY)) @ projected
    floor = _NOISE_FLOOR * np.linalg.eigvalsh(total - explained)[-1] + 1e-6 * len(Y)
    return Y @ eigh(explained, total + floor * np.eye(len(total)))[1][:, ::-1]


def _tangents(B: Floats) -> Floats:
    """Columns that span the ways to move B: out of its span, and by rotation within it."""
    p, d = B.shape
    rotations = np.zeros((d * (d - 1) // 2, d, p))
    for rotation, (i, j) in zip(rotations, combinations(range(d), 2), strict=True):
        rotation[i], rotation[j] = B[:, j], -B[:, i]
    return np.hstack([np.kron(np.eye(d), complement(B)), rotations.reshape(-1, d * p).T])


def complement(B: Floats) -> Floats:
    return np.linalg.qr(B, mode="complete")[0][:, B.shape[1] :]


def orthonormal(B: Floats) -> Floats:
    """The nearest matrix with orthonormal columns."""
    left, _, right = np.linalg.svd(B, full_matrices=False)
    return left @ right

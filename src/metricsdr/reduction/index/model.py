"""The model features = g(Z B) + noise, with g smooth, and its fit over orthonormal B."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index.smoothing import Smoother

_PILOT_PENALTY = 0.02
_WORTH_FITTING = -2.0  # a variate's deviance
_LONGEST_STEP = 0.5
_TAIL_FREEDOM = 16.0
_LOCAL_VARIANCE_POWER = 0.7
_VARIANCE_OFFSET = 0.1
_HALF_IMPORTANCE = 2.0
_SPARE_VARIATES = 6


@dataclass(frozen=True)
class Sample:
    """Whitened predictors and response features. bᵀ·metric·b is a squared standardised length."""

    Z: Floats
    features: Floats
    metric: Floats
    noise_floor: float = 0.02


class IndexModel:
    """The best link for given directions B. A lower `deviance` is a better B."""

    def __init__(self, sample: Sample, B: Floats, weights: Floats | None = None) -> None:
        n = len(sample.Z)
        self.sample, self.B = sample, B
        self._smoother = Smoother(sample.Z @ B, np.ones(n) if weights is None else weights)
        variates = _canonical_variates(self._smoother, sample)
        smooth = self._smoother.fit(variates, 1.0)
        self._kept = smooth.deviance <= max(_WORTH_FITTING, smooth.deviance.min())
        self._kept[_SPARE_VARIATES + B.shape[1] :] = False
        self.deviance = float(smooth.deviance[self._kept].sum())
        noise = np.sqrt(smooth.unexplained / n)
        self._factors = smooth.factors[:, self._kept]
        self._coordinates = smooth.coordinates / noise
        self.fitted = self._smoother.U @ self._coordinates
        self.residuals = variates / noise - self.fitted

    def refined(self, steps: int, tolerance: float, reweight: bool = False) -> "IndexModel":
        """At most `steps` steps, until one promises less than `tolerance` of deviance."""
        model = IndexModel(self.sample, self.B, self._weights()) if reweight else self
        for _ in range(steps):
            step, promise = model._step()
            if promise < tolerance:
                break
            B = orthonormal(model.B + step / max(np.linalg.norm(step) / _LONGEST_STEP, 1))
            model = IndexModel(self.sample, B, model._weights() if reweight else None)
        return model

    def _step(self) -> tuple[Floats, float]:
        """Gauss-Newton with the link projected out, in coordinates whose first axes are B."""
        (p, d), smoother = self.B.shape, self._smoother
        frame = np.hstack([self.B, complement(self.B)])
        ZT = frame.T @ self.sample.Z.T
        gradient, hessian = _prior(frame.T @ self.sample.metric @ frame, d)
        slopes = smoother.slopes(self._coordinates[:, self._kept])
        residuals = self.residuals.T[self._kept]
        for slope, residual, factors in zip(slopes, residuals, self._factors.T, strict=True):
            jacobian = (slope[:, None] * ZT).reshape(d * p, -1)
            absorbed = jacobian @ smoother.U * np.sqrt(factors)
            mean = jacobian @ smoother.roots / np.sqrt(len(residual))
            hessian += jacobian @ jacobian.T - absorbed @ absorbed.T - mean * mean.T
            gradient += jacobian @ residual
        moves = _moves(p, d)
        damped = moves @ hessian @ moves.T + np.eye(len(moves))
        step = np.linalg.solve(damped, moves @ gradient) @ moves
        return frame @ step.reshape(d, p).T, float(step @ gradient)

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


def _canonical_variates(smoother: Smoother, sample: Sample) -> Floats:
    """Uncorrelated combinations of the features, the most predictable first.

    A floor under the noise keeps a minor feature from counting as much as a major one.
    """
    Y = smoother.weighted(sample.features)
    projected, total = smoother.U.T @ Y, Y.T @ Y
    explained = projected.T * (smoother.values / (smoother.values + _PILOT_PENALTY)) @ projected
    floor = sample.noise_floor * np.linalg.eigvalsh(total - explained)[-1] + 1e-6 * len(Y)
    vectors = eigh(explained, total + floor * np.eye(len(total)), check_finite=False)[1]
    return Y @ vectors[:, ::-1]


def _prior(metric: Floats, d: int) -> tuple[Floats, Floats]:
    """Gradient and curvature of the prior that all subspaces of standardised X are equally likely.

    It matters only where predictors are so correlated that the data cannot part them.
    """
    p, inverse = len(metric), np.linalg.inv(metric[:d, :d])
    pull = inverse @ metric[:d]
    curvature = inverse[:, None, :, None] * (metric - metric[:, :d] @ pull)[:, None]
    return p * (np.eye(d, p) - pull).ravel(), p * curvature.reshape(d * p, -1)


@cache
def _moves(p: int, d: int) -> Floats:
    """The ways to turn one of the first d axes towards a later axis, a flat (d, p) row for each."""
    pairs = [(i, j) for i, j in combinations(range(p), 2) if i < d]
    moves = np.zeros((len(pairs), d, p))
    for move, (i, j) in zip(moves, pairs, strict=True):
        move[i, j] = 1
        if j < d:
            move[j, i] = -1
    return moves.reshape(-1, d * p)


def complement(B: Floats) -> Floats:
    return np.linalg.qr(B, mode="complete")[0][:, B.shape[1] :]


def orthonormal(B: Floats) -> Floats:
    """The nearest matrix with orthonormal columns."""
    left, _, right = np.linalg.svd(B, full_matrices=False)
    return left @ right

"""Gauss-Newton for the directions of an index model, with the link projected out."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from metricsdr.core.arrays import Floats, spans
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.model import IndexModel

_FLOATS_AT_ONCE = 1 << 17


def refined(model: IndexModel, steps: int, tolerance: float, reweight: bool = False) -> IndexModel:
    """At most `steps` steps, until one would lower the deviance by under `tolerance`."""
    if reweight:
        model = IndexModel(model.data, model.B, model.weights()[0])
    for _ in range(steps):
        step, expected_gain = GaussNewton(model).step()
        if expected_gain < tolerance:
            break
        B = nearest_orthonormal(model.B + step / max(np.linalg.norm(step) / c.LONGEST_STEP, 1))
        model = IndexModel(model.data, B, model.weights()[0] if reweight else None)
    return model


class GaussNewton:
    """The normal equations at a model's B, in a frame of axes that begins with B."""

    def __init__(self, model: IndexModel) -> None:
        self._model, (p, d) = model, model.B.shape
        self._frame = np.hstack([model.B, complement(model.B)])
        self._slopes, self._residuals = model.slopes(), model.residuals.T[model.kept]
        # What the link can absorb: its basis, shrunk as in the fit, and the constant.
        constant = model.smoother.roots / np.sqrt(len(model.residuals))
        self._basis = np.hstack([model.smoother.U, constant])
        self._factors = np.vstack([model.factors, np.ones(len(self._slopes))]).T[:, None]
        gradient, hessian = np.zeros(d * p), np.zeros((d * p, d * p))
        self._absorbed = np.zeros((len(self._slopes), d * p, self._basis.shape[1]))
        for run, jacobians in self._jacobians():
            self._absorbed += jacobians @ self._basis[run]
            hessian += (jacobians @ jacobians.mT).sum(axis=0)
            gradient += (jacobians @ self._residuals[:, run, None]).sum(axis=0)[:, 0]
        hessian -= (self._absorbed * self._factors @ self._absorbed.mT).sum(axis=0)
        self._gradient, self._hessian = gradient, hessian

    def step(self) -> tuple[Floats, float]:
        """The change in B, and the fall in deviance that it should bring."""
        precision = self._frame.T @ self._model.data.precision @ self._frame
        pull, curvature = _prior(precision, self._model.B.shape[1])
        gradient = self._gradient + pull
        change = self._solved(self._hessian + curvature, gradient, damping=1)
        return self._frame @ change.reshape(-1, len(self._frame)).T, float(change @ gradient)

    def influence(self) -> Floats:
        """How far each subject moves the span of B, by the one-step jackknife: (n, p, d).

        A subject's leverage is that on the link and on B together, as in the HC3 sandwich.
        """
        (p, d), parts = self._model.B.shape, []
        # Neither prior nor damping: they would make a fit to noise look precise.
        inverse = self._solved(self._hessian, np.eye(d * p), damping=c.NEGLIGIBLE)
        for run, jacobians in self._jacobians():
            jacobians -= self._absorbed * self._factors @ self._basis[run].T
            steps = inverse @ jacobians
            moved = self._left_out(run, jacobians.transpose(2, 0, 1), steps.T)
            parts.append(moved.reshape(-1, d, p)[..., d:])
        return self._frame[:, d:] @ np.vstack(parts).mT

    def _left_out(self, run: slice, jacobians: Floats, steps: Floats) -> Floats:
        """The steps that the subjects' residuals would call for, had the fit not seen them."""
        on_link = np.minimum(self._basis[run] ** 2 @ self._factors[:, 0].T, c.MOST_LEVERAGE)
        # The variates of one subject all pull on B, so its leverage there is a matrix.
        on_B = jacobians @ steps / (1 - on_link)[..., None]
        on_B /= np.maximum(np.linalg.norm(on_B, axis=(1, 2), keepdims=True) / c.MOST_LEVERAGE, 1)
        residuals = (self._residuals.T[run] / (1 - on_link))[..., None]
        return steps @ np.linalg.solve(np.eye(len(self._residuals)) - on_B, residuals)

    def _solved(self, hessian: Floats, right: Floats, damping: float) -> Floats:
        """hessian⁻¹·right, among the changes that keep B orthonormal."""
        rotations = _rotations(*self._model.B.shape)
        within = rotations @ hessian @ rotations.T + damping * np.eye(len(rotations))
        return rotations.T @ np.linalg.solve(within, rotations @ right)

    def _jacobians(self) -> Iterator[tuple[slice, Floats]]:
        """For runs of subjects, the derivative of each variate's fit: (variates, d·p, run)."""
        Z, shape = self._model.data.Z, (len(self._slopes), self._model.B.size)
        for run in spans(len(Z), max(_FLOATS_AT_ONCE // (shape[0] * shape[1]), 256)):
            products = self._slopes[:, :, None, run] * (self._frame.T @ Z[run].T)
            yield run, products.reshape(*shape, -1)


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

"""Penalised regression on a few indices, with the smoothness chosen by marginal likelihood."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.reduction.index import constants as c


@cache
def _frequencies(d: int, size: int) -> tuple[Rows, Floats]:
    """The `size` smoothest products of cosines, with ties, and each one's prior deviation."""
    terms = np.zeros((1, 0), dtype=np.intp)
    for _ in range(d):
        terms = np.array([(*term, k) for term in terms for k in range(size + 1)])
        squares = terms**2.0
        roughness = (1 + squares.sum(axis=1)) ** (1 - c.ADDITIVITY) * (1 + squares).prod(
            axis=1
        ) ** c.ADDITIVITY
        kept = roughness <= np.sort(roughness)[size]
        terms, roughness = terms[kept], roughness[kept]
    deviations = (roughness / 2) ** (-c.SPECTRAL_DECAY / 2 - d / 4) * np.sqrt(2) ** (
        (terms > 0).sum(1) - 1
    )
    return terms[1:], deviations[1:]


@cache
def _quadratic_forms(d: int) -> Floats:
    """An orthogonal basis of the symmetric d × d matrices, so that no rotation is favoured."""
    first, second = (np.eye(d)[axis] for axis in np.triu_indices(d))
    forms = first[:, :, None] * second[:, None]
    forms += forms.mT.copy()
    return forms / np.linalg.norm(forms, axis=(1, 2), keepdims=True)


@dataclass(frozen=True)
class Smooth:
    """Fits of several columns. `deviance` is −2 log marginal likelihood, less a constant fit's."""

    factors: Floats
    coordinates: Floats
    unexplained: Floats
    deviance: Floats


class Smoother:
    """The indices themselves, and cosines of the indices squashed into an interval.

    With `quadratic`, the indices' squares and products too, which follow a link into its tails.
    Columns to be fitted, and their fits, are those of `weighted`. The weights have mean 1.
    """

    def __init__(self, indices: Floats, weights: Floats, quadratic: bool = False) -> None:
        n, d = indices.shape
        size = min(c.LINK_TERMS[min(d, len(c.LINK_TERMS)) - 1], int(n / c.SUBJECTS_PER_TERM) + 1)
        self._terms, self._deviations = _frequencies(d, size)
        self.weights, self.roots = weights, np.sqrt(weights)[:, None]
        shrink = 1 / np.sqrt(c.SQUASH_SCALE**2 + indices.T**2)
        angles = np.pi / 2 * (1 + c.COSINE_RANGE * indices.T * shrink)
        self._angle_slopes = np.pi / 2 * c.COSINE_RANGE * c.SQUASH_SCALE**2 * shrink**3
        self._waves = np.ones((d, self._terms.max() + 1, n), dtype=complex)
        self._waves[:, 1] = np.exp(1j * angles)
        for k in range(2, self._waves.shape[1]):
            self._waves[:, k] = self._waves[:, k - 1] * self._waves[:, 1]
        cosines = self._deviations[:, None] * self._products()
        self._indices, self._forms = (
            indices.T,
            c.QUADRATIC_SCALE * _quadratic_forms(d)[: None if quadratic else 0],
        )
        quadratics = (self._forms @ indices.T * indices.T).sum(axis=1)
        basis = self.weighted(np.vstack([cosines, indices.T, quadratics]).T)
        values, vectors = np.linalg.eigh(basis.T @ basis)
        self.values = np.maximum(values, 1e-9)
        self._to_coefficients = vectors / np.sqrt(self.values)
        self.U = basis @ self._to_coefficients  # orthonormal

    def _products(self, sine_at: int | None = None) -> Floats:
        product = np.ones(())
        for j, waves in enumerate(self._waves):
            product = product * (waves.imag if j == sine_at else waves.real)[self._terms[:, j]]
        return product

    def weighted(self, columns: Floats) -> Floats:
        """Centred, with each row multiplied by the root of its weight."""
        return (columns - self.weights @ columns / len(columns)) * self.roots

    def fit(self, Y: Floats, totals: Floats | float) -> Smooth:
        """Each column gets its own penalty. `totals` are at least their sums of squares."""
        projected = self.U.T @ Y
        factors = self.values / (self.values + c.PENALTIES[:, None])
        unexplained = np.maximum(1 - factors @ projected**2 / totals, 1e-12)
        deviance = len(Y) * np.log(unexplained) - np.log1p(-factors).sum(axis=1, keepdims=True)
        best = deviance.argmin(axis=0), np.arange(Y.shape[1])
        chosen = factors[best[0]].T
        return Smooth(chosen, chosen * projected, unexplained[best], deviance[best])

    def slopes(self, coordinates: Floats) -> Floats:
        """The weighted gradients of fitted columns: shape (columns, d, n)."""
        d, m = len(self._waves), len(self._terms)
        coefficients = (self._to_coefficients @ coordinates).T
        cosines, linear = coefficients[:, :m] * self._deviations, coefficients[:, m : m + d]
        slopes = [-(cosines * self._terms[:, j]) @ self._products(j) for j in range(d)]
        curved = np.stack(slopes, axis=1) * self._angle_slopes
        if len(self._forms):
            curved += 2 * np.tensordot(coefficients[:, m + d :], self._forms, 1) @ self._indices
        return (curved + linear[..., None]) * self.roots.T

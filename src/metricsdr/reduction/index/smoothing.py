"""Penalised regression on a few indices, with the smoothness chosen by marginal likelihood."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.reduction.index import constants as c


@cache
def _frequencies(d: int, size: int) -> tuple[Rows, Floats]:
    """The `size` smoothest products of cosines, with ties, and each one's prior deviation."""
    terms = np.zeros((1, 0), dtype=np.intp)
    for _ in range(d):
        terms = np.array([(*term, k) for term in terms for k in range(size + 1)])
        whole, each = 1 + (terms**2.0).sum(axis=1), (1 + terms**2.0).prod(axis=1)
        roughness = whole ** (1 - c.ADDITIVITY) * each**c.ADDITIVITY
        kept = roughness <= np.sort(roughness)[size]
        terms, roughness = terms[kept], roughness[kept]
    norms = np.sqrt(2) ** ((terms > 0).sum(axis=1) - 1)
    deviations = norms * (roughness / 2) ** (-c.SPECTRAL_DECAY / 2 - d / 4)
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
        self._indices = u = np.ascontiguousarray(indices.T)
        shrink = 1 / np.sqrt(c.SQUASH_SCALE**2 + u**2)
        self._waves = _waves(np.pi / 2 * (1 + c.COSINE_RANGE * u * shrink), self._terms.max())
        self._angle_slopes = np.pi / 2 * c.COSINE_RANGE * c.SQUASH_SCALE**2 * shrink * shrink**2
        self._forms = c.QUADRATIC_SCALE * _quadratic_forms(d) if quadratic else None
        rows = [_products(self._waves, self._terms, self._deviations, -1), u]
        if self._forms is not None:
            rows.append((self._forms @ u * u).sum(axis=1))
        basis = self.weighted(np.concatenate(rows).T)
        values, vectors = np.linalg.eigh(basis.T @ basis)
        self.values = np.maximum(values, 1e-9)
        self._to_coefficients = vectors / np.sqrt(self.values)
        self.U = basis @ self._to_coefficients  # orthonormal
        self._factors = self.values / (self.values + c.PENALTIES[:, None])
        self._complexity = np.log(1 + self.values / c.PENALTIES[:, None]).sum(axis=1, keepdims=True)

    def weighted(self, columns: Floats) -> Floats:
        """Centred, with each row multiplied by the root of its weight."""
        centred = columns - self.weights @ columns / len(columns)
        centred *= self.roots
        return centred

    def fit(self, Y: Floats, totals: Floats | float) -> Smooth:
        """Each column gets its own penalty. `totals` are at least their sums of squares."""
        projected = self.U.T @ Y
        unexplained = np.maximum(1 - self._factors @ projected**2 / totals, 1e-12)
        deviance = len(Y) * np.log(unexplained) + self._complexity
        best = deviance.argmin(axis=0), np.arange(Y.shape[1])
        chosen = self._factors[best[0]].T
        return Smooth(chosen, chosen * projected, unexplained[best], deviance[best])

    def slopes(self, coordinates: Floats) -> Floats:
        """The weighted gradients of fitted columns: shape (columns, d, n)."""
        (m, d), coefficients = self._terms.shape, (self._to_coefficients @ coordinates).T
        slopes = np.empty((len(coefficients), *self._indices.shape))
        for j, frequencies in enumerate(self._terms.T):
            derivatives = _products(self._waves, self._terms, -frequencies * self._deviations, j)
            slopes[:, j] = coefficients[:, :m] @ derivatives * self._angle_slopes[j]
        slopes += coefficients[:, m : m + d, None]
        if self._forms is not None:
            slopes += 2 * np.tensordot(coefficients[:, m + d :], self._forms, 1) @ self._indices
        return slopes * self.roots.T


@kernel()
def _waves(angles: Floats, highest: int) -> Floats:
    """cos(k·angle) and sin(k·angle), by the addition formulas: shape (d, highest + 1, 2, n)."""
    d, n = angles.shape
    waves = np.empty((d, highest + 1, 2, n))
    for j in range(d):
        cos, sin = np.cos(angles[j]), np.sin(angles[j])
        for i in range(n):
            waves[j, 0, 0, i], waves[j, 0, 1, i] = 1, 0
        for k in range(highest):
            last, new = waves[j, k], waves[j, k + 1]
            for i in range(n):
                new[0, i] = last[0, i] * cos[i] - last[1, i] * sin[i]
                new[1, i] = last[1, i] * cos[i] + last[0, i] * sin[i]
    return waves


@kernel()
def _products(waves: Floats, terms: Rows, scales: Floats, sine_at: int) -> Floats:
    """A row for each term: its scale times a cosine of each index, but a sine of `sine_at`."""
    products = np.empty((len(terms), waves.shape[-1]))
    for t, row in enumerate(products):
        row[:] = scales[t]
        for j in range(len(waves)):
            wave = waves[j, terms[t, j], int(j == sine_at)]
            for i in range(len(row)):
                row[i] *= wave[i]
    return products

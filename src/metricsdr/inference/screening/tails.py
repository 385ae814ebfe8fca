"""The null law of Q = ‖Fᵀx‖², for a column x of length 1 and the response's residuals F.

If either side is normal, x points in a random direction, and the saddlepoint gives Q's tail (Kuonen
1999). Where neither is, Q's variance and skewness are larger, and Pearson's type III curve tells
how far that moves the tail.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaincc, log_ndtr

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths

_GRID, _BISECTIONS = 600, 60
_LARGEST_COMBINED = 0.999  # a p-value of 1 would cancel any other
_LEAST_SKEWNESS = 0.01  # at which Pearson's curve is all but normal


def pearson_log_tail(values: Floats, cumulants: Floats) -> Floats:
    """Of the shifted gamma law with these first three cumulants."""
    mean, variance, third = cumulants
    deviation = np.sqrt(variance) + 1e-12 * mean + 1e-100
    shape = 4 / np.maximum(third / deviation**3, _LEAST_SKEWNESS) ** 2
    gamma = np.maximum(shape + np.sqrt(shape) * (values - mean) / deviation, 0)
    return np.log(gammaincc(shape, gamma) + 1e-300)


def sphere_cumulants(gram: Floats, freedom: float) -> Floats:
    """Of Q for a random direction among `freedom`, where gram = FᵀF."""
    mean, square, cube = (np.linalg.matrix_power(gram, k).trace() / freedom for k in (1, 2, 3))
    second, third = max(square - mean**2, 0), cube - 3 * mean * square + 2 * mean**3
    return np.array([mean, 2 * second / (freedom + 2), 8 * third / (freedom + 2) / (freedom + 4)])


def to_cauchy(pvalues: Floats) -> Floats:
    """Any average of these is Cauchy in its tail, however they are related (Liu & Xie 2020)."""
    return 1 / np.tan(np.pi * pvalues.clip(1e-300, _LARGEST_COMBINED))


def from_cauchy(values: Floats) -> Floats:
    return np.arctan2(1, values) / np.pi


@dataclass(frozen=True, eq=False)
class QuadraticForm:
    """F has orthogonal columns. It lies with x in bands of rows, of these `sizes` in dimensions.

    Within each band, all directions are alike. `grams` has FᵀF in each.
    """

    F: Floats
    grams: Floats
    sizes: Floats

    @classmethod
    def of(cls, F: Floats, bands: list[Floats], sizes: Floats) -> Self:
        form = cls(F, np.array([band.T @ band for band in bands]), sizes)
        _ = form._shape, form._tails, form._traces  # here, and not again in each worker
        return form

    def test(self, X: Floats, bands: list[Floats]) -> Floats:
        """Log p-values of columns of length 1, which have these coordinates in the bands."""
        own = self._cumulants(np.array(list(map(squared_lengths, bands)))) + self._excess(X)
        rough, exact = self._tails
        # Pearson's tail for the column's own cumulants, less its error under normality.
        return -np.interp(-pearson_log_tail(squared_lengths(self.F.T @ X), own), -rough, -exact)

    def _cumulants(self, energies: Floats) -> Floats:
        """Those of a normal x, less what its length in each band would add if that varied."""
        first, second, third, lost = self._traces
        pairs = energies[:, None] * energies
        cubed = (np.tensordot(third, pairs) * energies).sum(axis=0)
        normal = np.array([first @ energies, 2 * np.tensordot(second, pairs), 8 * cubed])
        normal[1:] -= [lost[1] @ energies**2, lost[2] @ energies**3]
        return normal.clip(0)

    @cached_property
    def _traces(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Of the products of one, two and three bands' covariances."""
        C = self.grams / np.maximum(self.sizes, 1)[:, None, None]
        first, second = np.einsum("aii->a", C), np.einsum("aij,bij->ab", C, C)
        third = np.tensordot(C[:, None] @ C, C, ([2, 3], [1, 2]))
        normal = np.array([first, 2 * second.diagonal(), 8 * np.einsum("aaa->a", third)])
        sphere = list(map(sphere_cumulants, self.grams, np.maximum(self.sizes, 1)))
        return first, second, third, normal - np.transpose(sphere)

    def _excess(self, X: Floats) -> Floats:
        """What the skewness and kurtosis of both sides add to each column's cumulants."""
        n, squares = len(X), X * X
        fourth = np.einsum("ij,ij->j", squares, squares) - 3 / (n + 2)
        cubes = squares * X
        sixth = np.einsum("ij,ij->j", cubes, cubes) - 15 / (n + 2) / (n + 4)
        kurtosis, along, skewness, own = self._shape
        skewed = skewness * cubes.sum(axis=0) ** 2
        third = along * fourth + skewed + (own - along - skewness) * sixth
        return np.maximum([0 * fourth, kurtosis * fourth, third], 0)

    @cached_property
    def _shape(self) -> tuple[float, float, float, float]:
        """Contracted cumulants of the rows of F, which are zero for normal ones."""
        F, n = self.F, len(self.F)
        values = squared_lengths(F)
        radii, mean = np.vecdot(F, F), values.sum() / n
        _, second, third = sphere_cumulants(np.diag(values), n)
        radii -= mean
        pull = F**2 @ (values - 2 * mean) / n  # the diagonal of K², for K = FFᵀ − mean·I
        along = 12 * (np.mean(radii * pull) - third * (n + 4) / 4 / n)
        cubes = sum(((F.T * column @ F) ** 2).sum() for column in F.T) - ((radii + mean) ** 3).sum()
        crossed = ((radii @ F) ** 2).sum() - radii**2 @ (radii + mean)
        skewness = (4 * cubes + 6 * crossed) / n**2
        return np.mean(radii**2) - second, along, skewness, np.mean(radii**3) - third

    @cached_property
    def _tails(self) -> tuple[Floats, Floats]:
        """On a grid of q, Pearson's log tail and the saddlepoint's, of Σ(λ − q)·χ² > 0."""
        values, freedom = squared_lengths(self.F), self.sizes.sum()
        cumulants, spare = sphere_cumulants(np.diag(values), freedom), freedom - len(values)
        counts, values = np.r_[np.ones(len(values)), max(spare, 1e-9)], np.r_[values, 0]
        top, (mean, variance, _) = values.max(), cumulants
        steps = np.sqrt(variance) * np.geomspace(0.01, 1e4, _GRID // 2)
        q = np.r_[mean * np.exp(-steps[::-1] / mean), top - (top - mean) * np.exp(-steps / top)]
        q = q[(q > 1e-6 * mean) & (q < (1 - 1e-6) * top)]
        weights = values - q[:, None]
        low, high = 0.5 / weights.min(axis=1), 0.5 / weights.max(axis=1)
        for _ in range(_BISECTIONS):
            t = (low + high) / 2
            slopes = weights / (1 - 2 * t[:, None] * weights)
            rising = slopes @ counts > 0
            low, high = np.where(rising, low, t), np.where(rising, t, high)
        w = np.sign(t) * np.sqrt(np.abs(np.log1p(-2 * t[:, None] * weights) @ counts))
        exact = log_ndtr(-w - np.log(t * np.sqrt(2 * slopes**2 @ counts) / w) / w)
        rough = pearson_log_tail(q, cumulants)
        return np.r_[0, rough], np.minimum.accumulate(np.r_[0, exact])

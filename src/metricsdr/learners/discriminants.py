"""Linear scores that tell classes apart from an object's many parts, each for one kind of truth.

All are Ω·δ. Here δ estimates how the classes' means differ, and Ω = (ZᵀZ + λ)⁻¹ discounts the noise
that the parts share. Their scale is arbitrary: held-out subjects set it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import chi2

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import squared_lengths
from metricsdr.learners.ridge import spectrum

_PENALTIES = np.geomspace(1e-4, 10, 25)  # in mean eigenvalues, among which the likelihood chooses
# In mean eigenvalues. The likelihood takes all axes to be alike, so it misjudges an effect that
# lies on the minor axes alone, or on the major ones.
_LIGHT, _HEAVY = 0.1, 10
_SLAB = 8  # the variance of a real effect, in squared standard errors: its z is about 3
_SHARPNESS = 8  # the power of an eigenvalue's size that weighs a pattern of edges


@dataclass(frozen=True, eq=False)
class Precision:
    """Ω for any penalty λ, from one decomposition of ZᵀZ."""

    values: Floats
    vectors: Floats

    @classmethod
    def of(cls, Z: Floats) -> Self:
        return cls(*spectrum(Z))

    def times(self, columns: Floats, penalty: float) -> Floats:
        shares = self.values / (self.values + penalty)
        return (columns - self.vectors @ (shares[:, None] * (self.vectors.T @ columns))) / penalty

    def diagonals(self, penalty: float) -> tuple[Floats, Floats]:
        """Of Ω, and of ΩZᵀZΩ, which is the variance of ridge's coefficients."""
        squares, shares = self.vectors**2, self.values / (self.values + penalty)
        return (1 - squares @ shares) / penalty, squares @ (shares / (self.values + penalty))

    def likeliest_penalty(self, differences: Floats, Y: Floats) -> float:
        """The posterior mean of log λ, by the marginal likelihood of ridge regression."""
        penalties = self.values.mean() * _PENALTIES[:, None]
        left = np.vdot(Y, Y) - 1 / (self.values + penalties) @ squared_lengths(
            differences.T @ self.vectors
        )
        deviances = (len(Y) - 1) * np.log(left) + np.log1p(self.values / penalties).sum(axis=1)
        return float(np.exp(softmax(-deviances * Y.shape[1] / 2) @ np.log(penalties[:, 0])))


def discriminants(Z: Floats, Y: Floats, ends: Rows | None) -> Iterator[tuple[str, Floats]]:
    """Coefficients, from centred parts Z and centred class contrasts Y. Edges have their `ends`."""
    precision, differences, sizes = Precision.of(Z), Z.T @ Y, squared_lengths(Z) + 1e-200
    usual = max(Z.shape) * sizes.mean() / len(Z)  # the mean of the eigenvalues that are not 0
    yield "ridge", precision.times(differences, precision.likeliest_penalty(differences, Y))
    yield "light ridge", precision.times(differences, _LIGHT * usual)
    yield "heavy ridge", precision.times(differences, _HEAVY * usual)
    yield "single parts", differences * _inclusion(differences / np.sqrt(sizes * Y.var())[:, None])

    # Each part given the others, as in innovated thresholding.
    ridge, (diagonal, variances) = precision.times(differences, usual), precision.diagonals(usual)
    shifts, z = ridge / diagonal[:, None], ridge / np.sqrt(variances * Y.var() + 1e-200)[:, None]
    yield "adjusted parts", precision.times(shifts * _inclusion(z), usual)
    if ends is not None:
        patterns = np.column_stack([_leading_patterns(column, ends) for column in z.T])
        yield "subnetworks", precision.times(patterns * (variances**0.5 / diagonal)[:, None], usual)


def _inclusion(z: Floats) -> Floats:
    """The chance that each part has an effect, if √q of the q parts do."""
    (q, k), squares = z.shape, squared_lengths(z.T)
    # Genomic control: related rows, or an effect on all parts, inflate every z.
    squares /= max(np.median(squares) / chi2.median(k), 1)
    log_factors = (squares * _SLAB / (1 + _SLAB) - k * np.log(1 + _SLAB)) / 2
    return expit(log_factors - np.log(q) / 2)[:, None]


def _leading_patterns(z: Floats, ends: Rows) -> Floats:
    """The edges' z-scores, kept to a matrix of low rank: a few nodes, or a set of them."""
    matrix = np.zeros((ends.max() + 1,) * 2)
    matrix[*ends.T[::-1]] = z
    matrix[*ends.T] = z  # a directed edge overwrites the mirror image of its reverse
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    weights = (values / (values[-1] + 1e-200)) ** (_SHARPNESS // 2)
    return (matrix @ (vectors * weights) @ vectors.T)[*ends.T]

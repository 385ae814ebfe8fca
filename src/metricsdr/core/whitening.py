"""Z = Σ^(−1/2)(X − μ), and the checks that Σ can be inverted."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from metricsdr.core.arrays import SMALLEST, Floats
from metricsdr.core.errors import InputError, listing

# Eigenvalues of the correlation matrix, relative to the largest.
_SINGULAR = 1e-12
_NEEDS_SECOND_PASS = 1e-4
_SHRINK = "fit a Surrogate estimator with shrinkage='auto'"


@dataclass(frozen=True)
class Whitened:
    """Z = ((X − mean) / scale) @ root. Without shrinkage, ZᵀZ / n is the identity."""

    Z: Floats
    mean: Floats
    scale: Floats
    root: Floats

    def apply(self, X: Floats) -> Floats:
        return (X - self.mean) / self.scale @ self.root


def whiten(X: Floats, names: list[str], shrinkage: float | str | None = None) -> Whitened:
    """Whiten X; `shrinkage` moves its correlation matrix that share of the way to the identity."""
    n, p = X.shape
    if n < 2:
        raise InputError("X has 1 sample; a fit needs several subjects.")
    if p >= n and not shrinkage:
        raise InputError(
            f"There are {p} predictors for {n} subjects, so their covariance has no inverse. "
            "Use fewer predictors, or let ms.SparseSDR() choose among them."
        )
    mean = X.mean(axis=0)
    standardised = X - mean
    scale = np.sqrt(np.einsum("ij,ij->j", standardised, standardised) / n)
    if (constant := scale <= np.maximum(1e-13 * np.abs(mean), SMALLEST)).any():
        columns = (f"{names[j]} (always {mean[j]:g})" for j in np.flatnonzero(constant))
        raise InputError(f"These predictors are constant: {listing(columns)}. Drop them.")
    standardised /= scale
    root = _shrunk_root(standardised, shrinkage) if shrinkage else _root(standardised, names)
    return Whitened(standardised @ root, mean, scale, root)


def _root(standardised: Floats, names: list[str]) -> Floats:
    values, vectors = np.linalg.eigh(standardised.T @ standardised / len(standardised))
    if (null := values <= _SINGULAR * values[-1]).any():
        involved = np.flatnonzero(np.abs(vectors[:, null]).max(axis=1) > 1e-4)
        raise InputError(
            f"These predictors are collinear: {listing((names[j] for j in involved), 20)}. One is "
            "a combination of the others, as with shares of a whole or every level of a factor. "
            f"Drop one, or {_SHRINK}."
        )
    root = vectors / np.sqrt(values) @ vectors.T
    if values[0] < _NEEDS_SECOND_PASS * values[-1]:
        return root @ _root(standardised @ root, names)
    return root


def _shrunk_root(standardised: Floats, shrinkage: float | str) -> Floats:
    """It spans the rows of X only, so p far above n costs no p × p matrix."""
    _, singular, vectors = np.linalg.svd(standardised, full_matrices=False)
    values = singular**2 / len(standardised)
    if shrinkage == "auto":
        shrinkage = _oracle_shrinkage(values, *standardised.shape)
    if not isinstance(shrinkage, Real) or not 0 <= float(shrinkage) <= 1:
        raise InputError(f"shrinkage is {shrinkage!r}; give None, 'auto' or a number in [0, 1].")
    kept = values > _SINGULAR * values[0]
    return vectors[kept].T / np.sqrt(values[kept] + float(shrinkage) * (1 - values[kept]))


def _oracle_shrinkage(values: Floats, n: int, p: int) -> float:
    """Oracle approximating shrinkage (OAS), from the correlation matrix's eigenvalues."""
    squares = float(values @ values)
    return (squares + p * p) / max((n + 1) * (squares - p), squares + p * p)

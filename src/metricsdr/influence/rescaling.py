"""The MDS scores after each deletion, from one eigendecomposition.

A regression needs only Qᵀ times the new scores, Q being an orthonormal basis of [1, X], and their
alignment needs only their products with the full scores.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.linear import projected_off
from metricsdr.core.threads import thread_each
from metricsdr.geometry.embedding import Spectrum
from metricsdr.influence.secular import solve_roots

_SERIES_TERMS, _NEGLIGIBLE = 12, 1e-9
_MOST_FOR_DENSE = 100


class Rescaled(NamedTuple):
    """For each deletion, with T its new scores (centred, and 0 in the deleted rows)."""

    with_basis: Floats  # QᵀT
    with_scores: Floats  # TᵀS, S being the full scores
    smallest_root: float = 0.0


class Remainder(NamedTuple):
    """R, the part of B outside a partial spectrum, for (R − μ)⁻¹ = −Σ Rʲ / μʲ⁺¹."""

    diagonals: Floats  # of R⁰, R and R²: a column for each
    products: Floats  # R⁰Q, RQ, R²Q, …


def remainder(spectrum: Spectrum, Q: Floats, n_axes: int) -> Remainder:
    V, values, B = spectrum.vectors, spectrum.values, spectrum.B
    squares = V * V
    diagonals = [np.maximum(1 - 1 / len(V) - squares.sum(axis=1), 1e-16)]
    products = [Q - Q.mean(axis=0) - V @ (V.T @ Q)]
    if B is not None:
        diagonals.append(B.diagonal() - squares @ values)
        diagonals.append(np.einsum("ij,ij->i", B, B) - squares @ values**2)
        # R is below every eigenvalue here, and each root μ is above that of the next axis.
        ratio = np.abs(values).min() / np.maximum(values[n_axes], np.abs(values).min())
        while len(products) <= _SERIES_TERMS and ratio ** (len(products) - 1) > _NEGLIGIBLE:
            products.append(projected_off(B @ products[-1], V))
    return Remainder(np.column_stack(diagonals), np.array(products))


def delete_each(spectrum: Spectrum, rest: Remainder, Q: Floats, n_axes: int) -> Rescaled:
    """All n leave-one-out refits, by the secular equation."""
    values, V = spectrum.values, spectrum.vectors
    # R⁰ acts as one more pole, at zero. Where the spectrum is complete, it has no weight.
    zero = max(int((values > 0).sum()), n_axes)
    poles = _untied(np.insert(values, zero, 0.0))
    basis_by_pole = np.insert(V.T @ Q, zero, 0, axis=0)
    complete = len(values) == len(V) - 1
    with_basis, with_scores = np.empty((*Q.shape, n_axes)), np.empty((len(V), n_axes, n_axes))
    roots = np.empty((n_axes, len(V)))
    series = np.arange(1, len(rest.products) + 1)

    def fill(rows: slice) -> None:
        weights = np.insert(V[rows], zero, 0 if complete else np.sqrt(rest.diagonals[rows, 0]), 1)
        weights[np.abs(weights) < 1e-30] = 1e-30  # keeps every root strictly between its poles
        moments = np.ascontiguousarray(rest.diagonals[rows, 1:])
        orders = np.arange(1, moments.shape[1] + 1)
        for axis in range(n_axes):
            coordinates, mu = np.empty(weights.shape), roots[axis, rows]
            solve_roots(poles, axis, weights, moments, mu, coordinates)
            coordinates *= weights
            length = np.einsum("ij,ij->i", coordinates, coordinates)
            length += (moments * (orders + 1) / mu[:, None] ** (orders + 2)).sum(axis=1)
            projected = coordinates @ basis_by_pole
            if not complete:
                projected -= np.einsum("ij,jik->ik", mu[:, None] ** -series, rest.products[:, rows])
            scale = np.sqrt(np.maximum(mu, 0) / length)[:, None]
            with_basis[rows, :, axis] = scale * projected
            with_scores[rows, axis] = scale * coordinates[:, :n_axes] * np.sqrt(values[:n_axes])

    thread_each(fill, spans(len(V), (1 << 17) // len(poles)))
    return Rescaled(with_basis, with_scores, float(roots.min()))


def _untied(poles: Floats) -> Floats:
    """Part equal eigenvalues by a rounding error, so that a root fits between any two."""
    poles = poles.copy()
    for k in range(1, len(poles)):
        poles[k] = min(poles[k], poles[k - 1] - 4e-16 * abs(poles[k - 1]) - 1e-30 * poles[0])
    return poles


def delete_groups(spectrum: Spectrum, Q: Floats, n_axes: int, groups: list[Rows]) -> Rescaled:
    """One refit for each group of rows, in a complete eigenbasis, where B is diagonal."""
    values, V = spectrum.values, spectrum.vectors
    basis = Q.T @ V
    deleted = [_restricted_scores(values, np.linalg.qr(V[rows].T).Q, n_axes) for rows in groups]
    with_scores = [scores[:n_axes].T * np.sqrt(values[:n_axes]) for scores in deleted]
    return Rescaled(np.array([basis @ scores for scores in deleted]), np.array(with_scores))


def _restricted_scores(values: Floats, excluded: Floats, n_axes: int) -> Floats:
    def restricted(x: Floats) -> Floats:
        x = (values * projected_off(x, excluded).T).T
        return projected_off(x, excluded)

    size = len(values)
    if size <= max(_MOST_FOR_DENSE, 4 * n_axes):
        roots, vectors = np.linalg.eigh(restricted(np.eye(size)))
    else:
        operator = LinearOperator((size, size), restricted, dtype=float)
        roots, vectors = eigsh(operator, n_axes, which="LA", v0=1 / np.arange(1.0, size + 1))
    leading = np.argsort(-roots)[:n_axes]
    return vectors[:, leading] * np.sqrt(np.maximum(roots[leading], 0))

"""Distances between covariance matrices, each with its weighted Fréchet mean."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.errors import InputError, Option
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.core.threads import thread_map
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L2Features
from metricsdr.geometry.pairs import PairFunction
from metricsdr.geometry.singular_values import squared_singular_values
from metricsdr.spaces.base import Metric
from metricsdr.spaces.descent import weighted_means
from metricsdr.spaces.layout import frobenius_features

_SINGULAR = 1e-13
_FLOOR = 1e-10  # of a mean's largest eigenvalue, so that it stays positive definite


def apply(function: Callable[[Floats], Floats], matrices: Floats) -> Floats:
    """A function of symmetric matrices, through their eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    return vectors * function(values)[..., None, :] @ vectors.mT


def matrix_root(matrices: Floats) -> Floats:
    return apply(lambda v: np.sqrt(np.where(v > _SINGULAR * v[..., -1:], v, 0)), matrices)


def made_definite(matrices: Floats) -> Floats:
    return apply(lambda v: np.maximum(v, _FLOOR * np.abs(v).max(-1, keepdims=True)), matrices)


def _require_full_rank(response: Any, values: Floats, metric: str) -> None:
    k = values.shape[1]
    ranks = (values > _SINGULAR * values[:, -1:]).sum(axis=1)
    if (ranks < k).any():
        i = int(ranks.argmin())
        raise InputError(
            f"The matrix of {response.subject(i)} has rank {ranks[i]} of {k}, and {metric} needs "
            "it positive definite. Use ",
            Option("metric", "bures"),
            " or ",
            Option("metric", "frobenius"),
            ", or shrink the matrices.",
        )


def _pairwise(
    function: Callable[[Floats, Floats], Floats], left: Floats, right: Floats
) -> Geometry:
    """`function(left[i], right[j])` for stacks of pairs; exactly 0 for equal matrices."""
    first: dict[bytes, int] = {}
    labels = np.array([first.setdefault(matrix.tobytes(), i) for i, matrix in enumerate(right)])
    return PairFunction(partial(_in_batches, function, left, right, labels), len(left))


def _in_batches(
    function: Callable[[Floats, Floats], Floats],
    left: Floats,
    right: Floats,
    labels: Rows,
    i: Rows,
    j: Rows,
) -> Floats:
    runs = spans(len(i), (1 << 16) // left[0].size)
    distances = np.concatenate([function(left[i[run]], right[j[run]]) for run in runs])
    return np.where(labels[i] == labels[j], 0, distances)


class CovarianceMetric(Metric):
    @abstractmethod
    def means(self, matrices: Floats, weights: Floats) -> Floats: ...


@dataclass(frozen=True)
class LogEuclidean(CovarianceMetric):
    """‖log A − log B‖_F.

    Examples
    --------
    >>> Y = ms.Covariances([np.eye(2), np.diag([4, 1])], metric="log-euclidean")
    >>> print(Y.distances()[0, 1].round(3))
    1.386
    """

    name = "log-euclidean"

    def geometry(self, response: Any) -> Geometry:
        matrices = response.values
        runs = spans(len(matrices), 25_000 // matrices[0].size)
        parts = thread_map(lambda run: np.linalg.eigh(matrices[run]), runs)
        values, vectors = map(np.concatenate, zip(*parts, strict=True))
        _require_full_rank(response, values, self.name)
        logs = vectors * np.log(values)[:, None] @ vectors.mT
        return L2Features(frobenius_features(logs, symmetric=True))

    def means(self, matrices: Floats, weights: Floats) -> Floats:
        return apply(np.exp, np.tensordot(weights, apply(np.log, matrices), axes=1))


@dataclass(frozen=True)
class Frobenius(CovarianceMetric):
    """‖A − B‖_F.

    Examples
    --------
    >>> Y = ms.Covariances([np.eye(2), np.diag([4, 1])], metric="frobenius")
    >>> print(Y.distances()[0, 1].round(3))
    3.0
    """

    name = "frobenius"

    def geometry(self, response: Any) -> Geometry:
        return L2Features(frobenius_features(response.values, symmetric=True))

    def means(self, matrices: Floats, weights: Floats) -> Floats:
        return made_definite(np.tensordot(weights, matrices, axes=1))


@dataclass(frozen=True)
class AffineInvariant(CovarianceMetric):
    """‖log(A^(−1/2) B A^(−1/2))‖_F.

    Examples
    --------
    >>> Y = ms.Covariances([np.eye(2), np.diag([4, 1])], metric="affine-invariant")
    >>> print(Y.distances()[0, 1].round(3))
    1.386
    """

    name = "affine-invariant"
    slow = True

    def geometry(self, response: Any) -> Geometry:
        _require_full_rank(response, np.linalg.eigvalsh(response.values), self.name)
        factors = np.linalg.cholesky(response.values)
        return _pairwise(_affine_invariant, np.linalg.inv(factors), factors)

    def means(self, matrices: Floats, weights: Floats) -> Floats:
        def objective(w: Floats, mean: Floats) -> tuple[float, Callable[[float], Floats]]:
            factor = np.linalg.cholesky(made_definite(mean))
            inverse = np.linalg.inv(factor)
            logs = apply(lambda v: np.log(np.abs(v)), inverse @ matrices @ inverse.T)
            pull = np.tensordot(w, logs, axes=1)
            loss = float(w @ (logs**2).sum(axis=(1, 2)))
            return loss, lambda step: factor @ apply(np.exp, step * pull) @ factor.T

        return weighted_means(objective, weights, LogEuclidean().means(matrices, weights))


def _affine_invariant(inverse_factors: Floats, factors: Floats) -> Floats:
    return np.linalg.norm(np.log(squared_singular_values(inverse_factors @ factors)), axis=1)


@dataclass(frozen=True)
class Bures(CovarianceMetric):
    """√(tr A + tr B − 2 tr (A^(1/2) B A^(1/2))^(1/2)): W2 between centred Gaussians.

    Examples
    --------
    >>> Y = ms.Covariances([np.eye(2), np.diag([4, 1])], metric="bures")
    >>> print(Y.distances()[0, 1].round(3))
    1.0
    """

    name = "bures"
    slow = True

    def geometry(self, response: Any) -> Geometry:
        roots = matrix_root(response.values)
        return _pairwise(_bures, roots, roots)

    def means(self, matrices: Floats, weights: Floats) -> Floats:
        roots = matrix_root(matrices)

        def objective(w: Floats, factor: Floats) -> tuple[float, Callable[[float], Floats]]:
            gaps = aligned_factors(roots, factor) - factor
            pull = np.tensordot(w, gaps, axes=1)
            return float(w @ (gaps**2).sum(axis=(1, 2))), lambda step: factor + step * pull

        factors = weighted_means(objective, weights, np.tensordot(weights, roots, axes=1))
        return made_definite(factors @ factors.mT)


def aligned_factors(factors: Floats, targets: Floats) -> Floats:
    """Each factor times the rotation that brings it nearest to its target (Procrustes)."""
    return factors @ nearest_orthonormal(factors.mT @ targets)


def _bures(first: Floats, second: Floats) -> Floats:
    traces = np.einsum("nij,nij->n", first, first) + np.einsum("nij,nij->n", second, second)
    squares = traces - 2 * np.sqrt(squared_singular_values(first @ second)).sum(axis=1)
    if (near := squares < 1e-4 * traces).any():  # the difference cancels
        gaps = aligned_factors(first[near], second[near]) - second[near]
        squares[near] = (gaps**2).sum(axis=(1, 2))
    return np.sqrt(squares)

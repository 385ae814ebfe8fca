"""Estimators from the moments of the predictors with each surrogate: OLS, pHd and IHT."""

from abc import abstractmethod
from functools import partial

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.reduction.base import Problem
from metricsdr.reduction.products import gram, packed_products, unpacked
from metricsdr.reduction.spectral.base import Candidate, SurrogateReducer
from metricsdr.reduction.spectral.surrogates import Ensemble


def _slopes(surrogates: Ensemble, Z: Floats) -> Floats:
    """b = Cov(z, s), a row for each surrogate."""
    return surrogates.cross(Z) / len(Z)


def _hessians(surrogates: Ensemble, Z: Floats) -> Floats:
    """G = E[(s − s̄)zzᵀ] for each surrogate."""
    products = packed_products(Z, 2 * surrogates.size)
    return unpacked(_slopes(surrogates, products - products.mean(axis=0)), Z.shape[1])


class _Moments(SurrogateReducer):
    @abstractmethod
    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats: ...

    def _candidate(self, problem: Problem) -> Candidate:
        return partial(self._matrix, self._ensemble(problem))


class SurrogateOLS(_Moments):
    """sa-OLS, Soale & Dong's Algorithm 1: M = mean of bbᵀ.

    With `n_projections=None` it is the exact limit of endless projections, (DZ)ᵀ(DZ)/n³.
    """

    _resolution = 1e-26

    def _candidate(self, problem: Problem) -> Candidate:
        if self.surrogate == "distance" and problem.geometry.linear_time:
            return partial(self._matrix, self._ensemble(problem, most_columns=len(problem.Z)))
        return super()._candidate(problem)

    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats:
        """A root of M. Beside a gross outlier, M itself would round the second direction away."""
        return np.linalg.qr(_slopes(surrogates, Z), mode="r") / np.sqrt(surrogates.size)

    def _eigen(self, matrix: Floats) -> tuple[Floats, Floats]:
        _, singular, vectors = np.linalg.svd(matrix)
        return np.append(singular**2, np.zeros(len(vectors) - len(singular))), vectors.T


class SurrogatePHD(_Moments):
    """Principal Hessian directions: M = mean of G². It sees curvature only."""

    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats:
        return gram(_hessians(surrogates, Z)) / surrogates.size


class SurrogateIHT(_Moments):
    """Iterative Hessian transformation: M = mean of WWᵀ, with W = [b, Gb, …, G^(p−1)b].

    Powers of G depend on units, so distances and responses are first scaled to unit variance.
    """

    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats:
        unit = 1.0
        if self.surrogate != "kernel":
            unit = np.sqrt(sum(surrogates.map(lambda S: S.var(axis=0).sum())) / surrogates.size)
        hessians, vectors = _hessians(surrogates, Z) / unit, _slopes(surrogates, Z) / unit
        matrix = gram(vectors)
        for _ in range(Z.shape[1] - 1):
            if np.abs(vectors).max() > 1e100:  # higher powers overflow, and only repeat this one
                break
            vectors = np.einsum("sij,sj->si", hessians, vectors)
            matrix += gram(vectors)
        return matrix / surrogates.size

"""Estimators from the moments of the predictors with each surrogate: OLS, pHd and IHT."""

from abc import abstractmethod
from functools import partial

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.products import gram, packed_products, unpacked
from metricsdr.reduction.spectral import works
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

    Parameters
    ----------
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Li, K.-C. & Duan, N. (1989). Regression analysis under link violation. The Annals of
    Statistics 17, 1009–1052.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogateOLS().fit(X, X[:, 0])
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "ordinary least squares", works.LI_DUAN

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
    """Principal Hessian directions: M = mean of G². It sees curvature only.

    Parameters
    ----------
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Li, B. (2018). Sufficient dimension reduction: methods and applications with R. CRC Press.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogatePHD().fit(X, X[:, 0] ** 2)
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "principal Hessian directions", works.LI_2018

    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats:
        return gram(_hessians(surrogates, Z)) / surrogates.size


class SurrogateIHT(_Moments):
    """Iterative Hessian transformation: M = mean of WWᵀ, with W = [b, Gb, …, G^(p−1)b].

    Powers of G depend on units, so distances and responses are first scaled to unit variance.

    Parameters
    ----------
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Li, B. (2018). Sufficient dimension reduction: methods and applications with R. CRC Press.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogateIHT().fit(X, X[:, 0])
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "the iterative Hessian transformation", works.LI_2018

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

"""Inverse regression on slices of each surrogate: SIR, SAVE and directional regression."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, require_count
from metricsdr.geometry.lanes import as_blocks
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.products import gram, packed_products, unpacked
from metricsdr.reduction.spectral import works
from metricsdr.reduction.spectral.base import Candidate, SurrogateReducer
from metricsdr.reduction.spectral.slicing import slice_means
from metricsdr.reduction.spectral.surrogates import Ensemble


class _Sliced(SurrogateReducer):
    def __init__(
        self,
        n_components: int | str = 1,
        *,
        surrogate: str = "distance",
        n_slices: int = 5,
        n_projections: int | None = 1000,
        shrinkage: float | str | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            n_components,
            surrogate=surrogate,
            n_projections=n_projections,
            shrinkage=shrinkage,
            random_state=random_state,
        )
        self.n_slices = n_slices

    def _averaged(self, Z: Floats) -> Floats:
        """The columns whose slice means the method needs: here z and zzᵀ."""
        return packed_products(np.column_stack([np.ones(len(Z)), Z]), 1000 * self.n_slices)[:, 1:]

    @abstractmethod
    def _summed(self, Z: Floats, counts: Floats, means: Floats) -> Floats:
        """The sum of the candidate matrices of a batch of surrogates."""

    def _candidate(self, problem: Problem) -> Candidate:
        if require_count("n_slices", self.n_slices, least=2) >= (n := len(problem.Z)):
            raise InputError(f"n_slices is {self.n_slices} for {n} subjects. Use fewer slices.")
        return partial(self._matrix, self._ensemble(problem))

    def _matrix(self, surrogates: Ensemble, Z: Floats) -> Floats:
        V = self._averaged(Z)
        blocks = as_blocks(V)

        def summed(S: Floats) -> Floats:
            counts, means = slice_means(S, blocks, self.n_slices)
            return self._summed(Z, counts, means[..., : V.shape[1]])

        return sum(surrogates.map(summed), np.zeros(())) / surrogates.size


class SurrogateSIR(_Sliced):
    """sa-SIR, Soale & Dong's Algorithm 2: M = mean of Σ_h p_h μ_h μ_hᵀ over `n_slices` slices.

    Parameters
    ----------
    n_slices : int
        How many slices of equal counts each surrogate is cut into.
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Li, K.-C. (1991). Sliced inverse regression for dimension reduction. Journal of the American
    Statistical Association 86, 316–327.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogateSIR().fit(X, X[:, 0])
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "sliced inverse regression", works.LI_1991

    def _averaged(self, Z: Floats) -> Floats:
        return Z

    def _summed(self, Z: Floats, counts: Floats, means: Floats) -> Floats:
        return gram(np.sqrt(counts / len(Z))[..., None] * means)


def _moments(Z: Floats, counts: Floats, means: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """√p_h, E(z | h), E(zzᵀ | h), and E(zzᵀ), which is the identity unless Z was shrunk."""
    n, p = Z.shape
    second = unpacked(means[..., p:], p)
    overall = np.tensordot(counts[0] / n, second[0], axes=1)
    return np.sqrt(counts / n)[..., None], means[..., :p], second, overall


class SurrogateSAVE(_Sliced):
    """Sliced average variance estimation: M = mean of Σ_h p_h (I − Var(z | h))².

    Parameters
    ----------
    n_slices : int
        How many slices of equal counts each surrogate is cut into.
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Cook, R. D. & Weisberg, S. (1991). Sliced inverse regression for dimension reduction: comment.
    Journal of the American Statistical Association 86, 328–332.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogateSAVE().fit(X, X[:, 0] ** 2)
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "sliced average variance estimation", works.COOK_WEISBERG

    def _summed(self, Z: Floats, counts: Floats, means: Floats) -> Floats:
        roots, first, second, identity = _moments(Z, counts, means)
        unbiased = (counts / np.maximum(counts - 1, 1))[..., None, None]
        variances = unbiased * (second - first[..., None] * first[..., None, :])
        return gram(roots[..., None] * (identity - variances))


class SurrogateDR(_Sliced):
    """Directional regression: M = mean of 2 Σ_h p_h (E(zzᵀ | h) − I)² + 2A² + 2 tr(A) A.

    A is SIR's matrix for the same surrogate.

    Parameters
    ----------
    n_slices : int
        How many slices of equal counts each surrogate is cut into.
    n_components, surrogate, n_projections, shrinkage, random_state
        See `SurrogateReducer`.

    Attributes
    ----------
    components_, eigenvalues_
        The directions (see `LinearReducer`), and the eigenvalues of M.

    References
    ----------
    Li, B. & Wang, S. (2007). On directional regression for dimension reduction. Journal of the
    American Statistical Association 102, 997–1008.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 4))
    >>> model = ms.SurrogateDR().fit(X, X[:, 0] ** 2)
    >>> model.table()["direction_1"].idxmax()
    'x0'
    """

    title, source = "directional regression", works.LI_WANG

    def _summed(self, Z: Floats, counts: Floats, means: Floats) -> Floats:
        roots, first, second, identity = _moments(Z, counts, means)
        sir = (roots * first).mT @ (roots * first)
        weighted = np.tensordot(np.trace(sir, axis1=1, axis2=2), sir, axes=1)
        return 2 * (gram(roots[..., None] * (second - identity)) + gram(sir) + weighted)

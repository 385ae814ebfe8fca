"""Rows that depend on one another, as nearly uncorrelated rows of equal variance.

The working covariance is noise, an effect of each group, and fields over dates and places. Each
group's mean is first shrunk, as in a random-effects regression. The part of the data that the
fields can reach is then rotated into their eigenbasis and weighted. The weights give the power.
The basis gives the level even where they are wrong, since any stationary field is nearly
uncorrelated in it.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import orth

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.resampling import Units
from metricsdr.data.neighbourhoods import Field

_MOST_INTRACLASS = 0.95
_REML_STEPS = 40
_LEAST_VARIANCE = 1e-4  # of the mean, so that no one coordinate gets all the weight


@dataclass(frozen=True)
class Decorrelation:
    """Call it on columns with a row for each subject. The result may have more rows.

    Its rows are the weighted coordinates in the eigenbasis, and then whatever they leave of each
    subject. `units` labels them: the signs of different units may be flipped independently.
    """

    units: Units
    groups: Units | None = None
    intraclass: float = 0.0
    cells: Any = None  # a sparse indicator of each row's cell in each field
    basis: Floats | None = None  # the eigenvectors, as combinations of the cells
    weights: Floats | None = None
    complete: bool = False  # whether the eigenbasis leaves nothing

    @classmethod
    def fit(
        cls,
        design: Floats,
        response: Floats,
        groups: Units | None,
        fields: list[Field],
        rest: Units,
    ) -> Self:
        """By restricted maximum likelihood, pooled over the response's columns.

        `rest` are the independent units of what the fields leave.
        """
        n = len(design)
        design = orth(np.c_[np.ones(n), design] if 2 * design.shape[1] < n else np.ones((n, 1)))
        residuals = response - design @ (design.T @ response)
        if not (largest := np.abs(residuals).max(initial=0)):
            return cls(rest)
        residuals = residuals / largest
        self = cls(rest, groups, _intraclass(residuals, groups))
        if not fields:
            return self
        cells = sparse.hstack([_indicator(field.codes) for field in fields], format="csr")
        root, inverse = _roots(self._gram(cells))
        kernels, first = [], 0
        for field in fields:
            own = root[first : (first := first + len(field.kernels[0]))]
            kernels += [(own, kernel) for kernel in field.kernels]
        sizes: Floats = np.ones(len(kernels) + 1)
        data = self._between(np.c_[design, residuals], 1)
        # The second pass takes the eigenbasis of the fitted covariance, and not of a guess.
        for _ in range(2):
            covariance = sum(s * a.T @ k @ a for s, (a, k) in zip(sizes[1:], kernels, strict=True))
            vectors = np.linalg.eigh(covariance)[1][:, ::-1]
            spectra = [np.ones(len(vectors)), *(_spectrum(a @ vectors, k) for a, k in kernels)]
            coarse = (inverse @ vectors).T @ (cells.T @ data)
            sizes = _reml(np.array(spectra), coarse, data, design.shape[1])
        variances = sizes @ spectra
        rank = len(variances)
        codes = np.r_[np.arange(rank), rank + rest.codes[: n * (rank < n)]]
        return replace(
            self,
            units=Units(codes, int(codes.max()) + 1),
            cells=cells,
            basis=inverse @ vectors,
            weights=np.sqrt(sizes[0] / variances),
            complete=rank == n,
        )

    @property
    def rotates(self) -> bool:
        """Whether its rows are other than the subjects."""
        return self.basis is not None

    def __call__(self, V: Floats) -> Floats:
        V = self._between(V, 1)
        if self.weights is None:
            return V
        coarse = self._coordinates(V)
        weighted = self.weights[:, None] * coarse
        return weighted if self.complete else np.vstack([weighted, V - self._expanded(coarse)])

    def inverse(self, V: Floats, weighted: bool = False) -> Floats:
        """A row for each subject again: as they were, or, if `weighted`, with the weights kept."""
        if self.weights is not None:
            coarse, rest = np.split(V, [len(self.weights)])
            V = self._expanded(coarse if weighted else coarse / self.weights[:, None])
            V = V if self.complete else V + rest
        return V if weighted else self._between(V, -1)

    def dual(self, V: Floats) -> Floats:
        """U with Uᵀ·self(Y) = VᵀY for every Y. ‖U‖² is the variance of VᵀY, in noise units."""
        inverted = self if self.weights is None else replace(self, weights=1 / self.weights)
        return inverted(self._between(V, -2))

    def _between(self, V: Floats, power: float) -> Floats:
        """Each group's mean times this power of the factor that whitens it."""
        if self.groups is None:
            return V
        sizes = self.groups.sizes
        factors = (1 + sizes * self.intraclass / (1 - self.intraclass)) ** (-power / 2)
        return V + (self.groups.totals(V) * ((factors - 1) / sizes)[:, None])[self.groups.codes]

    def _gram(self, cells: Any) -> Floats:
        gram = cells.T @ cells
        if self.groups is not None:
            sums = _indicator(self.groups.codes).T @ cells
            lost = self.intraclass / (1 + (self.groups.sizes - 1) * self.intraclass)
            gram = gram - sums.T @ sums.multiply(lost[:, None])
        return gram.toarray()

    def _coordinates(self, V: Floats) -> Floats:
        return np.asarray(self.basis).T @ (self.cells.T @ self._between(V, 1))

    def _expanded(self, coordinates: Floats) -> Floats:
        return self._between(self.cells @ (np.asarray(self.basis) @ coordinates), 1)


def _indicator(codes: Rows) -> Any:
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def _roots(gram: Floats) -> tuple[Floats, Floats]:
    """R with RRᵀ = gram, and its pseudo-inverse transposed."""
    diagonal = np.count_nonzero(gram) == len(gram)
    values, vectors = (gram.diagonal(), np.eye(len(gram))) if diagonal else np.linalg.eigh(gram)
    kept = values > 1e-9 * values.max()
    return vectors[:, kept] * np.sqrt(values[kept]), vectors[:, kept] / np.sqrt(values[kept])


def _spectrum(vectors: Floats, kernel: Floats) -> Floats:
    return np.maximum(np.einsum("ij,ij->j", vectors, kernel @ vectors), 0)


def _intraclass(residuals: Floats, groups: Units | None) -> float:
    """The correlation between two rows of a group."""
    if groups is None or groups.sizes.max() == 1:
        return 0.0
    squares = (residuals**2).sum()
    pairs = ((groups.totals(residuals) ** 2).sum() - squares) / (groups.sizes @ (groups.sizes - 1))
    return float(np.clip(pairs / (squares / len(residuals)), 0, _MOST_INTRACLASS))


def _reml(spectra: Floats, coarse: Floats, data: Floats, q: int) -> Floats:
    """The size of each variance component, the first being noise, by a fixed-point iteration.

    `data` holds q columns of design and then the response; `coarse` is the same in the eigenbasis,
    where component c has the variances `spectra[c]`. Outside it there is only noise.
    """
    n_rest, rest = len(data) - len(coarse), data.T @ data - coarse.T @ coarse
    total = (data[:, q:] ** 2).sum() / len(data)
    sizes = total / np.r_[2, np.full(len(spectra) - 1, 2 * len(spectra))]
    sizes /= np.maximum(spectra.mean(axis=1), 1e-12)
    for _ in range(_REML_STEPS):
        precision = 1 / (sizes @ spectra)
        products = coarse[:, :q].T * precision @ coarse + rest[:q] / sizes[0]
        inverse = np.linalg.inv(products[:, :q])
        residual = np.vstack([-inverse @ products[:, q:], np.eye(data.shape[1] - q)])
        leverage = precision * np.einsum("ij,ij->i", coarse[:, :q] @ inverse, coarse[:, :q])
        seen = spectra @ (((coarse @ residual) ** 2).sum(axis=1) * precision**2)
        expected = spectra @ (np.maximum(1 - leverage, 1e-9) * precision)
        if n_rest:
            seen[0] += (residual * (rest @ residual)).sum() / sizes[0] ** 2
            expected[0] += (n_rest - q + leverage.sum()) / sizes[0]
        sizes *= seen / np.maximum(expected, 1e-300)
        sizes[0] = max(sizes[0], _LEAST_VARIANCE * total)
    return sizes

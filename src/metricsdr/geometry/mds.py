"""Classical multidimensional scaling: the eigenpairs of B = −½·J·D²·J."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh

from metricsdr.core.arrays import Floats
from metricsdr.core.memory import require_memory
from metricsdr.geometry.base import Geometry

_ALWAYS_COMPLETE = 1200


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs of B, largest first, without its constant eigenvector. The scale is arbitrary.

    The eigenvalues left out are all zero, unless `B` is kept here to stand for them.
    """

    values: Floats
    vectors: Floats
    B: Floats | None = None

    def scores(self, n_axes: int) -> Floats:
        return self.vectors[:, :n_axes] * np.sqrt(self.values[:n_axes])

    @property
    def negative_share(self) -> float:
        """Σ|negative λ| / Σ|λ| over these eigenvalues: 0 for Euclidean distances."""
        sizes = np.abs(self.values)
        return float(sizes[self.values < -1e-12 * sizes.max()].sum() / sizes.sum())


class Scaling:
    """The spectra of one geometry, as complete as the caller needs."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry

    def spectrum(self, n_pairs: int) -> Spectrum:
        """At least the `n_pairs` eigenpairs largest in size; all of them where that is cheap."""
        n, points = self._geometry.n, self._geometry.coordinates()
        if points is not None and 2 * points.shape[1] < n:
            vectors, singular, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
            real = singular > 1e-13 * singular[0]
            return Spectrum((singular[real] / singular[0]) ** 2, vectors[:, real])
        if n <= _ALWAYS_COMPLETE or 10 * n_pairs > n:
            return self.complete
        # The symmetric product reads half of B, and reading B is all of its cost.
        product = LinearOperator((n, n), partial(dsymv, 1.0, self._B.T), dtype=float)
        start = np.random.default_rng(0).standard_normal(n)
        values, vectors = eigsh(product, n_pairs, v0=start - start.mean(), tol=1e-12)
        # Null vectors are arbitrary, and may include the constant one.
        real = np.flatnonzero(np.abs(values) > 1e-13 * np.abs(values).max())
        order = real[np.argsort(-values[real])]
        return Spectrum(values[order], vectors[:, order], self._B if len(real) == n_pairs else None)

    @cached_property
    def complete(self) -> Spectrum:
        """All n − 1 eigenpairs."""
        B = self._B
        self._require_squares(4)
        # The shift sends the constant eigenvector to the bottom, apart from any other null vector.
        shifted = B - 2 * np.linalg.norm(B) / len(B)
        values, vectors = eigh(shifted.T, overwrite_a=True, check_finite=False, driver="evd")
        return Spectrum(values[:0:-1].copy(), np.ascontiguousarray(vectors[:, :0:-1]))

    @cached_property
    def _B(self) -> Floats:
        self._require_squares(1.1)
        B = self._geometry.matrix()
        B /= B[0].max() or 1.0
        B *= B
        means = B.mean(axis=1)
        means -= means.mean() / 2
        B -= means
        B -= means[:, None]
        B *= -0.5
        return B

    def _require_squares(self, count: float) -> None:
        require_memory(
            count * self._geometry.n**2,
            f"Multidimensional scaling of {self._geometry.n:,} subjects",
            "Use a subset, or a Euclidean metric such as w2, l2 or hellinger, which needs no "
            "n × n matrix.",
        )

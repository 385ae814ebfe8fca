"""Classical multidimensional scaling: the eigenpairs of B = −½·J·D²·J, and Gower's formula."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsymv
from scipy.sparse.linalg import LinearOperator, eigsh

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.core.caching import cached_property
from metricsdr.core.memory import require_memory
from metricsdr.geometry.base import Geometry

_ALWAYS_COMPLETE = 1200
_NEGLIGIBLE = 1e-10  # of the largest eigenvalue
_TYPICAL_LANDMARKS, _LANDMARK_AXES = 600, 40
_FLOATS_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs of B, largest first, without its constant eigenvector.

    The eigenvalues left out are all zero, unless `B` is kept here to stand for them.
    """

    values: Floats
    vectors: Floats
    unit: float  # distances were divided by it, so that powers of B cannot overflow
    B: Floats | None = None

    def scores(self, n_axes: int) -> Floats:
        return self.vectors[:, :n_axes] * np.sqrt(self.values[:n_axes])

    @property
    def diagonal(self) -> Floats:
        return self.vectors**2 @ self.values if self.B is None else self.B.diagonal()

    @property
    def negative_share(self) -> float:
        """Σ|negative λ| / Σ|λ| over these eigenvalues: 0 for Euclidean distances."""
        sizes = np.abs(self.values)
        return float(sizes[self.values < -1e-12 * sizes.max()].sum() / sizes.sum())


class Embedding:
    """The principal axes of the `landmarks`, or of all subjects. New objects can be placed."""

    def __init__(self, geometry: Geometry, landmarks: Rows | None = None) -> None:
        self.geometry, self.landmarks = geometry, landmarks
        self._fitted = geometry if landmarks is None else geometry.take(landmarks)
        self._spectra: dict[int, Spectrum] = {}

    def coordinates(self, n_axes: int, n_negative: int = 0) -> Floats:
        """Every subject on at most `n_axes` axes, in the units of the metric; and on the axes of
        the most negative eigenvalues, whose squares subtract."""
        if self.landmarks is None:
            values, vectors, spectrum = self._axes(n_axes, n_negative)
            return vectors * np.sqrt(np.abs(values)) * spectrum.unit
        runs = spans(self.geometry.n, _FLOATS_AT_ONCE // len(self.landmarks))
        blocks = (self.geometry.block(run, self.landmarks) for run in runs)
        return np.vstack([self.place(block, n_axes, n_negative) for block in blocks])

    def signs(self, n_axes: int, n_negative: int) -> Floats:
        return np.sign(self._axes(n_axes, n_negative)[0])

    def place(self, distances: Floats, n_axes: int, n_negative: int = 0) -> Floats:
        """The coordinates of any objects, from a row of distances to the landmarks for each."""
        values, vectors, spectrum = self._axes(n_axes, n_negative)
        inner = spectrum.diagonal - (distances / spectrum.unit) ** 2
        inner -= inner.mean(axis=1, keepdims=True)
        return inner @ (vectors * (np.sqrt(np.abs(values)) * spectrum.unit / 2 / values))

    def _axes(self, n_axes: int, n_negative: int) -> tuple[Floats, Floats, Spectrum]:
        values = (spectrum := self.spectrum(n_axes + n_negative)).values
        least = _NEGLIGIBLE * values.max(initial=0)
        positive, negative = np.flatnonzero(values > least), np.flatnonzero(values < -least)[::-1]
        kept = np.r_[positive[:n_axes], negative[:n_negative]]
        return values[kept], spectrum.vectors[:, kept], spectrum

    def spectrum(self, n_pairs: int) -> Spectrum:
        """At least the `n_pairs` eigenpairs largest in size; all of them where that is cheap."""
        if n_pairs not in self._spectra:
            self._spectra[n_pairs] = self._spectrum(n_pairs)
        return self._spectra[n_pairs]

    @property
    def needs_no_matrix(self) -> bool:
        """Whether the objects are Euclidean points with few coordinates."""
        first = self._fitted.take(np.zeros(1, dtype=np.intp)).coordinates()
        return first is not None and 2 * first.shape[1] < self._fitted.n

    def _spectrum(self, n_pairs: int) -> Spectrum:
        n = self._fitted.n
        if self.needs_no_matrix and (points := self._fitted.coordinates()) is not None:
            vectors, singular, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
            real, unit = singular > 1e-13 * singular[0], singular[0] or 1.0
            return Spectrum((singular[real] / unit) ** 2, vectors[:, real], unit)
        if n <= _ALWAYS_COMPLETE or 10 * n_pairs > n:
            return self.complete
        B, unit = self._inner_products
        # The symmetric product reads half of B, and reading B is all of its cost.
        product = LinearOperator((n, n), partial(dsymv, 1.0, B.T), dtype=float)
        start = np.random.default_rng(0).standard_normal(n)
        values, vectors = eigsh(product, n_pairs, v0=start - start.mean(), tol=1e-12)
        # Null vectors are arbitrary, and may include the constant one.
        real = np.flatnonzero(np.abs(values) > 1e-13 * np.abs(values).max())
        order = real[np.argsort(-values[real])]
        return Spectrum(values[order], vectors[:, order], unit, B if len(real) == n_pairs else None)

    @cached_property
    def complete(self) -> Spectrum:
        """All n − 1 eigenpairs."""
        B, unit = self._inner_products
        self._require_squares(4)
        # The shift sends the constant eigenvector to the bottom, apart from any other null vector.
        shifted = B - 2 * np.linalg.norm(B) / len(B)
        values, vectors = eigh(shifted.T, overwrite_a=True, check_finite=False, driver="evd")
        return Spectrum(values[:0:-1].copy(), np.ascontiguousarray(vectors[:, :0:-1]), unit)

    @cached_property
    def _inner_products(self) -> tuple[Floats, float]:
        self._require_squares(1.1)
        B = self._fitted.matrix()
        unit = float(B[0].max()) or 1.0
        B /= unit
        B *= B
        means = B.mean(axis=1)
        means -= means.mean() / 2
        B -= means
        B -= means[:, None]
        B *= -0.5
        return B, unit

    def _require_squares(self, count: float) -> None:
        require_memory(
            count * self._fitted.n**2,
            f"Multidimensional scaling of {self._fitted.n:,} subjects",
            "Use a subset, or a Euclidean metric such as w2, l2 or hellinger, which needs no "
            "n × n matrix.",
        )


def landmark_coordinates(geometry: Geometry, order: Rows) -> Floats:
    """From typical landmarks and the most remote subjects, which may have axes of their own."""
    typical = evenly(order, _TYPICAL_LANDMARKS)
    remoteness = geometry.block(order, evenly(typical, 16)).sum(axis=1)
    remote = order[np.argsort(-remoteness, kind="stable")[: _TYPICAL_LANDMARKS // 10]]
    return Embedding(geometry, np.union1d(typical, remote)).coordinates(_LANDMARK_AXES)

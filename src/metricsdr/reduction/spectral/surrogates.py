"""Ensembles of scalar surrogates for the response: the columns of a matrix S, never held whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.errors import InputError, require_choice, require_count
from metricsdr.core.seeds import spawn_seeds
from metricsdr.core.threads import Result, thread_map
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import Mapped
from metricsdr.reduction.problem import Problem

MOST_FOR_ALL_PAIRS = 20_000
_LANDMARKS = 2000
_CHUNK_FLOATS = 1 << 25
_BATCH = 64
_WORTH_THREADS = 400_000


def _mapper(columns: Floats) -> Any:
    return thread_map if columns.size >= _WORTH_THREADS else map


class Ensemble(ABC):
    """`size` surrogates, made a chunk at a time. One that fits in a single chunk is made once."""

    def __init__(self, n: int, size: int) -> None:
        self.size = size
        self._runs = spans(size, max(_CHUNK_FLOATS // (n * _BATCH), 1) * _BATCH)
        self._whole: Floats | None = None

    @abstractmethod
    def _make(self, run: slice) -> Floats:
        """Columns `run` of S."""

    def chunks(self) -> Iterator[Floats]:
        if len(self._runs) == 1 and self._whole is None:
            self._whole = self._make(self._runs[0])
        return map(self._make, self._runs) if self._whole is None else iter([self._whole])

    def cross(self, V: Floats) -> Floats:
        """SᵀV."""
        return np.vstack([chunk.T @ V for chunk in self.chunks()])

    def map(self, function: Callable[[Floats], Result]) -> Iterator[Result]:
        """The function of each small batch of columns, on threads."""
        for chunk in self.chunks():
            yield from _mapper(chunk)(
                function, [chunk[:, run] for run in spans(chunk.shape[1], _BATCH)]
            )


class ResponseColumns(Ensemble):
    def __init__(self, columns: Floats) -> None:
        super().__init__(*columns.shape)
        self._columns = columns

    def _make(self, run: slice) -> Floats:
        return self._columns[:, run]


class DistanceColumns(Ensemble):
    """Columns of D: all of them, which is the limit of endless projections, or the landmarks'."""

    def __init__(self, geometry: Geometry, landmarks: Rows | None) -> None:
        self._geometry = geometry
        self._columns = np.arange(geometry.n) if landmarks is None else landmarks
        super().__init__(geometry.n, len(self._columns))

    def _make(self, run: slice) -> Floats:
        if run.stop - run.start == self._geometry.n:
            return self._geometry.matrix()
        return self._geometry.block(slice(None), self._columns[run])

    def cross(self, V: Floats) -> Floats:
        return self._geometry.multiply(V) if self.size == len(V) else super().cross(V)


class Projections(Ensemble):
    """D·u for random unit vectors u, whose entries are dealt to the subjects in `order`."""

    def __init__(self, geometry: Geometry, order: Rows, size: int, random_state: Any) -> None:
        super().__init__(geometry.n, size)
        self._geometry, self._order = geometry, order
        self._seeds = spawn_seeds(random_state, len(spans(size, _BATCH)))

    def _make(self, run: slice) -> Floats:
        U = np.empty((len(self._order), run.stop - run.start))

        def draw(batch: slice) -> None:
            rng = np.random.default_rng(self._seeds[(run.start + batch.start) // _BATCH])
            normal = rng.standard_normal(U[:, batch].shape)
            normal /= np.sqrt(np.einsum("ij,ij->j", normal, normal))
            U[self._order, batch] = normal

        list(_mapper(U)(draw, spans(U.shape[1], _BATCH)))
        return self._geometry.multiply(U)


def ensemble(
    problem: Problem,
    surrogate: str,
    n_projections: int | None,
    random_state: Any,
    most_columns: int,
) -> Ensemble:
    """The surrogates by name. Past `most_columns` subjects, landmarks stand in for all columns."""
    require_choice("surrogate", surrogate, ("distance", "kernel", "response"))
    response = problem.response
    if surrogate == "response":
        if "column" not in response.part_nouns:
            raise InputError(
                f"surrogate='response' needs Vectors, not {type(response).__name__}. Use "
                "surrogate='distance'."
            )
        return ResponseColumns(response.values - response.values.mean(axis=0))
    geometry = problem.geometry
    projected = surrogate == "distance" and n_projections is not None
    if projected:
        most_columns = geometry.n if geometry.linear_time else MOST_FOR_ALL_PAIRS
    landmarks = None
    if geometry.n > most_columns:
        landmarks = problem.sample(min(_LANDMARKS, most_columns))
        problem.notes.append(
            f"The surrogates use the distances to {len(landmarks):,} landmark subjects, in place "
            f"of all {geometry.n:,}."
        )
    if projected and landmarks is None:
        size = require_count("n_projections", n_projections)
        return Projections(geometry, problem.order, size, random_state)
    return DistanceColumns(
        _kernel(geometry, landmarks) if surrogate == "kernel" else geometry, landmarks
    )


def _kernel(geometry: Geometry, landmarks: Rows | None) -> Geometry:
    """K = exp(−d² / (2·mean d²)), the mean being over distinct pairs."""
    among = geometry if landmarks is None else geometry.take(landmarks)
    total = Mapped(among, np.square).multiply(np.ones((among.n, 1))).sum()
    if total == 0:
        raise InputError("Nearly all responses are equal. Use surrogate='distance'.")
    return Mapped(geometry, partial(_gaussian, 2 * total / (among.n * (among.n - 1))))


def _gaussian(width: float, distances: Floats) -> Floats:
    distances *= distances
    distances /= -width
    return np.exp(distances, out=distances)

"""A response as principal coordinates, and predicted coordinates as objects, in linear time.

Coordinates c stand for the weights 1/n + C(CᵀC)⁻¹c of the subjects, whose coordinates are the rows
of C, and so for the Fréchet mean with those weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.geometry.embedding import Embedding
from metricsdr.geometry.features import L2Features
from metricsdr.learners.pooling import FEWEST, count_subjects, highest
from metricsdr.regression.disclosure import with_shared_bounds
from metricsdr.spaces.base import Response
from metricsdr.spaces.charts import Chart, chart_of

_MOST_LANDMARKS = 1000
_MOST_AXES, _FEWEST_AXES, _MOST_FLOATS = 256, 32, 5_000_000
_FLOATS_AT_ONCE = 1 << 22
_REACH = 3  # times the distance of the farthest subjects from the mean: no prediction lies beyond


@dataclass(frozen=True, eq=False)
class Axes:
    """In a chart the weighted mean is centre + c @ basis @ axes, so no subject is kept."""

    chart: Chart
    centre: Floats
    basis: Floats
    axes: Floats
    reach: float

    @property
    def part_noun(self) -> str | None:
        return self.chart.part_noun

    @property
    def bounds(self) -> tuple[float, float]:
        return self.chart.bounds

    def objects(self, coordinates: Floats) -> Response:
        # Without a limit, an absurd row would overflow the charts that take exponentials.
        lengths = np.linalg.norm(coordinates, axis=1, keepdims=True)
        near = coordinates * (self.reach / np.maximum(lengths, self.reach))
        return self.chart.objects(self.centre + near @ self.basis @ self.axes)

    def knowing(self, rows: Rows) -> Self:
        return self

    def spanning(self, directions: Floats) -> Self:
        """For coordinates that are combinations of these rows."""
        _, sizes, right = np.linalg.svd(directions @ self.basis, full_matrices=False)
        kept = right[sizes > 1e-9 * sizes.max(initial=0)]
        return replace(self, basis=self.basis @ kept.T, axes=kept @ self.axes)


@dataclass(frozen=True, eq=False)
class Anchors:
    """Without a chart, the subjects `rows` are kept, and the space takes its own mean of them."""

    subjects: Response
    rows: Rows
    coordinates: Floats
    part_noun = None
    bounds = (-np.inf, np.inf)

    def objects(self, coordinates: Floats) -> Response:
        centre = self.coordinates.mean(axis=0)
        inverse = np.linalg.pinv(self.coordinates - centre, rcond=1e-6)
        runs = spans(len(coordinates), _FLOATS_AT_ONCE // len(self.rows))
        weights = (1 / len(self.rows) + (coordinates[run] - centre) @ inverse for run in runs)
        first, *others = map(self.subjects.means, weights)
        return first.joined(others) if others else first

    def knowing(self, rows: Rows) -> "Anchors":
        """Of these subjects only: a held-out one must not be chosen as its own prediction."""
        kept = np.isin(self.rows, rows)
        return Anchors(self.subjects[kept], self.rows[kept], self.coordinates[kept])

    def spanning(self, directions: Floats) -> Self:
        return self


def in_mean_metric(Y: Response) -> Response:
    return Y if Y.mean_metric.name == Y.metric.name else Y.joined([])


def principal_coordinates(Y: Response, subjects: Rows) -> tuple[Floats, Axes | Anchors]:
    """Centred coordinates in the metric of the means, and the way back from them."""
    n, chart = len(Y), chart_of(Y)
    landmarks = evenly(np.arange(n), _MOST_LANDMARKS)
    n_axes = int(np.clip(_MOST_FLOATS // n, _FEWEST_AXES, _MOST_AXES))
    if chart is None:
        Y = in_mean_metric(Y)
        anchors = Y[landmarks].stored()
        embedding = (
            Embedding(anchors.geometry) if len(anchors) == n else Embedding(Y.geometry, landmarks)
        )
        C = embedding.coordinates(n_axes)
        C -= C.mean(axis=0)
        return C, Anchors(anchors, landmarks, C[landmarks])
    chart, vectors_of = with_shared_bounds(chart, Y, subjects), _pooling(chart, Y, subjects)
    origin, basis = _frame(vectors_of, Y, landmarks, n_axes)
    C = np.empty((n, basis.shape[1]))
    products, total = np.zeros(basis.T.shape), np.zeros(len(origin))
    for run in spans(n, _FLOATS_AT_ONCE // len(origin)):
        vectors = vectors_of(Y[run]) - origin
        C[run] = vectors @ basis
        products += C[run].T @ vectors
        total += vectors.sum(axis=0)
    products -= np.outer(C.mean(axis=0), total)
    C -= C.mean(axis=0)
    axes = np.linalg.lstsq(C.T @ C, products, rcond=1e-12)[0]
    reach = _REACH * float(highest(np.linalg.norm(C, axis=1), subjects)) + 1e-200
    return C, Axes(chart, origin + total / n, np.eye(len(axes)), axes, reach)


def _pooling(chart: Chart, Y: Response, subjects: Rows) -> Callable[[Response], Floats]:
    """The chart's vectors, with each taxon or edge that few subjects have as the mean of all such.

    Its own mean would describe those few. If even that is of under five subjects, it is 0.
    """
    runs = spans(len(Y), _FLOATS_AT_ONCE // chart.vectors(Y[:1]).shape[1])
    held = np.vstack([chart.vectors(Y[run]) != 0 for run in runs])
    rare = held.any(axis=0) & (count_subjects(held, subjects) < FEWEST)
    enough = len(np.unique(subjects[held[:, rare].any(axis=1)])) >= FEWEST

    def vectors(objects: Response) -> Floats:
        values = chart.vectors(objects)
        return np.where(rare, values[:, rare].mean(axis=1, keepdims=True) if enough else 0, values)

    return vectors


def _frame(
    vectors_of: Callable[[Response], Floats], Y: Response, landmarks: Rows, n_axes: int
) -> tuple[Floats, Floats]:
    """The landmarks' mean, and orthonormal columns that span their leading axes."""
    vectors = np.vstack([vectors_of(Y[landmarks[run]]) for run in spans(len(landmarks), 50)])
    vectors -= (origin := vectors.mean(axis=0))
    if len(origin) <= n_axes:
        return origin, np.eye(len(origin))
    scores = Embedding(L2Features(vectors)).coordinates(n_axes)
    return origin, vectors.T @ (scores / (scores**2).sum(axis=0))

"""A few bounded numbers that describe each response, made from its distances to landmarks."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.core.compiled import kernel
from metricsdr.core.linear import descending_eigh
from metricsdr.core.threads import thread_each
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.embedding import Embedding
from metricsdr.reduction.index import constants as c

_CHUNK_FLOATS = 1 << 20


@dataclass(frozen=True)
class Description:
    """Three sets of centred columns whose sizes reflect their importance, the largest near 1.

    `scores` are bounded, and show any effect on the response. `linear` are the same with the
    ranks played down, because ranks bend a linear link. `coordinates` are the leading
    principal coordinates, and `axes` all of them as they are.
    """

    scores: Floats
    linear: Floats
    coordinates: Floats
    axes: Floats

    def take(self, rows: Rows) -> "Description":
        return Description(*(columns[rows] for columns in vars(self).values()))

    def extended(self, score: Floats) -> "Description":
        sets = self.scores, self.linear, self.coordinates
        scores, linear, coordinates = (np.hstack([columns, score]) for columns in sets)
        return Description(scores, linear, coordinates, self.axes)


def describe(geometry: Geometry, order: Rows) -> Description:
    """The rows are the subjects in `order`, over which the landmarks are evenly spread."""
    landmarks = evenly(order, min(max(len(order) // 3, c.FEWEST_LANDMARKS), c.MOST_LANDMARKS))
    D = geometry.block(order, landmarks)
    embedding, runs = Embedding(geometry, landmarks), spans(len(D), _CHUNK_FLOATS // 8 // len(D.T))
    unit = D.max()
    axes = _principal_axes(np.vstack([embedding.place(D[run], c.ALL_AXES) for run in runs]) / unit)
    D /= unit
    ranks, major, spread = _rank_axes(D), _major_axes(axes), _spread_axes(axes)
    linear = np.hstack([c.LINEAR_RANK_WEIGHT * ranks, major, c.LINEAR_RANK_WEIGHT * spread])
    return Description(np.hstack([ranks, major, spread]), linear, _coordinates(axes), axes)


def _rank_axes(D: Floats) -> Floats:
    """Principal components of the ranked distances, which no outlier can move far."""
    ranks = np.empty(D.shape[::-1])

    def fill(run: slice) -> None:
        # In single precision, ties survive the rounding that a change of units brings.
        columns = D.T[run].astype(np.float32, order="C")
        _centred_ranks(columns, columns.argsort(axis=1), ranks[run])

    thread_each(fill, spans(D.shape[1], _CHUNK_FLOATS // len(D)))
    ranks = ranks.T
    values, vectors = descending_eigh(ranks.T @ ranks / len(D))
    kept = min(c.RANK_AXES, (values > c.NEGLIGIBLE * values[0]).sum())
    return ranks @ vectors[:, :kept] / np.sqrt(values[0])


@kernel()
def _centred_ranks(columns: Floats, order: Rows, out: Floats) -> None:
    """Ties share their mean rank. SciPy's rankdata needs a stable sort, which is much slower."""
    n = columns.shape[1]
    for k in range(len(columns)):
        start = 0
        for stop in range(1, n + 1):
            if stop == n or columns[k, order[k, stop]] != columns[k, order[k, start]]:
                for tied in range(start, stop):
                    out[k, order[k, tied]] = (start + stop - n) / 2
                start = stop


def _principal_axes(coordinates: Floats) -> Floats:
    """The landmarks' axes, rotated to those of all subjects. Unlike ranks, they bend no link."""
    bounded = clipped(coordinates, c.CLIP_RADIUS)
    values, vectors = descending_eigh(bounded.T @ bounded)
    return coordinates @ vectors[:, values > c.NEGLIGIBLE * values.max(initial=0)]


def _major_axes(axes: Floats) -> Floats:
    return clipped(axes[:, : c.MAJOR_AXES], c.CLIP_RADIUS)


def _coordinates(axes: Floats) -> Floats:
    """Only the very farthest are drawn in; the fit's weights see to the other outliers."""
    if not axes.size:
        return axes
    leading = axes[:, : c.COORDINATE_AXES] - np.median(axes[:, : c.COORDINATE_AXES], axis=0)
    return clipped(leading, c.COORDINATE_CLIP_RADIUS)


def clipped(axes: Floats, radius: float) -> Floats:
    """Far subjects are drawn in along their radius."""
    if not axes.size:
        return axes
    radii = np.linalg.norm(axes, axis=1)
    limit = radius * np.quantile(radii[radii > 0], 0.75)
    near = axes * (limit / np.maximum(radii, limit))[:, None]
    return (near - near.mean(axis=0)) / near.std(axis=0).max()


def _spread_axes(axes: Floats) -> Floats:
    """Principal components of rrᵀ, r being a subject's unit vector in the minor axes.

    They show directions that shape the noise without moving the mean.
    """
    minor = axes[:, c.MAJOR_AXES :]
    sizes = np.linalg.norm(minor, axis=1, keepdims=True)
    whole = np.linalg.norm(axes, axis=1)
    noisy = np.median(sizes**2) > c.SPREAD_NEEDS_SHARE * np.median(whole**2)
    if minor.shape[1] < c.MAJOR_AXES or not noisy:
        return axes[:, :0]
    units, n = minor / np.maximum(sizes, c.NEGLIGIBLE * sizes.max()), len(axes)

    def kernel_times(vector: Floats) -> Floats:
        moment = (units.T * (vector - vector.mean())) @ units
        product = np.einsum("ij,ij->i", units @ moment, units)
        return product - product.mean()

    operator = LinearOperator((n, n), kernel_times, dtype=float)
    vectors = eigsh(operator, c.SPREAD_AXES, v0=whole, tol=1e-8)[1]
    return c.SPREAD_WEIGHT * np.sqrt(n) * vectors

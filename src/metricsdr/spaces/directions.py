"""Points on a sphere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import Mapped
from metricsdr.geometry.features import L2Features
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.descent import weighted_means
from metricsdr.spaces.vectors import Rowwise

_PRINTED_ROUNDING = 0.02


@dataclass(frozen=True)
class Geodesic(Metric):
    """The angle between two unit vectors, in radians.

    Examples
    --------
    >>> Y = ms.Directions([[1, 0], [0, 1]], metric="geodesic")
    >>> print(Y.distances()[0, 1].round(3))
    1.571
    """

    name = "geodesic"

    def geometry(self, response: Response) -> Geometry:
        return Mapped(L2Features(response.values), _arc)


def _arc(chord: Floats) -> Floats:
    """Unlike arccos of the inner product, this keeps small angles exact."""
    return 2 * np.arcsin(np.minimum(chord / 2, 1))


class Directions(Rowwise):
    """A unit vector for each subject.

    Parameters
    ----------
    data : array-like of shape (n, q)
        Rows of length 1, to within 0.02.
    metric : "geodesic" or Metric
        The distance between two directions.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Examples
    --------
    >>> angles = np.radians([10, 350])
    >>> ms.Directions(np.column_stack([np.cos(angles), np.sin(angles)]))
    Directions(2 subjects, metric='geodesic')
    """

    metrics = (Geodesic(),)
    noun = "unit vectors"

    def __init__(self, data: Any, *, metric: str | Metric = "geodesic", ids: Any = None) -> None:
        vectors = self._table(data, ids)
        lengths = np.linalg.norm(vectors, axis=1)
        if (wrong := np.abs(lengths - 1) > _PRINTED_ROUNDING).any():
            i = int(wrong.argmax())
            raise InputError(
                f"The vector of {self.subject(i)} has length {lengths[i]:g}, not 1. Divide each "
                "row by its length, or give an angle as its cosine and sine."
            )
        self._store(vectors / lengths[:, None], metric)

    def means(self, weights: Floats) -> Self:
        starts = weights @ (vectors := self.values)
        starts[np.linalg.norm(starts, axis=1) <= 1e-12] = vectors[0]
        starts /= np.linalg.norm(starts, axis=1, keepdims=True)
        return self._like(weighted_means(partial(_objective, vectors), weights, starts))


def unit_rows(rows: Floats, preference: Floats) -> Floats:
    """Rows scaled to length 1. One of length 0 becomes the axis that `preference` favours."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    corners = np.arange(rows.shape[1]) == preference.argmax(axis=1)[:, None]
    return np.divide(rows, lengths, out=corners.astype(float), where=lengths > 0)


def _objective(
    vectors: Floats, weights: Floats, at: Floats
) -> tuple[float, Callable[[float], Floats]]:
    cosines = vectors @ at
    tangents = vectors - cosines[:, None] * at
    sines = np.linalg.norm(tangents, axis=1)
    angles = np.arctan2(sines, cosines)
    pull = weights * angles / np.maximum(sines, 1e-12) @ tangents

    def move(step: float) -> Floats:
        angle = step * np.linalg.norm(pull)
        moved = np.cos(angle) * at + np.sinc(angle / np.pi) * step * pull
        return moved / np.linalg.norm(moved)

    return float(weights @ angles**2), move

"""Distances that the user already has."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from metricsdr.core.arrays import as_floats, require_finite
from metricsdr.core.errors import InputError, listing
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import as_text, checked_ids, shown_ids
from metricsdr.geometry.base import TILE, Geometry, upper_pairs
from metricsdr.geometry.stored import Stored
from metricsdr.spaces.base import Metric, Response

# Of the largest distance: what single precision or seven printed digits can leave.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Precomputed(Metric):
    """The distances as the user gave them."""

    name = "given"
    phrase = "the distances supplied"

    def geometry(self, response: "DistanceMatrix") -> Geometry:
        whole, rows = response._objects, response._rows
        return whole if rows is None else whole.take(rows)


class DistanceMatrix(Response):
    """Distances that you already have. The triangle inequality is not required.

    Parameters
    ----------
    data : array-like of shape (n, n), or SciPy's condensed form
        A data frame's columns are matched to its rows. A memory-mapped array is used in place.
    metric : "given"
        There is no other.
    ids : sequence, optional
        The subjects' ids. By default, the matrix's labels.

    Examples
    --------
    >>> ms.DistanceMatrix([3, 4, 5])
    DistanceMatrix(3 subjects, metric='given')
    """

    metrics = (Precomputed(),)

    def __init__(self, data: Any, *, metric: str | Metric = "given", ids: Any = None) -> None:
        if isinstance(data := as_pandas(data), pd.DataFrame):
            data, labels = _match_labels(data)
            ids = labels if ids is None else ids
        mapped = isinstance(data, np.memmap) and data.ndim == 2
        D = data if mapped else _square(as_floats(data, "the distance matrix"))
        if D.ndim != 2 or D.shape[0] != D.shape[1]:
            raise InputError(f"The distance matrix has shape {D.shape}; it must be square.")
        self._identify(D, ids)
        self._check(D)
        self._store(Stored(D if mapped else _symmetrised(D)), metric)

    @classmethod
    def from_geometry(cls, geometry: Geometry, ids: Any = None) -> Self:
        """A response that has only distances, such as those between residuals."""
        self = cls._blank(range(geometry.n), None)
        self._store(geometry, "given")
        return self.with_ids(ids)

    @property
    def values(self) -> Any:
        return self.distances()

    def _concatenated(self, parts: list[Self]) -> Self:
        whole = self._objects
        others = [part._objects for part in parts if part._objects is not whole]
        if not all(np.array_equal(other.matrix(), whole.matrix()) for other in others):
            raise InputError(
                "The distances between the subjects of two separate matrices are unknown. Build "
                "one DistanceMatrix of all subjects, and take subsets of it with Y[rows]."
            )
        return self._like(whole, whole.n)[np.concatenate([part._stored_rows() for part in parts])]

    def _check(self, D: np.ndarray) -> None:
        def pair(i: int, j: int) -> str:
            return f"The distance from {self.subject(i)} to {self.subject(j)}"

        largest = 0.0
        for strip in Stored(D).strips():
            rows = np.asarray(D[strip], dtype=np.float64)
            require_finite(rows, lambda i, j, start=strip.start: pair(start + i, j))
            largest = max(largest, rows.max())
        i = int(np.abs(D.diagonal()).argmax())
        if abs(D[i, i]) > _ROUNDING * largest:
            raise InputError(
                f"{pair(i, i)} is {D[i, i]:g}, not 0. If these are similarities, turn them into "
                "distances first, such as by √(2 − 2r) for correlations."
            )
        for a, b in upper_pairs(len(D), TILE):
            upper, lower = np.asarray(D[a, b], float), np.asarray(D[b, a], float).T
            slack = _ROUNDING * np.abs(upper) + 1e-12 * largest
            if (bad := (np.abs(upper - lower) > slack) | (upper < -slack)).any():
                i, j = np.argwhere(bad)[0] + (a.start, b.start)
                if D[i, j] < 0:
                    raise InputError(f"{pair(i, j)} is negative: {D[i, j]:g}. Correct it.")
                raise InputError(
                    f"The matrix is not symmetric. {pair(i, j)} is {D[i, j]:.10g}, but "
                    f"{D[j, i]:.10g} the other way. Correct it, or average D with its transpose."
                )


def _square(values: np.ndarray) -> np.ndarray:
    if values.ndim != 1 or values.size == 0:
        return values
    try:
        return squareform(values)
    except ValueError as error:
        raise InputError(
            f"A condensed distance matrix has n(n−1)/2 entries, and no n gives {len(values)}. "
            "Pass the square matrix."
        ) from error


def _symmetrised(D: np.ndarray) -> np.ndarray:
    out = D + D.T
    out /= 2
    np.fill_diagonal(out, 0)
    return np.maximum(out, 0, out=out)


def _match_labels(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index | None]:
    """The frame with its columns in the order of its rows, and the labels of either axis."""
    rows, columns = shown_ids(frame.index), shown_ids(frame.columns)
    if rows is None or columns is None or len(rows) != len(columns):
        return frame, columns if rows is None else rows
    row_text = as_text(checked_ids(rows, len(rows), "the rows of the distance matrix"))
    column_text = as_text(checked_ids(columns, len(rows), "the columns of the distance matrix"))
    order = column_text.get_indexer(row_text)
    if (order < 0).any():
        raise InputError(
            f"The distance matrix has rows {listing(row_text.difference(column_text))} but "
            f"columns {listing(column_text.difference(row_text))}. Give both the same labels."
        )
    return frame.iloc[:, order], rows

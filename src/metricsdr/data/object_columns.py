"""Objects as one column of a data frame, and the few coordinates that code such a column.

Each cell points to a subject of a response, so pandas and scikit-learn can sort, filter and split
the objects along with the other predictors.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import tail_signs
from metricsdr.core.errors import InputError
from metricsdr.core.ids import index_ids, subject_name
from metricsdr.geometry.embedding import Embedding
from metricsdr.geometry.order import canonical_order
from metricsdr.spaces.base import Response

_MOST_LANDMARKS = 500
_MOST_AXES = 8
_LEAST_SPREAD = 0.03  # of the first axis's: whitening would inflate a smaller one to full size
_PLACED_AT_ONCE = 4000


@dataclass(frozen=True, eq=False)
class ObjectAxes:
    """The leading principal axes of the subjects `rows` of a response."""

    response: Response
    rows: Rows
    count: int
    asked: bool = False  # whether the user chose their number

    @classmethod
    def learn(cls, column: pd.Series, most: int | None = None) -> "ObjectAxes":
        """By default about ∛n axes, so that the tests and smoothers have subjects to spare."""
        source, rows = _gathered(column)
        if isinstance(source.axes, ObjectAxes) and (most is None or source.axes.asked):
            return source.axes
        asked = source.axes if isinstance(source.axes, int) else None
        most = asked or most or min(round(len(rows) ** (1 / 3)), _MOST_AXES)
        widest = cls(source.response, rows[_landmarks(source.response[rows])], most)
        spreads = widest._embedding.coordinates(most).std(axis=0)
        if not len(spreads) or spreads[0] <= source.response.geometry.rounding():
            raise InputError(
                f"Predictor {column.name} is constant: its {source.response.noun} are all equal "
                f"under the {source.response.metric.name} metric. Drop it, or change the metric."
            )
        least = 0 if asked else _LEAST_SPREAD * spreads[0]
        return replace(widest, count=int((spreads > least).sum()), asked=bool(asked))

    @cached_property
    def landmarks(self) -> Response:
        return self.response[self.rows]

    @cached_property
    def _embedding(self) -> Embedding:
        return Embedding(self.landmarks.geometry)

    @cached_property
    def _signs(self) -> Floats:
        return tail_signs(self._embedding.coordinates(self.count))

    def apply(self, column: pd.Series) -> Floats:
        """The coordinates of any objects of the same kind, in the units of the metric."""
        source, rows = _gathered(column)
        if type(source.response) is not type(self.response):
            raise InputError(
                f"Predictor {column.name} was {type(self.response).__name__} in the fit, and is "
                f"{type(source.response).__name__} here. Give the same kind."
            )
        runs = spans(len(rows), _PLACED_AT_ONCE)
        blocks = (self._distances(source.response, rows[run]) for run in runs)
        return np.vstack([self._embedding.place(D, self.count) for D in blocks]) * self._signs

    def _distances(self, response: Response, rows: Rows) -> Floats:
        if response is self.response:
            return response.geometry.block(rows, self.rows)
        return self.landmarks.distances_to(response[rows]).T

    @property
    def coordinates(self) -> Floats:
        """Those of the landmarks. They are centred and uncorrelated."""
        return self._embedding.coordinates(self.count) * self._signs


@dataclass(frozen=True, eq=False)
class _Source:
    response: Response
    axes: ObjectAxes | int | None  # those to use, or how many to learn


@dataclass(frozen=True, slots=True)
class _Cell:
    source: _Source
    row: int

    def __repr__(self) -> str:
        return f"<{type(self.source.response).__name__}>"


def object_column(
    response: Response, index: pd.Index | None = None, axes: ObjectAxes | int | None = None
) -> pd.Series:
    """A cell for each subject. Every fit measures distances afresh, so slow ones are stored."""
    source = _Source(response.stored() if response.metric.slow else response, axes)
    return _column(source, np.arange(len(response)), response.ids if index is None else index)


def with_axes(column: pd.Series, axes: ObjectAxes) -> pd.Series:
    """The same objects, which any later fit will code on these axes."""
    source, rows = _gathered(column)
    return _column(replace(source, axes=axes), rows, column.index)


def objects_of(column: pd.Series) -> Response:
    source, rows = _gathered(column)
    return source.response[rows]


def asked_axes(column: pd.Series) -> bool:
    """Whether the user cut these objects to a number of axes."""
    axes = _gathered(column)[0].axes
    return axes.asked if isinstance(axes, ObjectAxes) else bool(axes)


def holds_objects(column: pd.Series) -> bool:
    return column.dtype == object and _Cell in set(map(type, column.to_numpy()))


def _column(source: _Source, rows: Rows, index: pd.Index | None) -> pd.Series:
    return pd.Series([_Cell(source, row) for row in rows.tolist()], index, dtype=object)


def _gathered(column: pd.Series) -> tuple[_Source, Rows]:
    cells = column.tolist()
    for row, cell in enumerate(cells):
        if not isinstance(cell, _Cell):
            raise InputError(
                f"Predictor {column.name} of {subject_name(index_ids(column), row)} is {cell!r}, "
                f"not an object. Build X with ms.Predictors(table, {column.name}=objects)."
            )
    if len({id(cell.source.response) for cell in cells}) > 1:
        raise InputError(
            f"Predictor {column.name} mixes the objects of several responses. Put all subjects' "
            "objects in one response, and build ms.Predictors from that."
        )
    return cells[0].source, np.array([cell.row for cell in cells])


def _landmarks(objects: Response) -> Rows:
    n = len(objects)
    if n <= _MOST_LANDMARKS:
        return np.arange(n)
    points = objects.geometry.coordinates()
    centred = np.zeros((n, 1)) if points is None else points - points.mean(axis=0)
    return evenly(canonical_order(centred, objects.geometry), _MOST_LANDMARKS)

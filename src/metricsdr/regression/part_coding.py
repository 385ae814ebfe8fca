"""An object among the predictors as all its parts, on one scale, for the learners."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.columns import varies
from metricsdr.core.errors import InputError, listing
from metricsdr.data.object_columns import ObjectAxes, asked_axes, holds_objects, objects_of
from metricsdr.learners.inputs import LEAST_GAIN
from metricsdr.learners.pooling import FEWEST, count_unusual, pool_size, pooled
from metricsdr.spaces.base import Response
from metricsdr.spaces.charts import CHARTS
from metricsdr.spaces.parts import Parts

_MOST_AXES = 100
_ROWS_FOR_UNIT, _PARTS_FOR_UNIT = 500, 200
FARTHEST = 5.0  # standard deviations: one wild part must not decide a prediction


@dataclass(frozen=True, eq=False)
class Layout:
    """Which parts are wanted. Those of new objects are found by name, or between their times.

    `names` are the parts' labels, or the nodes if the parts are edges between `ends`.
    """

    kind: str
    scale: str
    names: tuple[str, ...]
    ends: Rows | None
    directed: bool
    positions: Floats | None

    @classmethod
    def of(cls, objects: Response, parts: Parts, kept: np.ndarray) -> Self:
        kind = type(objects).__name__, objects.scale
        if parts.ends is not None and parts.nodes is not None:
            return cls(*kind, tuple(parts.nodes), parts.ends[kept], parts.directed, None)
        positions = at[kept] if (at := np.asarray(parts.positions)).ndim == 1 else None
        return cls(*kind, tuple(map(str, parts.labels[kept])), None, False, positions)

    def apply(self, column: pd.Series) -> Floats:
        objects = objects_of(column)
        parts = _parts(objects)
        if parts is None or (type(objects).__name__, objects.scale) != (self.kind, self.scale):
            raise InputError(
                f"Predictor {column.name} was {self.kind} of {self.scale.format('values')} in the "
                f"fit, and is {type(objects).__name__} of {objects.scale.format('values')} here. "
                "Give the same kind, on the same scale."
            )
        given = parts.nodes if self.ends is not None else list(map(str, parts.labels))
        places = pd.Index(given).get_indexer(self.names)
        if self.positions is not None and (places < 0).any():
            return self._interpolated(parts, self.positions, str(column.name))
        if (places < 0).any():
            raise InputError(
                f"Predictor {column.name} lacks {listing(np.array(self.names)[places < 0])}, which "
                f"the fit used. It has {listing(given or (), 3)}. Name them as in the fit, and "
                "give zeros for any that are absent."
            )
        if self.ends is None or parts.ends is None:
            return parts.values[:, places]
        if parts.directed and not self.directed:
            raise InputError(f"Predictor {column.name} is directed, and in the fit it was not.")
        numbers = np.empty((len(given or ()),) * 2, dtype=np.intp)
        numbers[*parts.ends.T[::-1]] = np.arange(len(parts.ends))
        numbers[*parts.ends.T] = np.arange(len(parts.ends))
        return parts.values[:, numbers[*places[self.ends].T]]

    @staticmethod
    def _interpolated(parts: Parts, wanted: Floats, name: str) -> Floats:
        at = np.asarray(parts.positions)
        if at[0] > wanted[0] or at[-1] < wanted[-1]:
            raise InputError(
                f"Predictor {name} runs from {at[0]:g} to {at[-1]:g}, and the fit used "
                f"{wanted[0]:g} to {wanted[-1]:g}. Give that whole span, in the same units."
            )
        return make_interp_spline(at, parts.values, k=1, axis=1)(wanted)


@dataclass(frozen=True, eq=False)
class PartCoding:
    """Standard scores of the parts, or of asinh(part / unit) if they are skewed, as counts are.

    Objects that have no parts, or for which `n_axes` was given, have principal axes in their place.
    """

    layout: Layout | ObjectAxes
    unit: float | None
    mean: Floats
    scale: Floats

    @classmethod
    def learn(cls, column: pd.Series, subjects: Rows) -> Self:
        objects = objects_of(column)
        if asked_axes(column) or (parts := _parts(objects)) is None:
            values = (axes := ObjectAxes.learn(column, _MOST_AXES)).apply(column)
            # One scale for all: the last axes are the fitted subjects' own noise.
            return cls(axes, None, values.mean(axis=0), np.sqrt(values.var(axis=0).mean()[None]))
        kept = varies(parts.values)
        kept &= count_unusual(parts.values, subjects) >= pool_size(subjects)
        if not kept.any():
            raise InputError(
                f"Predictor {column.name} has no {parts.noun} in which {FEWEST} subjects differ "
                "from the rest. Drop it, or add subjects."
            )
        values = parts.values[:, kept]
        unit = _symmetrising_unit(values, subjects)
        values = values if unit is None else np.arcsinh(values / unit)
        return cls(Layout.of(objects, parts, kept), unit, values.mean(axis=0), values.std(axis=0))

    def apply(self, column: pd.Series) -> Floats:
        values = self.layout.apply(column)
        values = values if self.unit is None else np.arcsinh(values / self.unit)
        return ((values - self.mean) / self.scale).clip(-FARTHEST, FARTHEST)

    @property
    def ends(self) -> Rows | None:
        return self.layout.ends if isinstance(self.layout, Layout) else None


def object_names(table: pd.DataFrame | Floats) -> list[str]:
    if not isinstance(table, pd.DataFrame):
        return []
    return [name for name, column in table.items() if holds_objects(column)]


def _parts(objects: Response) -> Parts | None:
    """Those that mean the same in any sample, as shares do and log ratios do not."""
    chart = CHARTS.get(type(objects))
    return objects.parts(chart.part_noun if chart else None)


def _symmetrising_unit(values: Floats, subjects: Rows) -> float | None:
    """The one under which the values that are not 0 are likeliest to be normal, if clearly so."""
    rows = evenly(np.argsort(values.sum(axis=1), kind="stable"), _ROWS_FOR_UNIT)
    sample = values[np.ix_(rows, evenly(np.arange(values.shape[1]), _PARTS_FOR_UNIT))]
    x = np.ma.masked_equal(sample, 0)
    x = x[:, x.std(axis=0).filled(0) > 1e-9 * abs(x).max(axis=0).filled(0)]
    if not x.size:
        return None
    sizes = pooled(abs(x).compressed(), subjects[rows[x.nonzero()[0]]])
    units = np.quantile(sizes, [0.02, 0.15, 0.5])
    gains = [
        (np.ma.log(x.std(axis=0) / np.arcsinh(x / unit).std(axis=0) / np.hypot(x, unit))).mean()
        for unit in units
    ]
    return float(units[np.argmax(gains)]) if max(gains) > LEAST_GAIN else None

"""What every kind of response shares: ids, a metric, subsets and distances."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.core.ids import checked_ids, index_ids, subject_name
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.stored import Stored

_MOST_STORED = 6000


class Metric(ABC):
    """A metric does its per-object work once, and hands back a geometry."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def geometry(self, response: Any) -> Geometry: ...

    def fixed_on(self, response: Any) -> "Metric":
        """This metric with whatever it estimates from the data held, for subsets and means."""
        return self


class Response:
    """n objects, their ids and the metric between them.

    A subclass lists its `metrics`, default first. Its constructor calls `_identify`, checks and
    converts the data, and calls `_hold`.
    """

    metrics: ClassVar[tuple[Metric, ...]]
    ids: pd.Index | None
    positions: Rows  # each subject's row in the response that was first built
    numbered = False  # whether those rows were the default index of a pandas object
    metric: Metric
    geometry: Geometry
    notes: tuple[str, ...] = ()  # readings of the data that a report should state

    @classmethod
    def _blank(cls, data: Any, ids: Any) -> Self:
        """The start of an alternative constructor, which goes on to call `_hold`."""
        response = cls.__new__(cls)
        response._identify(data, ids)
        return response

    def _identify(self, data: Any, ids: Any) -> None:
        if not hasattr(data, "__len__") or isinstance(data, str) or getattr(data, "ndim", 1) == 0:
            raise InputError(f"The response is {data!r}; give one object for each subject.")
        if len(data) == 0:
            raise InputError("The response is empty; give one object for each subject.")
        if ids is None:
            ids = list(data) if isinstance(data, dict) else index_ids(data)
        self.ids = None if ids is None else checked_ids(ids, len(data), "the response")
        self.positions = np.arange(len(data))
        self.numbered = ids is None and isinstance(data, pd.DataFrame | pd.Series)

    def _hold(self, objects: Any, metric: Any) -> None:
        self._objects = objects
        self._rows: Rows | None = None
        self._measure(metric)

    def _measure(self, metric: Any) -> None:
        self.metric = self._resolve(metric).fixed_on(self)
        self.geometry = self.metric.geometry(self)

    def _resolve(self, metric: Any) -> Metric:
        for known in self.metrics:
            if isinstance(metric, type(known)):
                return metric
            if isinstance(metric, str) and metric.lower() == known.name:
                return known
        names = ", ".join(known.name for known in self.metrics)
        raise InputError(f"{type(self).__name__} has no metric {metric!r}; choose from {names}.")

    @property
    def values(self) -> Any:
        """The objects, a subject to each index of the first axis. Do not write to them."""
        return self._objects if self._rows is None else self._objects[self._rows]

    def _held_rows(self) -> Rows:
        return np.arange(len(self)) if self._rows is None else self._rows

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.positions)

    def subject(self, row: int) -> str:
        """How a message names this row."""
        return subject_name(self.ids, row)

    def distances(self, n_jobs: int | None = None) -> Floats:
        """The n × n distance matrix. Metrics that go pair by pair use `n_jobs` workers."""
        return self.geometry.matrix(n_jobs)

    def with_metric(self, metric: Any) -> Self:
        """The same objects under another metric."""
        other = copy(self)
        other._measure(metric)
        return other

    def stored(self, n_jobs: int | None = None) -> Self:
        """The same response, ready for many fits: its distances are kept if they are few."""
        if len(self) > _MOST_STORED or isinstance(self.geometry, Stored):
            return self
        other = copy(self)
        other.geometry = Stored(self.distances(n_jobs), rounding=self.geometry.rounding())
        return other

    @property
    def mean_metric(self) -> Metric:
        """The metric in which `means` are taken."""
        return self.metric

    def means(self, weights: Floats) -> Self:
        """argmin_ω Σ_i w_i d²(Y_i, ω) for each row of weights, which sums to 1 and may go negative.

        A space without a formula for its mean gives the best of its own subjects.
        """
        losses = np.empty(weights.shape)
        for strip in self.geometry.strips():
            losses[:, strip] = weights @ self.geometry.block(slice(None), strip) ** 2
        return self[losses.argmin(axis=1)]

    def _like(self, objects: Any, n: int | None = None) -> Self:
        """New, valid objects of the same space, under the metric of its means."""
        other = copy(self)
        other.ids, other.positions = None, np.arange(len(objects) if n is None else n)
        other.numbered = False
        other._hold(objects, self.mean_metric)
        return other

    def joined(self, others: Sequence[Self]) -> Self:
        """These subjects and then the others, under the metric of the means."""
        parts = [self, *others]
        whole = self._concatenated(parts)
        if self.ids is not None and all(part.ids is not None for part in others):
            whole.ids = self.ids.append([part.ids for part in others])
        return whole

    def _concatenated(self, parts: list[Self]) -> Self:
        return self._like(np.concatenate([self._in_our_layout(part) for part in parts]))

    def _in_our_layout(self, other: Self) -> Any:
        return other.values

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if not isinstance(key, slice) and np.asarray(key).dtype.kind in "OUM":
            raise InputError("Y[...] takes row numbers or a mask. By id, use Y[Y.ids.isin(ids)].")
        rows = np.atleast_1d(np.arange(len(self))[key])
        subset = copy(self)
        subset.ids = None if self.ids is None else self.ids[rows]
        subset.positions = self.positions[rows]
        subset._rows = self._held_rows()[rows]
        subset.geometry = self.geometry.take(rows)
        return subset

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} subjects, metric={self.metric.name!r})"

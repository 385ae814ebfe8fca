"""Numbers and vectors."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, as_floats, require_finite
from metricsdr.core.columns import varies
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.whitening import whiten
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L1Features, L2Features
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.labels import by_column
from metricsdr.spaces.layout import reordered
from metricsdr.spaces.parts import Parts, Summaries, are_positions

MOST_SUMMARIES = 4
_FEWEST_FOR_A_SPREAD = 5  # subjects, with which neither quartile touches an extreme


@dataclass(frozen=True)
class Euclidean(Metric):
    """‖y − y′‖₂.

    Examples
    --------
    >>> Y = ms.Vectors([[0, 0], [3, 4]], metric="euclidean")
    >>> print(Y.distances()[0, 1].round(3))
    5.0
    """

    name = "euclidean"

    def geometry(self, response: "Vectors") -> Geometry:
        values = response.values
        return L1Features(values) if values.shape[1] == 1 else L2Features(values)


@dataclass(frozen=True)
class Mahalanobis(Metric):
    """√((y − y′)ᵀS⁻¹(y − y′)). Subsets keep S, the sample covariance of the whole response.

    Parameters
    ----------
    root : ndarray, optional
        A matrix R with RRᵀ = S⁻¹. By default it is estimated from the response.

    Examples
    --------
    >>> Y = ms.Vectors([0, 10, 20], metric="mahalanobis")
    >>> print(Y.distances()[0, 1].round(3))
    1.0
    """

    root: Floats | None = field(default=None, compare=False, repr=False)  # of S⁻¹
    name = "mahalanobis"

    def fixed_on(self, response: "Vectors") -> Metric:
        if self.root is not None:
            return self
        n = len(response)
        try:
            whitened = whiten(response.values, response.columns)
        except InputError as error:
            raise InputError(
                f"The covariance of the response's {len(response.columns)} columns over {n} "
                "subjects has no inverse: a column is constant or a combination of others. Drop "
                "such columns, or use ",
                Option("metric", "euclidean"),
                ".",
            ) from error
        return Mahalanobis(whitened.root / whitened.scale[:, None] * ((n - 1) / n) ** 0.5)

    def geometry(self, response: "Vectors") -> Geometry:
        values = response.values
        # Row by row, so that equal vectors stay exactly equal.
        return L2Features(((values - values[0])[:, None] @ np.asarray(self.root))[:, 0])


@dataclass(frozen=True)
class Manhattan(Metric):
    """‖y − y′‖₁.

    Examples
    --------
    >>> Y = ms.Vectors([[0, 0], [3, 4]], metric="manhattan")
    >>> print(Y.distances()[0, 1].round(3))
    7.0
    """

    name = "manhattan"

    def geometry(self, response: "Vectors") -> Geometry:
        return L1Features(response.values)


class Rowwise(Response):
    """A response with a row of numbers for each subject, and named columns."""

    picture = "heatmap"
    part_nouns: tuple[str, ...] = ("column",)
    columns: list[str]
    _absent: float | None = None  # the value of a label that a subject lacks

    def _table(self, data: Any, ids: Any) -> Floats:
        """The data as a finite (n, q) array of our own."""
        data = self._identify(data, ids)
        rows, labels = by_column(data, self.subject, self._absent)
        values = as_floats(rows, "the response")
        if values.ndim > 2 or values.size == 0:
            raise InputError(
                f"{type(self).__name__} takes shape (n,) or (n, q), not {values.shape}. For a "
                "matrix a subject, use Networks or Covariances (",
                Option("kind", "network"),
                " for a file).",
            )
        values = values.reshape(len(values), -1).copy()
        names = getattr(data, "columns", labels or range(values.shape[1]))
        self.columns = list(map(str, names))
        require_finite(
            values, lambda i, j: f"Response column {self.columns[j]} of {self.subject(i)}"
        )
        return values

    @property
    def column_names(self) -> list[str]:
        """The columns as a reader is shown them."""
        unnamed = are_positions(self.columns)
        return [f"Column {name}" for name in self.columns] if unnamed else self.columns

    def _parts(self, noun: str) -> Parts:
        return Parts(self.values, pd.Index(self.column_names, name=noun), noun, self.value_label)

    def _summaries(self) -> dict[str, Floats]:
        widest = np.argsort(-self.values.std(axis=0), kind="stable")[:MOST_SUMMARIES]
        return {self.column_names[j]: self.values[:, j] for j in np.sort(widest)}

    def _reported(self) -> Summaries:
        return {name: (values, self.unit) for name, values in self._summaries().items()}

    def _in_our_layout(self, other: Self) -> Floats:
        return reordered(other.values, other.columns, self.columns)


class Vectors(Rowwise):
    """A number or a vector for each subject.

    Parameters
    ----------
    data : array-like of shape (n,) or (n, q)
        Labelled columns are matched by label.
    metric : {"euclidean", "mahalanobis", "manhattan"} or Metric
        The distance between two vectors.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Attributes
    ----------
    columns : list of str
        The names of the columns.

    Examples
    --------
    >>> ms.Vectors(pd.DataFrame({"height": [1.7, 1.8], "weight": [70, 82]})).columns
    ['height', 'weight']
    """

    metrics = (Euclidean(), Mahalanobis(), Manhattan())

    def __init__(self, data: Any, *, metric: str | Metric = "euclidean", ids: Any = None) -> None:
        self._store(self._table(data, ids), metric)
        if not isinstance(self.metric, Mahalanobis) and (large := dominant_columns(self)):
            self.notes += (
                f"{listing(large)} holds over 99% of the squared Euclidean distances. If the "
                "columns' units differ, leave that out or use the metric mahalanobis.",
            )

    @property
    def mean_metric(self) -> Metric:
        return Euclidean() if isinstance(self.metric, Manhattan) else self.metric

    def means(self, weights: Floats) -> Self:
        return self._like(weights @ self.values)


def dominant_columns(Y: Vectors) -> list[str]:
    """Those that hold 99% of the variance, and seem to be in another unit than the rest.

    They are at most half of the columns, and ten times as wide as any other, outliers aside.
    """
    scaled = Y.values / (np.abs(Y.values).max() or 1)  # so that no square overflows
    order = np.argsort(-scaled.std(axis=0))[: varies(scaled).sum()]
    widths = scaled.std(axis=0)[order]
    held = np.cumsum(widths**2)[:-1] > 0.99 * np.sum(widths**2)
    breaks = np.flatnonzero((held & (widths[:-1] > 10 * widths[1:]))[: len(order) // 2])
    if len(Y) < _FEWEST_FOR_A_SPREAD or not len(breaks):
        return []
    large = np.sort(order[: breaks[-1] + 1])
    middle = np.ptp(np.quantile(scaled[:, large], [0.25, 0.75], axis=0), axis=0)
    return [Y.column_names[j] for j in large] if middle.max() > 10 * widths[len(large)] else []

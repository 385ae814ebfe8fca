"""Distributions on the real line, under the Wasserstein metrics."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, all_finite, as_floats, require_finite
from metricsdr.core.errors import InputError, Option
from metricsdr.core.frames import as_pandas
from metricsdr.geometry.quantiles import Pieces
from metricsdr.spaces import quantile_functions as functions
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.counts import count_totals
from metricsdr.spaces.densities import cell_masses, refuse_heights
from metricsdr.spaces.labels import arranged_like, by_column
from metricsdr.spaces.layout import is_shared_row, long_rows, number_rows, plain
from metricsdr.spaces.parts import Parts, Summaries
from metricsdr.spaces.quantile_functions import Grid
from metricsdr.spaces.shortening import BLOCKS, are_series, block
from metricsdr.spaces.wasserstein import Wasserstein, wasserstein_by_name

_PERCENTILES = np.arange(1, 100) / 100
_QUANTILES = {
    "5th percentile": 0.05,
    "Lower quartile": 0.25,
    "Median": 0.5,
    "Upper quartile": 0.75,
    "95th percentile": 0.95,
}


class Distributions(Response):
    """A distribution on the real line for each subject, given as a sample.

    Parameters
    ----------
    data : array-like of shape (n, m), or a sequence or dict of samples of any sizes
        A table's shorter rows may end in missing cells. Give readings in the order of time.
    weights : array-like, optional
        A weight for each value, laid out like the samples.
    metric : str or Metric
        The Wasserstein distance of an order: "w1", "w2", "w1.5" and so on.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.
    drop_missing : bool
        Whether to leave out other missing values. Otherwise they are an error.

    Examples
    --------
    >>> ms.Distributions({"a": [0, 4], "b": [0, 1, 5]})
    Distributions(2 subjects, metric='w1')
    """

    metrics = (Wasserstein(1), Wasserstein(2))
    noun = "distributions"
    picture = "ridgelines"
    axis = "Probability"
    part_nouns = ("quantile",)
    summary_definitions: ClassVar = {"Mode": "The mode is the peak of a smoothed density."}
    ranges: tuple[tuple[float, float], ...] = ()  # see `labelled`
    _weighted: list[Floats] | None = None  # values over weights, where each value is one draw
    _series: list[Floats] | None = None  # the values in their order, where neighbours are alike

    def __init__(
        self,
        data: Any,
        *,
        weights: Any = None,
        metric: str | Metric = "w1",
        ids: Any = None,
        drop_missing: bool = False,
    ) -> None:
        data = self._identify(data, ids)
        samples = number_rows(data, "the samples", self.subject)
        if isinstance(data, pd.DataFrame) and weights is None:
            refuse_heights(np.asarray(samples), data.columns)
        if (
            isinstance(data, list)
            and len(set(map(len, samples))) == 1
            and not isinstance(data[0], np.ndarray)
        ):
            samples = np.array(samples)  # a table written as nested lists
        steps: Grid | Pieces | None = functions.of_one_size(samples) if weights is None else None
        if not isinstance(steps, Grid) or not all_finite(
            steps.values[:, [0, -1]]
        ):  # NaN sorts last
            weights = arranged_like(weights, data, self.ids, "the weights")
            kept, masses = self._observed(samples, weights, drop_missing)
            steps = functions.from_samples(kept, masses)
            self._find_sizes(kept, masses)
        else:
            self._sizes = np.full(len(self), len(steps.widths))
        self._store(steps, metric)

    def _find_sizes(self, samples: list[Floats], weights: list[Floats] | None) -> None:
        """Whole weights are frequencies, and weights with one sum for all are probabilities."""
        if weights is None:
            self._sizes = np.array(list(map(len, samples)))
            if are_series(samples):
                self._series = [sample.copy() for sample in samples]
        elif (totals := count_totals(weights)) is not None:
            self._sizes = totals
        elif not np.allclose([mass.sum() for mass in weights], weights[0].sum(), rtol=0.01):
            self._weighted = [
                np.array([s, w])[:, w > 0] for s, w in zip(samples, weights, strict=True)
            ]
            self._sizes = np.array([pairs.shape[1] for pairs in self._weighted])

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        if self._series is not None:
            pairs = zip(self._stored_rows(), sizes, strict=True)
            blocks = [block(self._series[row], size, rng) for row, size in pairs]
            shorter = self._like(functions.from_samples(blocks, None), len(self), self.metric)
            return shorter.with_notes([*shorter.notes, BLOCKS])
        if self._weighted is None:
            drawn = functions.subsampled(self._functions, np.asarray(self.sizes), sizes, rng)
        else:
            own = (self._weighted[row] for row in self._stored_rows())
            kept = [
                rng.permutation(pairs[:, np.lexsort(pairs)], axis=1)[:, :size]
                for pairs, size in zip(own, sizes, strict=True)
            ]
            drawn = functions.from_samples(
                [pairs[0] for pairs in kept], [pairs[1] for pairs in kept]
            )
        return self._like(drawn, len(self), self.metric)

    def _observed(
        self, samples: Floats | list[Floats], weights: Any, drop_missing: bool
    ) -> tuple[list[Floats], list[Floats] | None]:
        """The samples and weights without their missing cells."""
        all_weights = None if weights is None else self._for_each(weights, "the weights")
        kept, masses, dropped = [], [], 0
        for i, sample in enumerate(samples):
            if weights is None and len(sample) and all_finite(sample):
                kept.append(sample)
                continue
            present = ~np.isnan(sample)
            if not present.any():
                raise InputError(f"The sample of {self.subject(i)} is empty. Leave it out.")
            padding = present[::-1].argmax() if isinstance(samples, np.ndarray) else 0
            gaps = len(sample) - present.sum() - padding
            if gaps and not drop_missing:
                raise InputError(
                    f"The sample of {self.subject(i)} has {gaps} missing values (NaN), the first "
                    f"at position {present.argmin()}. Fill them in, or pass ",
                    Option("drop_missing", True),
                    ".",
                )
            dropped += gaps
            kept.append(sample[present])
            require_finite(kept[-1], lambda _, i=i: f"A value of {self.subject(i)}")
            if all_weights is not None:
                if len(all_weights[i]) != len(sample):
                    raise self._mismatch(
                        i, f"{len(sample)} values", f"{len(all_weights[i])} weights"
                    )
                masses.append(self._checked_masses(all_weights[i][present], i))
        if dropped:
            self.notes = (f"{dropped} missing values were left out of the samples.",)
        return kept, None if all_weights is None else masses

    def _for_each(self, data: Any, what: str) -> Floats | list[Floats]:
        """A row for each subject, from one that they share or from their own."""
        if is_shared_row(data):
            return [as_floats(data, what)] * len(self)
        return number_rows(data, what, self.subject)

    def _mismatch(self, row: int, have: str, other: str) -> InputError:
        return InputError(f"There are {have} but {other} for {self.subject(row)}. Make them match.")

    def _checked_masses(self, masses: Floats, row: int) -> Floats:
        require_finite(masses, lambda k: f"Weight {k} of {self.subject(row)}")
        if not masses.any() or masses.min() < 0:
            fault = f"include {masses.min():g}" if masses.any() else "are all 0"
            raise InputError(
                f"The weights of {self.subject(row)} {fault}. Each must be 0 or more, and some "
                "above 0."
            )
        return masses

    @classmethod
    def from_histograms(
        cls,
        masses: Any,
        edges: Any = None,
        *,
        support: Any = None,
        metric: str | Metric = "w1",
        ids: Any = None,
    ) -> Self:
        """A histogram for each subject. Mass is uniform within a bin.

        Parameters
        ----------
        masses : array-like of shape (n, k)
            Counts or shares, not densities.
        edges : array-like, optional
            The k + 1 edges of the bins, shared or given for each subject.
        support : array-like, optional
            In place of edges, the k points at which the masses lie.
        metric, ids
            As for the constructor.

        Returns
        -------
        Distributions

        Examples
        --------
        >>> ms.Distributions.from_histograms([[3, 1], [1, 1]], [0, 3, 10]).quantiles(0.5)
        array([[2.],
               [3.]])
        """
        if (edges is None) == (support is None):
            raise InputError(
                "Give either ",
                Option("edges"),
                " (of the bins) or ",
                Option("support"),
                " (points), not both.",
            )
        self = cls._blank(masses := plain(masses), ids)
        rows = number_rows(masses, "the masses", self.subject)
        if support is not None:
            support = arranged_like(support, masses, self.ids, "the support")
            points = list(self._for_each(support, "the support"))
            self = cls(points, weights=rows, metric=metric, ids=self.ids)
            return self if self._weighted is None else self.without_sizes()
        edges = arranged_like(edges, masses, self.ids, "the edges")
        self._store_bins(rows, self._for_each(edges, "the edges"), metric)
        self._sizes = count_totals(rows)
        return self

    def _store_bins(self, masses: Any, edges: Any, metric: Any) -> None:
        kept, low, high = [], [], []
        for i, (mass, ends) in enumerate(zip(masses, edges, strict=True)):
            if len(ends) != len(mass) + 1:
                raise self._mismatch(i, f"{len(mass)} bins", f"{len(ends)} edges (one more is due)")
            require_finite(ends, lambda k, i=i: f"Bin edge {k} of {self.subject(i)}")
            self._require_rising(ends[None], "bin edges", i)
            filled = self._checked_masses(mass, i) > 0
            kept.append(mass[filled])
            low.append(ends[:-1][filled])
            high.append(ends[1:][filled])
        self._store(functions.from_masses(kept, low, high), metric)

    @classmethod
    def from_densities(
        cls, heights: Any, grid: Any = None, *, metric: str | Metric = "w1", ids: Any = None
    ) -> Self:
        """The heights of each subject's density. They are scaled to integrate to 1.

        The trapezoid rule gives the mass between two points, which is spread evenly.

        Parameters
        ----------
        heights : array-like of shape (n, m)
            Numbers of 0 or more.
        grid : array-like, optional
            The m points, shared or given for each subject. By default a data frame's columns.
        metric, ids
            As for the constructor.

        Returns
        -------
        Distributions

        Examples
        --------
        >>> ms.Distributions.from_densities([[1, 1, 1], [2, 1, 0]], [0, 3, 6]).quantiles(0.5)
        array([[3.],
               [2.]])
        """
        self = cls._blank(heights := plain(heights), ids)
        rows = number_rows(heights, "the heights", self.subject)
        if grid is None and not isinstance(heights, pd.DataFrame):
            raise InputError("Say at which points the heights lie, with ", Option("grid"), ".")
        grid = (
            heights.columns if grid is None else arranged_like(grid, heights, self.ids, "the grid")
        )
        grids = self._for_each(grid, "the grid")
        masses, points = zip(
            *map(cell_masses, rows, grids, map(self.subject, range(len(self)))), strict=True
        )
        self._store_bins(masses, points, metric)
        return self

    @classmethod
    def from_quantiles(
        cls, quantiles: Any, levels: Any = None, *, metric: str | Metric = "w1", ids: Any = None
    ) -> Self:
        """A table of quantiles. Each stands for the probabilities nearest to its level.

        Parameters
        ----------
        quantiles : array-like of shape (n, m)
            Rows that never fall.
        levels : array-like of shape (m,), optional
            Their probabilities. By default (j − ½)/m, so that all weigh the same.
        metric, ids
            As for the constructor.

        Returns
        -------
        Distributions

        Examples
        --------
        >>> ms.Distributions.from_quantiles([[1, 2, 4], [2, 3, 9]], [0.1, 0.5, 0.9])
        Distributions(2 subjects, metric='w1')
        """
        self = cls._blank(quantiles := plain(quantiles), ids)
        values = as_floats(by_column(quantiles, self.subject)[0], "the quantiles").copy()
        if values.ndim != 2 or values.size == 0:
            raise InputError(f"The quantiles have shape {values.shape}; give an (n, m) table.")
        require_finite(values, lambda i, j: f"Quantile {j} of {self.subject(i)}")
        self._require_rising(values, "quantiles")
        self._store(
            Grid(np.maximum.accumulate(values, axis=1), _widths(levels, values.shape[1])), metric
        )
        return self

    def _require_rising(self, rows: Floats, what: str, first: int = 0) -> None:
        if (falls := np.diff(rows) < -1e-12 * np.abs(rows[:, 1:])).any():
            i, j = np.argwhere(falls)[0]
            raise InputError(
                f"The {what} of {self.subject(first + i)} fall from {rows[i, j]:g} to "
                f"{rows[i, j + 1]:g}. Give them in increasing order."
            )

    @classmethod
    def from_long(
        cls,
        table: pd.DataFrame,
        id: str = "id",
        value: str = "value",
        *,
        weight: str | None = None,
        metric: str | Metric = "w1",
        drop_missing: bool = False,
    ) -> Self:
        """A table with a row for each measurement.

        Parameters
        ----------
        table : pandas.DataFrame
            The long table. Subjects come in the order in which they first appear.
        id, value : str
            The names of its columns.
        weight : str, optional
            The name of a column of weights.
        metric, drop_missing
            As for the constructor.

        Returns
        -------
        Distributions

        Examples
        --------
        >>> ms.Distributions.from_long(pd.DataFrame({"id": list("aab"), "value": [3, 4, 5]}))
        Distributions(2 subjects, metric='w1')
        """
        table = as_pandas(table)
        ids, rows = long_rows(table, id, value, weight)

        def split(column: str) -> list[Floats]:
            numbers = as_floats(table[column], f"column {column}")
            return [numbers[own] for own in rows]

        weights = None if weight is None else split(weight)
        return cls(split(value), weights=weights, metric=metric, ids=ids, drop_missing=drop_missing)

    def _resolve(self, metric: Any) -> Metric:
        return super()._resolve(wasserstein_by_name(metric))

    @property
    def _functions(self) -> Grid | Pieces:
        return self._objects if self._rows is None else self._objects.take(self._rows)

    @property
    def values(self) -> Floats:
        """The quantile functions on a common grid; for samples of one size, the sorted samples."""
        return functions.as_grid(self._functions).values

    def quantiles(self, levels: Any) -> Floats:
        """Each subject's quantiles, inf {y: F(y) ≥ u}.

        Parameters
        ----------
        levels : float or array-like
            The probabilities u.

        Returns
        -------
        ndarray of shape (n, len(levels))

        Examples
        --------
        >>> ms.Distributions([[1, 2, 3, 4]]).quantiles([0.25, 1])
        array([[1., 4.]])
        """
        at = np.atleast_1d(as_floats(levels, "the levels"))
        if not ((at >= 0) & (at <= 1)).all():
            raise InputError(f"The levels are {at}; give probabilities between 0 and 1.")
        return functions.evaluate(self._functions, at)

    def _parts(self, noun: str) -> Parts:
        values, labels = self.quantiles(_PERCENTILES), pd.Index(_PERCENTILES, name=noun)
        return Parts(values, labels, noun, self.value_label, _PERCENTILES, self.axis, rising=True)

    def _declare_ranges(self, ranges: Any) -> None:
        pairs = np.atleast_2d(as_floats(ranges, "the ranges"))
        is_sound = pairs.shape[1:] == (2,) and (pairs[:, 0] < pairs[:, 1]).all()
        if not is_sound or np.isinf(pairs).all(axis=1).any():
            fault = f" is {pairs.tolist()}. Give a low and a higher end, such as 70 and 180."
            raise InputError(Option("ranges"), fault)
        self.ranges = tuple(map(tuple, pairs.tolist()))

    def _reported(self) -> Summaries:
        mean, variance = functions.moments(own := self._functions)
        # Where a step ends at the very level, the middle of the gap, as for the usual median.
        sides = [self.quantiles(np.array(list(_QUANTILES.values())) + e) for e in (-1e-9, 1e-9)]
        found = {"Mean": mean, "Standard deviation": np.sqrt(variance)}
        found |= dict(zip(_QUANTILES, np.mean(sides, axis=0).T, strict=True))
        reported: Summaries = {}
        for low, high in self.ranges:
            below, above = (functions.mass_beyond(own, *end) for end in ((low, -1), (high, 1)))
            shares: dict[str, Any] = {f"In range {low:g} to {high:g}": 1 - below - above}
            if np.isfinite([low, high]).all():
                shares |= {f"Below {low:g}": below, f"Above {high:g}": above}
            reported |= {name: ((100 * it).round(10), "% of values") for name, it in shares.items()}
        return reported | {name: (values, self.unit) for name, values in found.items()}

    def _summaries(self) -> dict[str, Any]:
        found = {name: values for name, (values, _) in self._reported().items()}
        found["Mode"] = functions.modes(self.quantiles(functions.LEVELS))
        return {name: found[name] for name in ("Mean", "Median", "Mode", "Standard deviation")}

    @property
    def mean_metric(self) -> Metric:
        return Wasserstein(2)

    @property
    def support(self) -> tuple[float, float]:
        """The bounds that the data show, and that predictions keep to.

        An end that several subjects reach exactly is a bound, like the edge of a bin. So is 0 if no
        value is negative, and then 1 if none is above it.
        """
        lows, highs = functions.ends(self._functions)
        low, high = float(lows.min()), float(highs.max())
        usual = (0.0, 1.0 if high <= 1 else np.inf) if low >= 0 else (-np.inf, np.inf)
        return (
            low if (lows == low).sum() > 1 else usual[0],
            high if (highs == high).sum() > 1 else usual[1],
        )

    def means(self, weights: Floats) -> Self:
        """The weighted mean of the quantile functions, made to rise and to keep to `support`."""
        values, widths = functions.as_grid(self._functions)
        return self._like(functions.rising(weights @ values, widths, self.support), len(weights))

    def _concatenated(self, parts: list[Self]) -> Self:
        return self._like(functions.joined([p._functions for p in parts]), sum(map(len, parts)))


def _widths(levels: Any, m: int) -> Floats:
    if levels is None:
        return np.full(m, 1 / m)
    at = as_floats(levels, "the levels")
    if at.shape != (m,) or not (at[0] >= 0 and at[-1] <= 1 and (np.diff(at) > 0).all()):
        raise InputError(f"The levels are {at}; give {m} increasing probabilities within 0 to 1.")
    return np.diff((at[:-1] + at[1:]) / 2, prepend=0, append=1)

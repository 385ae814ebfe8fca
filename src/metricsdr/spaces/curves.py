"""Curves: values over time, on one grid or on each subject's own."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, all_finite, as_floats, require_finite
from metricsdr.core.errors import InputError, Option
from metricsdr.core.frames import as_pandas
from metricsdr.core.memory import require_memory
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.curve_metrics import L2, Fourier, Frechet
from metricsdr.spaces.labels import arranged_like
from metricsdr.spaces.layout import each_subject, is_shared_row, long_rows, number_rows
from metricsdr.spaces.parts import Parts
from metricsdr.spaces.times import as_days, matched_times, own_times

Observed = tuple[Floats, Floats]

_MOST_POOLED_TIMES = 5000
# Shares of the pooled range that the median curve must span. Dropout leaves short curves too, but
# those overlap.
_LEAST_SPAN_APART, _LEAST_SPAN = 0.5, 0.05


class Curves(Response):
    """A curve for each subject, on one grid of times or on each subject's own.

    Curves on different grids are joined by straight lines and held level beyond their ends.

    Parameters
    ----------
    data : array-like of shape (n, T), or a sequence or dict of curves
        The values.
    times : array-like, optional
        Numbers or dates (counted in days): one grid, or one for each subject. By default a data
        frame's columns or each series' index where those are times, and else 0, 1, 2, ….
        Labels such as d1, d3, d7, whose numbers may mean something else, need `times`.
    metric : {"l2", "fourier", "fourier-modulus", "frechet"} or Metric
        The distance between two curves.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.
    drop_missing : bool
        Whether to bridge missing values by straight lines. Otherwise they are an error.
    from_start : bool
        Whether to count time from each subject's first value.

    Attributes
    ----------
    times : ndarray
        The common grid. Dates are days since 1970, and then `dated` is True.

    Examples
    --------
    >>> ms.Curves([[0, 4], [1, 1, 3]], times=[[0, 2], [0, 1, 2]]).values
    array([[0., 2., 4.],
           [1., 1., 3.]])
    """

    metrics = (L2(), Fourier(), Fourier(modulus=True), Frechet())
    noun = picture = "curves"
    axis = "Time"
    size_noun = "observations"
    part_nouns = ("time",)
    times: Floats
    dated = False  # whether the times were dates, now days since 1970
    _observed: list[Observed] | None = None  # kept where the grids differ
    _n_even = 0  # the length to which `sequences` resamples such curves

    def __init__(
        self,
        data: Any,
        *,
        times: Any = None,
        metric: str | Metric = "l2",
        ids: Any = None,
        drop_missing: bool = False,
        from_start: bool = False,
    ) -> None:
        data = self._identify(data, ids)
        rows = number_rows(data, "the curves", self.subject)
        if times is None:
            times = own_times(data)
        else:
            times = arranged_like(times, data, self.ids, "the times")
        self._build(rows, self._grids(rows, times), metric, drop_missing, from_start)

    def _build(
        self,
        rows: Floats | list[Floats],
        grids: list[Floats],
        metric: Any,
        drop_missing: bool,
        from_start: bool,
    ) -> None:
        shared = grids[0] is grids[-1] and not from_start
        if isinstance(rows, np.ndarray) and shared and all_finite(rows):
            self.times = self._sorted(0, grids[0], rows[0], drop_missing)[0]
            self._store(rows[:, np.argsort(grids[0])], metric)
            return
        observed = [self._sorted(i, grids[i], rows[i], drop_missing) for i in range(len(self))]
        if dropped := sum(map(len, rows)) - sum(len(grid) for grid, _ in observed):
            self.notes += (f"{dropped} missing values were left out of the curves.",)
        if from_start:
            observed = [(_elapsed(grid, self.dated), values) for grid, values in observed]
            self.dated = False
        self._store(self._on_one_grid(observed), metric)

    @classmethod
    def from_long(
        cls,
        table: pd.DataFrame,
        id: str = "id",
        time: str = "time",
        value: str = "value",
        *,
        metric: str | Metric = "l2",
        drop_missing: bool = False,
        from_start: bool = False,
    ) -> Self:
        """A table with a row for each subject and time.

        Parameters
        ----------
        table : pandas.DataFrame
            The long table. Subjects come in the order in which they first appear.
        id, time, value : str
            The names of its columns.
        metric, drop_missing, from_start
            As for the constructor.

        Returns
        -------
        Curves

        Examples
        --------
        >>> table = pd.DataFrame({"id": list("aabb"), "time": [0, 1, 0, 1], "value": [3, 4, 5, 7]})
        >>> ms.Curves.from_long(table)
        Curves(2 subjects, metric='l2')
        """
        table = as_pandas(table)
        ids, rows = long_rows(table, id, time, value)
        (times, dated), values = as_days(table[time]), as_floats(table[value], f"column {value}")
        curves, grids = [values[own] for own in rows], [times[own] for own in rows]
        self = cls._blank(curves, ids)
        self.dated = dated
        self._build(curves, grids, metric, drop_missing, from_start)
        return self

    def _grids(self, rows: Floats | list[Floats], times: Any) -> list[Floats]:
        if times is None:
            if len(lengths := set(map(len, rows))) > 1:
                raise InputError(
                    f"The curves have {min(lengths)} to {max(lengths)} values. Say when each was "
                    "measured, with a list of ",
                    Option("times"),
                    " for each subject.",
                )
            times = np.arange(len(rows[0]))
        if is_shared_row(times):
            grid, self.dated = as_days(times)
            return [grid] * len(self)
        grids, dated = zip(*map(as_days, each_subject(times)), strict=True)
        self.dated = dated[0]
        return list(grids)

    def _sorted(self, row: int, grid: Floats, values: Floats, drop_missing: bool) -> Observed:
        """One checked curve, in order of time."""
        if len(grid) != len(values):
            raise InputError(
                f"There are {len(values)} values but {len(grid)} times for {self.subject(row)}. "
                "Make them match."
            )
        if (missing := np.isnan(values)).any() and not drop_missing:
            raise InputError(
                f"The curve of {self.subject(row)} is missing (NaN) at "
                f"{self._when(grid[missing][0])}. Fill it in, or pass ",
                Option("drop_missing", True),
                " to bridge gaps by straight lines.",
            )
        order = np.flatnonzero(~missing)[np.argsort(grid[~missing])]
        grid, values = grid[order], values[order]
        require_finite(grid, lambda _: f"A time of {self.subject(row)}")
        require_finite(
            values, lambda k: f"The value of {self.subject(row)} at {self._when(grid[k])}"
        )
        if len(grid) < 2:
            raise InputError(
                f"The curve of {self.subject(row)} has {len(grid)} values; it needs 2."
            )
        if (repeats := np.diff(grid) == 0).any():
            raise InputError(
                f"The curve of {self.subject(row)} has several values at "
                f"{self._when(grid[1:][repeats][0])}. Keep one, or average them."
            )
        return grid, values

    def _when(self, time: Any) -> str:
        if self.dated and np.isfinite(time):
            return str(pd.Timestamp(round(time * 86400), unit="s")).removesuffix(" 00:00:00")
        return f"time {time:g}"

    def _on_one_grid(self, observed: list[Observed]) -> Floats:
        self.times = np.unique(np.concatenate([grid for grid, _ in observed]))
        if all(len(grid) == len(self.times) for grid, _ in observed):
            return np.array([values for _, values in observed])
        self._observed, which = observed, "pooled"
        self._sizes = np.array([len(grid) for grid, _ in observed])
        self._n_even = int(self._sizes.max())
        most = max(_MOST_POOLED_TIMES, 2 * self._n_even)
        if len(self.times) > most:
            self.times, which = np.linspace(self.times[0], self.times[-1], most), "evenly spaced"
        self.notes += (
            f"The curves' times differ, so they were interpolated to {len(self.times)} {which} "
            "times, and held level beyond their first and last values.",
        )
        size = 2 * len(observed) * len(self.times)
        require_memory(size, "Putting the curves on one grid", "Round their times first.")
        return np.array([np.interp(self.times, *curve) for curve in observed])

    def _measure(self, metric: Any) -> None:
        if self._observed is not None and not isinstance(self._resolve(metric), Frechet):
            self._require_overlap(np.array([grid[[0, -1]] for grid, _ in self._observed]))
        super()._measure(metric)

    def _require_overlap(self, ranges: Floats) -> None:
        """Otherwise the distances would compare little but first and last values, held level."""
        (starts, ends), n = ranges.T, len(ranges)
        span = np.median(ends - starts) / np.ptp(ranges)
        apart = np.searchsorted(np.sort(ends), starts, "right").sum() / (n * (n - 1) / 2)
        if span >= (_LEAST_SPAN_APART if apart > 1 / 3 else _LEAST_SPAN):
            return
        remedy: list[Any] = ["Keep only the times that most subjects share"]
        if np.median(ends - starts) >= _LEAST_SPAN * np.max(ends - starts):
            remedy = [
                "Count time from each subject's first value, with ",
                Option("from_start", True),
            ]
        raise InputError(
            f"The curves run from {self._when(starts.min())} to {self._when(ends.max())}, but the "
            f"typical one covers only {100 * span:.2g}% of that, and would be held level over the "
            "rest. ",
            *remedy,
            "; or use ",
            Option("metric", "frechet"),
            ", which ignores the times.",
        )

    def observations(self) -> list[Observed]:
        """Each subject's own times and values."""
        if self._observed is None:
            return [(self.times, values) for values in self.values]
        return [self._observed[row] for row in self._stored_rows()]

    def sequences(self) -> Floats:
        """What a Fourier transform sees: the values, evenly resampled if the grids differ."""
        if self._observed is None or not self._n_even:
            return self.values
        even = np.linspace(self.times[0], self.times[-1], self._n_even)
        return np.array([np.interp(even, *curve) for curve in self.observations()])

    def _parts(self, noun: str) -> Parts:
        times = pd.to_datetime(self.times, unit="D").round("ms") if self.dated else self.times
        labels = pd.Index(times, name=noun)
        return Parts(self.values, labels, noun, self.value_label, self.times, self.axis)

    def _summaries(self) -> dict[str, Floats]:
        times, values, span = self.times, self.values, np.ptp(self.times)
        mean = np.trapezoid(values, times) / span
        variance = np.trapezoid((values - mean[:, None]) ** 2, times) / span
        return {
            "Mean level": mean,
            "Peak": values.max(axis=1),
            "Time from start to peak": times[values.argmax(axis=1)] - times[0],
            "Standard deviation": np.sqrt(variance),
        }

    @property
    def mean_metric(self) -> Metric:
        return L2()

    def means(self, weights: Floats) -> Self:
        return self._like(weights @ self.values)

    def _like(self, objects: Any, n: int | None = None, metric: Metric | None = None) -> Self:
        on_one_grid = copy(self)
        on_one_grid._observed = None
        return super(Curves, on_one_grid)._like(objects, n, metric)

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        observed = self.observations()
        kept = matched_times([grid for grid, _ in observed], np.maximum(sizes, 2), rng)
        pairs = zip(observed, kept, strict=True)
        return self._from_observed([(grid[own], values[own]) for (grid, values), own in pairs])

    def _beside(self, other: Self) -> Self:
        return self._from_observed(self.observations() + other.observations())

    def _from_observed(self, observed: list[Observed]) -> Self:
        """Other curves on this common grid, under this metric."""
        other = self._like(np.array([np.interp(self.times, *curve) for curve in observed]))
        other._observed, other.metric = observed, self.metric
        other.geometry = self.metric.geometry(other)
        return other

    def _in_our_layout(self, other: Self) -> Floats:
        return np.array([np.interp(self.times, other.times, values) for values in other.values])


def _elapsed(grid: Floats, dated: bool) -> Floats:
    # Days since 1970 are exact to a microsecond at best, which would set equal times apart.
    return np.round((grid - grid[0]) * 86400, 5) / 86400 if dated else grid - grid[0]

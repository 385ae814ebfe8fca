"""Curves: values over time, on one grid or on each subject's own."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, all_finite, as_floats, require_finite
from metricsdr.core.errors import InputError, Option
from metricsdr.core.frames import as_pandas
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.completion import Completion
from metricsdr.spaces.curve_basis import Observed
from metricsdr.spaces.curve_metrics import L2, Fourier, Frechet
from metricsdr.spaces.labels import arranged_like
from metricsdr.spaces.layout import each_subject, is_shared_row, long_rows, number_rows
from metricsdr.spaces.parts import Parts, Summaries, axis_and_unit
from metricsdr.spaces.times import as_days, matched_times, own_times

# Shares of the pooled range that the median curve must span. Dropout leaves short curves too, but
# those overlap; dated curves that lie apart most likely lack a common clock.
_LEAST_SPAN_APART, _LEAST_SPAN = 0.5, 0.05


class Curves(Response):
    """A curve for each subject, on one grid of times or on each subject's own.

    Where the times differ, each curve is completed through the curves' own mean and covariance.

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
        Whether missing values are gaps, to be completed. Otherwise they are an error.
    from_start : bool
        Whether to count time from each subject's first value.

    Attributes
    ----------
    times : ndarray
        The common grid. Dates are days since 1970, and then `dated` is True.

    Examples
    --------
    >>> Y = ms.Curves([[0, 1, 4], [2, 3, 6], [1, 2]], times=[[0, 1, 2], [0, 1, 2], [0, 1]])
    >>> Y.values[2].round(2)
    array([1., 2., 5.])
    """

    metrics = (L2(), Fourier(), Fourier(modulus=True), Frechet())
    noun = picture = "curves"
    axis = "Time"
    size_noun = "observations"
    part_nouns = ("time",)
    summary_definitions: ClassVar = {"Total": "The total is the area under the curve."}
    times: Floats
    dated = False  # whether the times were dates, now days since 1970
    _observed: list[Observed] | None = None  # kept where the grids differ
    _completion: Completion | None = None  # of those, given no predictor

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
            self._on_one_grid([self._sorted(0, grids[0], rows[0], drop_missing)])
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
                " to use the values that there are.",
            )
        order = np.flatnonzero(~missing)[np.argsort(grid[~missing])]
        grid, values = grid[order], values[order]
        require_finite(grid, lambda _: f"A time of {self.subject(row)}")
        require_finite(
            values, lambda k: f"The value of {self.subject(row)} at {self._when(grid[k])}"
        )
        if len(grid) == 0:
            raise InputError(f"The curve of {self.subject(row)} has no values. Leave it out.")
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
        """Set `times`, and return the values there."""
        if all(len(grid) == 1 for grid, _ in observed):
            raise InputError("Each curve has 1 value; some need 2. For single values, use Vectors.")
        self.times = observed[0][0]
        if all(np.array_equal(grid, self.times) for grid, _ in observed):
            return np.array([values for _, values in observed])
        self._observed, self._completion = observed, Completion.of(observed)
        self._sizes = np.array([len(grid) for grid, _ in observed])
        self.times = self._completion.basis.times
        self.preparation += (self._completion.description,)
        self.notes += self.preparation[-1:]
        return self._completion.values

    def _measure(self, metric: Any) -> None:
        if self._observed is not None and not isinstance(self._resolve(metric), Frechet):
            ranges = [(grid[0], grid[-1]) for grid, _ in self._observed if len(grid) > 1]
            self._require_overlap(np.array(ranges))
        super()._measure(metric)

    def _require_overlap(self, ranges: Floats) -> None:
        """Otherwise the distances would compare little but what was filled in."""
        (starts, ends), n = ranges.T, len(ranges)
        span = np.median(ends - starts) / np.ptp(ranges)
        pairs_apart = np.searchsorted(np.sort(ends), starts, "right").sum()
        apart = self.dated and pairs_apart > n * (n - 1) / 6
        if span >= (_LEAST_SPAN_APART if apart else _LEAST_SPAN):
            return
        remedy: list[Any] = ["Keep only the times that most subjects share"]
        if np.median(ends - starts) >= _LEAST_SPAN * np.max(ends - starts):
            daily = "For a daily rhythm, read the file with ", Option("day_starts", "0:00"), ". "
            remedy = [
                *(daily if self.dated else ()),
                "If each subject's first value marks the same event, count time from it, with ",
                Option("from_start", True),
            ]
        raise InputError(
            f"The curves run from {self._when(starts.min())} to {self._when(ends.max())}, but the "
            f"typical one covers only {100 * span:.2g}% of that, which says little of the rest. ",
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

    @property
    def _is_linear(self) -> bool:
        """Whether the expected curve has the expected coordinates, so that completing is enough."""
        return self.metric in (L2(), Fourier())

    @property
    def sizes(self) -> Rows | None:
        return None if self._is_linear else super().sizes

    def completed(self, columns: Floats) -> Completion | None:
        if self._completion is None or not self._is_linear:
            return None
        return self._completion.refitted(self.observations(), columns)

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

    def _reported(self) -> Summaries:
        found, name, step = self._summaries(), *axis_and_unit(self.axis)
        step = "days" if self.dated else step or name.lower() * (self.axis != Curves.axis)
        area = f"{self.unit} × {step or 'time'}" * bool(self.unit)
        peaks = found["Time from start to peak"] + self.times[0] * (not self.dated)
        return {
            "Mean level": (found["Mean level"], self.unit),
            "Total": (found["Mean level"] * np.ptp(self.times), area),
            "Peak": (found["Peak"], self.unit),
            "Time of the peak": (peaks, step),
        }

    @property
    def mean_metric(self) -> Metric:
        return L2()

    def means(self, weights: Floats) -> Self:
        return self._like(weights @ self.values)

    def _like(self, objects: Any, n: int | None = None, metric: Metric | None = None) -> Self:
        on_one_grid = copy(self)
        on_one_grid._observed = on_one_grid._completion = None
        return super(Curves, on_one_grid)._like(objects, n, metric)

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        observed = self.observations()
        kept = matched_times([grid for grid, _ in observed], sizes, rng)
        pairs = zip(observed, kept, strict=True)
        observed = [(grid[own], values[own]) for (grid, values), own in pairs]
        return self._with_observed(self._completed_alike(observed), observed)

    def _beside(self, other: Self) -> Self:
        whole = self._completion is None and other._completion is None
        theirs = (
            self._in_our_layout(other) if whole else self._completed_alike(other.observations())
        )
        observed = self.observations() + other.observations()
        return self._with_observed(np.vstack([self.values, theirs]), observed)

    def _completed_alike(self, observed: list[Observed]) -> Floats:
        """Other curves, completed as these were, whatever curves they came with."""
        return (self._completion or Completion.of(self.observations())).of_others(observed)

    def _with_observed(self, values: Floats, observed: list[Observed]) -> Self:
        """Other curves on this common grid, under this metric."""
        other = self._like(values)
        other._observed, other.metric = observed, self.metric
        other.geometry = self.metric.geometry(other)
        return other

    def _in_our_layout(self, other: Self) -> Floats:
        return np.array([np.interp(self.times, other.times, values) for values in other.values])


def _elapsed(grid: Floats, dated: bool) -> Floats:
    # Days since 1970 are exact to a microsecond at best, which would set equal times apart.
    return np.round((grid - grid[0]) * 86400, 5) / 86400 if dated else grid - grid[0]

"""The times of curves. A label is read as a time only where its form leaves one reading."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from metricsdr.core.arrays import Floats, Rows, as_floats
from metricsdr.core.dates import date_days
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.ids import as_text, is_row_numbers
from metricsdr.spaces.layout import each_subject

_TIME_TYPES = ("integer", "floating", "mixed-integer-float", "timedelta", "timedelta64")
# Not 0830, 202101 or 2020.12, which may be codes for a time of day or a month.
_PLAIN_NUMERAL = r"-?(0|[1-9]\d{0,4})(\.\d+)?"
_FEWEST_MODELS = 10
_MONTH_CODE = r"\d{4}\.(0?[1-9]|1[0-2])"


def own_times(data: Any) -> Any:
    """The times that the labels of a frame, or of each subject's series, show; else None."""
    if isinstance(data, pd.DataFrame):
        return _shown_times(data.columns)
    if isinstance(data, np.ndarray):
        return None
    grids = []
    for row in each_subject(data):
        labelled = isinstance(row, pd.Series) and not is_row_numbers(row.index)
        if (grid := _shown_times(row.index) if labelled else None) is None:
            return None
        grids.append(grid)
    return grids


def _shown_times(labels: pd.Index) -> pd.Index | None:
    # pivot puts the name of the values above the times.
    while labels.nlevels > 1 and labels.get_level_values(0).nunique() == 1:
        labels = labels.droplevel(0)
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.astype(labels.categories.dtype)
    times = pd.Index(_parsed(labels))
    if times.is_unique and (infer_dtype(times) in _TIME_TYPES or date_days(times) is not None):
        return times
    if not _count_steps(text := as_text(labels)):
        raise InputError(
            f"The labels {listing(text, 4)} hold numbers, but do not say when each value was "
            "measured. Give those times with ",
            Option("times"),
            f", or 0 to {len(text) - 1} if they are evenly spaced and in order.",
        )
    return None


def _count_steps(labels: pd.Index) -> bool:
    """Whether the labels have no numbers or count evenly upwards, as t1, t2, t3 do."""
    if not labels.str.contains(r"\d").any():
        return True
    pieces = labels.str.split(r"(\d+)", regex=True, expand=True).to_frame(index=False)
    varying = pd.DataFrame(pieces.loc[:, pieces.nunique(dropna=False) > 1])
    if varying.shape[1] != 1:
        return False
    steps = np.diff(pd.to_numeric(varying.iloc[:, 0], errors="coerce"))
    return bool(steps[0] > 0 and (steps == steps[0]).all())


def _parsed(times: Any) -> Any:
    """Text as numbers or elapsed time, where it is plainly one of them; else as it is."""
    if infer_dtype(times) != "string":
        return times
    codes, text = pd.Index(times).factorize(use_na_sentinel=False)
    if text.str.fullmatch(_PLAIN_NUMERAL).all() and not text.str.fullmatch(_MONTH_CODE).all():
        return text.astype(float)[codes]
    if text.str.fullmatch(r"\d+:\d\d(:\d\d)?").all():
        elapsed = pd.to_timedelta(text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True))
        # Times that fall may be a night's clock, or elapsed times out of order.
        return elapsed[codes] if elapsed.is_monotonic_increasing else times
    return times


def as_days(times: Any) -> tuple[Floats, bool]:
    """Times as numbers, with dates and durations in days; and whether they were dates."""
    if (days := date_days(times)) is not None:
        return days, True
    times = _parsed(times)
    if infer_dtype(times).startswith("timedelta"):
        times = pd.to_timedelta(pd.Index(times)) / pd.Timedelta(days=1)
    return as_floats(times, "the times"), False


def daily_slots(stamps: pd.DatetimeIndex, subjects: Rows, start: float) -> Floats:
    """Each reading's hour on the clock, from `start` to a day later, on one grid for all days.

    A device's readings drift against the clock, so the day is cut into slots as long as the
    commonest step between readings, or an hour. A slot stands at the median time of its readings.
    """
    if stamps.hasnans:
        raise InputError("Some readings have no time. Fill it in, or delete their rows.")
    seconds = pd.Series((stamps - stamps.min().normalize()).total_seconds())
    steps = seconds.sort_values().groupby(pd.Series(subjects)).diff().round()
    step = min([3600, *steps[steps > 0].mode()])
    since_start = (seconds - round(3600 * start)) % 86400
    return start + since_start.groupby(since_start // step).transform("median").to_numpy() / 3600


def matched_times(grids: list[Floats], sizes: Rows, rng: np.random.Generator) -> list[Rows]:
    """Which of its times each curve keeps, to be observed as the curves of its new size are.

    Those may be seen at every other visit, or only early on, and a random subset would be neither.
    So each curve keeps the times nearest to those of one of them, chosen at random.
    """
    lengths = np.array(list(map(len, grids)))
    by_length = np.argsort(lengths, kind="stable")
    rising, kept = lengths[by_length], []
    for grid, size in zip(grids, sizes, strict=True):
        first = int(np.searchsorted(rising, size))
        # Curves much longer than the new size would show nothing of how short ones are observed.
        longest = min(rising[min(first + _FEWEST_MODELS, len(rising)) - 1], 1.25 * rising[first])
        model = grids[by_length[rng.integers(first, np.searchsorted(rising, longest, "right"))]]
        wanted = np.sort(rng.choice(model, size, replace=False))
        nearest = np.interp(wanted, grid, np.arange(len(grid))).round().astype(np.intp)
        # No time is taken twice, and enough are left for the rest.
        steps = np.arange(size)
        kept.append(np.maximum.accumulate(nearest - steps).clip(0, len(grid) - size) + steps)
    return kept

"""Clock times as hours, which run on past 24 in a record that crosses midnight."""

import re

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.io.source import Source

CLOCK = re.compile(r"(?i)(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.ASCII)
_DAWN = 4  # a record with nothing before this hour is one of a day
_LONGEST_PAUSE = 6  # hours; a shorter gap is no sign of where a record starts
_REMEDY = "Write full timestamps, such as 2024-01-31 22:00, or hours since the start."


def header_hours(names: list[str], source: Source) -> Floats:
    """The order of the columns shows where midnight falls, unless a program has sorted them."""
    hours = _hours(names)
    falls = np.flatnonzero(np.diff(hours) < 0)
    if not len(falls):
        return _from(_start(hours) or 0, hours, source)
    k, as_text = falls[0], names == sorted(names)  # as text, 10:00 comes before 8:00
    # A step of over 12 hours may be that from 12:00 to 1:00 in the afternoon.
    wraps = len(falls) == 1 and hours[-1] < hours[0] and hours[k + 1] + 24 - hours[k] <= 12
    afternoon = hours.max() < 13 and 1 <= hours.min() < _DAWN
    backwards = len(falls) == len(hours) - 1 > 1
    if _are_durations(hours) or backwards or (as_text and not wraps and not afternoon):
        return _unordered(hours, source)
    if not wraps or (as_text and _start(hours) != hours[0]):
        raise source.error(
            f"The time {names[k + 1]} follows {names[k]}, and its day is unclear. {_REMEDY}"
        )
    return _from(hours[0], hours, source)


def column_hours(names: list[str], codes: Rows, ids: pd.Series, source: Source) -> Floats:
    """The hours of the column names[codes]. The order of the rows plays no part."""
    hours = _unordered(_hours(names), source)[codes]
    if hours.max() <= 24 and hours.min() < _DAWN and not _are_durations(hours):
        # Pooled with records of the day, those of the night leave no gap.
        starts = pd.Series(hours).groupby(ids.array).agg(lambda own: _start(own.to_numpy()) or 0)
        if (starts > 0).mean() > 0.25:
            raise source.error(
                f"The times of subject {starts.idxmax()} seem to start at "
                f"{_shown(starts.max())} and cross midnight, but not all subjects' do. {_REMEDY}"
            )
    return hours


def _hours(names: list[str]) -> Floats:
    parts = [match.groups("0") for match in map(CLOCK.fullmatch, names) if match]
    return np.array(
        [
            (int(h) if half == "0" else int(h) % 12 + 12 * (half.lower() == "pm"))
            + int(m) / 60
            + float(s) / 3600
            for h, m, s, half in parts
        ]
    )


def _are_durations(hours: Floats) -> bool:
    return bool(hours.max() > 24 or np.ptp(hours) == 24)


def _start(hours: Floats) -> float | None:
    """The hour after the one long gap on the dial, 0 if none hides midnight, or None if unclear."""
    hours = np.unique(hours)
    if len(hours) < 2 or hours[0] >= _DAWN or _are_durations(hours):
        return 0
    gaps = np.diff(hours, prepend=hours[-1] - 24)  # each before its hour
    second, longest = np.sort(gaps)[-2:]
    if gaps[0] == longest or longest <= max(_LONGEST_PAUSE, 1.5 * second):
        return 0
    return float(hours[gaps.argmax()]) if longest >= 2.5 * second else None


def _unordered(hours: Floats, source: Source) -> Floats:
    if (start := _start(hours)) is None:
        dial = np.unique(hours)
        raise source.error(
            f"The record may start at {_shown(dial[0])}, or start at "
            f"{_shown(dial[np.diff(dial).argmax() + 1])} and cross midnight. {_REMEDY}"
        )
    return _from(start, hours, source)


def _from(start: float, hours: Floats, source: Source) -> Floats:
    if start:
        source.note(
            f"The clock times were read as starting at {_shown(start)} and crossing midnight, so "
            "01:00 is hour 25."
        )
    return hours + 24 * (hours < start)


def _shown(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(hour * 60), 60))

"""Labels that are dates, as days since 1970."""

import re
import warnings
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype
from pandas.tseries.api import guess_datetime_format

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, listing

_SHORT_YEARS = ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y")  # pandas guesses none of these
_YEARS = (1700, 2200)  # outside them, 1001-01 is a site and a patient
_OFFSET = re.compile(r":\d\d[\d.]* ?(?:[AP]M )?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?)$")


def date_days(labels: Any) -> Floats | None:
    """Dates, periods, or text in any one spelling of a date; None unless all labels are such.

    Missing labels give NaN. Bare numbers, such as 2021 or 20210331, are never dates.
    """
    kind = infer_dtype(labels)
    if kind not in ("string", "categorical", "period") and not kind.startswith("date"):
        return None
    codes, distinct = pd.Index(labels).factorize()
    if isinstance(distinct, pd.CategoricalIndex):
        days = date_days(distinct.astype(distinct.categories.dtype))
    elif (dates := _dates(distinct)) is None:
        return None
    else:
        days = ((dates - pd.Timestamp("1970", tz="UTC")) / pd.Timedelta(days=1)).to_numpy()
    return None if days is None else pd.Series(days).reindex(codes).to_numpy()


def elapsed(instants: pd.DatetimeIndex, clock: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Times as the local clock showed the first, and from there on untouched by its changes.

    `instants` are the same times in UTC. Local midnights stand for dates, and stay whole days.
    """
    if clock.equals(clock.normalize()):
        return clock
    return instants + (clock - instants)[instants.argmin()]


def utc_offsets(stamps: list[str]) -> pd.TimedeltaIndex | None:
    """How far each stamp's clock is ahead of UTC; None unless all of them say."""
    if not (_OFFSET.search(stamps[0]) and all(found := list(map(_OFFSET.search, stamps)))):
        return None
    parts = (match.groups("0") for match in found if match)
    minutes = [(-1 if sign == "-" else 1) * (60 * int(h) + int(m)) for sign, h, m in parts]
    return pd.to_timedelta(minutes, unit="min")


def _dates(labels: pd.Index) -> pd.DatetimeIndex | None:
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if infer_dtype(labels) != "string":
        if getattr(labels, "tz", None) is not None:
            labels = elapsed(labels.tz_convert(None), labels.tz_localize(None))
        return pd.to_datetime(labels, utc=True)
    if labels.empty or (re.fullmatch(r"\D*\d*\.?\d*", labels[0]) and not _spellings(labels[0])):
        return None
    if (dates := _read(labels, "ISO8601")) is not None:
        return dates
    attempts = (_read(labels, spelling) for spelling in (*_spellings(labels[0]), *_SHORT_YEARS))
    readings = [dates for dates in attempts if dates is not None]
    if not all(dates.equals(readings[0]) for dates in readings):
        raise InputError(
            f"The dates {listing(labels, 3)} may have the day or the month first. Write them as "
            "2021-03-31, or convert them with pandas.to_datetime and their format."
        )
    return readings[0] if readings else None


def _spellings(label: str) -> set[str]:
    """The formats with a year that fit, but for year-day-month, which nobody writes."""
    if re.fullmatch(r"[\d\s]*\.?\d*", label):
        return set()
    with warnings.catch_warnings(action="ignore"):  # of a guess that goes against `dayfirst`
        guesses = {guess_datetime_format(label, dayfirst=first) for first in (False, True)}
    return {guess for guess in guesses if guess and "%Y" in guess and not re.match("%Y.%d", guess)}


def _read(text: pd.Index, spelling: str) -> pd.DatetimeIndex | None:
    for some in (text[:1], text):  # the first alone rules out most ids
        dates = pd.to_datetime(some, format=spelling, utc=True, errors="coerce")
        if dates.hasnans or dates.year.min() < _YEARS[0] or dates.year.max() > _YEARS[1]:
            return None
    return dates

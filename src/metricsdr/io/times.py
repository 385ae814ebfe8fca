"""Labels as times. Their spelling is detected; what unclear digits stand for is declared."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.dates import date_days, elapsed, utc_offsets
from metricsdr.core.errors import InputError, listing
from metricsdr.io.cells import decimal_mark, folded, labels, marks_of, number
from metricsdr.io.source import Source
from metricsdr.spaces.times import daily_slots

_CLOCK = re.compile(r"(?i)(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.ASCII)
_NUMBERED = re.compile(r"(\D*?)([+-]?\d+(?:\.\d+)?)(\D*)", re.ASCII)
# Numerals that are as often a month or a time of day, and the format that reads them so.
_CODES = {r"(19|20)\d\d(0[1-9]|1[0-2])": "%Y%m", r"(19|20)\d\d\.(0[1-9]|1[0-2]?)": "%Y.%m"}
_PADDED_CLOCK = re.compile(r"0\d[0-5]\d")
_RESPELLINGS: dict[str, Any] = {
    r"^X(?=\d)|(UTC|GMT)(?=[+-])": "",  # R puts an X before a name that starts with a digit
    r"^[A-Za-z]{3,}([- ])\d{4}$": r"1\1\g<0>",
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)$": r"\1-\2-\3",
    r"^(\d\d?[-/. ]\w+[-/. ])(\d\d)\b": lambda m: m[1] + ("19" if m[2] > "68" else "20") + m[2],
}


def column_times(column: pd.Series, ids: pd.Series, source: Source) -> Any:
    """The time of each row of a long table, as numbers or dates."""
    if column.dtype.kind in "mM" and not source.time_format:
        return pd.Index(column) if column.dtype.kind == "m" else _local(pd.Index(column), source)
    if column.dtype.kind in "iuf" and not source.time_format:
        if not column.between(1900, 21000000).all():  # or else they may be dates
            return column.to_numpy(float, na_value=np.nan)
        source = replace(source, decimal="point")
    if (text := labels(column)).hasnans:
        raise source.error(f"Column {column.name} is empty on line {text.isna().idxmax()}.")
    names = list(text.cat.categories)
    return _past_midnight(_times(names, source)[text.cat.codes.to_numpy()], names, ids, source)


def header_times(names: list[str], source: Source) -> Any:
    """Numbers or dates; None for names that give only an order."""
    if source.use("time_format") == "order" or not (
        source.time_format or re.search(r"\d", str(names))
    ):
        source.note("The columns' names are no times, so they were taken as evenly spaced.")
        return None
    times, ids = _times(names, source), pd.Series([0] * len(names))
    if source.day_starts and times.dtype.kind == "M":
        return of_the_day(times, ids, source)
    return _past_midnight(times, names, ids, source)


def of_the_day(stamps: pd.DatetimeIndex, ids: pd.Series, source: Source) -> Floats:
    """Local timestamps as hours, on a grid that the days and subjects share."""
    hours = daily_slots(stamps, pd.factorize(ids)[0], _hours(source.use("day_starts")))
    if (count := len(np.unique(hours))) < 2:
        raise source.error(
            "Its dates have no times of day.", "Leave out {day_starts}.", day_starts=...
        )
    source.note(f"The days were averaged at each of {count} times of day, by the local clock.")
    return hours


def _local(stamps: pd.DatetimeIndex, source: Source, offsets: Any = None) -> pd.DatetimeIndex:
    """Instants without their zone: on the clock for a daily profile, and else as time elapses."""
    if stamps.tz is None:
        return stamps
    if source.use("time_zone"):
        with source.opened_as(
            "times", "Name a zone such as {time_zone}.", time_zone="Europe/Berlin"
        ):
            stamps, offsets = stamps.tz_convert(source.time_zone), None
    instants = stamps.tz_convert(None)
    clock = stamps.tz_localize(None) if offsets is None else instants + offsets
    in_utc = str(stamps.tz) == "UTC" and clock.equals(instants)
    if source.day_starts and in_utc and not source.time_zone:
        remedy = "Say where they were recorded, as in {time_zone}; UTC takes them as they stand."
        raise source.error("Its times are in UTC.", remedy, time_zone="Europe/Berlin")
    return clock if source.day_starts else elapsed(instants, clock)


def numbers_in(names: list[str], form: str, source: Source) -> Floats:
    """The number that {} stands for in each name."""
    before, _, after = folded(form).partition("{}")
    inner = [folded(name).removeprefix(before).removesuffix(after) for name in names]
    inner = [""] * len(names) if before + after and inner == list(map(folded, names)) else inner
    mark = decimal_mark(inner) or source.decimal or "point"
    return _all_of(np.array([number(text, mark) for text in inner], float), names, form, source)


def _times(names: list[str], source: Source) -> Any:
    if "{}" in (form := source.use("time_format") or ""):
        return numbers_in(names, form, source)
    if form:
        with source.opened_as(f"times of the form {form}", "Give a format of strftime."):
            dates = pd.to_datetime(names, format=form, utc=True, errors="coerce")
        dates = _all_of(dates, names, form, source)
        if _is_clock(form):
            return np.asarray(dates.hour + dates.minute / 60 + dates.second / 3600)
        return _zoned(dates.tz_convert(None), names, source)
    if all(map(_CLOCK.fullmatch, names)):
        return np.array(list(map(_hours, names)))
    if (dates := read_dates(names, source)) is not None:
        return dates
    shared, rival = _number_forms(names)
    if shared and not rival:
        return numbers_in(names, shared, source)
    raise source.error(
        f"The times {listing(map(repr, names), 4)} "
        + (f"may have the form {rival} or {shared}." if shared else "have no one clear form."),
        "Give it as in {time_format}: {{}} stands for the number, %Y and the like for the parts of "
        "a date, and order spaces a header evenly.",
        time_format=rival or "%b-%y",
    )


def _number_forms(names: list[str]) -> tuple[str | None, str | None]:
    """The form that the names share, and another that would read them otherwise."""
    if all(map(marks_of, names)):
        codes = (form for code, form in _CODES.items() if all(re.fullmatch(code, n) for n in names))
        return "{}", "%H%M" if any(map(_PADDED_CLOCK.fullmatch, names)) else next(codes, None)
    parts = [match.groups() for name in names if (match := _NUMBERED.fullmatch(folded(name)))]
    if len(parts) < len(names) or len({(before, after) for before, _, after in parts}) > 1:
        return None, None
    before, _, after = parts[0]
    if before.endswith("."):  # t.25 is 25 or 0.25
        return f"{before}{{}}{after}", f"{before[:-1]}{{}}{after}"
    joined = before[-1:].isalpha() and all(digits[0] == "-" for _, digits, _ in parts)
    return f"{before}{'-' * joined}{{}}{after}", f"{before}{{}}{after}" if joined else None


def read_dates(names: list[str], source: Source) -> pd.DatetimeIndex | None:
    text = pd.Index(names, dtype=object)
    for pattern, replacement in _RESPELLINGS.items():
        text = text.str.replace(pattern, replacement, regex=True)
    try:
        days = date_days(text)
    except InputError:
        if source.date_order is None:
            fault = f"Dates such as {names[0]} may have the day or the month first."
            raise source.error(
                fault, "Say which: {date_order}, or mdy.", date_order="dmy"
            ) from None
        settling = r"28\g<1>01" if source.date_order == "dmy" else r"01\g<1>28"
        days = date_days([*text, re.sub(r"\d+(\D+)\d+", settling, text[0], count=1)])
    if days is not None and np.ptp(days) > 50 * 365 and not re.search(r"\d{4}", names[0]):
        raise source.error(f"The century of dates such as {names[0]} is unclear. Write it out.")
    if days is None:
        return None
    source.use("date_order")
    return _zoned(pd.to_datetime((86400e3 * days[: len(names)]).round(), unit="ms"), names, source)


def _zoned(stamps: pd.DatetimeIndex, names: list[str], source: Source) -> pd.DatetimeIndex:
    """Text that states offsets has been read in UTC."""
    offsets = utc_offsets(names)
    return stamps if offsets is None else _local(stamps.tz_localize("UTC"), source, offsets)


def _all_of(times: Any, names: list[str], form: str, source: Source) -> Any:
    if wrong := listing(repr(name) for name, it in zip(names, pd.isna(times), strict=True) if it):
        raise source.error(f"These do not have the form {form}: {wrong}. Correct them.")
    return times


def _is_clock(form: str) -> bool:
    return "%" in form and set(re.findall("%(.)", form)) <= set("HIMSp")


def _hours(name: str) -> float:
    if (match := _CLOCK.fullmatch(name)) is None:
        raise InputError(f"{name!r} is no clock time. Write it as 18:00.")
    hour, minute, second, half = match.groups("0")
    whole = int(hour) if half == "0" else int(hour) % 12 + 12 * (half[0] in "pP")
    return whole + int(minute) / 60 + float(second) / 3600


def _past_midnight(times: Any, names: list[str], ids: pd.Series, source: Source) -> Any:
    """Clock times before the start of the day belong to the next, so that 01:00 is hour 25."""
    if not (_is_clock(source.time_format or "") or all(map(_CLOCK.fullmatch, names))):
        return times
    if (day_starts := source.use("day_starts")) is not None:
        return times + 24 * (times < _hours(day_starts))
    falls = pd.Series(times).groupby(pd.factorize(ids)[0]).diff() < 0
    if times.max() <= 24 and falls.any():
        start = round(60 * times[ids.array == ids.array[falls.argmax()]][0])
        raise source.error(
            "Its clock times do not always rise, so a record may cross midnight.",
            "Say when a record starts, as in {day_starts}; 0:00 takes the times as they stand.",
            day_starts=f"{start // 60}:{start % 60:02}",
        )
    return times

"""Times as people write them: numbers, dates, clock times and names such as h00 or day 7."""

import re
import warnings
from typing import TypeAlias

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import Option, listing
from metricsdr.io.cells import decimal_mark, labels, number, unhyphened
from metricsdr.io.clock import CLOCK, column_hours, header_hours
from metricsdr.io.source import Source

Times: TypeAlias = Floats | pd.DatetimeIndex

_NUMBERED = re.compile(r"(\D*?)([+-]?\d+(?:\.\d+)?)(\D*)", re.ASCII)
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
_COMPACT_MONTH = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])", re.ASCII)
_COMPACT_CLOCK = re.compile(r"([01]\d|2[0-3])[0-5]\d|2400", re.ASCII)
# R puts an X before a column name that starts with a digit.
_YEAR_FIRST = re.compile(r"X?(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?((?:[ T].*)?)", re.ASCII)
_YEAR_LAST = re.compile(r"X?(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)((?:[ T].*)?)", re.ASCII)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"(?i)(?=.*\d).*({'|'.join(MONTHS)})")
_MONTH_YEAR = re.compile(rf"(?i)({'|'.join(MONTHS)})[a-z]*[-/.' ]*(\d\d)", re.ASCII)


def column_times(column: pd.Series, ids: pd.Series, source: Source, mark: str | None) -> Times:
    """The times of a long table."""
    if column.dtype.kind == "m":
        return np.asarray(column / pd.Timedelta(days=1))
    if column.dtype.kind in "iuf" and not _may_be_compact(column):
        return column.to_numpy(float, na_value=np.nan)
    text = labels(column)
    if text.hasnans:
        lines = listing(text.index[text.isna()])
        raise source.error(f"Column {column.name} is empty on line {lines}. Give each row a time.")
    names = _punctuated(list(text.cat.categories))
    if all(map(CLOCK.fullmatch, names)):
        return column_hours(names, text.cat.codes.to_numpy(), ids, source)
    if (times := as_times(names, source, mark)) is None:
        raise source.error(
            f"Column {column.name} holds {listing(map(repr, names), 4)}, which are not times. "
            "Write numbers, or dates such as 2024-01-31."
        )
    return times[text.cat.codes.to_numpy()]


def as_times(names: list[str], source: Source, mark: str | None = None) -> Times | None:
    """Dates, or numbers (hours for clock times), and None if these are not times."""
    names, mark = _punctuated(names), decimal_mark(names) or mark or "point"
    for fits, convert in (
        (_COMPACT_DATE.fullmatch, lambda: _dates(names, source)),
        (CLOCK.fullmatch, lambda: header_hours(names, source)),
        (lambda name: number(name, mark) is not None, lambda: _numbers(names, mark)),
        (_YEAR_FIRST.fullmatch, lambda: _dates([_year_first(name) for name in names], source)),
        (_YEAR_LAST.fullmatch, lambda: _year_last(names, source)),
    ):
        if all(map(fits, names)):
            return convert()
    if (numbered := _numbered(names)) is not None:
        return numbered
    if all(map(_MONTH_NAME.match, names)):
        return _dates(_months(names, source) or names, source, names)
    _refuse_strays(names, source)
    return None


def _may_be_compact(column: pd.Series) -> bool:
    ranges = (0, 2400), (190001, 209912), (19000101, 20991231)
    return any(column.between(*ends).all() for ends in ranges) and not (column % 1).any()


def _punctuated(names: list[str]) -> list[str]:
    """202101 as 2021-01; and 0830 as 08:30, if clock times step evenly and numbers would not."""
    if all(map(_COMPACT_MONTH.fullmatch, names)):
        return [f"{name[:4]}-{name[4:]}" for name in names]
    if len(names) < 4 or not all(_COMPACT_CLOCK.fullmatch(name.zfill(4)) for name in names):
        return names
    numbers = np.unique(list(map(int, names)))
    minutes = numbers // 100 * 60 + numbers % 100
    on_the_dial = np.sort(np.diff(minutes, append=minutes[0] + 24 * 60))[:-1]
    if len(set(np.diff(numbers))) > 1 and len(set(on_the_dial)) == 1 and numbers[-1] >= 100:
        return [f"{int(name) // 100}:{int(name) % 100:02}".zfill(5) for name in names]
    return names


def _numbers(names: list[str], mark: str) -> Floats:
    return np.array([number(name, mark) for name in names])


def _numbered(names: list[str]) -> Floats | None:
    parts = [match.groups() for match in map(_NUMBERED.fullmatch, unhyphened(names)) if match]
    if len(parts) < len(names) or len({(a, b) for a, _, b in parts}) > 1:
        return None
    return np.array([float(numeral) for _, numeral, _ in parts])


def _year_first(name: str) -> str:
    return _YEAR_FIRST.sub(lambda m: f"{m[1]}-{m[2]:0>2}-{m[3] or 1:0>2}{m[4]}", name)


def _year_last(names: list[str], source: Source) -> Times:
    parts = [match.groups() for match in map(_YEAR_LAST.fullmatch, names) if match]
    orders = {"dmy": (1, 0), "mdy": (0, 1)}
    possible = [key for key, (month, _) in orders.items() if all(int(p[month]) < 13 for p in parts)]
    unclear = [name for name, p in zip(names, parts, strict=True) if int(p[0]) != int(p[1])]
    if len(possible) == 2 and unclear and source.date_order is None:
        raise source.error(
            f"Dates such as {unclear[0]} may have the day or the month first. Say which, with ",
            Option("date_order", "dmy"),
            " or ",
            Option("date_order", "mdy"),
            ".",
        )
    month, day = orders[possible[0] if len(possible) == 1 else source.date_order or "dmy"]
    iso = [f"{_year(p[2])}-{p[month]:0>2}-{p[day]:0>2}{p[3]}" for p in parts]
    return _dates(iso, source, names)


def _year(digits: str) -> int:
    return int(digits) + (0 if len(digits) == 4 else 1900 if digits > "68" else 2000)


def _months(names: list[str], source: Source) -> list[str] | None:
    """Jan-20 as January 2020, if the number is no day or the months then step evenly."""
    parts = [match.groups() for match in map(_MONTH_YEAR.fullmatch, names) if match]
    if len(parts) < len(names):
        return None
    months = [12 * _year(year) + MONTHS.index(month.lower()) for month, year in parts]
    steps = set(np.diff(sorted(months)))
    if all(1 <= int(year) <= 31 for _, year in parts) and (len(steps) != 1 or max(steps) > 6):
        return None
    dates = [f"{month // 12}-{month % 12 + 1:02}" for month in months]
    source.note(f"Times such as {names[0]} were read as a month and year, {dates[0]}.")
    return dates


def _dates(text: list[str], source: Source, names: list[str] | None = None) -> Times:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dates = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    if dates.hasnans:
        wrong = listing(map(repr, np.array(names or text, dtype=object)[dates.isna()]), 4)
        raise source.error(f"These are not valid dates: {wrong}. Write them as 2024-01-31.")
    if (yearless := dates.year == 1).any():  # what pandas puts for a missing year
        raise source.error(
            f"The date {(names or text)[yearless.argmax()]!r} has no clear year. Write days as "
            "2024-01-31, and months as 2024-01."
        )
    return dates


def _refuse_strays(names: list[str], source: Source) -> None:
    """Names that are mostly times are not to be taken for plain labels."""
    shapes = pd.Series([re.sub(r"-?\d+(\.\d+)?", "0", name.lower()) for name in names])
    usual = shapes.mode()[0]
    strays = [name for name, shape in zip(names, shapes, strict=True) if shape != usual]
    if "0" in usual and 0 < len(strays) < len(names) / 2:
        raise source.error(
            f"Most times are written like {names[int(shapes.eq(usual).argmax())]!r}, but not "
            f"{listing(map(repr, strays), 4)}. Write them alike, or leave out a column that is no "
            f"time with ",
            Option("exclude", strays[0]),
            ".",
        )

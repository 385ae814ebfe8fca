"""Keeping rows by a column's value, and pooling a subject's rows."""

import operator
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import MISSING, find, label, labels, matches, number, parse
from metricsdr.io.checks import require_no_codes
from metricsdr.io.options import as_list
from metricsdr.io.source import Source
from metricsdr.io.times import read_dates

_ORDERS = {
    ">=": ("at least", operator.ge),
    "<=": ("at most", operator.le),
    ">": ("above", operator.gt),
    "<": ("below", operator.lt),
}


def rows_where(frame: pd.DataFrame, source: Source, mark: str | None) -> pd.DataFrame:
    """A key is a column, with any comparison after it. It may be a column of another file."""
    for key, wanted in source.where.items():
        signs = (it for it in (*_ORDERS, "!=") if key.endswith(it))
        sign = next(signs, "") if find(frame.columns, key) is None else ""
        if (k := find(frame.columns, name := key.removesuffix(sign).strip())) is None:
            continue
        column, asked = frame.iloc[:, k], list(map(label, as_list(wanted)))
        if sign in _ORDERS:
            words, compare = _ORDERS[sign]
            kept = pd.Series(True, frame.index)
            for bound in asked:
                kept &= compare(*_ordered(column, bound, source, mark))
        else:
            words, kept = "not" * bool(sign), _is_among(cells := labels(column), asked, source)
            kept = ~kept & cells.notna() & ~cells.isin(MISSING) if sign else kept
        condition = " ".join(filter(None, [name, "is", words, listing(asked)]))
        if not kept.any():
            raise source.error(f"No row is left whose {condition}.", "Widen {where}.", where=...)
        source.found.add(key)
        source.note(f"Only the rows whose {condition} were read.")
        frame = frame[kept]
    return frame


def _is_among(cells: pd.Series, asked: list[str], source: Source) -> pd.Series:
    codes = []
    for value in asked:
        if not (same := matches(list(cells.cat.categories), value)):
            raise source.error(f"No {cells.name} is {value!r}, only {listing(cells.unique())}.")
        codes += same
    return cells.cat.codes.isin(codes)


def _ordered(column: pd.Series, bound: str, source: Source, mark: str | None) -> tuple[Any, Any]:
    """The cells and the bound, as numbers or else as dates. A missing cell passes no comparison."""
    if pd.notna(limit := number(bound)):
        values, strays = parse(column, source, mark)
        if not strays:
            require_no_codes(values, str(column.name), source)
            return values, limit
        fault = f"Column {column.name} has {listing(strays, 3)}, which is no number to compare."
        raise source.error(fault, "Say what each means, with {tokens}.", tokens=...)
    cells = labels(column).astype(object)
    names = list(cells[~cells.isin(MISSING)].dropna().unique())
    day = pd.to_datetime(bound, format="%Y-%m-%d", errors="coerce")
    if pd.isna(day) or not names or (dates := read_dates(names, source)) is None:
        raise source.error(
            f"Column {column.name} cannot be compared with {bound!r}. Compare numbers with a "
            "number, or a column of dates with a date written as 2020-01-31."
        )
    return cells.map(pd.Series(dates.tz_localize(None).normalize(), names)), day


def pooled(rows: Any, keys: Any, counts: bool, drop_missing: bool = False) -> pd.DataFrame:
    """Counts are added and other values averaged. A missing one is dropped only on request."""
    groups = rows.groupby(keys, sort=False, observed=True, dropna=False)
    result = groups.agg("sum" if counts else "mean")
    return result if drop_missing else result.where(groups.count().eq(groups.size(), axis=0))

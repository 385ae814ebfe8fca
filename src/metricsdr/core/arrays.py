"""Users' numbers to clean float64 arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricsdr.core.errors import InputError, listing

Floats = NDArray[np.floating[Any]]  # always float64, which NumPy's annotations cannot follow
Rows = NDArray[np.intp]

# Within these sizes, squares and their sums stay inside float64.
LARGEST = 1e100
SMALLEST = 1e-100


def as_floats(data: Any, what: str) -> Floats:
    """`data` as float64, NaN where missing. It may share the caller's memory: never write to it."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length; give them one shape.") from error
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind not in "OUT":
        raise InputError(f"Found {values.dtype} values in {what}; convert them to real numbers.")
    return _parse_cells(pd.Series(values.ravel(), dtype=object), what).reshape(values.shape)


def _parse_cells(cells: pd.Series, what: str) -> Floats:
    text = cells.dropna().astype(str).str.strip().replace({"True": "1", "False": "0"})
    # Only 1,204.5 and 1,204,500 are sure to hold thousands; 1,204 may hold a decimal comma.
    grouped = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3}\.\d*|(,\d{3}){2,}(\.\d*)?)")
    text = text.mask(grouped, text.str.replace(",", ""))[text != ""]
    tokens = text[pd.to_numeric(text, errors="coerce").isna() & (text != "nan")].value_counts()
    if len(tokens):
        counts = listing(f"{token!r} ({count}×)" for token, count in tokens.items())
        raise InputError(
            f"Found cells in {what} that are not numbers: {counts}. Replace each by the number "
            "that it stands for; dropping them can cut off a tail."
        )
    return text.astype(float).reindex(cells.index).to_numpy(float)


def all_finite(values: Floats) -> bool:
    return values.size == 0 or bool(values.min() >= -LARGEST and values.max() <= LARGEST)


def require_finite(values: Floats, place: Callable[..., str], or_else: str = "") -> None:
    """Refuse missing, infinite and overflowing values; `place(*index)` names a cell."""
    if all_finite(values):
        return
    bad = ~(np.abs(values) <= LARGEST)
    index = np.unravel_index(bad.argmax(), bad.shape)
    value, others = values[index], int(bad.sum()) - 1
    more = f" ({others} more cells are unusable too)" if others else ""
    if np.isnan(value):
        fault = f"is missing (NaN){more}. Fill it in or leave the subject out{or_else}"
    else:
        fault = f"is {value:g}{more}; the limit is ±{LARGEST:g}. Correct it or change the units"
    raise InputError(f"{place(*map(int, index))} {fault}.")


def spans(total: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(total)."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def evenly(rows: Rows, most: int) -> Rows:
    """At most `most` of the rows: the middle one of each of that many equal runs."""
    size = min(most, len(rows))
    return rows[((np.arange(size) + 0.5) * len(rows) / max(size, 1)).astype(np.intp)]


def rows_of_each(codes: Rows) -> list[Rows]:
    """For each code 0, 1, 2, …, the rows that have it."""
    counts = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")  # radix sort
    return np.split(order, counts.cumsum()[:-1])


def as_run(rows: Rows) -> Rows | slice:
    """Consecutive rows as a slice, which indexes without copying; any others as they are."""
    consecutive = rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return slice(rows[0], rows[-1] + 1) if consecutive else rows

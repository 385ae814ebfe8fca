"""Refusal of numbers that are no measurements: bookkeeping, missing codes, another kind."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.io.cells import SUMMARY, find, label, meanings, number
from metricsdr.io.ranks import parents
from metricsdr.io.source import Source

# Surveys fill a field with one digit for a missing value, and count down from nines for reasons.
_CODE = re.compile(r"-9|-?(99|9{2,}[6-9]|7{3,}|8{3,})(\.9+)?")
_FAR = 10  # times the range of the others, for a repeated value that is not written as a code
_FEWEST_OTHERS = 10  # fewer distinct values may be doses or contrasts
_VARYING = re.compile(  # within a series of names
    r"[+-]?\d+([.,]\d+)?(e[+-]?\d+)?|[ap]m\b|\b(jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)[a-z]*"
)
_MAY_SUMMARISE = re.compile(r"(?i)total|sum|mean|average|avg|^all$")  # the values must agree too
FEWEST_ROWS = 5  # below which a column is constant, or counts, by chance
_FEWEST_IN_A_SERIES = 3
_ROWS_THAT_SHOW_SUMS, _ROUNDING = 20, 1e-3


def require_no_codes(values: Floats, column: str | None, source: Source) -> None:
    """Refuse an extreme value that is apart from all others, and repeats or looks like a code."""
    known = values[~np.isnan(values)] if np.isnan(values.min(initial=0)) else values
    declared = {0, *map(number, meanings(source, column))}
    for end in {known.min(initial=0), known.max(initial=0)} - declared:
        coded, count = _CODE.fullmatch(label(end)), np.count_nonzero(known == end)
        if not coded and (count < _FEWEST_IN_A_SERIES or not end.is_integer()):
            continue
        rest = np.unique(known[known != end])
        if coded:  # other codes stand beside it
            rest = np.array([value for value in rest if not _CODE.fullmatch(label(value))])
        if len(rest) < (2 if coded else _FEWEST_OTHERS):
            continue
        gap = max(rest[0] - end, end - rest[-1])
        if gap > np.ptp(rest) * (1 if coded else _FAR) or end < 0 <= rest[0]:
            raise source.error(
                f"{label(end)} stands in {count:,} cells of {column or 'the table'}, like a code "
                f"for a missing value. The others are {rest[0]:g} to {rest[-1]:g}.",
                "Say what it means, with {tokens}; if it is a real value, let it mean itself.",
                tokens={(f"{column}:" if column else "") + label(end): "missing"},
            )


def without_totals(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Leave out each column that is named as the sum or mean of the others, and is so."""
    named = [name for name in frame if _MAY_SUMMARISE.search(name)]
    for name in named:
        # A total may stand beside a mean, or beside a part called total_fat.
        for parts in (frame.drop(columns=it, errors="ignore") for it in (named, name)):
            slack = 0.01 * parts.abs().sum(axis=1) / parts.count(axis=1).clip(lower=1)
            gaps = (
                frame[name] - parts.mean(axis=1),
                frame[name] / parts.count(axis=1) - parts.mean(axis=1),
            )
            if parts.shape[1] > 1 and any((gap.abs() <= slack).all() for gap in gaps):
                source.note(f"{name!r} is the sum or mean of the other values, and was left out.")
                frame = frame.drop(columns=name)
                break
    return frame


@np.errstate(invalid="ignore", over="ignore")  # the container refuses infinite values by name
def require_measurements(frame: pd.DataFrame, source: Source, alike: bool) -> None:
    """Refuse columns that stand apart. `alike` says that all are of one quantity."""
    shapes = [_VARYING.sub("0", name.lower()) for name in frame]
    counts = Counter(shapes)
    in_series = np.array([counts[shape] >= _FEWEST_IN_A_SERIES for shape in shapes])
    shared = shared_columns(frame, source.predictors)
    faults = {
        "is also in the predictors' table": frame.columns.isin(shared.values()),
        "is not named like the others": ~in_series & (in_series.mean() >= 0.5),
        "is named like a summary": [alike and bool(SUMMARY.fullmatch(name)) for name in frame],
    }
    if alike and len(frame) >= FEWEST_ROWS and frame.shape[1] > 2 and not in_series.all():
        values, total = frame.to_numpy(), frame.sum(axis=1).to_numpy()[:, None]
        steps, rest = np.diff(values, axis=0), total - values
        # A part that is never found stays at 0, or at the least that can be measured.
        floor = np.min(values, where=values > 0, initial=np.inf)
        above = (values[0] < 0) | (values[0] > floor)
        faults["is the same in every row"] = ~in_series & (steps == 0).all(0) & above
        faults["counts the rows"] = ~in_series & (steps == 1).all(0)
        faults["is the sum of the others"] = np.isclose(values, rest, rtol=1e-3).all(0)
        faults["stands beside shares"] = _are_shares(rest) & ~_are_shares(total)
    if alike and not parents(list(frame.columns)):
        some = frame.to_numpy()[:_ROWS_THAT_SHOW_SUMS]
        faults["is the sum of its neighbours"] = _subtotals(some) | _subtotals(some[:, ::-1])[::-1]
    found = {fault: list(frame.columns[odd]) for fault, odd in faults.items() if any(odd)}
    if found:
        raise source.error(
            " ".join(f"Column {listing(names)} {fault}." for fault, names in found.items()),
            "Leave out what is no measurement with {exclude}; or, if all are, use {columns}.",
            exclude=list(dict.fromkeys(name for names in found.values() for name in names)),
            columns="*",
        )


def _subtotals(values: Floats) -> np.ndarray:
    """The columns that add up the next few, as a phylum does its genera, at every level."""
    some, found = np.nan_to_num(values), np.zeros(values.shape[1], bool)
    while not found.all():
        left = np.flatnonzero(~found)
        sums, running = some[:, left].sum(axis=0), some[:, left].cumsum(axis=1)
        total = sums.cumsum()
        ends = np.searchsorted(total, total + sums * (1 - _ROUNDING)).clip(0, len(left) - 1)
        adds_up = np.isclose(running[:, ends] - running, some[:, left], rtol=_ROUNDING).all(axis=0)
        # Rare or constant parts add up by chance.
        varied = (np.diff(np.sort(some[:, left], axis=0), axis=0) > 0).sum(axis=0) >= FEWEST_ROWS
        if not (new := adds_up & varied & (ends > np.arange(len(left)) + 1)).any():
            break
        found[left[new]] = True
    return found


def _are_shares(totals: Floats) -> Any:
    return np.isclose(totals, 1, 0.01).all(axis=0) | np.isclose(totals, 100, 0.01).all(axis=0)


def shared_columns(frame: pd.DataFrame, table: pd.DataFrame | None) -> dict[str, str]:
    """The predictors' columns that are in the frame too, by name and by value, and as what."""
    shared = {}
    for name, column in () if table is None else table.items():
        if (k := find(frame.columns, name)) is not None and frame.index.is_unique:
            numbers = pd.to_numeric(column.astype(object), errors="coerce")
            both = pd.concat([frame.iloc[:, k], numbers], axis=1).dropna().to_numpy(float)
            if len(both) and np.allclose(both[:, 0], both[:, 1], 0.01):
                shared[name] = frame.columns[k]
    return shared

"""Histograms, whose bins are named by their lower edges or as ranges."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.io.cells import decimal_mark, labels, number, unhyphened
from metricsdr.io.source import Source
from metricsdr.io.tables import Table
from metricsdr.io.times import MONTHS
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.layout import long_rows

_NUMERAL = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
# 5, age_5, 5-9, 5 to 9, [5,10), 85+
_BIN = re.compile(rf"[^\d<≤]*?({_NUMERAL})(?: ?(?:-|_|to|,|;) ?({_NUMERAL}))?\D*", re.ASCII)
_UNIT = re.compile("second|minute|hour|day|week|month|year")
# What a spreadsheet makes of 5-9 and 10-14.
_MONTH = f"({'|'.join(MONTHS)})"
_DATE = re.compile(rf"\d+-{_MONTH}|{_MONTH}[- ]\d+")


def wide_histograms(counts: pd.DataFrame, source: Source, metric: Any) -> Distributions:
    low, high = _bounds(list(counts.columns), source)
    order = np.argsort(low)
    masses, edges = _binned(counts.to_numpy()[:, order], low[order], high[order], source)
    _note_last_bin(edges, high, source)
    return Distributions.from_histograms(masses, edges, metric=metric, ids=counts.index)


def long_histograms(table: Table, id: str, bins: str, value: str, metric: Any) -> Distributions:
    source, names = table.source, labels(table.frame[table.name(bins)])
    if names.hasnans:
        raise source.error(f"Column {bins} is empty on line {listing(names.index[names.isna()])}.")
    low, high = (bound[names.cat.codes] for bound in _bounds(list(names.cat.categories), source))
    ids, rows = long_rows(table.frame, table.name(id))
    rows = [np.r_[own][np.argsort(low[own])] for own in rows]
    counts = table.values(value)
    every, first, position = np.unique(low, return_index=True, return_inverse=True)
    for name, own in zip(ids, rows, strict=True):
        if (repeats := np.diff(low[own]) == 0).any():
            raise source.error(
                f"Subject {name} has several rows for the bin at {low[own][1:][repeats][0]:g}. "
                "Keep one, or add them up."
            )
    gaps = np.diff(every)
    if max(map(len, rows)) < len(every) and not np.allclose(gaps, gaps[0]):
        source.note("The subjects' bins differ, so each subject's were read on their own.")
        binned = [_binned(counts[own], low[own], high[own], source) for own in rows]
        own_counts, own_edges = zip(*binned, strict=True)
        return Distributions.from_histograms(own_counts, own_edges, metric=metric, ids=ids)
    masses: Floats = np.zeros((len(rows), len(every)))
    for mass, own in zip(masses, rows, strict=True):
        mass[position[own]] = counts[own]
    if absent := masses.size - len(counts):
        source.note(f"{absent:,} bins have no row, and were read as empty.")
    masses, edges = _binned(masses, every, high[first], source)
    _note_last_bin(edges, high[first], source)
    return Distributions.from_histograms(masses, edges, metric=metric, ids=ids)


def _bounds(names: list[str], source: Source) -> tuple[Floats, Floats]:
    """Each bin's lower edge, and its upper one or NaN."""
    mark = decimal_mark(names) or source.decimal or "point"
    if len(units := {unit[0] for name in names if (unit := _UNIT.search(name.lower()))}) > 1:
        raise source.error(f"The bins mix units ({listing(sorted(units))}). Name all in one unit.")
    bounds = []
    for name, text in zip(names, unhyphened(names), strict=True):
        unclear = re.search("under|below|less", text) or _DATE.fullmatch(text)
        match = None if unclear else _BIN.fullmatch(text)
        if (value := number(name, mark)) is not None:
            bounds.append((value, np.nan))
        elif match and not re.search(r"^[^\[(]*\d,\d", text):
            bounds.append((float(match[1]), float(match[2] or "nan")))
        else:
            raise source.error(
                f"The bin {name!r} has no clear lower edge. Name each bin by that edge, or as a "
                "range such as 5-9."
            )
    low, high = np.array(bounds).T
    high[high < low] = np.nan  # the second number is no edge
    return low, high + _shortfall(low, high)


def _shortfall(low: Floats, high: Floats) -> Floats:
    """How far a range's name stops short of its end: 1 in 5-9, 10-14, and 0 in 5-10, 10-15."""
    named = np.append(low, high[np.isfinite(high)])
    digits = next((k for k in range(9) if (named.round(k) == named).all()), 9)
    starts, stops = (np.round(edge * 10**digits) for edge in (low, high))  # in the last digit
    short, touching = np.isin(stops + 1, starts), np.isin(stops, starts) & (high > low)
    usual = short.sum() >= touching.sum()
    if not (short | touching).any():  # no neighbour shows it, as in 0-4, 20-24
        usual = (stops[np.isfinite(stops)] % 5 == 4).all()
    return np.where(short == touching, usual, short) * 10.0**-digits


def _binned(masses: Floats, low: Floats, high: Floats, source: Source) -> tuple[Floats, Floats]:
    """The masses and edges of sorted bins, with an empty bin in each gap between two ranges."""
    if len(low) < 2:
        raise source.error(f"A histogram has only the bin at {low[0]:g}. List its empty bins too.")
    end = low[-1] + np.fmin(high[-2], low[-1]) - low[-2] if np.isnan(high[-1]) else high[-1]
    room, rounding = low[1:] - high[:-1], 1e-9 * np.diff(low)
    if (overlaps := (room < -rounding) | (np.diff(low) == 0)).any():
        raise source.error(
            f"Two bins overlap at {low[1:][overlaps][0]:g}. Leave out totals, and give ranges "
            "that do not overlap."
        )
    gaps = np.flatnonzero(room > rounding)
    edges = np.insert(np.append(low, end), gaps + 1, high[gaps])
    return np.insert(masses, gaps + 1, 0, axis=-1), edges


def _note_last_bin(edges: Floats, high: Floats, source: Source) -> None:
    if np.isnan(high).any():
        source.note(
            "A bin without an upper edge runs to the start of the next. The last runs from "
            f"{edges[-2]:g} to {edges[-1]:g}."
        )

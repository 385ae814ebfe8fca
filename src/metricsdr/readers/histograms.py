"""Histograms, whose bins are named by their lower edges or as ranges."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.readers.cells import decimal_mark, folded, labels, number
from metricsdr.readers.source import Source
from metricsdr.readers.tables import Table
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.layout import long_rows

_NUMERAL = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
# 5, age_5, 5-9, 5 to 9, [5,10), 85+
_BIN = re.compile(rf"[^\d<≤]*?({_NUMERAL})(?: ?(?:-|_|to|,|;) ?({_NUMERAL}))?\D*", re.ASCII)


def wide_histograms(counts: pd.DataFrame, source: Source, metric: Any) -> Distributions:
    low, high = _bounds(list(counts.columns), source)
    order = np.argsort(low)
    edges = _edges(low[order], high[order], source)
    _note_last_bin(edges, high, source)
    return Distributions.from_histograms(counts.iloc[:, order], edges, metric=metric)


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
        source.note("The subjects' bins differ, so each bin ends at its subject's next one.")
        own_edges = [_edges(low[own], high[own], source) for own in rows]
        own_counts = [counts[own] for own in rows]
        return Distributions.from_histograms(own_counts, own_edges, metric=metric, ids=ids)
    masses = np.zeros((len(rows), len(every)))
    for mass, own in zip(masses, rows, strict=True):
        mass[position[own]] = counts[own]
    if absent := masses.size - len(counts):
        source.note(f"{absent:,} bins have no row, and were read as empty.")
    edges = _edges(every, high[first], source)
    _note_last_bin(edges, high[first], source)
    return Distributions.from_histograms(masses, edges, metric=metric, ids=ids)


def _bounds(names: list[str], source: Source) -> tuple[Floats, Floats]:
    """Each bin's lower edge, and its upper one or NaN."""
    mark = decimal_mark(names) or source.decimal or "point"
    bounds = []
    for name in names:
        text = folded(name)
        match = None if re.search("under|below|less", text) else _BIN.fullmatch(text)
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
    return low, high


def _edges(low: Floats, high: Floats, source: Source) -> Floats:
    if len(low) < 2:
        raise source.error(f"A histogram has only the bin at {low[0]:g}. List its empty bins too.")
    # In 5-9, 10-14 the last bin ends at 15, and in 5-10, 10-15 too.
    end = high[-1] + np.nan_to_num(low[-1] - high[-2])
    return np.append(low, 2 * low[-1] - low[-2] if np.isnan(end) else end)


def _note_last_bin(edges: Floats, high: Floats, source: Source) -> None:
    if np.isnan(high).any():
        source.note(
            f"Each bin runs to the start of the next, and the last from {edges[-2]:g} to "
            f"{edges[-1]:g}."
        )

"""Histograms, from a table with a column for each bin."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.io.cells import decimal_mark, folded, number
from metricsdr.io.source import Source
from metricsdr.io.times import numbers_in
from metricsdr.spaces.distributions import Distributions

_EDGE = r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)"
_INTERVAL = re.compile(rf"[\[(]{_EDGE} ?[,;] ?{_EDGE}[\])]", re.ASCII)
_RANGE = re.compile(rf"{_EDGE}(?: ?(?:-|to) ?{_EDGE}|\+)?", re.ASCII)


def histograms(counts: pd.DataFrame, listed: Any, source: Source, metric: Any) -> Distributions:
    """`listed` marks the bins that have a row in a long table."""
    names, masses = list(counts.columns), counts.to_numpy()
    low, high = _bounds(names, source)
    gaps = np.diff(np.sort(low))
    if not listed.all(axis=1).any() and not np.allclose(gaps, gaps[0]):
        source.note("The subjects' bins differ, so each subject's were read on their own.")
        rows = zip(masses, listed, strict=True)
        own = [_binned(mass[has], low[has], high[has], source) for mass, has in rows]
        return Distributions.from_histograms(
            *zip(*own, strict=True), metric=metric, ids=counts.index
        )
    masses, edges = _binned(masses, low, high, source)
    if np.isnan(high).any():
        source.note(f"A bin runs to the start of the next, and the last to {edges[-1]:g}.")
    return Distributions.from_histograms(masses, edges, metric=metric, ids=counts.index)


def _bounds(names: list[str], source: Source) -> tuple[Floats, Floats]:
    """Each bin's lower edge, and its upper one or NaN."""
    if len(edges := np.array(source.bin_edges, float)) == len(names) + 1:
        source.use("bin_edges")
        return edges[:-1], edges[1:]
    mark = decimal_mark(names) or source.decimal or "point"
    if not len(edges) and (source.bin_format or all(number(n, mark) is not None for n in names)):
        low = numbers_in(names, source.use("bin_format") or "{}", source)
        return low, np.full(len(names), np.nan)
    matches = [_INTERVAL.fullmatch(name) or _RANGE.fullmatch(name) for name in map(folded, names)]
    if not len(edges) and all(matches):
        low, high = np.array([match.groups("nan") for match in matches if match], float).T
        gaps = set(np.sort(low)[1:] - high[np.argsort(low)][:-1]) & {0, 1}
        if all(map(_INTERVAL.fullmatch, map(folded, names))) or gaps == {0} or np.isnan(high).all():
            return low, high
        if gaps == {1} and not (low % 1).any():  # completed years: 5-9 ends where 10-14 starts
            return low, high + 1
    raise source.error(
        f"The edges of the bins {listing(map(repr, names), 12)} are unclear.",
        f"Give their {len(names) + 1} edges in that order with {{bin_edges}}; or, if each name "
        "holds its lower edge, give the names' form, as in {bin_format}.",
        bin_edges=...,
        bin_format="age_{}",
    )


def _binned(masses: Floats, low: Floats, high: Floats, source: Source) -> tuple[Floats, Floats]:
    """The masses and edges in order, with an empty bin in each gap between two ranges."""
    if len(low) < 2:
        raise source.error(f"A histogram has only the bin at {low[0]:g}. List its empty bins too.")
    order = np.argsort(low)
    low, high = low[order], high[order]
    last = low[-1] + np.fmin(high[-2], low[-1]) - low[-2]  # as wide as the one before
    high = np.where(np.isnan(high), np.append(low[1:], last), high)
    if (overlaps := (high <= low) | (high > np.append(low[1:], np.inf))).any():
        fault = f"Bins overlap or run backwards at {low[overlaps][0]:g}."
        raise source.error(fault, "Leave out totals, and give ranges that do not overlap.")
    gaps = np.flatnonzero(high[:-1] < low[1:]) + 1
    return np.insert(masses[..., order], gaps, 0, axis=-1), np.union1d(low, high)

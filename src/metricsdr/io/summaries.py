"""Totals and means that stand among the values of a wide table."""

import re

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import Option
from metricsdr.io.source import Source
from metricsdr.io.tables import is_summary

# Loose, since the values must agree too: Total reads, rowSums, and All as in pandas' margins.
_MAY_SUMMARISE = re.compile(r"total|sum|mean|average|avg|^all$", re.IGNORECASE)
_MOST_ROUNDING = 0.02  # of the sum; whole numbers are more often exact than rounded


def without_summaries(frame: pd.DataFrame, source: Source, mixed: bool) -> pd.DataFrame:
    """A row for each subject, without the rows and columns that only sum or average the others.

    Only among `mixed` quantities can a column called Total be a measurement of its own.
    """
    if columns := _summaries(frame.columns, frame.to_numpy(), source):
        frame = frame.drop(columns=columns)
    if rows := _summaries(frame.index, frame.to_numpy().T, source):
        frame = frame.drop(index=rows)
    if not mixed and (unclear := list(filter(is_summary, frame.columns))):
        raise source.error(
            f"{unclear[0]!r} is named like a summary, but is not the sum or mean of the other "
            f"values. Delete it, or use ",
            Option("exclude", unclear[0]),
            " if it is a column; if it is a measurement like the others, rename it.",
        )
    return frame


def _summaries(names: pd.Index, values: Floats, source: Source) -> list[str]:
    suspects = np.array([bool(_MAY_SUMMARISE.search(name)) for name in names])
    found = []
    for k in np.flatnonzero(suspects):
        # A total may stand beside a mean, or beside a part called total_fat.
        choices = ~suspects, np.arange(len(names)) != k
        if any(kept.sum() > 1 and _summarises(values[:, k], values[:, kept]) for kept in choices):
            source.note(f"{names[k]!r} is the sum or mean of the other values, and was left out.")
            found.append(names[k])
    return found


def _summarises(summary: Floats, parts: Floats) -> bool:
    counts = np.isfinite(parts).sum(axis=1)
    if not (filled := np.isfinite(summary) & (counts > 0)).any():
        return False
    summary, parts, counts = summary[filled], parts[filled], counts[filled]
    total, size = np.nansum(parts, axis=1), np.nansum(np.abs(parts), axis=1)
    slack = np.clip(counts * _rounding(parts), 1e-6 * size, _MOST_ROUNDING * size)
    own = _rounding(summary)
    return any((np.abs(summary - total / by) <= own + slack / by).all() for by in (1, counts))


def _rounding(values: Floats) -> float:
    """Half of the last digit shown."""
    shown = (k for k in range(9) if np.array_equal(values.round(k), values, equal_nan=True))
    return 0.5 * 10.0 ** -next(shown, np.inf)

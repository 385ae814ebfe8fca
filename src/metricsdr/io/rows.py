"""Keeping rows by a column's value, and pooling a subject's rows."""

from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import find, label, labels, matches
from metricsdr.io.options import as_list
from metricsdr.io.source import Source


def rows_where(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """A column that this table lacks may be in another file."""
    for name, wanted in source.where.items():
        if (k := find(frame.columns, name)) is None:
            continue
        cells, asked, kept = labels(frame.iloc[:, k]), list(map(label, as_list(wanted))), []
        for value in asked:
            if not (same := matches(list(cells.cat.categories), value)):
                raise source.error(f"No {name} is {value!r}, only {listing(cells.unique())}.")
            kept += same
        source.found.add(name)
        source.note(f"Only the rows whose {name} is {listing(asked)} were read.")
        frame = frame[cells.cat.codes.isin(kept)]
    return frame


def pooled(rows: Any, keys: Any, counts: bool, drop_missing: bool = False) -> pd.DataFrame:
    """Counts are added and other values averaged. A missing one is dropped only on request."""
    groups = rows.groupby(keys, sort=False, observed=True, dropna=False)
    result = groups.agg("sum" if counts else "mean")
    return result if drop_missing else result.where(groups.count().eq(groups.size(), axis=0))

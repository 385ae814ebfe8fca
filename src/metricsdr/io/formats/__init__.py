"""The formats of the field's tools, each read by its own standard.

A binary format gives a data frame in which an ordered categorical column is a declared factor,
and a column named "" holds the row names. A tool's conventions for a table are a function that
tidies a data frame, and leaves others alone. It may record in `attrs` the column of ids ("id"),
the column that names the rows where subjects are columns ("parts"), and the columns of
measurements ("measured").
"""

from collections.abc import Callable

import pandas as pd

from metricsdr.io.cells import label
from metricsdr.io.formats import (
    biom,
    dexcom,
    metaphlan,
    mothur,
    parquet,
    qiime,
    r,
    statistical,
    workbooks,
)
from metricsdr.io.source import Source
from metricsdr.io.text import Text

Grid = Text | workbooks.Sheet

_TABLES: dict[str, Callable[[Source], pd.DataFrame]] = {
    suffix: module.table for module in (biom, parquet, r, statistical) for suffix in module.SUFFIXES
}
_CONVENTIONS = (
    qiime.bar_plot,
    biom.tidied,
    metaphlan.tidied,
    mothur.tidied,
    dexcom.tidied,
)
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".tab", ".gz", ".npy", ".npz", ".mat"),
    *workbooks.SUFFIXES,
    *_TABLES,
)


def is_stored(source: Source) -> bool:
    """Whether the file holds typed columns, and not a grid of cells."""
    return source.suffix in _TABLES or source.path.is_dir()


def stored_table(source: Source) -> pd.DataFrame | None:
    if not is_stored(source):
        return None
    frame = _TABLES.get(source.suffix, parquet.table)(source)
    frame.columns, frame.index = list(map(label, frame.columns)), range(1, len(frame) + 1)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.as_ordered()
    return frame


def grid(source: Source) -> Grid:
    cells = workbooks.Sheet(source) if source.suffix in workbooks.SUFFIXES else Text(source)
    if not any(cells.head):
        raise source.error("The file is empty. Export it again.")
    return cells


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    for convention in _CONVENTIONS:
        frame = convention(frame, source)
    return frame

"""Parquet files, and folders that hold the parts of one table."""

import pandas as pd
from pandas.api.types import is_scalar

from metricsdr.core.errors import import_extra
from metricsdr.io.cells import find, label
from metricsdr.io.source import Source

SUFFIXES = (".parquet", ".pq")


def table(source: Source) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    with source.opened_as("Parquet"):
        frame = pd.read_parquet(source.path)
    for name in frame.columns[frame.dtypes == "object"]:  # a list in a cell is no measurement
        frame[name] = frame[name].map(lambda cell: cell if is_scalar(cell) else str(cell))
    if frame.columns.nlevels > 1:  # as pivot leaves them, with the values' name on top
        levels = frame.columns.to_frame(index=False)
        telling = levels.loc[:, levels.nunique() > 1] if len(levels) > 1 else levels
        frame.columns = ["_".join(map(label, names)) for names in telling.to_numpy()]
    if frame.index.names == [None] and frame.index.equals(pd.RangeIndex(len(frame))):
        return frame
    if frame.index.name is not None and frame.index.name in frame:
        return frame
    unnamed = ["", *(f"level {k}" for k in range(1, frame.index.nlevels))]
    names = [own or default for own, default in zip(frame.index.names, unnamed, strict=True)]
    return frame.reset_index(names=names)


def is_dataset(folder: Source, id: str | None) -> bool:
    """Whether the files are parts of one table, which has the column of ids, and not subjects."""
    if folder.suffix in SUFFIXES or any(folder.path.glob("*=*/")):
        return True
    first = next(folder.path.glob("*.parquet"), None)
    if id is None or first is None:
        return False
    with folder.opened_as("Parquet"):
        names = import_extra("pyarrow.parquet", "parquet", "pyarrow").read_schema(first).names
    return find(names, id) is not None

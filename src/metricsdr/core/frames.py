"""Polars, Arrow and other data frames as pandas ones, which is all that the rest need know."""

from typing import Any

import narwhals as nw
import pandas as pd

from metricsdr.core.errors import import_extra


def as_pandas(data: Any) -> Any:
    """A frame or series of another library in pandas, names and types kept; else `data` itself."""
    if isinstance(data, pd.DataFrame | pd.Series | pd.Index):
        return data
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame | nw.Series):
        return data
    import_extra("pyarrow", "parquet")  # Polars converts through it
    return (wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped).to_pandas()


def all_as_pandas(data: Any) -> Any:
    """As `as_pandas`, and likewise for the items of a list or dictionary."""
    if not isinstance(data, list | tuple | dict):
        return as_pandas(data)
    items = data.values() if isinstance(data, dict) else data
    if all(as_pandas(item) is item for item in {type(item): item for item in items}.values()):
        return data
    converted = list(map(as_pandas, items))
    return dict(zip(data, converted, strict=True)) if isinstance(data, dict) else converted

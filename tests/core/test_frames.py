import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from metricsdr.core.frames import all_as_pandas, as_pandas

COLUMNS = {"b": [1.0, None], "a": ["x", "y"]}


@pytest.mark.parametrize("build", [pl.DataFrame, pl.LazyFrame, pa.table])
def test_names_order_and_gaps_are_kept(build):
    frame = all_as_pandas({"one": build(COLUMNS)})["one"]
    assert list(frame) == ["b", "a"]
    assert frame["b"].isna().tolist() == [False, True]


def test_an_enum_keeps_the_order_of_its_levels():
    series = as_pandas(pl.Series("dose", ["high", "low"], pl.Enum(["low", "high"])))
    assert (series.name, list(series.cat.categories)) == ("dose", ["low", "high"])


@pytest.mark.parametrize("data", [None, np.ones(2), [[1], [2]], {"a": 1}, "text"])
def test_anything_else_passes_through(data):
    assert all_as_pandas(data) is data

"""The positions and neighbours of a map's sites, from their files."""

from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import label
from metricsdr.io.matrices import read_matrix
from metricsdr.io.source import FilePath, Source, source_of
from metricsdr.io.tables import read_table


def site_keywords(source: Source, positions: FilePath | None, adjacency: FilePath | None) -> Any:
    """Those of `Maps`. The files are read with the response's encoding and decimal mark."""
    shared = {it: getattr(source, it) for it in ("encoding", "decimal", "used", "remarks")}
    return {
        "positions": positions and _positions(source_of(positions, **shared)),
        "adjacency": adjacency and read_matrix(source_of(adjacency, **shared)),
    }


def _positions(source: Source) -> pd.DataFrame:
    """Names in the first column. Of more than three others, x, y and z, as in BIDS."""
    table = read_table(source, None)
    first, *columns = table.frame.columns
    if len(columns) > 3 or str(first).lower() == "x":
        columns = [name for name in table.frame.columns if str(name).lower() in ("x", "y", "z")]
    if not columns:
        raise source.error(
            f"Its columns are {listing(table.frame.columns)}. Put the sites' names first, and call "
            "their coordinates x, y and any z."
        )
    names = None if first in columns else pd.Index(table.frame[first].map(label), name="site")
    return pd.DataFrame(table.numbers(columns), names)

"""The names of nodes, from a table with a row for each."""

import os
from collections.abc import Sequence
from typing import Any

from metricsdr.io.cells import label
from metricsdr.io.sites import site_keywords
from metricsdr.io.source import source_of
from metricsdr.io.tables import read_table


def read_positions(path: str, encoding: str | None, decimal: str | None) -> Any:
    """The nodes' coordinates, from a file like that of a map's sites."""
    source = source_of(path, encoding=encoding, decimal=decimal)
    return site_keywords(source, path, None)["positions"]


def read_nodes(named: str, present: Sequence[str], sides: Sequence[str], **options: Any) -> Any:
    """The names in FILE:COLUMN, by a column that holds the `present` labels or else in order.

    An atlas may list each region once, for matrices that hold it once for each of the `sides`.
    """
    path, _, column = (named, "", "") if os.path.exists(named) else named.rpartition(":")
    source = source_of(path or named, **options)
    table = read_table(source, column or None)
    cells = {name: list(map(label, it)) for name, it in table.frame.items()}
    fitting = [
        name for name, it in cells.items() if len(set(it)) == len(it) and not "".join(it).isdigit()
    ]
    if not column and len(fitting) != 1:
        example = f"{path}:{next(iter(fitting), 'COLUMN')}"
        raise source.error("Its names have no clear column.", "Use {nodes}.", nodes=example)
    names = cells[table.name(column or fitting[0])]
    if sides:
        return [f"{side} {name}" for side in sides for name in names]
    if len(present) == 2 * len(names):
        fault = f"It has {len(names)} names for {len(present)} nodes."
        remedy = "If each half of the nodes is a hemisphere, name them in order, as in {sides}."
        raise source.error(fault, remedy, sides=["L", "R"])
    # Nodes without labels are numbered from 0, which is no key.
    if list(present) == list(map(str, range(len(present)))):
        return names
    keys = [column for column in cells.values() if set(column) >= set(present)]
    return dict(zip(keys[0], names, strict=True)) if keys else names

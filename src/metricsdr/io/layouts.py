"""Responses from tables: wide ones, long ones and edge lists."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.cells import labels
from metricsdr.io.tables import Table, find
from metricsdr.io.times import column_times
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.edges import weight_column
from metricsdr.spaces.networks import Networks

EDGE_ENDS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("i", "j"))


def wide_numbers(table: Table, key: str) -> pd.DataFrame:
    """The numbers of a table with a row for each `key`, without its columns of names."""
    ids, frame = table.subjects(key), table.frame[table.others(key)]
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    parsed = {name: table.numbers.parse(frame[name]) for name in text}
    among_numbers = {
        word for values, strays in parsed.values() if not np.isnan(values).all() for word in strays
    }
    names = [
        name
        for name, (values, strays) in parsed.items()
        if len(strays) > 1 and np.isnan(values).all() and among_numbers.isdisjoint(strays)
    ]
    if names and len(names) < frame.shape[1] / 2:
        table.source.note(f"Column {listing(names)} holds no numbers, so it was not used.")
        frame = frame.drop(columns=names)
    if faulty := [name for name in frame if name in parsed and parsed[name][1]]:
        strays = sum((parsed[name][1] for name in faulty), Counter[str]())
        advice = InputError(" To leave a column out, use ", Option("exclude", faulty[0]), ".")
        raise table.numbers.refusal(strays, faulty, advice)
    if frame.empty:
        raise table.source.error(f"It has no column of values beside {key}.")
    return pd.DataFrame(table.numbers.table(frame), ids, frame.columns)


def long_numbers(table: Table, id: str, value: str, part: str | None, absent: float) -> Any:
    """A value for each subject, or for each subject and part, as a wide table."""
    values = table.values(value)
    if part is None:
        if table.frame[table.name(id)].duplicated().any():
            raise table.source.error(
                "Subjects have several rows. Name the column that tells them apart, with ",
                Option("part", "COLUMN"),
                ", or read them as samples, with ",
                Option("kind", "distribution"),
                ".",
            )
        return pd.DataFrame({table.name(value): values}, table.subjects(id))
    keys = pd.DataFrame(
        {k: labels(table.frame[table.name(name)]) for k, name in enumerate((id, part))}
    )
    if (faulty := keys.duplicated() | keys[1].isna()).any():
        raise table.source.error(
            f"The {part} of line {keys.index[faulty][0]} is empty, or repeats an earlier one of "
            f"subject {keys[0][faulty].iloc[0]}. Give each subject one row for each {part}."
        )
    (rows, ids), (columns, parts) = pd.factorize(keys[0]), pd.factorize(keys[1])
    wide = np.full((len(ids), len(parts)), absent, dtype=float)
    wide[rows, columns] = values
    return pd.DataFrame(wide, pd.Index(list(ids), name=id), list(parts))


def long_distributions(
    table: Table, id: str, value: str, weight: str | None, **options: Any
) -> Distributions:
    frame = _tidy(table, id, value=value, weight=weight)
    return Distributions.from_long(frame, weight=weight and "weight", **options)


def long_curves(table: Table, id: str, value: str, time: str, **options: Any) -> Curves:
    column, ids = (table.frame[table.name(name)] for name in (time, id))
    times = column_times(column, ids, table.source, table.numbers.mark)
    return Curves.from_long(_tidy(table, id, value=value).assign(time=times), **options)


def edge_list(
    table: Table, id: str, ends: list[str], weight: str | None, **options: Any
) -> Networks:
    names = list(table.frame.columns)
    usual = (pair for pair in EDGE_ENDS if all(find(names, end) is not None for end in pair))
    ends = ends or list(next(usual, ()))
    if len(ends) != 2:
        raise table.source.error(
            f"Networks in one table are read as an edge list. Of {listing(names)}, name the two "
            "columns of nodes with ",
            Option("edges", "FROM,TO"),
            ". Matrices go in a folder, a file for each subject.",
        )
    weight = weight or weight_column(
        table.others(id, *ends),
        lambda others: (
            f"Say so with value={others[0]!r}, or read the edges of {table.source} as unweighted "
            f"with exclude={','.join(others)!r}"
        ),
    )
    source, target = (labels(table.frame[table.name(end)]).array for end in ends)
    frame = _tidy(table, id, weight=weight).assign(source=source, target=target)
    return Networks.from_edges(frame, **options)


def _tidy(table: Table, id: str, **columns: str | None) -> pd.DataFrame:
    """The ids and these columns of numbers, under the names that the containers expect."""
    numbers = {role: table.values(name) for role, name in columns.items() if name is not None}
    return pd.DataFrame({"id": table.frame[table.name(id)].array, **numbers}, copy=False)

"""Responses from a table with a row for each measurement or edge."""

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import find, labels
from metricsdr.io.checks import require_no_codes
from metricsdr.io.repeats import fixed_within
from metricsdr.io.rows import pooled
from metricsdr.io.tables import Table
from metricsdr.io.times import column_times, of_the_day

EDGE_ENDS = (("source", "target"), ("from", "to"), ("node1", "node2"), ("i", "j"))


def measurements(table: Table, **columns: str | None) -> pd.DataFrame:
    """The ids and these columns of numbers, under the names that the containers expect."""
    numbers = {role: table.values(name) for role, name in columns.items() if name is not None}
    if "value" in numbers:
        require_no_codes(numbers["value"], table.name(str(columns["value"])), table.source)
    return pd.DataFrame({"id": table[table.id].array, **numbers}, table.frame.index, copy=False)


def curves(table: Table) -> pd.DataFrame:
    if (time := (source := table.source).use("time")) is None:
        raise source.error("Its curves have no times.", "Add {time}.", time="COLUMN")
    rows = measurements(table, value=source.value)
    rows["time"] = times = column_times(table[time], rows["id"], source)
    if folded := bool(source.day_starts) and times.dtype.kind == "M":
        rows["time"] = of_the_day(times, rows["id"], source)
    if not (source.pool or folded):
        return rows
    return pooled(rows, ["id", "time"], False, source.drop_missing).reset_index()


def samples(table: Table) -> pd.DataFrame:
    name = table.source.use("weight")
    rows = measurements(table, value=table.source.value, weight=name)
    if name and fixed_within(rows[["weight"]], rows["id"]):
        fault = (
            f"Column {name} never changes within a subject, so it cannot weigh a subject's values."
        )
        remedy = (
            "Leave out {weight}. If it is a survey's weight, put it in the predictors' file, with "
            "a row for each subject, and give {sample_weight}."
        )
        raise table.source.error(fault, remedy, weight=..., sample_weight=name)
    if time := table.source.use("time"):  # neighbours in time are alike, which analyses allow for
        table.source.note(f"Each subject's values were put in the order of {time}.")
        times = column_times(table[time], rows["id"], table.source)
        return rows.iloc[np.lexsort((times, pd.factorize(rows["id"])[0]))]
    return rows


def spread(table: Table, part: str | None, counts: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """A column for each part, and which cells had a row. The others are 0 among `counts`."""
    source, rows = table.source, measurements(table, value=table.source.value)
    rows["part"] = labels(table[part]) if part else table.name(str(source.value))
    if rows["part"].hasnans:
        raise source.error(f"Column {part} is empty on line {rows['part'].isna().idxmax()}.")
    if source.pool:
        rows = pooled(rows, ["id", "part"], counts).reset_index()
    elif (repeats := rows.duplicated(["id", "part"])).any():
        fault = "Subject {id} has several rows for {part}.".format(**rows[repeats].iloc[0])
        remedy = "Pool them with {pool}" + ("." if part else ", or tell them apart with {part}.")
        raise source.error(fault, remedy, pool=True, part="COLUMN")
    (i, ids), (j, parts) = pd.factorize(rows["id"]), pd.factorize(rows["part"])
    listed = np.zeros((len(ids), len(parts)), bool)
    wide = np.full(listed.shape, 0.0 if counts else np.nan)
    wide[i, j], listed[i, j] = rows["value"], True
    return pd.DataFrame(wide, list(ids), list(parts)), listed


def edges(table: Table) -> pd.DataFrame:
    source, names = table.source, list(table.frame.columns)
    usual = (pair for pair in EDGE_ENDS if all(find(names, end) is not None for end in pair))
    source.used.update(("edges", "value", "pool"))
    if len(ends := source.edges or next(usual, ())) != 2:
        raise source.error(
            f"Its columns are {listing(names)}.",
            "If it has a row for each edge, name the two columns of nodes with {edges}. If it has "
            "a row for each subject, give the order of the edges, such as {edge_order}.",
            edges=["FROM", "TO"],
            edge_order="1-2,1-3,2-3",
        )
    others = table.others(*ends)
    weight = source.value or ("weight" if find(others, "weight") is not None else None)
    if others and weight is None:
        remedy = "Say so with {value}, or read the edges as unweighted with {exclude}."
        fault = f"Column {listing(others)} may hold the weights."
        raise source.error(fault, remedy, value=others[0], exclude=others)
    rows = measurements(table, weight=weight)
    rows["source"], rows["target"] = (labels(table[end]) for end in ends)
    if source.pool and weight:
        return pooled(rows, ["id", "source", "target"], counts=True).reset_index()
    return rows.drop_duplicates() if source.pool else rows

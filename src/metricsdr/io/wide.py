"""Responses from a table with a row, or a column, for each subject."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import find, parse, require_one_unit
from metricsdr.io.checks import (
    FEWEST_ROWS,
    require_measurements,
    require_no_codes,
    shared_columns,
    without_totals,
)
from metricsdr.io.folders import ids_inside
from metricsdr.io.formats.r import as_r_name
from metricsdr.io.source import Source
from metricsdr.io.tables import Table
from metricsdr.spaces.distributions import Distributions


def wide_numbers(table: Table, id: str | None, alike: bool, edges: bool) -> pd.DataFrame:
    """The measurements, a row for each id. `alike` says that all are of one quantity."""
    source, parts = table.source, _parts_column(table, id)
    table = table.by_id(id if parts is None else parts)
    known, free = table.frame.attrs.get("measured"), set(table.others())  # from the format
    names = table.named(source.use("columns")) or [name for name in known or () if name in free]
    names = names or _without_names(table)
    if not names:
        raise source.error("It has no column of values beside its ids.")
    frame = pd.DataFrame(table.numbers(names), table.subjects(), names, copy=False)
    require_one_unit(names if alike else [], source)
    if parts is not None:
        frame = _transposed(frame, source)
    if source.columns:
        source.shared += shared_columns(frame, source.predictors)
    else:
        frame = without_totals(frame, source)
        if frame.index.str.lower().isin(["all", "total", "sum"]).any():
            frame = without_totals(frame.T, source).T
        if 2 < len(frame) == frame.shape[1] and frame.index.isin(frame.columns).all():
            fault = "Its rows and columns have the same labels, as a distance matrix has."
            remedy = "Use {kind}, or else {columns}."
            raise source.error(fault, remedy, kind="distances", columns="*")
        if not (known or source.bins or edges):  # those check the columns themselves
            require_measurements(frame, source, alike)
    for name, values in [(None, frame)] if alike else frame.items():
        require_no_codes(values.to_numpy(), name, source)
    return frame


def _transposed(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """A row for each subject, under its id where that stands inside a longer name."""
    source.found.update(excluded := frame.index.intersection(source.exclude))
    names = pd.Index(frame.columns)
    ids = names if names.isin(source.subjects).any() else pd.Index(ids_inside(list(names), source))
    if ids.has_duplicates and not source.pool:
        own = names[ids == (id := ids[ids.duplicated()][0])]
        remedy = "Choose with {columns}; replicates take {pool}."
        like = own[0].replace(id, "*", 1)
        raise source.error(
            f"Column {listing(own)} are all of {id}.", remedy, columns=like, pool=True
        )
    return frame.drop(index=excluded).T.set_axis(ids if ids.has_duplicates else names)


def _parts_column(table: Table, id: str | None) -> str | None:
    """Where the subjects are columns, the one that names the rows."""
    source, header = table.source, list(table.frame.columns)
    if source.use("transposed") is not None:
        return source.transposed
    if "parts" in table.frame.attrs:  # the format says so
        return table.frame.attrs["parts"]
    # Numbers would match by chance: subjects 1 to 20, and times 1 to 24.
    names = [name for name in source.subjects[: 2 * len(header)] if not name.isdigit()]
    known = {*names, *map(as_r_name, names)}
    inner = ids_inside(header, source) if names and find(header, id or "") is None else header
    if 2 * sum(it in known for it in inner) > len(header) and table.frame.iloc[0, 0] not in known:
        source.note("Its columns are the subjects.")
        return header[0]
    if id and "" not in header and "id" not in table.frame.attrs and find(header, id) is None:
        fault = f"There is no column {id!r}, only {listing(header, 20)}."
        remedy = "If its columns are the subjects, use {transposed}."
        raise source.error(fault, remedy, transposed=header[0])
    return None


def _without_names(table: Table) -> list[str]:
    """The columns but those of names: labels, none of which stands among numbers."""
    names, dtypes = table.others(), table.frame.dtypes
    text = [name for name in names if dtypes[name].kind not in "biuf"]
    parsed = {name: parse(table.frame[name], table.source, table.mark) for name in text}
    wordy = [name for name, (values, words) in parsed.items() if np.isnan(values).all() and words]
    tokens = {word for name, (_, words) in parsed.items() if name not in wordy for word in words}
    strays = {name: words for name, (_, words) in parsed.items() if words}
    # One word, as suppressed, may stand for the values of a few rows, or of a numbered column.
    remarks = [n for n in wordy if strays[n].total() >= FEWEST_ROWS and not re.search(r"\d", n)]
    naming = [name for name in wordy if len(strays[name]) > 1 or name in remarks]
    unused = [name for name in naming if tokens.isdisjoint(strays[name])]
    unused = unused if len(unused) < len(names) / 2 else []
    if faulty := {name: words for name, words in strays.items() if name not in unused}:
        more = " To leave a column out, use {exclude}."
        raise table.not_numbers(faulty, more, exclude=next(iter(faulty)))
    if unused:
        table.source.note(f"The reader left out {listing(unused)}, where it found no numbers.")
    return [name for name in names if name not in unused]


def samples(frame: pd.DataFrame, **options: Any) -> Distributions:
    """The rows of one subject are joined."""
    if frame.index.is_unique:
        return Distributions(frame.to_numpy(), ids=frame.index, **options)
    inside = frame.iloc[:, ::-1].notna().cummax(axis=1).iloc[:, ::-1].to_numpy()  # not the padding
    cells = {"id": frame.index.repeat(inside.sum(axis=1)), "value": frame.to_numpy()[inside]}
    return Distributions.from_long(pd.DataFrame(cells), **options)

"""Responses from a table with a row, or a column, for each subject."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, listing
from metricsdr.io.cells import find, parse, require_one_unit
from metricsdr.io.checks import (
    require_measurements,
    require_no_codes,
    shared_columns,
    without_totals,
)
from metricsdr.io.formats.r import as_r_name
from metricsdr.io.source import Source
from metricsdr.io.tables import Table
from metricsdr.io.times import header_times
from metricsdr.spaces.densities import refuse_heights
from metricsdr.spaces.distributions import Distributions


def wide_numbers(table: Table, id: str | None, alike: bool) -> pd.DataFrame:
    """The measurements, a row for each id. `alike` says that all are of one quantity."""
    source, parts = table.source, _parts_column(table, id)
    table = table.by_id(id if parts is None else parts)
    known = table.frame.attrs.get("measured")  # from the format
    names = table.named(source.columns) or (known and [n for n in known if n not in source.exclude])
    names = names or _without_names(table)
    if not names:
        raise source.error("It has no column of values beside its ids.")
    frame = pd.DataFrame(table.numbers(names), table.subjects(), names, copy=False)
    require_one_unit(names if alike else [], source)
    if parts is not None:
        frame = frame.T
    if source.columns:
        source.shared += shared_columns(frame, source.predictors)
    else:
        frame = without_totals(frame, source)
        if any(name.lower() in ("all", "total", "sum") for name in frame.index):
            frame = without_totals(frame.T, source).T
        if len(frame) > 2 and set(frame.index) == set(frame.columns):
            fault = "Its rows and columns have the same labels, as a distance matrix has."
            raise source.error(
                fault, "Use {kind}, or else {columns}.", kind="distances", columns="*"
            )
        if not (known or source.bins or source.edge_order):  # those check the columns themselves
            require_measurements(frame, source, alike)
    for name, values in [(None, frame)] if alike else frame.items():
        require_no_codes(values.to_numpy(), name, source)
    return frame


def _parts_column(table: Table, id: str | None) -> str | None:
    """Where the subjects are columns, the one that names the rows."""
    source, header = table.source, list(table.frame.columns)
    if source.transposed is not None:
        return source.transposed
    if "parts" in table.frame.attrs:  # the format says so
        return table.frame.attrs["parts"]
    # Numbers would match by chance: subjects 1 to 20, and times 1 to 24.
    names = [name for name in source.subjects[: 2 * len(header)] if not name.isdigit()]
    known = {*names, *map(as_r_name, names)}
    if 2 * len(known.intersection(header)) > len(header) and table.frame.iloc[0, 0] not in known:
        source.note("Its columns are the subjects.")
        return header[0]
    if id and "" not in header and "id" not in table.frame.attrs and find(header, id) is None:
        fault = f"There is no column {id!r}, only {listing(header, 20)}."
        raise source.error(
            fault, "If its columns are the subjects, use {transposed}.", transposed=header[0]
        )
    return None


def _without_names(table: Table) -> list[str]:
    """The columns but those of names: several labels, none of which stands among numbers."""
    names, dtypes = table.others(), table.frame.dtypes
    text = [name for name in names if dtypes[name].kind not in "biuf"]
    parsed = {name: parse(table.frame[name], table.source, table.mark) for name in text}
    wordy = [name for name, (values, words) in parsed.items() if np.isnan(values).all() and words]
    tokens = {word for name, (_, words) in parsed.items() if name not in wordy for word in words}
    unused = [
        name for name in wordy if len(parsed[name][1]) > 1 and tokens.isdisjoint(parsed[name][1])
    ]
    if len(unused) >= len(names) / 2:
        unused = []
    if strays := {
        name: words for name, (_, words) in parsed.items() if words and name not in unused
    }:
        raise table.not_numbers(
            strays, " To leave a column out, use {exclude}.", exclude=next(iter(strays))
        )
    if unused:
        table.source.note(f"Column {listing(unused)} holds no numbers, so it was not used.")
    return [name for name in names if name not in unused]


def distributions(frame: pd.DataFrame, source: Source, **options: Any) -> Distributions:
    """Samples, or the heights of densities over the grid in the header."""
    holds = source.holds or _held(frame, source)
    if holds == "densities":
        if (grid := header_times(list(frame.columns), source)) is None:
            raise source.error("Its header is no grid. Name each column by its point, as a number.")
        order = np.argsort(grid)
        heights = frame.iloc[:, order]
        return Distributions.from_densities(heights, grid[order], metric=options["metric"])
    if frame.index.is_unique:
        return Distributions(frame.to_numpy(), ids=frame.index, **options)
    inside = frame.iloc[:, ::-1].notna().cummax(axis=1).iloc[:, ::-1].to_numpy()  # not the padding
    cells = {"id": frame.index.repeat(inside.sum(axis=1)), "value": frame.to_numpy()[inside]}
    return Distributions.from_long(pd.DataFrame(cells), **options)


def _held(frame: pd.DataFrame, source: Source) -> str:
    """Samples do not each add up, or integrate, to the same total."""
    values, names = frame.to_numpy(), frame.columns.str.removeprefix("X")
    try:
        refuse_heights(values, names)
    except InputError:
        area = np.median(np.trapezoid(values, pd.to_numeric(names, errors="coerce")))
        # On a grid with steps of 1, heights and the shares of bins look alike.
        if not abs(area - 1) < 0.05 < abs(np.median(values.sum(axis=1)) - 1):
            remedy = "Use {bins} for shares in bins, or {holds} for heights on a grid (or samples)."
            fault = "Every row has the same total, which samples do not."
            raise source.error(fault, remedy, bins="header", holds="densities") from None
        source.note("Each row integrates to 1 over the header, so the rows were read as densities.")
        return "densities"
    return "samples"

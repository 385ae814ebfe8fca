"""One square matrix, with labels on both axes, on one or on none."""

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.io import formats
from metricsdr.io.cells import MISSING, folded, label, labels, marks_of, number
from metricsdr.io.formats.r import as_r_name
from metricsdr.io.source import Source
from metricsdr.io.tables import Table, has_row_names, without_empty_rows


def read_matrix(source: Source, grid: formats.Grid | None = None) -> pd.DataFrame | Floats:
    """A data frame if the file has labels."""
    if (frame := formats.stored_table(source)) is not None:
        keys = frame.iloc[:, : max(frame.shape[1] - len(frame), 0)]
        rows = ["_".join(map(label, row)) for row in keys.to_numpy()] if keys.size else None
        names = list(frame.columns[keys.shape[1] :])
        return _square(Table(source, frame).numbers(names), rows, names, source)
    grid = grid or formats.grid(source)
    start = first_row(grid.head)
    first, rest = grid.head[start], [row for row in grid.head[start + 1 :] if row]
    first = [""] * has_row_names(first, rest) + first
    width, corner = max(map(len, [first, *rest])), _is_corner(first, rest[0] if rest else [])
    has_header = corner or _mostly_text(first)
    has_labels = corner or _mostly_text([row[0] for row in rest])
    frame, mark = grid.body(start + has_header, {0} if has_labels else ())
    n_rows = len(frame := without_empty_rows(frame)) + has_header
    # Labels that are numbers show only in the shape.
    both = n_rows == width == len(first) and (corner or _is_text(first[0]))
    shape = both or n_rows == width + 1, both or n_rows == width - 1
    if abs(n_rows - width) > 1 or has_header > shape[0] or has_labels > shape[1]:
        raise source.error(
            f"It has {n_rows - has_header} rows and {width - has_labels} columns of values, so it "
            "is no square matrix. Delete any units, totals and remarks, and keep labels in the "
            "first row and column."
        )
    if shape != (has_header, has_labels):
        has_header, has_labels = shape
        frame, mark = grid.body(start + has_header, {0} if has_labels else ())
        frame = without_empty_rows(frame)
    rows = list(map(label, labels(frame[0]))) if has_labels else None
    frame = frame.iloc[:, int(has_labels) : width].rename(columns=lambda k: k + 1)
    values = Table(source, frame, mark).numbers(list(frame.columns))
    columns = list(map(label, first[has_labels:])) if has_header else None
    return _square(values, rows, columns, source)


def _is_text(cell: str) -> bool:
    return not marks_of(cell) and number(cell) is None and cell != "-"


def _mostly_text(cells: list[str]) -> bool:
    return sum(map(_is_text, cells[:20])) > max(len(cells[:20]) / 2, 1)


def _is_corner(first: list[str], second: list[str]) -> bool:
    """Whether an empty first cell starts a header, and is not a bare matrix's blank diagonal."""
    if first[0] or len(set(first)) < len(first):
        return False
    return second[1:2] != [""] or not any(c not in MISSING and (number(c) or 0) % 1 for c in first)


def first_row(rows: list[list[str]]) -> int:
    """The first row below any titles: those are short, and start with text."""
    width = max((len(row) for row in rows if row and not row[0].startswith("#")), default=0)
    for k, row in ((k, row) for k, row in enumerate(rows) if row):
        is_title = len(row) < width - 1 and all(_is_text(cell) for cell in row if cell)
        if not is_title and not (row[0].startswith("#") and len(row) != width):
            return k
    return next(k for k, row in enumerate(rows) if row)


def _square(
    values: Floats, rows: list[str] | None, columns: list[str] | None, source: Source
) -> pd.DataFrame | Floats:
    if not values.size or values.shape[0] != values.shape[1]:
        raise source.error(f"Its numbers have shape {values.shape}; give a square matrix.")
    blank = np.isnan(values)
    if blank.any() and len(values) > 1 and np.triu(~blank, 1).any() != np.tril(~blank, -1).any():
        source.note("One triangle is blank, so it was filled from the other.")
        values = np.where(blank, values.T, values)
        np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    counted = [str(k + 1) for k in range(len(values))]
    # An axis without names gets numbers from R, pandas or a spreadsheet.
    stand_ins = [[f"{letter}{k}" for k in counted] for letter in ("", "V", "X")]
    stand_ins += [["0", *counted[:-1]]]
    if rows and columns and set(map(as_r_name, rows)) != set(map(as_r_name, columns)):
        rows, columns = (None if it in stand_ins else it for it in (rows, columns))
    if (rows := rows or columns) is None:
        return values
    if len(columns := columns or rows) != len(values) or "" in (*rows, *columns):
        fault = f"Not all of its {len(values)} rows and columns have a label."
        raise source.error(fault, "Label each, and delete any titles, units and totals.")
    if set(columns) != set(rows):
        spelled = {spell(name): name for name in rows for spell in (as_r_name, folded)}
        columns = [spelled.get(name, spelled.get(folded(name), name)) for name in columns]
    return pd.DataFrame(values, pd.Index(rows, name="id"), columns, copy=False)

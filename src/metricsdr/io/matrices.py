"""One square matrix in a text file or workbook, with labels on both axes, on one or on none."""

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.io.cells import MISSING, Numbers, folded, label, labels, marks_of, number
from metricsdr.io.sheets import read_sheet
from metricsdr.io.source import Source
from metricsdr.io.tables import PARQUET, has_row_names, read_parquet


def read_matrix(source: Source) -> pd.DataFrame | Floats:
    """A data frame if the file has labels."""
    if source.suffix in PARQUET:
        frame = read_parquet(source)
        rows = frame.pop(frame.columns[0]) if frame.shape[1] == len(frame) + 1 else None
        return _square(frame, rows, list(frame.columns), Numbers(source, None))
    sheet = read_sheet(source)
    start = _first_row(sheet.head)
    first, rest = sheet.head[start], [row for row in sheet.head[start + 1 :] if row]
    width = max(map(len, [first, *rest]))
    lines = sheet.filled_lines(start)
    n_rows = len(lines)
    if n_rows == width and has_row_names(first, rest):
        first = ["", *first]
    corner = _is_corner(first, rest[0] if rest else [])
    both = n_rows == width == len(first) and (_is_text(first[0]) or corner)
    has_header, has_labels = both or n_rows == width + 1, both or n_rows == width - 1
    shows_header = corner or _mostly_text(first)
    shows_labels = corner or _mostly_text([row[0] for row in rest])
    if abs(n_rows - width) > 1 or shows_header > has_header or shows_labels > has_labels:
        raise source.error(
            f"It has {n_rows - shows_header} rows and {width - shows_labels} columns of values, so "
            "it is no square matrix. Delete any units, totals and remarks, and keep labels in the "
            "first row and column."
        )
    text = {0} if has_labels else set()
    mark = sheet.mark(start + has_header, text)
    frame = sheet.body(start + has_header, text, mark).iloc[:, :width]
    frame = frame[frame.index.isin(lines)]
    rows = frame.pop(0) if has_labels else None
    columns = list(map(label, first[has_labels:])) if has_header else None
    frame.columns = frame.columns + 1
    return _square(frame, rows, columns, Numbers(source, mark))


def _is_text(cell: str) -> bool:
    return not marks_of(cell) and number(cell, "point") is None and cell != "-"


def _mostly_text(cells: list[str]) -> bool:
    return sum(map(_is_text, cells[:20])) > max(len(cells[:20]) / 2, 1)


def _is_corner(first: list[str], second: list[str]) -> bool:
    """Whether an empty first cell starts a header, and is not a bare matrix's blank diagonal."""
    if first[0]:
        return False
    distinct = len(set(first)) == len(first) and "" not in first[1:]
    fractions = any(cell not in MISSING and (number(cell, "point") or 0) % 1 for cell in first)
    return distinct and not (fractions and second[1:2] == [""])


def _first_row(rows: list[list[str]]) -> int:
    """The first row below any titles: those are short, and start with text."""
    width = max((len(row) for row in rows if row and not row[0].startswith("#")), default=0)
    for k, row in enumerate(rows):
        is_comment = bool(row) and row[0].startswith("#") and len(row) != width
        is_title = bool(row) and len(row) < width - 1 and all(_is_text(c) for c in row if c)
        if row and not is_comment and not is_title:
            return k
    return next(k for k, row in enumerate(rows) if row)


def _square(
    frame: pd.DataFrame, rows: pd.Series | None, columns: list[str] | None, numbers: Numbers
) -> pd.DataFrame | Floats:
    source = numbers.source
    if frame.empty or frame.shape[0] != frame.shape[1]:
        raise source.error(f"Its numbers have shape {frame.shape}; give a square matrix.")
    values = _mirrored(numbers.table(frame, " Labels belong in the first row and column."), source)
    numbers.note_tokens()
    index = None if rows is None else list(map(label, labels(rows)))
    counted = [str(k + 1) for k in range(len(values))]
    named_by_r = index == counted and columns == [f"V{k}" for k in counted]  # it had no dimnames
    if named_by_r or (index := index or columns) is None:
        return values
    columns = columns or index
    if len(columns) != len(values) or "" in (*index, *columns):
        raise source.error(
            f"Not all of its {len(values)} rows and columns have a label. Label each, and delete "
            "any titles, units and totals."
        )
    if set(columns) != set(index):
        spelled = {spell(name): name for name in index for spell in (_as_r_names, folded)}
        columns = [spelled.get(name, spelled.get(folded(name), name)) for name in columns]
    return pd.DataFrame(values, pd.Index(index, name="id"), columns, copy=False)


def _as_r_names(name: str) -> str:
    """What R's data.frame makes of a column name."""
    valid = "".join(letter if letter.isalnum() or letter in "._" else "." for letter in name)
    return valid if name[0].isalpha() else "X" + valid


def _mirrored(values: Floats, source: Source) -> Floats:
    """A matrix of which one triangle is left blank."""
    blank = np.isnan(values)
    upper = np.triu(np.ones_like(blank), 1)
    if len(values) < 2 or blank[upper].all() == blank.T[upper].all():
        return values
    source.note("One triangle is blank, so it was filled from the other.")
    values = np.where(blank, values.T, values)
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    return values

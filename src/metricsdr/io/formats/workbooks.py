"""Excel and OpenDocument workbooks, as a grid of the cells that a sheet shows."""

import re
from collections.abc import Collection
from datetime import timedelta
from io import BytesIO
from math import prod
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd

from metricsdr.core.errors import import_extra, listing
from metricsdr.core.isolation import isolated
from metricsdr.core.memory import require_memory
from metricsdr.io.cells import label
from metricsdr.io.source import Source
from metricsdr.io.text import HEAD_ROWS, trimmed

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The formats that change the digits of a number: percentages (9 and 10 are built in), and 00000.
_SHOWN_OTHERWISE = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="(00+|[^"]*%[^"]*)"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_COUNTS = "rows-spanned", "columns-spanned", "columns-repeated"
_ODS_HIDDEN = re.compile(rb'-spanned=|value-type="error"')


class Sheet:
    def __init__(self, source: Source) -> None:
        with source.opened_as("a workbook"):
            self._rows, shown = isolated(_cells, Source(source.path, source.member))
        if len(shown) > 1 and source.member is None:
            source.note(f"Of the sheets {listing(shown)}, the first was read; #NAME reads another.")
        self.head = [trimmed(list(map(_text, row))) for row in self._rows[:HEAD_ROWS]]

    def body(self, start: int, text: Collection[int]) -> tuple[pd.DataFrame, None]:
        """The rows from `start` by line number. Numbers typed as text show their own mark."""
        lines, width = range(start + 1, len(self._rows) + 1), len(self._rows[0])
        frame = pd.DataFrame(self._rows[start:], lines, range(width), dtype=object)
        frame = frame.where(frame != "").infer_objects()
        for k in frame:
            if k in text or frame[k].dtype.kind in "mM":
                frame[k] = [_text(row[k]) or None for row in self._rows[start:]]
        return frame, None


def _cells(source: Source) -> tuple[list[list[Any]], list[str]]:
    """The sheet's rows, and the names of the visible sheets."""
    calamine = import_extra("python_calamine", "excel", "python-calamine")
    is_ods = source.suffix == ".ods"
    book = calamine.CalamineWorkbook.from_filelike(file := BytesIO(source.path.read_bytes()))
    shown = [
        it.name for it in book.sheets_metadata if it.visible == calamine.SheetVisibleEnum.Visible
    ]
    name = source.chosen(book.sheet_names if source.member else shown)[0]
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    require_memory(8 * prod(sheet.end or ()), f"Reading {source}", "Delete stray, distant cells.")
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    margin = sheet.start[1] if sheet.start else 0
    rows = [[it.value if type(it) is calamine.CellError else it for it in row] for row in rows]
    if source.suffix in (".xlsx", ".xlsm"):
        _apply_formats(rows, file, name)
    _fill_merged(rows, _ods_merges(rows, file, name) if is_ods else sheet.merged_cell_ranges)
    return [row[margin:] for row in rows], shown


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return label(cell)


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> None:
    """A merged cell's value stands in all its cells, unless it is a title, alone in its row."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and sum(cell != "" for cell in rows[top]) > 1:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def _ods_merges(rows: list[list[Any]], file: IO[bytes], sheet: str) -> list[Any]:
    """The merged ranges. Calamine reports neither them nor errors, which are put in the rows."""
    content, ranges, i = ZipFile(file).read("content.xml"), [], 0
    if not _ODS_HIDDEN.search(content):
        return []
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    table = next(table for table in tables if table.get(f"{_ODS}name") == sheet)
    for row in table.iter(f"{_ODS}table-row"):
        j = 0
        for cell in row:
            down, across, repeats = (int(cell.get(f"{_ODS}number-{it}", 1)) for it in _ODS_COUNTS)
            ranges += [((i, j), (i + down - 1, j + across - 1))] * (down * across > 1)
            if "error" in cell.attrib.values():
                rows[i][j] = "".join(cell.itertext())
            j += repeats
        i += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return ranges


def _apply_formats(rows: list[list[Any]], file: IO[bytes], sheet: str) -> None:
    """0.12 as 12%, and 1001 as 01001. Only openpyxl knows formats, and it is slow."""
    with ZipFile(file) as archive:
        styles = (archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))
        if not any(map(_SHOWN_OTHERWISE.search, styles)):
            return
    book = import_extra("openpyxl", "excel").load_workbook(file, True, data_only=True)
    book[sheet].reset_dimensions()
    for cell in (cell for row in book[sheet].iter_rows() for cell in row):
        if type(cell.value) not in (int, float):
            continue
        form = re.sub(r'".*?"|\\.', "", cell.number_format)  # without its literal text
        if "%" in form:  # in exponent form, so that no decimal mark is unclear
            rows[cell.row - 1][cell.column - 1] = f"{round(100 * cell.value, 12):.14e}%"
        elif re.fullmatch("00+", form) and cell.value % 1 == 0:
            rows[cell.row - 1][cell.column - 1] = f"{cell.value:0{len(form)}.0f}"
    book.close()

"""Delimited text and workbooks, as a grid of cells."""

import csv
import gzip
import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import chardet
import clevercsv
import pandas as pd
from pandas.api.types import infer_dtype

from metricsdr.core.errors import import_extra, listing
from metricsdr.core.memory import require_memory
from metricsdr.io.cells import MISSING, decimal_mark, label, marks_of
from metricsdr.io.source import Source

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# With more candidates, short Western European files are misread half of the time.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_QUOTE = "Quote cells that hold the separator, and close every quote"
_HEAD_ROWS = 200
_LONG_TABLE_WIDTH = 20
_HEAD_BYTES = 1 << 22
_SNIFFED_CHARACTERS = 8000
_DIGITS = re.compile(r"-?\d[\d.]*(?:[eE][+-]?\d+)?")
_CELLS_THAT_SHOW_THE_MARK = 1000
# Before 3.1, pandas needs telling to get the last digit of a number right.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}


@dataclass(frozen=True)
class Sheet:
    source: Source
    data: bytes  # UTF-8
    separator: str
    verbatim: bool = False  # whether the file is large, and holds exactly `data`

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows as text, without the empty cells at their ends."""
        lines = (
            line.strip() + "\n" if self.separator == " " else line for line in _head(self.data)
        )
        with self.source.opened_as("a table"):
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
            rows = [[cell.strip() for cell in row] for row in reader]
        for row in rows:
            while row and not row[-1]:
                row.pop()
        return rows

    def filled_lines(self, start: int) -> list[int]:
        """The numbers of the lines after the first `start` that have anything in a cell."""
        blank = b' \t\r\n"' + self.separator.encode()
        lines = enumerate(io.BytesIO(self.data), 1)
        return [k for k, line in lines if k > start and line.strip(blank)]

    def mark(self, start: int, text: Collection[int]) -> str | None:
        """The decimal mark of the rows from `start`; None leaves each column to show its own."""
        if self.source.suffix in WORKBOOKS:
            return "point"
        cells = (cell for row in self.head[start:] for k, cell in enumerate(row) if k not in text)
        marked = (cell for cell in cells if "." in cell or "," in cell)
        sample = list(islice(marked, _CELLS_THAT_SHOW_THE_MARK))
        # Where semicolons part the cells, 1.234 is as likely to hold thousands as decimals.
        points = self.separator == "," or (self.separator != ";" and self.source.decimal != "comma")
        commas = (cell for cell in sample if "," in cell)
        if points and not any(map(marks_of, commas)) and any(map(marks_of, sample)):
            return "point"
        proven = decimal_mark(sample)
        # Between commas, a quoted "1,2" may be a list, and says nothing of other columns.
        return None if (proven, self.separator) == ("comma", ",") else proven

    def body(self, start: int, text: Collection[int], mark: str | None) -> pd.DataFrame:
        """The rows from `start`, by line number. Columns hold numbers where pandas can be sure."""
        rows = [row for row in self.head[start:] if row]
        if mark is None and any("." in cell and marks_of(cell) for row in rows for cell in row):
            text = range(self._width)
        # pandas is twice as quick on a file of its own and with no types given. Text stays text
        # that way too, unless some stretch of it looks like numbers.
        if self.verbatim and rows and not any(map(marks_of, (_cell(rows[0], k) for k in text))):
            frame = self._parsed(start, text, mark, None)
            if all(infer_dtype(frame[k]) == "string" for k in text):
                return frame
        return self._parsed(start, text, mark, dict.fromkeys(text, str) or None)

    @cached_property
    def _width(self) -> int:
        """Never too few columns, also where lines end in empty cells."""
        widths = [len(row) for row in self.head]
        if self.separator != " ":
            widths += [line.count(self.separator) + 1 for line in _head(self.data)]
        return max(widths)

    def _parsed(
        self, start: int, text: Collection[int], mark: str | None, types: Any
    ) -> pd.DataFrame:
        columns = range(self._width)
        missing = {k: [""] if k in text else MISSING for k in columns} if text else MISSING
        is_long = len(self.head) >= _HEAD_ROWS and self._width <= _LONG_TABLE_WIDTH
        with self.source.opened_as("a table", _QUOTE), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                self.source.path if self.verbatim else io.BytesIO(self.data),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=columns,
                index_col=False,
                compression=None,
                skiprows=start,
                skip_blank_lines=False,
                skipinitialspace=b" " in self.data,  # it slows pandas by a third
                dtype=types,
                keep_default_na=False,
                na_values=missing,
                decimal="," if mark == "comma" else ".",
                **({} if is_long else _EXACT),
            )
        frame.index += start + 1
        return frame


def _cell(row: list[str], k: int) -> str:
    return row[k] if k < len(row) else ""


def read_sheet(source: Source) -> Sheet:
    require_memory(source.path.stat().st_size / 2, f"Reading {source}", "Keep fewer columns.")
    sheet = Sheet(source, _workbook(source), ",") if source.suffix in WORKBOOKS else _text(source)
    if not any(sheet.head):
        raise source.error("The file is empty. Export it again.")
    return sheet


def _text(source: Source) -> Sheet:
    with source.opened_as("text", "Save it as CSV in UTF-8, or name its encoding"):
        stored = source.path.read_bytes()
        data = gzip.decompress(stored) if source.suffix == ".gz" else stored
        found = chardet.detect(data, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)
        encoding = source.encoding or found["encoding"] or "utf-8"
        if not data.isascii() or encoding != "utf-8":
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    if b"\0" in data:
        raise source.error("It is not plain text, or holds NUL characters. Save it as CSV.")
    if encoding == "Windows-1252" and not data.isascii():
        source.note("The text is not Unicode, and was read as Western European (cp1252).")
    if re.search(b"\r[^\n]", data[:_HEAD_BYTES]):
        data = re.sub(b"\r\n?", b"\n", data)
    verbatim = len(data) > _HEAD_BYTES and (data is stored or data == stored)
    return Sheet(source, data, _separator(source, data), verbatim)


def _head(data: bytes) -> list[str]:
    file, lines = io.BytesIO(data), list[str]()
    while len(lines) < _HEAD_ROWS and file.tell() < _HEAD_BYTES and (line := file.readline()):
        lines.append(line.decode())
    return lines


def _separator(source: Source, data: bytes) -> str:
    lines = [line.rstrip("\r\n") for line in _head(data) if line.strip() and line[0] != "#"]
    count = max(4, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    # With all numbers alike, the matrices of a folder are one sample, and are sniffed once.
    sample = _DIGITS.sub("0", "\n".join(lines[:count]))
    if sample not in source.separators:
        with source.opened_as("a table"):
            dialect = clevercsv.Detector().detect(sample, delimiters=",;\t| ")
        if dialect is None:
            raise source.error("Its cells have no regular separator. Save it as CSV.")
        source.separators[sample] = dialect.delimiter or ","
    return source.separators[sample]


def _workbook(source: Source) -> bytes:
    calamine = import_extra("python_calamine", "excel", "python-calamine")
    with source.opened_as("a workbook"):
        book = calamine.CalamineWorkbook.from_path(source.path)
        names = book.sheet_names
        name = source.chosen(names) or names[0]
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    if len(names) > 1 and source.member is None:
        source.note(f"Of the sheets {listing(names)}, the first was read.")
    out = io.StringIO()
    csv.writer(out).writerows([label(cell) for cell in row] for row in rows)
    return out.getvalue().encode()

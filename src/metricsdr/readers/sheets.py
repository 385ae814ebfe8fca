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

import chardet
import clevercsv
import pandas as pd

from metricsdr.core.errors import import_extra, listing
from metricsdr.core.memory import require_memory
from metricsdr.readers.cells import MISSING, decimal_mark, label, marks_of
from metricsdr.readers.source import Source

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# With more candidates, short Western European files are misread half of the time.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_DETECTED_BYTES = 1 << 22
_QUOTE = "Quote cells that hold the separator, and close every quote"
_HEAD_ROWS = 200
_LONG_TABLE_WIDTH = 20
_HEAD_BYTES = 1 << 22
_SNIFFED_CHARACTERS = 8000
_CELLS_THAT_SHOW_THE_MARK = 1000
# Before 3.1, pandas needs telling to get the last digit of a number right.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}


@dataclass(frozen=True)
class Sheet:
    source: Source
    data: bytes  # UTF-8
    separator: str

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
        if proven := decimal_mark(sample):
            return proven
        # Where semicolons part the cells, 1.234 is as likely to hold thousands as decimals.
        points = self.separator == "," or (self.separator != ";" and self.source.decimal != "comma")
        numerals = [cell for cell in sample if marks_of(cell)]
        return "point" if points and numerals and "," not in "".join(numerals) else None

    def body(self, start: int, text: Collection[int], mark: str | None) -> pd.DataFrame:
        """The rows from `start`, by line number. Columns hold numbers where pandas can be sure."""
        rows = self.head[start:]
        lines = _head(self.data)
        # Counting separators never gives too few columns, also where lines end in empty cells.
        width = max(map(len, self.head), default=1)
        if self.separator != " ":
            width = max(width, *(line.count(self.separator) + 1 for line in lines))
        if mark is None and any("." in cell and marks_of(cell) for row in rows for cell in row):
            text = range(width)
        with self.source.opened_as("a table", _QUOTE), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                io.BytesIO(self.data),
                sep=r"\s+" if self.separator == " " else self.separator,
                names=range(width),
                index_col=False,
                skiprows=start,
                skip_blank_lines=False,
                skipinitialspace=True,
                dtype=dict.fromkeys(text, "category") or None,
                keep_default_na=False,
                na_values={k: [""] if k in text else MISSING for k in range(width)}
                if text
                else MISSING,
                decimal="," if mark == "comma" else ".",
                **(_EXACT if width > _LONG_TABLE_WIDTH or len(self.head) < _HEAD_ROWS else {}),
            )
        frame.index += start + 1
        return frame


def read_sheet(source: Source) -> Sheet:
    size = source.path.stat().st_size
    require_memory(size / 2, f"Reading {source}", "Split it, or keep fewer columns.")
    if source.suffix in WORKBOOKS:
        sheet = Sheet(source, _workbook(source), ",")
    else:
        data = _decoded(source)
        sheet = Sheet(source, data, _separator(source, data))
    if not any(sheet.head):
        raise source.error("The file is empty. Export it again.")
    return sheet


def _decoded(source: Source) -> bytes:
    with source.opened_as(
        "text", "Save it as CSV in UTF-8, or name its encoding with encoding=NAME"
    ):
        raw = source.path.read_bytes()
        raw = gzip.decompress(raw) if source.suffix == ".gz" else raw
        found = chardet.detect(raw, max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS)
        text = raw.decode(source.encoding or found["encoding"] or "utf-8")
    if "\0" in text:
        raise source.error("It is not plain text, or holds NUL characters. Save it as CSV.")
    if source.encoding is None and found["encoding"] == "Windows-1252" and not text.isascii():
        source.note("The text is not Unicode, and was read as Western European (cp1252).")
    if re.search("\r(?!\n)", text[: 1 << 16]):
        text = re.sub("\r\n?", "\n", text)
    return text.removeprefix("\ufeff").encode()


def _head(data: bytes) -> list[str]:
    lines = islice(io.BytesIO(data).readlines(_HEAD_BYTES), _HEAD_ROWS)
    return [line.decode() for line in lines]


def _separator(source: Source, data: bytes) -> str:
    lines = [line.rstrip("\r\n") for line in _head(data) if line.strip() and line[0] != "#"]
    count = max(4, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    with source.opened_as("a table"):
        dialect = clevercsv.Detector().detect("\n".join(lines[:count]), delimiters=",;\t| ")
    if dialect is None:
        raise source.error("Its cells have no regular separator. Save it as CSV.")
    return dialect.delimiter or ","


def _workbook(source: Source) -> bytes:
    calamine = import_extra("python_calamine", "excel", "python-calamine")
    with source.opened_as("a workbook"):
        book = calamine.CalamineWorkbook.from_path(source.path)
        names = book.sheet_names
        name = source.chosen(names) or names[0]
        rows = book.get_sheet_by_name(name).to_python()
    if len(names) > 1 and source.member is None:
        source.note(f"Of the sheets {listing(names)}, the first was read.")
    out = io.StringIO()
    csv.writer(out).writerows([label(cell) for cell in row] for row in rows)
    return out.getvalue().encode()

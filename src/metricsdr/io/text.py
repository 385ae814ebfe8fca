"""Delimited text, as a grid of cells."""

import codecs
import csv
import gzip
import io
import re
import warnings
from collections.abc import Collection
from functools import lru_cache
from itertools import islice
from typing import Any

import clevercsv
import pandas as pd
import webencodings
from pandas.api.types import infer_dtype

from metricsdr.core.memory import require_memory
from metricsdr.io.cells import MISSING, decimal_mark, marks_of
from metricsdr.io.source import Source

FOOTNOTE = re.compile(r"(?i)[`*†]|# |(sources?|notes?):")
HEAD_ROWS = 200
_HEAD_CHARACTERS = 1 << 19
_SNIFFED_CHARACTERS = 8000
_CELLS_THAT_SHOW_THE_MARK = 5000
_DIGITS = re.compile(r"-?\d[\d.]*(?:[eE][+-]?\d+)?")
# Between tabs, a quote that would run over both a tab and a line is a character, as in 12".
_LOOSE_QUOTE = re.compile(r'(?m)(?:^|\t)"(?![\t\n][^"]*"[^\t\n])(?=[^"]*\t)(?=[^"]*\n)')
# Before 3.1, pandas needs telling to get the last digit of a number right.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}


def read_text(source: Source) -> str:
    require_memory(source.path.stat().st_size / 2, f"Reading {source}", "Keep fewer columns.")
    remedy = "Name its encoding, such as {encoding} (Excel on Windows)."
    data, name = source.path.read_bytes(), source.use("encoding") or "utf-8"
    if source.suffix == ".gz":
        with source.opened_as("compressed text"), gzip.open(source.path) as file:
            size = int.from_bytes(data[-4:], "little")  # as its trailer states
            require_memory(size / 2, f"Reading {source}", "Keep fewer columns, or copy it again.")
            data = file.read()
    with source.opened_as("text", remedy, encoding="cp1252"):
        encoding = webencodings.Encoding(name, codecs.lookup(name))
        text, _ = webencodings.decode(data, encoding, "strict")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Text:
    def __init__(self, source: Source) -> None:
        self.source, text = source, read_text(source)
        if "\0" in text:
            raise source.error("It is not plain text, or holds NUL characters. Save it as CSV.")
        self._data = text.encode()
        lines = text[: text.find("\n", _HEAD_CHARACTERS) + 1 or None].split("\n", HEAD_ROWS)
        lines = [line + "\n" for line in lines[:HEAD_ROWS]]
        with source.opened_as("a table", "Save it as CSV."):
            self.separator = _separator(_sample(lines))
            loose = self.separator == "\t" and '"' in text and _LOOSE_QUOTE.search(text)
            self._quoting = csv.QUOTE_NONE if loose else csv.QUOTE_MINIMAL
            rows = self._rows(lines)
            last = next(iter(self._rows([text[text.rfind("\n", 0, -1) + 1 :]])), [])
        self._width, widths = max(map(len, rows)), [len(row) for row in rows if _has_numbers(row)]
        # Rows may be ragged throughout. One short row at the very end is a sign of damage.
        usual = max(widths[1:], default=0)
        alone = sum(width < usual for width in widths) <= (last in rows) or text[-1:] != "\n"
        if len(last) < usual and _has_numbers(last) and alone:
            raise source.error(
                f"Its last line has {len(last)} of {usual} cells, as if the file were cut off. "
                "Copy it again; or, if the row is complete, end it with empty cells."
            )
        self.head = [trimmed([cell.strip() for cell in row]) for row in rows]

    def _rows(self, lines: list[str]) -> list[list[str]]:
        if self.separator == " ":
            lines = [line.strip() + "\n" for line in lines]
        options = {"delimiter": self.separator, "quoting": self._quoting}
        return list(csv.reader(lines, skipinitialspace=True, **options))  # type: ignore[arg-type]

    def _mark(self, start: int, text: Collection[int]) -> str | None:
        """The decimal mark of the rows from `start`; None leaves each column to show its own."""
        cells = (cell for row in self.head[start:] for k, cell in enumerate(row) if k not in text)
        sample = [it for it in islice(cells, _CELLS_THAT_SHOW_THE_MARK) if "." in it or "," in it]
        commas = (cell for cell in sample if "," in cell)
        if self._points and not any(map(marks_of, commas)) and any(map(marks_of, sample)):
            return "point"
        proven = decimal_mark(sample)
        # Between commas, a quoted "1,2" may be a list, and says nothing of other columns.
        return None if (proven, self.separator) == ("comma", ",") else proven

    @property
    def _points(self) -> bool:
        """Whether 1.234 has decimals. Between semicolons it is as likely to hold thousands."""
        return self.separator == "," or (self.separator != ";" and self.source.decimal != "comma")

    def body(self, start: int, text: Collection[int]) -> tuple[pd.DataFrame, str | None]:
        """The rows from `start` by line number, with numbers where that is sure, and their mark."""
        mark, first = self._mark(start, text), next(filter(None, self.head[start:]), [])
        # pandas is twice as quick with no types given, and then too leaves words as they are.
        if not any(marks_of(cell) for k, cell in enumerate(first) if k in text):
            frame = self._parsed(start, text, mark, None)
            if all(infer_dtype(frame[k]) == "string" for k in text):
                return frame, mark
        return self._parsed(start, text, mark, dict.fromkeys(text, str)), mark

    def _parsed(self, start: int, text: Collection[int], mark: str | None, types: Any) -> Any:
        columns = range(self._width)
        missing = list(set(MISSING) - {str(word).rpartition(":")[2] for word in self.source.tokens})
        remedy = "Quote cells that hold the separator, and close every quote."
        with self.source.opened_as("a table", remedy), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                io.BytesIO(self._data),
                sep=r"\s+" if self.separator == " " else self.separator,
                quoting=self._quoting,
                names=columns,
                index_col=False,
                skiprows=start,
                skip_blank_lines=False,
                skipinitialspace=b" " in self._data,  # it slows pandas by a third
                dtype=types,
                keep_default_na=False,
                na_values={k: [""] if k in text else missing for k in columns} if text else missing,
                # A mark that never occurs leaves the unclear numbers as text.
                decimal="," if mark == "comma" else "." if mark or self._points else "\x01",
                **({} if self.source.value else _EXACT),
            )
        return frame.set_axis(frame.index + start + 1)


def _has_numbers(row: list[str]) -> bool:
    """Unlike most titles and footnotes that happen to hold the separator."""
    return any(map(marks_of, row[1:4])) and not FOOTNOTE.match(row[0])


def trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row


def _sample(lines: list[str]) -> str:
    """With all numbers alike, the files of a folder give one sample, which is sniffed once."""
    lines = [line for line in lines if line.strip() and line[0] != "#"]
    count = max(4, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    return _DIGITS.sub("0", "".join(lines[:count]).rstrip("\n"))


@lru_cache(maxsize=16)
def _separator(sample: str) -> str:
    if (dialect := clevercsv.Detector().detect(sample, delimiters=",;\t| ")) is None:
        raise ValueError("its cells have no regular separator")
    return dialect.delimiter or ","

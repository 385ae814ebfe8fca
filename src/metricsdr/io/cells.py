"""Cells as people type them, to labels and numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import Option, listing
from metricsdr.io.source import Source

MISSING = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf} | {
    word.lower(): np.nan for word in MISSING
}
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'+(?=\s*[=+\-@＝＋－＠])")
_SIGNS = str.maketrans("−–’", "--'")
_UNITS = re.compile(r"^[$€£¥] ?| ?[%$€£¥]$")


def _numeral(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?", re.ASCII)


_NUMERALS = {"point": _numeral(".", ","), "comma": _numeral(",", ".")}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def label(cell: Any) -> str:
    """A cell as the text that a spreadsheet shows."""
    if isinstance(cell, str) and cell.isascii() and cell.isprintable() and "'" not in cell:
        return cell.strip()
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        line = " ".join(unicodedata.normalize("NFC", cell).strip().splitlines())
        return _GUARD.sub("", line).lstrip()
    if pd.isna(cell) is True:
        return ""
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 1e16
    ):
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def labels(column: pd.Series) -> pd.Series:
    """A column as categorical text, missing where it is empty."""
    starts = _run_starts(column)
    codes, distinct = _distinct(column if starts is None else column[starts])
    merged, categories = pd.factorize(pd.Index([label(c) or None for c in distinct], dtype=object))
    codes = np.append(merged, -1).astype(np.min_scalar_type(-len(merged) - 1))[codes]
    if starts is not None:
        codes = codes.repeat(np.diff(np.flatnonzero(starts), append=len(column)))
    values = pd.Categorical.from_codes(codes, categories, validate=False)
    return pd.Series(values, column.index, name=column.name, copy=False)


def _run_starts(column: pd.Series) -> np.ndarray | None:
    """Where the text changes, if seldom: a long table lists each subject's rows together."""
    if column.dtype != "str" or len(column) < 2:
        return None
    changes = np.append(True, column.array[1:] != column.array[:-1])
    return changes if np.count_nonzero(changes) < 0.1 * len(changes) else None


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    codes, distinct = pd.factorize(column)
    return codes, distinct.tolist()


def folded(text: str) -> str:
    """Text without the differences that typing makes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_SIGNS).casefold().split())


def unhyphened(names: list[str]) -> list[str]:
    """Folded names, without a hyphen that joins a word to the number in every one: day-1, day-2."""
    plain = list(map(folded, names))
    joined = all(re.match(r"\D*[^\W\d_]-\d", name) for name in plain)
    return [re.sub(r"-(?=\d)", " ", name, count=1) for name in plain] if joined else plain


def _bare(text: str) -> str:
    # NFKC would turn 10² into 102.
    plain = text if re.search("[²³¹⁰-⁹]", text) else folded(text)
    return _UNITS.sub("", plain)


def marks_of(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    bare = _bare(text)
    return [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(bare)]


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, unless they prove none or both."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    proven = {marks[0] for marks in map(marks_of, marked) if len(marks) == 1}
    return proven.pop() if len(proven) == 1 else None


def number(text: str, mark: str) -> float | None:
    """NaN for a missing value, and None for text that is no number."""
    bare = _bare(text)
    if _NUMERALS[mark].fullmatch(bare):
        return float(bare.translate(_TO_PYTHON[mark]))
    return _WORDS.get(folded(text))


class Numbers:
    """Converts the columns of one file, and keeps count of the user's tokens."""

    def __init__(self, source: Source, mark: str | None) -> None:
        self.source = source
        self.mark = mark
        self.meanings = {folded(str(word)): _meaning(to) for word, to in source.tokens.items()}
        self._replaced: dict[Any, Counter[str]] = {}  # by column, which may be read twice

    def parse(self, column: pd.Series) -> tuple[Floats, Counter[str]]:
        """The numbers, and a count of each other text, which stands as NaN among them."""
        replaced = self._replaced[column.name] = Counter()
        if column.dtype.kind in "biuf":
            return self._recoded(column.to_numpy(float, na_value=np.nan), replaced), Counter()
        codes, cells = _distinct(column)
        mark = self.mark or self._own_mark(cells, column.name)
        values, strays = np.full(len(cells) + 1, np.nan), Counter[str]()
        counts = np.bincount(codes[codes >= 0], minlength=len(cells))
        for k, cell in enumerate(cells):
            value = number(cell, mark) if isinstance(cell, str) else number(label(cell), "point")
            if value is None and isinstance(self.meanings.get(word := folded(label(cell))), float):
                replaced[word] += counts[k]
                value = float(self.meanings[word])
            if value is not None:
                values[k] = value
            elif counts[k]:
                strays[label(cell)] += int(counts[k])
        return self._recoded(values[codes], replaced), strays

    def _own_mark(self, cells: list[Any], name: Any) -> str:
        text = [cell for cell in cells if isinstance(cell, str)]
        if mark := decimal_mark(text) or self.source.decimal:
            return mark
        for cell in text:
            if len(marks_of(cell)) == 2 and number(cell, "point") != number(cell, "comma"):
                raise self.source.error(
                    f"In column {name}, {cell!r} may mean {number(cell, 'point'):g} or "
                    f"{number(cell, 'comma'):g}. Name the decimal mark, with ",
                    Option("decimal", "point"),
                    " or ",
                    Option("decimal", "comma"),
                    ".",
                )
        return "point"

    def _recoded(self, values: Floats, replaced: Counter[str]) -> Floats:
        """Tokens that are numbers themselves, such as -999."""
        out = values
        for word, meaning in self.meanings.items():
            if isinstance(meaning, float) and (found := values == number(word, "point")).any():
                replaced[word] += int(found.sum())
                out = np.where(found, meaning, out)
        return out

    def relabelled(self, column: pd.Series) -> pd.Series:
        """A column of text with the user's tokens replaced, and missing values as NaN."""
        names: dict[str, str | None] = {}
        replaced = self._replaced[column.name] = Counter()
        for text, count in labels(column).value_counts().items():
            names[text] = None if text in MISSING else text
            if (word := folded(text)) in self.meanings:
                replaced[word] += count
                names[text] = label(self.meanings[word]) or None
        return labels(column).astype(object).map(names)

    def table(self, frame: pd.DataFrame, otherwise: object = "") -> Floats:
        """Every cell as a number."""
        if not self.meanings and all(dtype.kind in "biuf" for dtype in frame.dtypes):
            return frame.to_numpy(float, na_value=np.nan)
        parsed = [self.parse(column) for _, column in frame.items()]
        if faulty := [
            name for name, (_, strays) in zip(frame.columns, parsed, strict=True) if strays
        ]:
            raise self.refusal(sum((strays for _, strays in parsed), Counter()), faulty, otherwise)
        return np.column_stack([values for values, _ in parsed])

    def refusal(
        self, strays: Counter[str], columns: list[Any], otherwise: object = ""
    ) -> Exception:
        counts = listing(f"{text[:40]!r} ({count}×)" for text, count in strays.most_common())
        first = strays.most_common(1)[0][0][:40]
        return self.source.error(
            f"Some cells are not numbers: {counts}, in column {listing(columns, 4)}. Correct them, "
            "or say what each means, with ",
            Option("tokens", {first: "NUMBER"}),
            " or ",
            Option("tokens", {first: "missing"}),
            "; leaving values out can cut off a tail.",
            otherwise,
        )

    def note_tokens(self) -> None:
        for word, count in sum(self._replaced.values(), Counter[str]()).items():
            meaning = label(self.meanings[word]) or "missing"
            self.source.note(f"{word!r} was read as {meaning} in {count:,} cells.")


def _meaning(meaning: float | str | None) -> float | str:
    """A number, NaN for a missing value, or another label."""
    text = label(meaning)
    value = np.nan if folded(text) == "missing" else number(text, decimal_mark([text]) or "point")
    return text if value is None else value


def means_missing(source: Source) -> bool:
    return any(pd.isna(_meaning(meaning)) for meaning in source.tokens.values())

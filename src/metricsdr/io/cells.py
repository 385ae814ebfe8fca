"""Cells as people type them, to labels and numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import listing
from metricsdr.io.source import Source

MISSING = ("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
_WORDS |= {word.lower(): np.nan for word in MISSING}
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'+(?=\s*[=+\-@＝＋－＠])")
_SIGNS = str.maketrans("−–’²³¹⁰⁴⁵⁶⁷⁸⁹", "--'" + "^" * 10)  # NFKC would turn 10² into 102
_PLAIN = re.compile(r"[\w.:/-]*", re.ASCII)  # text that is its own label
_UNIT = re.compile(r"[%$€£¥]")
_NUMERAL = r"[+-]?((\d+|[1-9]\d{0,2}([T ']\d{3})+)([M]\d*)?|[M]\d+)(e[+-]?\d+)?"
_NUMERALS = {
    mark: re.compile(_NUMERAL.translate(str.maketrans("MT", signs)), re.ASCII)
    for mark, signs in (("point", ".,"), ("comma", ",."))
}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def label(cell: Any) -> str:
    """A cell as the text that a spreadsheet shows."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if isinstance(cell, str):
        if cell.isascii() and cell.isprintable() and "'" not in cell:
            return cell.strip()
        line = " ".join(unicodedata.normalize("NFC", cell).strip().splitlines())
        return _GUARD.sub("", line).lstrip()
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float | np.floating) and abs(float(cell)) < 1e16 and cell.is_integer():
        return str(int(cell))
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)


def labels(column: pd.Series) -> pd.Series:
    """A column as categorical text, missing where it is empty."""
    codes, cells = _distinct(column)
    names = pd.Index(cells, dtype=object)
    if not (infer_dtype(names) == "string" and _PLAIN.fullmatch("".join(cells)) and all(cells)):
        merged, names = pd.factorize(pd.Index([label(it) or None for it in cells], dtype=object))
        codes = np.append(merged, -1)[codes]
    values = pd.Categorical.from_codes(codes, names, validate=False)
    return pd.Series(values, column.index, name=column.name, copy=False)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    if column.dtype == "category":
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    codes, cells = pd.factorize(column)
    return codes, cells.tolist()


def folded(text: str) -> str:
    """Text without the differences that typing makes."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(_SIGNS)).casefold().split())


def find(names: Iterable[str], wanted: str) -> int | None:
    """The position of a name, in whatever letter case unless that leaves a choice."""
    if wanted in (names := list(names)):
        return names.index(wanted)
    plain = folded(wanted)
    found = [k for k, name in enumerate(names) if folded(name.lstrip("#")) == plain]
    return found[0] if len(found) == 1 else None


def number(text: str, mark: str = "point") -> float | None:
    """NaN for a missing value, and None for text that is no number."""
    if _NUMERALS[mark].fullmatch(bare := folded(text).strip("%$€£¥ ")):
        return float(bare.translate(_TO_PYTHON[mark]))
    return _WORDS.get(folded(text))


def marks_of(text: str) -> list[str]:
    """The decimal marks under which the text is a number."""
    bare = folded(text).strip("%$€£¥ ")
    return [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(bare)]


def natural_order(level: str) -> tuple[Any, str, str]:
    return number(level) if "point" in marks_of(level) else np.inf, folded(level), level


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, unless they prove none or both."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    proven = {marks[0] for marks in map(marks_of, marked) if len(marks) == 1}
    return proven.pop() if len(proven) == 1 else None


def meanings(source: Source, column: Any) -> dict[str, float | str]:
    """The user's tokens for this column, each as a number, NaN or another label."""
    tokens, own = source.use("tokens").items(), f"(?i)^{re.escape(str(column))}:"
    return {re.sub(own, "", str(word)): _meaning(label(it)) for word, it in tokens}


def _meaning(text: str) -> Any:
    if marks_of(text):
        return number(text, decimal_mark([text]) or "point")
    return np.nan if folded(text) in ("", "missing") else text


def recoded(column: pd.Series, source: Source) -> tuple[np.ndarray, list[Any], dict[int, Any]]:
    """Each row's code, the distinct cells, and the meaning of those that are the user's tokens."""
    (codes, cells), changes = _distinct(column), dict[int, Any]()
    texts = list(map(label, cells)) if source.tokens else []
    for word, meaning in meanings(source, column.name).items():
        _count(source, column, word, meaning, np.isin(codes, same := matches(texts, word)))
        changes |= dict.fromkeys(same, meaning)
    return codes, cells, changes


def matches(cells: list[str], word: str) -> list[int]:
    """The cells that are this text or number; or else those that are it in another letter case."""
    value = number(word)
    same = [
        k for k, it in enumerate(cells) if it == word or (value is not None and number(it) == value)
    ]
    return same or [k for k, it in enumerate(cells) if folded(it) == folded(word)]


def _count(source: Source, column: pd.Series, word: str, meaning: Any, found: np.ndarray) -> None:
    token = f"{word!r} was read as {label(meaning) or 'missing'}"
    source.replaced[token, source.path, column.name] = int(found.sum())


def parse(column: pd.Series, source: Source, mark: str | None) -> tuple[Floats, Counter[str]]:
    """The numbers, and a count of each other text, which stands as NaN among them."""
    if column.dtype.kind in "biuf":
        values = stored = column.to_numpy(float, na_value=np.nan)
        for word, meaning in meanings(source, column.name).items():
            if isinstance(meaning, float) and (found := stored == number(word)).any():
                _count(source, column, word, meaning, found)
                values = np.where(found, meaning, values)
        return values, Counter()
    codes, cells, changes = recoded(column, source)
    typed = {k: label(c) for k, c in enumerate(cells) if isinstance(c, str) and k not in changes}
    for affix in source.strip:
        typed = {k: text.removeprefix(affix).removesuffix(affix) for k, text in typed.items()}
    mark = mark or _own_mark(list(typed.values()), column, source)
    read = [
        number(typed[k], mark) if k in typed else number(label(changes.get(k, cell)))
        for k, cell in enumerate(cells)
    ]
    measured = (k for k, value in enumerate(read) if pd.notna(value) and k not in changes)
    source.units[column.name] = {"".join(_UNIT.findall(typed.get(k, ""))) for k in measured}
    require_one_unit([column.name], source)
    counts = np.bincount(codes[codes >= 0], minlength=len(cells))
    strays = {label(cells[k]): int(counts[k]) for k, value in enumerate(read) if value is None}
    return np.array([*read, None], float)[codes], +Counter(strays)


def require_one_unit(columns: list[Any], source: Source) -> None:
    if len(units := {unit for name in columns for unit in source.units.get(name, {""})}) > 1:
        fault = f"Column {listing(columns)} mixes the units {sorted(units)}."
        remedy = "Write all in one unit; or, if they are so already, use {strip}."
        raise source.error(fault, remedy, strip=sorted(units - {""}))


def _own_mark(cells: list[str], column: pd.Series, source: Source) -> str:
    if mark := decimal_mark(cells) or source.decimal:
        return mark
    for cell in (cell for cell in cells if len(marks_of(cell)) == 2):
        if (point := number(cell, "point")) != (comma := number(cell, "comma")):
            fault = f"In column {column.name}, {cell!r} may mean {point:g} or {comma:g}."
            raise source.error(
                fault, "Name the decimal mark: {decimal}, or comma.", decimal="point"
            )
    return "point"

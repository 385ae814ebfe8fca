"""A table of covariates, with a row for each subject."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.cells import folded, number
from metricsdr.io.source import FilePath, Source, Tokens, as_names, locate
from metricsdr.io.tables import Table, read_table

_MOST_LEVELS_LIKE_NUMBERS = 12


def read_predictors(
    path: FilePath,
    id: str,
    *,
    columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    tokens: Tokens | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Predictors from a CSV, TSV, Excel or Parquet file, indexed by the column `id` as text.

    Columns of text become categorical, as do those in `categorical`. Missing values stay NaN.
    Without `columns`, all are used but those in `exclude`, empty ones and those of names.
    `tokens` says what cells mean, as in {"<5": 2.5, "refused": "missing"}. `decimal` ("point" or
    "comma") settles numbers such as 1,234 where the file does not. `attrs["notes"]` of the result
    lists each reading that a report should state.
    """
    source = Source(*locate(path), as_names(exclude), tokens or {}, decimal, None, encoding)
    table = read_table(source, id, as_names(categorical))
    source.require_excluded_found()
    return predictors_of(table, id, columns, categorical)


def predictors_of(
    table: Table, id: str, columns: Sequence[str] | None, categorical: Sequence[str]
) -> pd.DataFrame:
    source, ids = table.source, table.subjects(id)
    names = table.others(id) if columns is None else list(map(table.name, as_names(columns)))
    factors = set(map(table.name, as_names(categorical)))
    kept = {}
    for name in dict.fromkeys(names):
        column = _converted(table, name, name in factors)
        fault = "is empty" if column.isna().all() else None
        if name not in factors and column.dtype == "category" and _holds_names(column):
            fault = "has another label in most rows"
        if fault and columns is not None:
            raise source.error(f"Column {name} {fault}, so it is no predictor. Leave it out.")
        if fault:
            source.note(f"Column {name} {fault}, so it was not used as a predictor.")
        else:
            kept[name] = column.array
    if not kept:
        raise source.error(f"None of the columns {listing(table.frame)} can be a predictor.")
    table.numbers.note_tokens()
    X = pd.DataFrame(kept, index=ids)
    X.attrs["notes"] = tuple(source.notes)
    return X


def _converted(table: Table, name: str, is_factor: bool) -> pd.Series:
    column = table.frame[name]
    if is_factor:
        return _factor(table.numbers.relabelled(column))
    values, strays = table.numbers.parse(column)
    if not strays:
        return pd.Series(values)
    like_numbers = sum(text.lstrip("<>≤≥~(-")[:1].isdigit() for text in strays)
    n_numbers = len(np.unique(values[np.isfinite(values)]))
    mostly_numbers = n_numbers > 1 and np.isfinite(values).sum() > strays.total()
    if (
        n_numbers >= min(len(strays), _MOST_LEVELS_LIKE_NUMBERS)
        or like_numbers > max(_MOST_LEVELS_LIKE_NUMBERS, len(strays) / 2)
        or (mostly_numbers and like_numbers < len(strays))  # 0, 1, 2-5, 6-9, 10+ are levels
    ):
        advice = InputError(
            " If the column holds labels, use ",
            Option("categorical", name),
            ", or else ",
            Option("exclude", name),
            ".",
        )
        raise table.numbers.refusal(strays, [name], advice)
    return _factor(_one_spelling(table.numbers.relabelled(column), table.source))


def _factor(text: pd.Series) -> pd.Series:
    """The levels are in order, numbers by their value, so the reference is the first."""

    def place(level: str) -> tuple[float, str, str]:
        value = number(level, "point")
        return np.inf if value is None else value, folded(level), level

    return text.astype(pd.CategoricalDtype(sorted(text.dropna().unique(), key=place)))


def _one_spelling(text: pd.Series, source: Source) -> pd.Series:
    """Male, male and male. as the commonest of them."""
    spellings: dict[str, list[str]] = {}
    for level in text.value_counts().index:
        spellings.setdefault(folded(level).rstrip("."), []).append(level)
    if len(spellings) == 1:  # the letter case is the information, as in AA, Aa and aa
        return text
    merged = {other: usual for usual, *others in spellings.values() for other in others}
    if merged:
        changes = listing(f"{other!r} as {usual!r}" for other, usual in merged.items())
        source.note(f"Column {text.name} has labels in several spellings; read {changes}.")
    return text.replace(merged) if merged else text


def _holds_names(column: pd.Series) -> bool:
    levels, filled = column.nunique(), column.count()
    return levels == filled > 2 or levels > max(filled / 2, _MOST_LEVELS_LIKE_NUMBERS)

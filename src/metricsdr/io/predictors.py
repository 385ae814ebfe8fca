"""A table of covariates, with a row for each subject."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import MISSING, folded, label, marks_of, natural_order, parse, recoded
from metricsdr.io.checks import require_no_codes
from metricsdr.io.options import as_list
from metricsdr.io.source import FilePath, source_of
from metricsdr.io.tables import Table, read_table

_MOST_LEVELS = 12  # of text that starts with digits, and of labels that seldom repeat
# Stata's and SAS's codes, and a spreadsheet's errors.
_NO_LEVEL = re.compile(r"\.[a-zA-Z_]|#[A-Z/0]+[!?]")


def read_predictors(
    path: FilePath,
    id: str,
    *,
    columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    pool: bool = False,
    tokens: Mapping[str, float | str | None] | None = None,
    strip: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read predictors from delimited text, a workbook, Parquet, or R, Stata, SPSS or SAS.

    Parameters
    ----------
    path : str or path
        The file. `book.xlsx#Sheet2` names a sheet, and `study.RData#people` a data frame.
    id : str
        The column of ids. `""` is a first column without a name.
    columns : list of str, optional
        The predictors; `*` stands for any text. By default all but empty columns and names.
    categorical : list of str
        Columns whose cells are labels, exactly as they are typed.
    pool : bool
        Make one row of each subject's rows, from the columns that never change within a subject.
    exclude, where, tokens, strip, decimal, encoding
        As in `read_response`.

    Returns
    -------
    pandas.DataFrame
        Indexed by the ids as text. Labels are categorical, and missing values are NaN.
        `attrs["notes"]` lists each reading that was not literal.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "people.csv"
    >>> _ = path.write_text("id;dose;sex\\n007;1,5;f\\n008;<1;m\\n")
    >>> ms.read_predictors(path, "id", tokens={"<1": 0.5})["dose"].to_dict()
    {'007': 1.5, '008': 0.5}
    """
    options = {k: it for k, it in locals().items() if k not in ("path", "id", "categorical")}
    source = source_of(path, **options)
    table = read_table(source, id, [id, *as_list(categorical)]).by_id(id).with_traits()
    names = table.named(source.use("columns"))
    X = predictors_of(table, names or table.others(), as_list(categorical), strict=bool(names))
    source.require_used()
    X.attrs["notes"] = source.notes()
    return X


def predictors_of(
    table: Table, names: list[str], categorical: Sequence[str], strict: bool
) -> pd.DataFrame:
    """One of the columns that can be no predictor is refused if `strict`, and else left out."""
    source, ids, kept = table.source, table.subjects(), {}
    source.used.update(("strip", "decimal"))
    factors, first = set(map(table.name, categorical)), ~ids.duplicated()
    for name in names:
        if source.pool and table[name].groupby(ids).nunique().max() > 1:
            fault = "changes within a subject"
        elif (column := _converted(table, name, name in factors)).isna().all():
            fault = "is empty"
        elif name not in factors and column.dtype == "category" and _holds_names(column[first]):
            fault = "has another label in most rows"
        else:
            kept[name] = (column.groupby(ids, sort=False).first() if source.pool else column).array
            continue
        if strict:
            raise source.error(f"Column {name} {fault}, so it is no predictor. Leave it out.")
        source.note(f"Column {name} {fault}, so it was not used as a predictor.")
    if not kept:
        raise source.error(f"None of the columns {listing(table.frame)} can be a predictor.")
    return pd.DataFrame(kept, index=ids[first])


def _converted(table: Table, name: str, declared: bool) -> pd.Series:
    column, source = table.frame[name], table.source
    if declared or (column.dtype == "category" and column.cat.ordered):  # the format declares it
        return factor(table, name, declared)
    values, strays = parse(column, source, table.mark)
    if not strays:
        require_no_codes(values, name, source)
        return pd.Series(values)
    like_numbers = sum(text.lstrip("<>≤≥~(-")[:1].isdigit() for text in strays)
    n_numbers = np.isfinite(values).sum()
    mixed = n_numbers and not (n_numbers < strays.total() and _holds_names(column))
    if mixed or like_numbers > max(_MOST_LEVELS, len(strays) / 2):
        more = " If the column holds labels, use {categorical}, or else {exclude}."
        raise table.not_numbers({name: strays}, more, categorical=name, exclude=name)
    levels = factor(table, name)
    if codes := [level for level in levels.cat.categories if _NO_LEVEL.fullmatch(level)]:
        fault = f"Column {name} has {listing(codes)}, as programs write for a missing value."
        remedy = "Say what each means, with {tokens}; or, if they are levels, use {categorical}."
        tokens = {f"{name}:{code}": "missing" for code in codes}
        raise source.error(fault, remedy, tokens=tokens, categorical=name)
    spellings: dict[str, list[str]] = {}
    for level in levels.value_counts().index:
        spellings.setdefault(folded(level).rstrip("."), []).append(level)
    merged = {other: usual for usual, *others in spellings.values() for other in others}
    if merged and len(spellings) > 1 and not _holds_names(levels):  # AA, Aa and aa alone differ
        raise source.error(
            f"Column {name} has both {listing(f'{a!r} and {b!r}' for a, b in merged.items())}.",
            "If they are one level, use {tokens}; if they differ, use {categorical}.",
            tokens={f"{name}:{other}": usual for other, usual in merged.items()},
            categorical=name,
        )
    return levels


def factor(table: Table, name: str, declared: bool = False) -> pd.Series:
    """Labels, with the levels in the format's order, or else sorted and numbers by their value."""
    column = table[name]
    codes, cells, changes = recoded(column, table.source)
    names = [label(changes.get(k, cell)) for k, cell in enumerate(cells)]
    stored = column.dtype == "category" and column.cat.ordered
    typed = () if stored else (name for k, name in enumerate(names) if k not in changes)
    missing = {""} | set(MISSING).intersection(typed)
    others = [text for text in names if text not in missing and not marks_of(text)]
    if declared and "NA" in missing and others:
        if not all(text.isupper() and len(text) > 1 for text in others):
            fault = f"In column {name}, NA may be a label or a missing value."
            remedy = "Use {tokens}, or let it mean itself."
            raise table.source.error(fault, remedy, tokens={f"{name}:NA": "missing"})
        missing.remove("NA")  # a code like the others, such as EU
    levels = list(dict.fromkeys(names[k] for k in np.unique(codes[codes >= 0])).keys() - missing)
    levels.sort(key=names.index if stored else natural_order)
    codes = np.append(pd.Index(levels).get_indexer(names), -1)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, levels), name=name)


def _holds_names(column: pd.Series) -> bool:
    levels, filled = column.nunique(), column.count()
    return levels == filled > 2 or levels > max(filled / 2, _MOST_LEVELS)

"""Tables with a header: where it is, what the columns are called, and whose each row is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import Option, import_extra, listing
from metricsdr.io.cells import Numbers, folded, label, labels
from metricsdr.io.sheets import Sheet, read_sheet
from metricsdr.io.source import Source

PARQUET = (".parquet", ".pq")
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}
_FOOTNOTE = re.compile(r"[`*†]|# |(sources?|notes?):", re.IGNORECASE)
_QIIME_TYPES = "#q2:types"


@dataclass(frozen=True)
class Table:
    source: Source
    frame: pd.DataFrame  # indexed by line number
    numbers: Numbers

    def name(self, wanted: str) -> str:
        """The column that the user means, in the file's spelling."""
        names = list(self.frame.columns)
        if (position := find(names, wanted)) is None:
            raise self.source.error(f"There is no column {wanted!r}, only {listing(names, 20)}.")
        return names[position]

    def others(self, *used: str) -> list[str]:
        """The columns that are neither used nor excluded."""
        names = list(self.frame.columns)
        taken = {find(names, name) for name in (*used, *self.source.exclude)}
        return [name for position, name in enumerate(names) if position not in taken]

    def values(self, wanted: str) -> Floats:
        return self.numbers.table(self.frame[[self.name(wanted)]])[:, 0]

    def subjects(self, id: str) -> pd.Index:
        """The ids of a table with a row for each subject."""
        ids = self.frame[self.name(id)]
        if (repeats := ids.duplicated()).any():
            first = ids[repeats].iloc[0]
            raise self.source.error(
                f"Ids are repeated: {listing(ids[repeats].unique())} ({first} is on lines "
                f"{listing(ids.index[ids == first], 3)}). Give each row its own id. A response "
                "with a row for each measurement needs ",
                Option("value", "COLUMN"),
                "; repeated visits need an id each, and the person in ",
                Option("groups", "COLUMN"),
                ".",
            )
        return pd.Index(ids.astype(str), name=id)


def find(names: Sequence[str], wanted: str) -> int | None:
    """The position of a name, in whatever letter case unless that leaves a choice."""
    if wanted in names:
        return names.index(wanted)
    plain = folded(wanted)
    found = [k for k, name in enumerate(names) if folded(name.lstrip("#")) == plain]
    return found[0] if len(found) == 1 else None


def is_summary(name: str) -> bool:
    return folded(name).rstrip(":") in _SUMMARIES


def read_table(source: Source, key: str, text: Sequence[str] = (), is_id: bool = True) -> Table:
    """The table whose header holds `key`. Ids and the columns in `text` stay as they are typed."""
    text = [key, *text] if is_id else text
    if source.suffix in PARQUET:
        frame, mark = read_parquet(source), None
    else:
        frame, mark = _headed(read_sheet(source), key, text)
    if frame.columns.has_duplicates:
        repeated = listing(frame.columns[frame.columns.duplicated()].unique())
        raise source.error(f"Several columns are named {repeated}. Rename or delete them.")
    table = Table(source, frame, Numbers(source, mark))
    key = table.name(key)
    source.excluded.update(n for n in source.exclude if find(list(frame), n) is not None)
    if is_id:
        frame[key] = labels(frame[key])
    frame = _without_empty_rows(frame, key)
    if is_id and len(frame):
        frame = _subject_rows(source, frame, key)
    if frame.empty:
        raise source.error("There are no rows below the header. Export it again.")
    return Table(source, frame, table.numbers)


def read_parquet(source: Source) -> pd.DataFrame:
    import_extra("pyarrow", "parquet")
    with source.opened_as("Parquet"):
        frame = pd.read_parquet(source.path)
        frame = frame.reset_index(drop=frame.index.name in (None, *frame.columns))
    frame.columns, frame.index = list(map(label, frame.columns)), frame.index + 1
    return frame


def _headed(sheet: Sheet, key: str, text: Sequence[str]) -> tuple[pd.DataFrame, str | None]:
    line = _header_line(sheet.head, key)
    names = list(map(label, sheet.head[line]))
    rows = [row for row in sheet.head[line + 1 :] if row]
    if has_row_names(names, rows):
        names.insert(0, "")
    if find(names, key) is None and not names[0] and not _are_counted(rows):
        sheet.source.note(f"The first column has no name, and was taken for {key}.")
        names[0] = key
    as_text = {k for name in text if (k := find(names, name)) is not None}
    mark = sheet.mark(line + 1, as_text)
    frame = sheet.body(line + 1, as_text, mark)
    names += [""] * (frame.shape[1] - len(names))
    for k in (k for k, name in enumerate(names) if not name):
        filled = labels(frame[k].dropna()).dropna()
        if len(filled) and k == 0:
            sheet.source.note("The first column has no name, so it was taken for row numbers.")
        elif len(filled):
            raise sheet.source.error(
                f"Line {filled.index[0]} has {filled.iloc[0]!r} in column {k + 1}, which has no "
                "name in the header. Name the column, or quote cells that hold the separator."
            )
    named = [k for k, name in enumerate(names) if name]
    return frame[named].set_axis([names[k] for k in named], axis=1), mark


def _header_line(rows: list[list[str]], key: str) -> int:
    """The fullest row that holds the key, which a title may do too, or else the first full row."""
    filled = [sum(map(bool, row)) for row in rows]
    for k in sorted(range(len(rows)), key=lambda k: -filled[k]):
        if find(rows[k], key) is not None:
            return k
    return next(k for k, count in enumerate(filled) if count >= max(max(filled) - 1, 1))


def _are_counted(rows: list[list[str]]) -> bool:
    """Whether the rows start 0, 1, 2 or 1, 2, 3, which two unrelated tables would both do."""
    starts = [row[0] for row in rows]
    return any(starts == [str(k + first) for k in range(len(rows))] for first in (0, 1))


def has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table names every row, and gives that column no cell in the header."""
    longer = {len(row) for row in rows} == {len(header) + 1}
    return longer and bool(header[0]) and len({row[0] for row in rows}) == len(rows) > 1


def _without_empty_rows(frame: pd.DataFrame, key: str) -> pd.DataFrame:
    if not frame[key].hasnans:
        return frame
    suspects = frame[frame[key].isna()]
    empty = suspects.index[suspects.map(label).astype(object).eq("").all(axis=1)]
    return frame.drop(empty)


def _is_alone(frame: pd.DataFrame) -> bool:
    """Whether the last row has one cell only."""
    return sum(bool(label(cell)) for cell in frame.iloc[-1]) == 1


def _subject_rows(source: Source, frame: pd.DataFrame, id: str) -> pd.DataFrame:
    if frame[id].hasnans:
        raise source.error(
            f"Column {id} is empty on line {listing(frame.index[frame[id].isna()])}. Give each "
            "row an id, and delete rows of units, totals or remarks."
        )
    while len(frame) > 1 and _FOOTNOTE.match(last := frame[id].iloc[-1]) and _is_alone(frame):
        source.note(f"The line {last[:60]!r} was taken for a footnote and left out.")
        frame = frame.iloc[:-1]
    if is_summary(last := frame[id].iloc[-1]):
        source.note(f"The last row, {last!r}, was taken for a summary and left out.")
        frame = frame.iloc[:-1]
    return frame.iloc[1:] if len(frame) and frame[id].iloc[0] == _QIIME_TYPES else frame

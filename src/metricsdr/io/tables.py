"""Tables with a header: where it is, what the columns are called, and whose each row is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, listing
from metricsdr.io import formats
from metricsdr.io.cells import SUMMARY, find, label, labels, parse
from metricsdr.io.options import as_list
from metricsdr.io.rows import rows_where
from metricsdr.io.source import Source
from metricsdr.io.text import FOOTNOTE


@dataclass(frozen=True)
class Table:
    source: Source
    frame: pd.DataFrame  # indexed by line number; a first column without a name is called ""
    mark: str | None = None
    id: str = ""
    unchosen: pd.DataFrame | None = None  # the rows that `where` left out

    def name(self, wanted: str) -> str:
        """The column that the user means, in the file's spelling."""
        if wanted in self.frame.columns:
            return wanted
        if (position := find(self.frame.columns, wanted)) is None:
            names = listing(filter(None, self.frame.columns), 20)
            raise self.source.error(
                " ".join([f"There is no column {wanted!r}, only {names}.", *self.source.remarks])
            )
        return self.frame.columns[position]

    def __getitem__(self, wanted: str) -> pd.Series:
        return self.frame[self.name(wanted)]

    def others(self, *used: str) -> list[str]:
        """The columns that are not the id, used, excluded, or made constant by `where`."""
        names = list(self.frame.columns)
        settled = [name for name, it in self.source.where.items() if len(as_list(it)) == 1]
        taken = {self.id, *used, *self.source.exclude, *settled}
        taken |= {names[k] for it in taken - {*names} if (k := find(names, it)) is not None}
        return [name for name in names if name and name not in taken]

    def named(self, wanted: Sequence[str]) -> list[str]:
        """The columns with these names, in which * stands for any text."""
        free = self.others() if any("*" in name for name in wanted) else []
        fits = ([n for n in free if fnmatchcase(n, name)] or [self.name(name)] for name in wanted)
        return list(dict.fromkeys(name for names in fits for name in names))

    def values(self, wanted: str) -> Floats:
        return self.numbers([self.name(wanted)])[:, 0]

    def numbers(self, names: list[Any]) -> Floats:
        frame = self.frame if names == list(self.frame.columns) else self.frame[names]
        self.source.used.update(("tokens", "strip", "decimal"))
        if not self.source.tokens and all(dtype.kind in "biuf" for dtype in frame.dtypes):
            return frame.to_numpy(float, na_value=np.nan)
        parsed = {name: parse(column, self.source, self.mark) for name, column in frame.items()}
        if strays := {name: words for name, (_, words) in parsed.items() if words}:
            raise self.not_numbers(strays)
        return np.column_stack([values for values, _ in parsed.values()])

    def not_numbers(self, strays: dict[Any, Counter[str]], more: str = "", **it: Any) -> InputError:
        words = sum(strays.values(), Counter[str]()).most_common()
        counts = listing(f"{text[:40]!r} ({count}×)" for text, count in words)
        return self.source.error(
            f"Some cells are not numbers: {counts}, in column {listing(strays, 4)}.",
            "Correct them, or say what each means, with {tokens}; the meaning may be missing, but "
            "leaving values out can cut off a tail." + more,
            tokens={words[0][0][:40]: "NUMBER"},
            **it,
        )

    def subjects(self) -> pd.Index:
        """The id of each row. A subject has several rows only if they are to be pooled."""
        ids = self.frame[self.id]
        if not self.source.use("pool") and (repeats := ids[ids.duplicated()]).size:
            raise self.source.error(
                f"Ids are repeated: {listing(repeats.unique())} ({repeats.iloc[0]} is on lines "
                f"{listing(ids.index[ids == repeats.iloc[0]], 3)}).",
                "Make one row of each subject's with {pool}, or keep some with {where}. A "
                "response with a row for each measurement needs {value}. Visits that stay apart "
                "need the person in {groups}, and an id each unless one file holds all of them.",
                **{"pool": True, "where": {"COLUMN": "VALUE"}, "value": "COLUMN", "groups": ...},
            )
        return pd.Index(ids.astype(str), name=self.id)

    def by_id(self, id: str | None) -> "Table":
        """This table with its column of ids, and only the rows that are subjects."""
        id, source = self._id_column(id), self.source
        frame = self.frame.assign(**{id: labels(self.frame[id])})
        if (ids := frame[id]).hasnans:
            raise source.error(
                f"Column {id} is empty on line {listing(ids.index[ids.isna()])}. Give each row an "
                "id, and delete rows of units, totals or remarks."
            )
        while len(frame) > 1:
            last, alone = frame[id].iloc[-1], sum(map(bool, map(label, frame.iloc[-1]))) == 1
            if not (SUMMARY.fullmatch(last) or (alone and FOOTNOTE.match(last))):
                break
            source.note(f"The row {last[:60]!r} below the table was left out.")
            frame = frame.iloc[:-1]
        table = replace(self, frame=frame, id=id)
        return table.by_line() if source.visits else table

    def by_line(self) -> "Table":
        """With an id for each row: the person's, and the number of the line, as in p7#31."""
        name = f"{self.id}#line"

        def numbered(rows: pd.DataFrame) -> pd.DataFrame:
            ids = labels(rows[self.id]).astype(str) + "#" + rows.index.astype(str)
            return rows.assign(**{name: labels(ids)})

        unchosen = None if self.unchosen is None else numbered(self.unchosen)
        return replace(self, frame=numbered(self.frame), id=name, unchosen=unchosen)

    def with_traits(self) -> "Table":
        """A column that no subject has twice, as REDCap's age at baseline, holds for every row."""
        if self.unchosen is None or not (gaps := self.frame.columns[self.frame.isna().any()]).size:
            return self
        whole = pd.concat([self.frame, self.unchosen])
        rows = whole[gaps].groupby(labels(whole[self.id]), observed=True)
        filled = rows.transform("first").loc[self.frame.index, rows.count().max() == 1]
        if carried := [name for name in filled if filled[name].count() > self.frame[name].count()]:
            self.source.note(
                f"{listing(carried)}, given once for a subject, held for its other rows."
            )
        return replace(self, frame=self.frame.assign(**filled[carried]))

    def _id_column(self, id: str | None) -> str:
        if id is not None and find(self.frame.columns, id) is not None:
            return self.name(id)
        if "id" in self.frame.attrs:  # the format names it
            return self.frame.attrs["id"]
        if id is None and "" not in self.frame:
            raise self.source.error("Its ids have no name.", "Name them with {id}.", id="COLUMN")
        if id is not None and "" in self.frame:
            # Two tables in different orders would both count their rows from 0 or 1.
            counted = pd.to_numeric(self.frame[""].astype(object), errors="coerce").diff() == 1
            rivals = [n for n, it in self.frame.items() if it.dtype.kind != "f" and it.is_unique]
            if counted[1:].all() and rivals[1:]:
                fault = f"There is no column {id!r}, only {listing(self.others(), 20)}."
                raise self.source.error(fault, "If its row numbers are the ids, use {id}.", id="")
            self.source.note(f"The first column has no name, and was taken for {id}.")
        return self.name("" if "" in self.frame else str(id))


def read_table(source: Source, key: str | None, text: Sequence[str] = ()) -> Table:
    """The table whose header holds `key`. The columns in `text` stay as they are typed."""
    frame, mark = formats.stored_table(source), None
    if frame is None:
        frame, mark = _headed(source, key, [*text, *source.where])
    if len(repeated := frame.columns[frame.columns.duplicated()].unique()):
        raise source.error(f"Several columns are named {listing(repeated)}. Rename or delete them.")
    source.found.update(name for name in source.exclude if find(frame.columns, name) is not None)
    if (frame := without_empty_rows(frame)).empty:
        raise source.error("There are no rows below the header. Export it again.")
    frame = formats.qiime.metadata(frame, source)  # its declarations hold for whichever rows stay
    chosen = formats.tidied(rows_where(frame, source, mark), source)
    return Table(source, chosen, mark, unchosen=frame.drop(chosen.index) if source.where else None)


def without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    suspects = frame.iloc[:, 0].isna()
    if not suspects.any():
        return frame
    empty = frame[suspects].map(label).astype(object).eq("").all(axis=1)
    return frame.drop(empty.index[empty])


def _headed(source: Source, key: str | None, text: list[str]) -> tuple[pd.DataFrame, str | None]:
    grid = formats.grid(source)
    # The header is the fullest row with the key, which a title may hold too, or the first full row.
    filled = [sum(map(bool, row)) for row in grid.head]
    by_fullness, most = sorted(range(len(filled)), key=lambda k: -filled[k]), max(filled)
    keyed = (k for k in by_fullness if key and find(grid.head[k], key) is not None)
    full = (k for k, count in enumerate(filled) if count >= max(most - 1, min(most, 2)))
    line = next(keyed, None)
    as_text = {0} if line is None else set()  # the first column may then hold the ids
    line = next(full) if line is None else line
    names = list(map(label, grid.head[line]))
    if has_row_names(names, rows := list(filter(None, grid.head[line + 1 :]))):
        names.insert(0, "")
    as_text |= {k for name in text if (k := find(names, name)) is not None}
    if source.time and (k := find(names, source.time)) is not None:  # 0830 may be no number
        padded = any(re.match(r"0\d", "".join(row[k : k + 1])) for row in rows)
        as_text |= {k} if padded or source.time_format else set()
    frame, mark = grid.body(line + 1, as_text)
    names += [""] * (frame.shape[1] - len(names))
    kept = [k for k, name in enumerate(names) if name or labels(frame[k].dropna()).count()]
    if nameless := [k for k in kept if k and not names[k]]:
        cells = labels(frame[nameless[0]]).dropna()
        raise source.error(
            f"Line {cells.index[0]} has {cells.iloc[0]!r} in column {nameless[0] + 1}, which has "
            "no name in the header. Name the column, or quote cells that hold the separator."
        )
    frame = frame if len(kept) == len(names) else frame[kept]
    return frame.set_axis([names[k] for k in kept], axis=1), mark


def has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table names every row, and gives that column no cell in the header."""
    longer = {len(row) for row in rows} == {len(header) + 1}
    return longer and bool(header[0]) and len({row[0] for row in rows}) == len(rows) > 1

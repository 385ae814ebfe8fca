"""A file to be read, with its options and what was noted on the way."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from string import Formatter
from typing import Any

import pandas as pd

from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.options import Options

FilePath = str | os.PathLike[str]
_IF_DAMAGED = "If its own program opens it, export it from there as CSV; if not, copy it again."
# How each format begins, and the suffixes that go with it. Any other suffix counts as the first.
_SIGNATURES = {
    rb"\x93NUMPY": ".npy",
    rb"MATLAB \d\.\d MAT": ".mat",
    rb"PAR1\x15": ".parquet",
    rb"\$FL[23]": ".sav",
    rb"<stata_dta>": ".dta",
    rb"HEADER RECORD\*": ".xpt",
    rb'\x89HDF|\s*\{\s*"': ".biom",
    rb"\xd0\xcf\x11\xe0": ".xls",
    rb"PK\x03\x04": ".xlsx .xlsm .xlsb .ods .npz .qza",
    rb"\x1f\x8b": ".gz .rds .rdata .rda",
    rb"# Constructed from biom|[^\0\n]*\t[^\0\t]*\t[^\0]{99}": ".tsv",  # as is many an .xls
}
_UNSET: tuple[Any, ...] = None, False, [], {}


@dataclass
class Source(Options):
    """The files of a folder are copies of its source, and share its notes and counts."""

    path: Path
    member: str | None = None  # a workbook's sheet, or an archive's variable
    role: str = "predictors"  # or response or tree, of which one file may hold all three
    subjects: Sequence[str] = ()  # the predictors' ids
    row_ids: Sequence[str] = ()  # of each row of the predictors, where a subject may have several
    predictors: pd.DataFrame | None = None
    visits: bool = False  # whether the ids are persons', each of whose rows stays apart
    renamed: dict[str, str] = field(default_factory=dict)  # options, as the caller knows them
    found: set[str] = field(default_factory=set)  # the names in `exclude` and `where` that exist
    used: set[str] = field(default_factory=set)  # the options that a reader has applied
    shared: list[str] = field(default_factory=list)  # the predictors' columns that it measures
    lacking: dict[str, str] = field(default_factory=dict)  # why it left a subject out, by id
    remarks: dict[str, list[str]] = field(default_factory=dict)  # the files, by sentence
    units: dict[Any, set[str]] = field(default_factory=dict)  # the signs in each column of text
    replaced: dict[tuple[str, Path, Any], int] = field(default_factory=dict)  # by token and column

    def __str__(self) -> str:
        return self.path.name + (f"#{self.member}" if self.member else "")

    @cached_property
    def suffix(self) -> str:
        """The format, by the file's first bytes where they show it, and else by its name."""
        own = self.path.suffix.lower()
        if not self.path.is_file():
            return own
        with open(self.path, "rb") as file:
            start = file.read(400)
        known = next((it.split() for sign, it in _SIGNATURES.items() if re.match(sign, start)), [])
        return known[0] if known and own not in known else own

    def use(self, option: str) -> Any:
        """An option's value, for the reader that gives it its effect."""
        self.used.add(option)
        return getattr(self, option)

    def note(self, sentence: str) -> None:
        self.remarks.setdefault(sentence, []).append(str(self))

    def notes(self) -> tuple[str, ...]:
        for token in dict.fromkeys(key[0] for key, count in self.replaced.items() if count):
            count = sum(count for key, count in self.replaced.items() if key[0] == token)
            self.note(f"{token} in {count:,} cells.")
        return tuple(f"{listing(dict.fromkeys(in_), 2)}: {it}" for it, in_ in self.remarks.items())

    def error(self, fault: str, remedy: str = "", **options: Any) -> InputError:
        """Each {name} in the remedy stands for that option. Users' text belongs in the fault."""
        parts: list[object] = [f"{self}: {fault} " if remedy else f"{self}: {fault}"]
        for text, name, _, _ in Formatter().parse(remedy):
            parts += [text, Option(self.renamed.get(name, name), options[name])] if name else [text]
        return InputError(*parts)

    def require_used(self) -> None:
        """Refuse the names that no file has, and the options that no reader has applied."""
        for names, purpose in ((self.exclude, "exclude"), (self.where, "choose rows by")):
            if slips := listing(it.rstrip("<>!=") for it in names if it not in self.found):
                raise InputError(f"There is no column {slips} to {purpose}. Check its spelling.")
        given = [it.name for it in fields(Options) if getattr(self, it.name) not in _UNSET]
        if idle := [name for name in given if name not in {*self.used, "exclude", "where"}]:
            fault = "has no effect on a file like this one. Leave it out."
            raise self.error("The option", f"{{{idle[0]}}} {fault}", **{idle[0]: ...})

    def chosen(self, members: Sequence[str]) -> list[str]:
        """The member that the user named, or else those inside it; or all, if none was named."""
        inside = [
            name for name in members if self.member is None or name.startswith(f"{self.member}.")
        ]
        if self.member and self.member not in members and not inside:
            raise self.error(f"There is no {self.member!r} in the file, only {listing(members)}.")
        return [name for name in members if name == self.member] or inside

    @contextmanager
    def opened_as(self, what: str, remedy: str = _IF_DAMAGED, **named: Any) -> Iterator[None]:
        """Around a library's file reader, which may fail on a damaged file in any way."""
        try:
            yield
        except (InputError, PermissionError):
            raise
        except Exception as error:
            reason = str(error).strip().rstrip(".") or type(error).__name__
            raise self.error(f"Cannot read it as {what} ({reason}).", remedy, **named) from error


def source_of(name: FilePath, **options: Any) -> Source:
    path, member = locate(name)
    return Source(path, member, **{key: it for key, it in options.items() if it is not None})


def locate(name: FilePath) -> tuple[Path, str | None]:
    """The file, and the member that `book.xlsx#Sheet2` or `stack.mat#variable` names."""
    path = Path(name).expanduser()
    stem, _, member = path.name.rpartition("#")
    if os.path.exists(path):
        return path, None
    if stem and os.path.isfile(path.parent / stem):
        return path.parent / stem, member
    raise InputError(f"There is no file or folder {path}. Check its name.")

"""A file to be read, with its options and what was noted on the way."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from string import Formatter
from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.options import Options

FilePath = str | os.PathLike[str]


@dataclass
class Source(Options):
    """The files of a folder are copies of its source, and share its notes and counts."""

    path: Path
    member: str | None = None  # a workbook's sheet, or an archive's variable
    subjects: Sequence[str] = ()  # the predictors' ids
    predictors: pd.DataFrame | None = None
    renamed: dict[str, str] = field(default_factory=dict)  # options, as the caller knows them
    found: set[str] = field(default_factory=set)  # the names in `exclude` and `where` that exist
    shared: list[str] = field(default_factory=list)  # the predictors' columns that it measures
    remarks: dict[str, list[str]] = field(default_factory=dict)  # the files, by sentence
    units: dict[Any, set[str]] = field(default_factory=dict)  # the signs in each column of text
    replaced: dict[tuple[str, Path, Any], int] = field(default_factory=dict)  # by token and column

    def __str__(self) -> str:
        return self.path.name + (f"#{self.member}" if self.member else "")

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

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

    def require_found(self) -> None:
        """A misspelt name would leave its column or its rows in the analysis."""
        for names, purpose in ((self.exclude, "exclude"), (self.where, "choose rows by")):
            if slips := listing(name for name in names if name not in self.found):
                raise InputError(f"There is no column {slips} to {purpose}. Check its spelling.")

    def chosen(self, members: Sequence[str]) -> str | None:
        """The member that the user named, if any."""
        if self.member is not None and self.member not in members:
            raise self.error(f"There is no {self.member!r} in the file, only {listing(members)}.")
        return self.member

    @contextmanager
    def opened_as(self, what: str, remedy: str = "Save it again.", **named: Any) -> Iterator[None]:
        """Around a library's file reader, which may fail on a damaged file in any way."""
        try:
            yield
        except (InputError, MemoryError, PermissionError):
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

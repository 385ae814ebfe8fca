"""A file to be read, what the user has said about it, and what was noted on the way."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from metricsdr.core.errors import InputError, listing, require_choice

FilePath = str | os.PathLike[str]
Tokens = Mapping[str, float | str | None]


class IfPresent(str):
    """A name to exclude that may belong to the other file, so its absence is no slip."""


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None  # a workbook's sheet, or an archive's array
    exclude: Sequence[str] = ()
    tokens: Tokens = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    excluded: set[str] = field(default_factory=set)  # those of `exclude` that were found
    separators: dict[str, str] = field(default_factory=dict)  # by the text that showed each

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("The decimal mark", self.decimal, ("point", "comma"))
        if self.date_order is not None:
            require_choice("The date order", self.date_order, ("dmy", "mdy"))

    def __str__(self) -> str:
        return self.path.name + (f"#{self.member}" if self.member else "")

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def inside(self, path: Path) -> "Source":
        """A file of this folder. It shares what is noted and found about the folder."""
        return replace(self, path=path)

    def note(self, sentence: str) -> None:
        self.notes.append(f"{self}: {sentence}")

    def error(self, *parts: object) -> InputError:
        return InputError(f"{self}: ", *parts)

    def require_excluded_found(self) -> None:
        """A misspelt name would leave its column in the analysis."""
        slips = [n for n in self.exclude if n not in self.excluded and not isinstance(n, IfPresent)]
        if slips:
            raise InputError(f"There is no column {listing(slips)} to exclude. Check its spelling.")

    def chosen(self, members: Sequence[str]) -> str | None:
        """The member that the user named, if any."""
        if self.member is not None and self.member not in members:
            raise self.error(f"There is no {self.member!r} in the file, only {listing(members)}.")
        return self.member

    @contextmanager
    def opened_as(self, what: str, remedy: str = "Save it again") -> Iterator[None]:
        """Around a library's file reader, which may fail on a damaged file in any way."""
        try:
            yield
        except (InputError, MemoryError, PermissionError):
            raise
        except Exception as error:
            reason = str(error).strip().rstrip(".") or type(error).__name__
            raise self.error(f"Cannot read it as {what} ({reason}). {remedy}.") from error


def locate(name: FilePath) -> tuple[Path, str | None]:
    """The file, and the member that `book.xlsx#Sheet2` or `stack.mat#variable` names."""
    path = Path(name).expanduser()
    stem, _, member = path.name.rpartition("#")
    if os.path.exists(path):
        return path, None
    if stem and os.path.isfile(path.parent / stem):
        return path.parent / stem, member
    raise InputError(f"There is no file or folder {path}. Check its name.")


def as_names(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)

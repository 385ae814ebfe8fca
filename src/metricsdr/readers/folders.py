"""A folder with a file for each subject, named by its id."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.core.progress import progress
from metricsdr.readers.arrays import ARRAYS, read_array
from metricsdr.readers.cells import Numbers, label, labels
from metricsdr.readers.matrices import read_matrix
from metricsdr.readers.sheets import WORKBOOKS
from metricsdr.readers.source import Source
from metricsdr.readers.tables import PARQUET, Table, read_table

_READABLE = (".csv", ".tsv", ".txt", ".dat", ".tab", ".gz", *ARRAYS, *WORKBOOKS, *PARQUET)


def folder_matrices(folder: Source, subjects: Sequence[str] | None) -> dict[str, Any]:
    return {
        id: read_array(file, None, stacked=False)[0] if file.suffix in ARRAYS else read_matrix(file)
        for id, file in _files(folder, subjects)
    }


def folder_table(
    folder: Source,
    subjects: Sequence[str] | None,
    id: str,
    numeric: Sequence[str],
    text: Sequence[str],
) -> Table:
    """The files' tables below one another, as one long table."""
    parts = []
    for subject, file in _files(folder, subjects):
        table = read_table(file, [*numeric, *text][0], text, is_id=False)
        columns: dict[str, Any] = {name: table.frame[table.name(name)] for name in text}
        columns |= {name: table.values(name) for name in numeric}
        table.numbers.note_tokens()
        parts.append(pd.DataFrame({**columns, id: subject}, index=table.frame.index))
    frame = pd.concat(parts)
    frame[id] = labels(frame[id]).array
    return Table(folder, frame, Numbers(Source(folder.path), "point"))


def _files(folder: Source, subjects: Sequence[str] | None) -> Iterator[tuple[str, Source]]:
    with folder.opened_as("a folder"):
        visible = sorted(p for p in folder.path.iterdir() if not p.name.startswith((".", "~$")))
    paths = [path for path in visible if _holds_data(path) and path.name not in folder.exclude]
    folder.excluded.update(path.name for path in visible)
    if not paths:
        raise folder.error(f"The folder has no file that ends in {listing(_READABLE, 9)}.")
    if others := sorted(set(visible) - set(paths)):
        folder.note(f"These were not read: {listing(path.name for path in others)}.")
    known = set(() if subjects is None else subjects)
    files: dict[str, Path] = {}
    for path in paths:
        id = _subject(path, known)
        if files.setdefault(id, path) != path:
            raise folder.error(f"Both {files[id].name} and {path.name} are of {id}. Keep one.")
    pairs = ((id, folder.inside(path)) for id, path in files.items())
    return progress(pairs, len(files), "Reading")


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _READABLE and path.stem.lower() != "readme"


def _subject(path: Path, known: set[str]) -> str:
    """The file's stem, or the known id that stands in it, as sub-01 in sub-01_dwi.csv."""
    stem = label(Path(path.name.removesuffix(".gz")).stem)
    words = list(re.finditer(r"[^\W_]+", stem))
    runs = {stem[a.start() : b.end()] for k, a in enumerate(words) for b in words[k:]} & known
    longest = [run for run in runs if not any(run != other and run in other for other in runs)]
    return longest[0] if len(longest) == 1 and stem not in known else stem

"""A folder with a file for each subject, named by its id."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.core.progress import progress
from metricsdr.io.arrays import ARRAYS, read_lone_array
from metricsdr.io.cells import Numbers, label, labels
from metricsdr.io.long_names import names_by_id
from metricsdr.io.matrices import read_matrix
from metricsdr.io.sheets import WORKBOOKS
from metricsdr.io.source import Source
from metricsdr.io.tables import PARQUET, Table, read_table

_READABLE = (".csv", ".tsv", ".txt", ".dat", ".tab", ".gz", *ARRAYS, *WORKBOOKS, *PARQUET)


def folder_matrices(folder: Source, subjects: Sequence[str] | None) -> dict[str, Any]:
    return {
        id: read_lone_array(file) if file.suffix in ARRAYS else read_matrix(file)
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
    if not paths and (inner := [path.name for path in visible if path.is_dir()]):
        raise folder.error(
            f"Its subfolders ({listing(inner, 3)}) are not searched, and it has no data file of "
            "its own. Put the subjects' files in one folder."
        )
    if not paths:
        raise folder.error(f"The folder has no file that ends in {listing(_READABLE, 9)}.")
    if others := sorted(set(visible) - set(paths)):
        folder.note(f"These were not read: {listing(path.name for path in others)}.")
    stems = {path.name: label(Path(path.name.removesuffix(".gz")).stem) for path in paths}
    files = names_by_id(stems, subjects, folder)
    pairs = ((id, folder.inside(folder.path / name)) for id, name in files.items())
    return progress(pairs, len(files), "Reading")


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _READABLE and path.stem.lower() != "readme"

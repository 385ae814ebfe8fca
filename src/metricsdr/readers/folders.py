"""A folder with a file for each subject, named by its id."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.core.progress import progress
from metricsdr.readers.arrays import ARRAYS, read_lone_array
from metricsdr.readers.cells import Numbers, label, labels
from metricsdr.readers.matrices import read_matrix
from metricsdr.readers.sheets import WORKBOOKS
from metricsdr.readers.source import Source
from metricsdr.readers.tables import PARQUET, Table, read_table

_READABLE = (".csv", ".tsv", ".txt", ".dat", ".tab", ".gz", *ARRAYS, *WORKBOOKS, *PARQUET)
# The number after one of these counts something other than subjects, as in BIDS names.
_COUNTERS = {"ses", "session", "run", "acq", "echo", "visit", "rep"}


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
    known = set(() if subjects is None else subjects)
    files: dict[str, Path] = {}
    for path, id in zip(paths, _subjects(paths, known, folder), strict=True):
        if files.setdefault(id, path) != path:
            raise folder.error(f"Both {files[id].name} and {path.name} are of {id}. Keep one.")
    pairs = ((id, folder.inside(path)) for id, path in files.items())
    return progress(pairs, len(files), "Reading")


def _holds_data(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _READABLE and path.stem.lower() != "readme"


def _subjects(paths: list[Path], known: set[str], folder: Source) -> list[str]:
    """Each file's stem, or the known id in it. Ids stand at the same place in every name."""
    stems = [label(Path(path.name.removesuffix(".gz")).stem) for path in paths]
    places: dict[int | str, dict[str, str]] = {}
    for stem in stems:
        for place, id in () if stem in known else _ids_inside(stem, known):
            places.setdefault(place, {}).setdefault(stem, id)
    merit = {place: (place == "sub", len(set(ids.values()))) for place, ids in places.items()}
    most = max(merit.values(), default=None)
    best, *rivals = [places[place] for place in places if merit[place] == most] or [{}]
    for rival in rivals:
        if unclear := [stem for stem in stems if best.get(stem) != rival.get(stem)]:
            raise folder.error(
                f"It is unclear which part of names such as {unclear[0]} is the subject's id. "
                "Name each file by its id alone."
            )
    return [best.get(stem, stem) for stem in stems]


def _ids_inside(stem: str, known: set[str]) -> Iterator[tuple[int | str, str]]:
    """Each known id in a name, with its place both as a count of words and as the word before."""
    words, reached = list(re.finditer(r"[^\W_]+", stem)), 0
    for k, word in enumerate(words):
        before = words[k - 1][0].lower() if k else ""
        ends = [last.end() for last in words[k:] if stem[word.start() : last.end()] in known]
        if ends and ends[-1] > reached and before not in _COUNTERS:  # not the 1 in sub-1
            reached = ends[-1]
            yield from ((place, stem[word.start() : reached]) for place in (k, before))

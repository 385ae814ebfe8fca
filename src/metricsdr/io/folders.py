"""A folder with files for each subject, and the ids inside their names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.core.progress import progress
from metricsdr.io import formats
from metricsdr.io.cells import label
from metricsdr.io.formats import arrays, bids
from metricsdr.io.matrices import read_matrix
from metricsdr.io.source import Source
from metricsdr.io.tables import Table, read_table


def folder_matrices(folder: Source) -> dict[str, Any]:
    each: dict[str, list[Any]] = {}
    for id, file in _files(folder):
        matrix = arrays.lone_matrix(file) if file.suffix in arrays.SUFFIXES else read_matrix(file)
        each.setdefault(id, []).append(matrix)
    with folder.opened_as("matrices to average", "Give a subject's matrices the same nodes."):
        return {
            id: sum(own[1:], own[0]) / len(own) if own[1:] else own[0] for id, own in each.items()
        }


def folder_table(folder: Source, text: Sequence[str]) -> Table:
    """The files' tables below one another, as one long table."""
    numeric, parts = [name for name in (folder.value, folder.weight) if name], []
    if not numeric and not folder.edges:
        raise folder.error("Its files' values have no name.", "Add {value}.", value="COLUMN")
    for id, file in _files(folder):
        table = read_table(file, [*numeric, *text][0], text)
        # An edge list's other columns may hold its weights.
        rest = table.others(*text) if folder.edges and not numeric else []
        columns = {name: table[name] for name in filter(None, [*text, folder.time, *rest])}
        columns |= {name: table.values(name) for name in numeric}
        parts.append(pd.DataFrame({**columns, "": id}, index=table.frame.index))
    done = replace(folder, tokens={word: word for word in folder.tokens})  # in each file already
    return Table(done, pd.concat(parts, ignore_index=True), "point").by_id("")


def _files(folder: Source) -> Iterator[tuple[str, Source]]:
    pattern = (folder.use("files") or "*").replace("{}", "*")
    with folder.opened_as("a folder", "Check it, and the pattern in {files}.", files=...):
        found = {*folder.path.glob(pattern), *(() if folder.files else bids.files(folder.path))}
    visible = sorted(path for path in found if not path.name.startswith((".", "~$")))
    folder.found.update(path.name for path in visible)
    paths = [path for path in visible if _holds_data(path) and path.name not in folder.exclude]
    if not paths:
        fault = f"It has no data file of its own, only [{listing(it.name for it in visible)}]."
        remedy = "For files in subfolders, use {files}; {{}} is the id."
        raise folder.error(fault, remedy, files="{}/*.csv")
    if "{}" in (folder.files or ""):
        form = re.escape(str(folder.files)).replace(r"\*", ".*?").replace(r"\{\}", "([^/]+?)")
        matches = {p: re.fullmatch(form, p.relative_to(folder.path).as_posix()) for p in paths}
        ids = {path: label(match[1]) for path, match in matches.items() if match}
    elif not (ids := bids.ids(paths, folder)):
        stems = [label(Path(path.name.removesuffix(".gz")).stem) for path in paths]
        ids = dict(zip(paths, ids_inside(stems, folder), strict=True))
    if others := [path.name for path in visible if path not in ids and path.is_file()]:
        folder.note(f"These were not read: {listing(others, 4)}.")
    first: dict[str, Path] = {}
    folder.use("pool")
    for path, id in ids.items():
        if first.setdefault(id, path) != path and not folder.pool:
            fault = f"Both {first[id].name} and {path.name} are of {id}."
            like = f"*{path.name.partition(id)[2]}"
            raise folder.error(fault, "Choose with {files}, or use {pool}.", files=like, pool=True)
    files = ((id, replace(folder, path=path)) for path, id in ids.items())
    return progress(files, len(ids), "Reading")


def _holds_data(path: Path) -> bool:
    readable = path.is_file() and path.suffix.lower() in formats.SUFFIXES
    return readable and path.stem.lower() != "readme"


def ids_inside(names: list[str], source: Source) -> list[str]:
    """The predictors' id that stands in each name, as sub-01 does in sub-01_dwi."""
    known = set(source.subjects)
    if not known or known.issuperset(names):
        return names
    places: dict[int, dict[str, str]] = {}
    for name in names:
        words, reached = list(re.finditer(r"[^\W_]+", name)), 0
        for k, word in enumerate(words):
            ends = [last.end() for last in words[k:] if name[word.start() : last.end()] in known]
            if ends and ends[-1] > reached:  # not the 1 in sub-1
                reached = ends[-1]
                places.setdefault(k, {})[name] = name[word.start() : reached]
    # A place with the same id in every name counts something else, such as the visit.
    varying = [ids for ids in places.values() if len(set(ids.values())) > 1]
    pairs = {pair for ids in varying or places.values() for pair in ids.items()}
    if len(found := dict(pairs)) < len(pairs):
        fault = f"It is unclear which part of names such as {names[0]} is the subject's id."
        remedy = "Give the names' form, with {{}} for the id, as in {files}."
        raise source.error(fault, remedy if source.path.is_dir() else "Shorten them.", files="{}_*")
    return [name if name in known else found.get(name, name) for name in names]

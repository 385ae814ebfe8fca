"""A response's distances as a labelled matrix file. An interrupted run resumes where it stopped."""

import csv
import os
import zlib
from collections.abc import Iterator
from glob import escape
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import joblib
import numpy as np
import orjson

from metricsdr import __version__
from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.core.ids import as_text
from metricsdr.core.jobs import job_map
from metricsdr.core.progress import progress
from metricsdr.core.threads import thread_map
from metricsdr.geometry.base import Geometry, Pair, empty_square, upper_pairs
from metricsdr.geometry.pairs import PairFunction
from metricsdr.io.results import spreadsheet_text
from metricsdr.spaces.base import Response

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_TILES_WORTH_WORKERS = 10


def save_distances(Y: Response, path: Path, n_jobs: int | None = None) -> float:
    """Write the matrix, and return the share of it that an interrupted run had computed.

    Without `n_jobs`, costly metrics use a process for each core, and the others use threads.
    """
    if path.suffix.lower() not in _SEPARATORS:
        raise InputError(f"The matrix is saved as text, so {path.name} must end in .csv or .tsv.")
    if path.exists() and not _is_saved_matrix(path):
        raise InputError(
            f"{path} exists, and is not a distance matrix that metricsdr wrote. Move it, or choose "
            "another name."
        )
    D, pairs = empty_square(len(Y)), upper_pairs(len(Y), Y.geometry.tile_size)
    path.parent.mkdir(parents=True, exist_ok=True)
    stem = f".{path.name}.{_fingerprint(Y)}"
    with open(path.with_name(f"{stem}.partial"), "a+b") as journal:
        n_done = _replay(journal, pairs, D)
        remaining = pairs[n_done:]
        for pair, tile in zip(remaining, _tiles(Y.geometry, remaining, n_jobs), strict=True):
            _place(D, pair, tile)
            journal.write((data := tile.tobytes()) + _checksum(pair, data))
            journal.flush()
    draft = path.with_name(f"{stem}.{os.getpid()}.partial")
    _write(D, Y, draft, _SEPARATORS[path.suffix.lower()])
    os.replace(draft, path)
    for leftover in path.parent.glob(f".{escape(path.name)}.{'[0-9a-f]' * 32}*.partial"):
        leftover.unlink(missing_ok=True)
    return n_done / len(pairs)


def _is_saved_matrix(path: Path) -> bool:
    """Whether it is square, with a diagonal of 0.0, and the same ids along both sides if any."""
    with open(path, encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.reader(file, delimiter=_SEPARATORS[path.suffix.lower()])
        try:
            first = next(rows, [])
            ids = first[1:] if first[:1] == ["id"] else []
            for k, row in enumerate(rows if ids else chain([first], rows)):
                if (
                    len(row) != len(first)
                    or row[k + bool(ids)] != "0.0"
                    or (ids and row[0] != ids[k])
                ):
                    return False
        except (csv.Error, IndexError):
            return False
        return bool(first) and rows.line_num >= len(first)


def _fingerprint(Y: Response) -> str:
    """It changes with the objects, their order and the metric."""
    # A geometry follows from the rest, and may hold compiled functions, which have no stable hash.
    state = {key: item for key, item in vars(Y).items() if key not in ("geometry", "notes", "ids")}
    return str(joblib.hash((__version__, type(Y).__name__, state)))


def _tiles(geometry: Geometry, pairs: list[Pair], n_jobs: int | None) -> Iterator[Floats]:
    if n_jobs is None and isinstance(geometry, PairFunction):
        n_jobs = -1 if len(pairs) >= _TILES_WORTH_WORKERS else 1
    if n_jobs is None:
        return progress(thread_map(geometry.upper_tile, pairs), len(pairs), "Distances")
    return job_map(Geometry.upper_tile, geometry, pairs, n_jobs=n_jobs, description="Distances")


def _replay(journal: BinaryIO, pairs: list[Pair], D: Floats) -> int:
    """Fill D from the journal's whole tiles, cut off any broken one, and count them."""
    journal.seek(0)
    for count, pair in enumerate(pairs):
        start, shape = journal.tell(), D[pair].shape
        data = journal.read(D[pair].nbytes)
        if journal.read(4) != _checksum(pair, data):
            journal.truncate(start)
            return count
        _place(D, pair, np.frombuffer(data).reshape(shape))
    return len(pairs)


def _checksum(pair: Pair, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(repr(pair).encode())).to_bytes(4)


def _place(D: Floats, pair: Pair, tile: Floats) -> None:
    D[pair], D[pair[::-1]] = tile, tile.T


def _write(D: Floats, Y: Response, path: Path, separator: str) -> None:
    """Every digit is kept. Subjects without ids stay bare, to be paired by position."""
    ids = [] if Y.ids is None else list(map(spreadsheet_text, as_text(Y.ids)))
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        if ids:
            writer.writerow(["id", *ids])
        for i in progress(range(len(D)), len(D), "Writing"):
            # Python's own formatting of floats would be most of the command's time.
            numbers = orjson.dumps(D[i], option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
            writer.writerow([*ids[i : i + 1], *numbers.split(",")])

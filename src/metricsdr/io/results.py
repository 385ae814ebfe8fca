"""Results as files that a spreadsheet opens safely, and that never replace a user's own."""

import json
import os
import re
from collections.abc import Collection, Mapping
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

import locket
import pandas as pd

from metricsdr.core.errors import InputError, listing

OUTPUT_FILES = (
    *("report.html", "summary.json", "loadings.csv", "scores.csv", "influence.csv"),
    *("effects.csv", "part_effects.csv", "contrasts.csv", "screen.csv", "figures.zip"),
    "summary_effects.csv",
)
CHECKSUMS, LOCK = ".metricsdr-checksums.json", ".metricsdr-lock"

# Version 0.1.0 kept no checksums, and a copy of a folder may lack them. Its files begin so.
_BEGINNINGS = {
    "report.html": rb"\s*<!DOCTYPE html>.*default-src 'none'; img-src data:",
    "summary.json": rb'\{\s+"format_version": 1,\s+"finding"',
    "loadings.csv": rb"predictor(,direction_\d+)*\r\n",
    "scores.csv": rb"id(,direction_\d+)*(,label)?\r\n",
    "influence.csv": rb"id,cooks_distance,(cooks_distance_first_axis|shift)\b",
    "effects.csv": rb"predictor,(share|comparison,ratio),lower,upper,",
    "part_effects.csv": rb"predictor,comparison,part,effect,",
    "summary_effects.csv": rb"predictor,(comparison,summary,effect|summary,comparison,ratio),",
    "contrasts.csv": rb"factor,first,second,distance,",
    "screen.csv": rb"predictor,pvalue,adjusted,qvalue,",
    "figures.zip": rb"PK.{28}captions\.txt",
}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_text(table: pd.DataFrame) -> str:
    """The table with its index as the first column, and all its text guarded."""

    def guarded(cell: object) -> object:
        return spreadsheet_text(cell) if isinstance(cell, str) else cell

    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(guarded)
    return safe.rename(index=guarded, columns=guarded).to_csv(lineterminator="\r\n")


def require_ours(folder: Path, names: Collection[str] = OUTPUT_FILES) -> None:
    """Refuse a folder in which saving would replace a file that metricsdr did not write."""
    # Another run may be part of the way through replacing its files, so look again in turn.
    try:
        _require_ours(folder, names)
    except (InputError, FileNotFoundError):
        if not (folder / LOCK).exists():
            raise
        with locket.lock_file(folder / LOCK):
            _require_ours(folder, names)


def _require_ours(folder: Path, names: Collection[str]) -> None:
    recorded = _recorded(folder)

    def is_ours(path: Path) -> bool:
        if path.name in recorded and path.is_file():
            return _checksum(path) == recorded[path.name]
        return _begins_as_ours(path) and _begins_as_ours(folder / "summary.json")

    present = [folder / name for name in names if os.path.lexists(folder / name)]
    if others := [path.name for path in present if not is_ours(path)]:
        raise InputError(
            f"Saving in {folder} would replace what metricsdr did not write, or what has been "
            f"changed since: {listing(others)}. Move or rename that, or save in another folder."
        )


def _recorded(folder: Path) -> dict[str, str]:
    return json.loads((folder / CHECKSUMS).read_bytes()) if (folder / CHECKSUMS).exists() else {}


def _begins_as_ours(path: Path) -> bool:
    if path.name not in _BEGINNINGS or not path.is_file():
        return False
    with open(path, "rb") as file:
        return bool(re.match(_BEGINNINGS[path.name], file.read(2000), re.DOTALL))


def _checksum(path: Path) -> str:
    with open(path, "rb") as file:
        return file_digest(file, "sha256").hexdigest()


def write_together(folder: Path, contents: Mapping[str, str | bytes]) -> None:
    """Write every file in full before any earlier one is replaced. Runs take turns."""
    require_ours(folder, contents)  # before the lock is left in a folder that may be refused
    folder.mkdir(parents=True, exist_ok=True)
    with (
        locket.lock_file(folder / LOCK),
        TemporaryDirectory(prefix=".metricsdr-", dir=folder) as temporary,
    ):
        _require_ours(folder, contents)
        new, old = Path(temporary, "new"), Path(temporary, "old")
        new.mkdir()
        old.mkdir()
        checksums = _recorded(folder)
        for name, item in contents.items():
            data = item.encode(errors="backslashreplace") if isinstance(item, str) else item
            (new / name).write_bytes(data)
            checksums[name] = _checksum(new / name)
        (new / CHECKSUMS).write_text(json.dumps(checksums))
        _swap([*contents, CHECKSUMS], folder, new, old)


def _swap(names: list[str], folder: Path, new: Path, old: Path) -> None:
    """All the earlier files leave before any new one comes, so even a kill leaves no mixture."""
    moves = [(folder / name, old / name) for name in names if (folder / name).exists()]
    # The checksums leave last and come first, so that they always cover the files present.
    moves += [(new / name, folder / name) for name in reversed(names)]
    try:
        for source, target in moves:
            os.replace(source, target)
    except BaseException:
        # Windows refuses to move a file that is open in a spreadsheet: undo the others.
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                os.replace(target, source)
        raise

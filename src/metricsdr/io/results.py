"""Writing output that a spreadsheet can open safely, and that a failure cannot spoil."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from metricsdr.core.errors import InputError

OUTPUT_FILES = ("report.html", "summary.json", "loadings.csv", "scores.csv", "influence.csv")

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def spreadsheet_text(text: str) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_text(table: pd.DataFrame) -> str:
    """The table with its index as the first column, and all its text guarded."""

    def guarded(cell: object) -> object:
        return spreadsheet_text(cell) if isinstance(cell, str) else cell

    safe = table.map(guarded).rename(index=guarded, columns=guarded)
    return safe.to_csv(lineterminator="\r\n")


def write_together(folder: Path, contents: Mapping[str, str]) -> None:
    """Write every file in full before any earlier one is replaced."""
    if taken := [name for name in contents if (folder / name).is_dir()]:
        raise InputError(f"{folder / taken[0]} is a folder. Move it, or write somewhere else.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".metricsdr-", dir=folder) as temporary:
        new, old = Path(temporary, "new"), Path(temporary, "old")
        new.mkdir()
        old.mkdir()
        for name, text in contents.items():
            (new / name).write_text(text, "utf-8", errors="backslashreplace", newline="")
            if (folder / name).exists():
                shutil.copy2(folder / name, old / name)
        try:
            for name in contents:
                os.replace(new / name, folder / name)
        except BaseException:
            # Windows refuses to replace a file that is open in a spreadsheet: undo the others.
            for name in (name for name in contents if not (new / name).exists()):
                if (old / name).exists():
                    os.replace(old / name, folder / name)
                else:
                    (folder / name).unlink()
            raise

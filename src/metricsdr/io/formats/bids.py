"""BIDS names, such as sub-01_ses-2_task-rest_relmat.tsv, in one folder or in a tree."""

import re
from pathlib import Path

from metricsdr.core.errors import listing
from metricsdr.io.cells import label
from metricsdr.io.options import as_list
from metricsdr.io.source import Source

_NAME = re.compile(r"sub-[a-zA-Z0-9+]+_")
_BOOKKEEPING = ("scans", "sessions")  # tables that the standard puts in a subject's folder


def files(folder: Path) -> list[Path]:
    return list(folder.glob("sub-*/**/sub-*"))


def ids(paths: list[Path], folder: Source) -> dict[Path, str]:
    """The id of each file that `where` keeps. Empty if these are no BIDS names."""
    named = {path: _entities(path) for path in paths if _NAME.match(path.name)}
    if 2 * len(named) < len(paths):
        return {}
    named = {path: it for path, it in named.items() if it["suffix"] not in _BOOKKEEPING}
    for key in [key for key in folder.where if any(key in it for it in named.values())]:
        wanted, present = list(map(label, as_list(folder.where[key]))), _values(named, key)
        if not set(wanted) <= set(present):
            raise folder.error(f"Its files have {key} {listing(present)}, not {listing(wanted)}.")
        named = {path: it for path, it in named.items() if it.get(key) in wanted}
        folder.found.add(key)
    known = set(folder.subjects)
    found = {path: _id(path, it, known) for path, it in named.items()}
    if len(set(found.values())) < len(found):
        _require_one_sort(named, found, folder)
    return found


def _entities(path: Path) -> dict[str, str]:
    words = path.name.partition(".")[0].split("_")
    return {"suffix": words[-1]} | dict(word.split("-", 1) for word in words if "-" in word)


def _values(named: dict[Path, dict[str, str]], key: str) -> list[str]:
    return sorted({entities[key] for entities in named.values() if key in entities})


def _id(path: Path, entities: dict[str, str], known: set[str]) -> str:
    """The participant, or the participant's session or run where the predictors list those."""
    words = [f"{key}-{entities[key]}" for key in ("sub", "ses", "run") if key in entities]
    whole = path.name.partition(".")[0].split("_")
    longest_first = ["_".join(it[:k]) for k in range(len(whole), 0, -1) for it in (whole, words)]
    return next((it for it in (*longest_first, entities["sub"]) if it in known), words[0])


def _require_one_sort(
    named: dict[Path, dict[str, str]], found: dict[Path, str], folder: Source
) -> None:
    """Sessions and runs can be pooled. Other tasks, atlases or contents must be chosen from."""
    repeats = ("sub", "ses", "run") if folder.pool else ("sub",)
    for key in dict.fromkeys(key for it in named.values() for key in it if key not in repeats):
        sorts = {(found[path], it.get(key)) for path, it in named.items()}
        if len(sorts) > len(set(found.values())):
            values = _values(named, key)
            raise folder.error(
                f"Subjects have several files, with {key} {listing(values)}.",
                "Choose one, as in {where}. Sessions and runs can be pooled, with {pool}.",
                where={key: values[0]},
                pool=True,
            )

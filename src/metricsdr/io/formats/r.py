"""R's .rds and .RData files, and the names that R gives to columns."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from metricsdr.core.errors import import_extra, listing
from metricsdr.io.formats.nested import members_of
from metricsdr.io.formats.r_objects import as_frame, converted
from metricsdr.io.source import Source

SUFFIXES = (".rds", ".rdata", ".rda")
_PHYLOSEQ = {"predictors": "sam_data", "response": "otu_table"}


def as_r_name(name: str) -> str:
    """What make.names, and so read.csv, makes of a column name."""
    valid = "".join(letter if letter.isalnum() or letter in "._" else "." for letter in name)
    return valid if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X" + valid


def unmangled(names: list[str], originals: Sequence[str]) -> list[str]:
    """Each name as the one original, not otherwise present, that R would have turned into it."""
    candidates: dict[str, list[str]] = {}
    for original in set(originals) - set(names):
        candidates.setdefault(as_r_name(original), []).append(original)
    known = set(originals)
    sure = {name: it[0] for name, it in candidates.items() if len(it) == 1 and name not in known}
    return [sure.get(name, name) for name in names]


def objects(source: Source) -> dict[Any, Any]:
    """The file's objects by name. A lone list stands for its items."""
    rdata = import_extra("rdata", "r")
    with source.opened_as("an R file"), warnings.catch_warnings(action="ignore"):  # of its suffix
        parsed = rdata.parser.parse_file(source.path)
        found = converted(parsed.object, source.use("encoding") or parsed.extra.encoding or "utf-8")
    return found if isinstance(found, dict) else {"object": found}


def table(source: Source) -> pd.DataFrame:
    members = members_of(objects(source), source, 2)
    tables = {name: it for name, it in members.items() if getattr(it, "ndim", 0) == 2}
    slots = [name for name in tables if name.rpartition(".")[2] == _PHYLOSEQ.get(source.role)]
    names = source.chosen(slots if slots and source.member not in tables else list(tables))
    if len(names) != 1:
        fault = f"Its data frames and matrices are: {listing(names) or 'none'}."
        example = f"{source.path.name}#{''.join(names[:1])}"
        raise source.error(f"{fault} Name one, as in {example}." if names else f"{fault} Save one.")
    source.member = names[0] if slots else source.member
    with source.opened_as("a table"):
        return as_frame(tables[names[0]]).reset_index(names="")

"""R's .rds and .RData files, and the names that R gives to columns."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from metricsdr.core.errors import import_extra, listing
from metricsdr.io.source import Source

SUFFIXES = (".rds", ".rdata", ".rda")


def as_r_name(name: str) -> str:
    """What make.names, and so read.csv, makes of a column name."""
    valid = "".join(letter if letter.isalnum() or letter in "._" else "." for letter in name)
    return (
        valid
        if name[:1].isalpha() or (name[:1] == "." and not name[1:2].isdigit())
        else "X" + valid
    )


def unmangled(names: list[str], originals: Sequence[str]) -> list[str]:
    """Each name as the one original, not otherwise present, that R would have turned into it."""
    candidates: dict[str, list[str]] = {}
    for original in set(originals) - set(names):
        candidates.setdefault(as_r_name(original), []).append(original)
    known = set(originals)
    sure = {name: it[0] for name, it in candidates.items() if len(it) == 1 and name not in known}
    return [sure.get(name, name) for name in names]


def objects(source: Source) -> dict[str, Any]:
    """The file's objects by name. A list stands for its elements. No R code is run."""
    rdata = import_extra("rdata", "r")
    classes = {"dist": _distances, "Date": _days, "POSIXct": _seconds}
    with source.opened_as("an R file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of each subclass that it reads as its parent, as tibbles
        read = rdata.read_rds if source.suffix == ".rds" else rdata.read_rda
        found = read(
            source.path, constructor_dict={**rdata.conversion.DEFAULT_CLASS_MAP, **classes}
        )
    return {str(k): it for k, it in found.items()} if isinstance(found, dict) else {"object": found}


def table(source: Source) -> pd.DataFrame:
    tables = {name: it for name, it in objects(source).items() if getattr(it, "ndim", 0) == 2}
    if (name := source.chosen(list(tables))) is None and len(tables) != 1:
        raise source.error(
            f"Its data frames and matrices are: {listing(tables) or 'none'}. Name one, as in "
            f"{source}#{next(iter(tables), 'name')}."
        )
    return as_frame(tables[name or next(iter(tables))]).reset_index(names="")


def as_frame(value: Any) -> pd.DataFrame:
    """A data frame, or a matrix as write.csv would label it."""
    if isinstance(value, pd.DataFrame):
        return value
    named = [
        value.coords[it].to_numpy() if it in value.coords else None
        for it in getattr(value, "dims", ())
    ] or [None, None]
    counted = np.arange(1, max(value.shape) + 1)
    rows = counted[: len(value)] if named[0] is None else named[0]
    columns = [f"V{k}" for k in counted[: value.shape[1]]] if named[1] is None else named[1]
    return pd.DataFrame(np.asarray(value), rows, columns)


def _distances(values: Any, attributes: Mapping[str, Any]) -> Any:
    square, names = squareform(np.asarray(values, float)), attributes.get("Labels")
    return square if names is None else pd.DataFrame(square, names, names)


def _days(values: Any, attributes: Mapping[str, Any]) -> Any:
    return pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit="D").array


def _seconds(values: Any, attributes: Mapping[str, Any]) -> Any:
    return pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit="s").array


def arrays(source: Source) -> dict[str, Any]:
    """A named list of matrices; or else the arrays, each with its dimnames as lists beside it."""
    found = objects(source)
    if source.member or len(found) == 1:
        inner = found[source.chosen(list(found)) or next(iter(found))]
        found = {str(k): it for k, it in inner.items()} if isinstance(inner, dict) else found
    result = {}
    for name, value in found.items():
        if getattr(value, "ndim", 0) == 2 and hasattr(value, "dims"):
            result[name] = as_frame(value)
        elif isinstance(value, list) and len({np.shape(it) for it in value}) == 1:
            result[name] = np.stack(value, axis=-1)
        elif hasattr(value, "ndim") and not isinstance(value, pd.DataFrame):
            result[name] = np.asarray(value)
            dimnames = getattr(value, "coords", {}).items()
            result |= {f"{name} {axis}": np.asarray(it, str) for axis, it in dimnames}
    return result

"""R's parsed objects, each with the meaning that its attributes give it. No R code is run."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from metricsdr.core.errors import import_extra
from metricsdr.io.formats import compressed, statistical


def converted(node: Any, encoding: str) -> Any:
    """A frame, an array or a column; a dictionary for a list or slots; and None for code."""
    kind, convert = node and node.info.type.name, partial(converted, encoding=encoding)
    if kind in ("REF", "SYM"):
        return convert(node.referenced_object or node.value)
    if kind == "CHAR":
        return import_extra("rdata", "r").conversion.convert_char(node, default_encoding=encoding)
    if kind == "LIST":  # a chain of named values
        return {convert(node.tag): convert(node.value[0])} | (convert(node.value[1]) or {})
    if kind not in ("LGL", "INT", "REAL", "STR", "VEC", "S4"):
        return None
    attributes, values = convert(node.attributes) or {}, node.value
    classes = list(attributes.get("class", ()))
    if kind == "S4":
        return _sparse(attributes, classes[0]) if {"Dim", "i", "p"} <= {*attributes} else attributes
    if kind == "VEC":
        return _list(list(map(convert, values)), attributes)
    if kind == "STR":
        values = np.array(list(map(convert, values)))
    elif "integer64" in classes:  # stored in the bits of doubles
        values = np.ma.masked_equal(values.astype(float).view(np.int64), -(2**63))
    values = values.astype(float).filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)
    return _vector(values, attributes, classes)


def _vector(values: Any, attributes: dict[str, Any], classes: list[str]) -> Any:
    if "dim" in attributes:
        values = _array(values.reshape(attributes["dim"], order="F"), attributes.get("dimnames"))
        return values.T if any(attributes.get("taxa_are_rows", ())) else values  # of phyloseq
    if "factor" in classes:
        codes, levels = pd.factorize(np.array([None, *attributes["levels"]]))  # NA may be a level
        return pd.Categorical.from_codes(codes[np.nan_to_num(values).astype(int)], levels)
    if "Date" in classes:
        return pd.to_datetime(values, unit="D")
    if "POSIXct" in classes:
        zone = attributes.get("tzone", [""])[0] or "UTC"
        return pd.to_datetime(values, unit="s", utc=True).tz_convert(zone)
    if "dist" in classes:
        return _array(squareform(values), dict.fromkeys((0, 1), attributes.get("Labels")))
    if isinstance(labels := attributes.get("labels"), pd.Series):  # of haven
        codes = pd.Series(values).mask(np.isin(values, attributes.get("na_values", [])))
        codes = codes.mask(codes.between(*attributes.get("na_range", (np.inf, np.inf))))
        return statistical.labelled(codes, dict(zip(labels, labels.index, strict=True)))
    return pd.Series(values, attributes["names"]) if "names" in attributes else values


def _array(values: Any, dimnames: Any) -> Any:
    """A frame for a labelled matrix. A larger array has its labels beside it."""
    names = list((dimnames or {}).values())
    if values.ndim < 2 or all(it is None for it in names):
        return values
    if values.ndim > 2:
        return {"": values} | {f"axis {k}": it for k, it in enumerate(names, 1) if it is not None}
    axes = zip(names, as_frame(values).axes, strict=True)
    return pd.DataFrame(values, *(plain if it is None else list(it) for it, plain in axes))


def as_frame(value: Any) -> pd.DataFrame:
    """A bare matrix is labelled as write.csv would label it."""
    if isinstance(value, pd.DataFrame):
        return value
    return pd.DataFrame(value, *(range(1, size + 1) for size in value.shape)).add_prefix("V")


def _sparse(slots: dict[str, Any], name: str) -> Any:
    """The Matrix package stores no mirrored triangle, unit diagonal or values of a pattern."""
    values = slots.get("x", np.ones(len(slots["i"])))
    matrix = compressed.from_columns(values, slots["i"], slots["p"], slots["Dim"])
    matrix = np.where(matrix == 0, matrix.T, matrix) if name[1] == "s" else matrix
    matrix += np.eye(len(matrix)) if "U" in slots.get("diag", ()) else 0
    return _array(matrix, slots["Dimnames"])


def _list(items: list[Any], attributes: dict[str, Any]) -> Any:
    """A data frame; or the items by name, and by position unless each has its own."""
    names, rows = list(map(str, attributes.get("names", ()))), attributes.get("row.names")
    if rows is None:
        keys = names if len(set(names)) == len(items) else range(1, len(items) + 1)
        return dict(zip(keys, items, strict=True))
    frame = pd.concat(map(_columns, names, items), axis=1)
    return frame.set_axis(range(1, len(frame) + 1) if pd.isna(rows[:1]).any() else rows)


def _columns(name: str, item: Any) -> pd.DataFrame:
    """A matrix in a data frame is several columns, and a list in a cell is no measurement."""
    item = list(map(str, item.values())) if isinstance(item, dict) else item
    part = as_frame(item) if np.ndim(item) == 2 else pd.DataFrame({name: item})
    names = [name] if part.shape[1] == 1 else [f"{name}.{it}" for it in part]
    return part.set_axis(names, axis=1).reset_index(drop=True)

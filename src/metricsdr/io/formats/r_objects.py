"""R's parsed objects, each with the meaning that its attributes give it. No R code is run."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from metricsdr.core.errors import import_extra
from metricsdr.io.formats import compressed, statistical


def converted(node: Any, encoding: str) -> Any:
    """A frame, an array or a column; a dictionary for a list or slots; and None for code."""
    kind = "" if node is None else node.info.type.name
    if kind in ("REF", "SYM"):
        return converted(node.referenced_object or node.value, encoding)
    if kind == "CHAR":
        return import_extra("rdata", "r").conversion.convert_char(node, default_encoding=encoding)
    if kind == "LIST":
        pairs = {}
        while node.info.type.name == "LIST":
            pairs[converted(node.tag, encoding)], node = (
                converted(node.value[0], encoding),
                node.value[1],
            )
        return pairs
    if kind not in ("LGL", "INT", "REAL", "STR", "VEC", "S4"):
        return None
    attributes = converted(node.attributes, encoding) or {}
    classes = list(attributes.get("class", ()))
    if kind == "S4":
        return (
            _sparse(attributes, classes[0]) if {"Dim", "i", "p"} <= set(attributes) else attributes
        )
    if kind == "VEC":
        return _list([converted(it, encoding) for it in node.value], attributes)
    if kind == "STR":
        return _vector(
            np.array([converted(it, encoding) for it in node.value]), attributes, classes
        )
    if "integer64" in classes:  # stored in the bits of doubles
        node.value = np.ma.masked_equal(node.value.astype(float).view(np.int64), -(2**63))
    masked = np.ma.is_masked(node.value)
    values = node.value.astype(float).filled(np.nan) if masked else np.asarray(node.value)
    return _vector(values, attributes, classes)


def _vector(values: Any, attributes: dict[str, Any], classes: list[str]) -> Any:
    if "dim" in attributes:
        values = _array(values.reshape(attributes["dim"], order="F"), attributes.get("dimnames"))
        return values.T if any(attributes.get("taxa_are_rows", ())) else values  # of phyloseq
    if "factor" in classes:
        codes, levels = pd.factorize(attributes["levels"])  # NA may be a level
        return pd.Categorical.from_codes(
            np.append(-1, codes)[np.nan_to_num(values).astype(int)], levels
        )
    if "Date" in classes:
        return pd.to_datetime(values, unit="D")
    if "POSIXct" in classes:
        return pd.to_datetime(values, unit="s", utc=True).tz_convert(
            attributes.get("tzone", [""])[0] or "UTC"
        )
    if "dist" in classes:
        return _array(squareform(values), dict.fromkeys((0, 1), attributes.get("Labels")))
    if isinstance(labels := attributes.get("labels"), pd.Series):  # of haven
        codes = pd.Series(values).mask(np.isin(values, attributes.get("na_values", [])))
        codes = (
            codes.mask(codes.between(*attributes["na_range"]))
            if "na_range" in attributes
            else codes
        )
        return statistical.labelled(codes, dict(zip(labels, labels.index, strict=True)))
    return pd.Series(values, attributes["names"]) if "names" in attributes else values


def _array(values: Any, dimnames: Any) -> Any:
    """A labelled matrix as write.csv would label it; a larger array has its labels beside it."""
    names = list((dimnames or {}).values())
    if values.ndim < 2 or all(it is None for it in names):
        return values
    if values.ndim > 2:
        return {"": values} | {f"axis {k + 1}": it for k, it in enumerate(names) if it is not None}
    rows, columns = (None if it is None else np.asarray(it) for it in names)
    plain = as_frame(values)
    return pd.DataFrame(
        values, plain.index if rows is None else rows, plain.columns if columns is None else columns
    )


def as_frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    return pd.DataFrame(value, range(1, len(value) + 1), range(1, value.shape[1] + 1)).add_prefix(
        "V"
    )


def _sparse(slots: dict[str, Any], name: str) -> Any:
    """The Matrix package keeps one triangle of a symmetric matrix, and no values of a pattern."""
    values = slots.get("x", np.ones(len(slots["i"])))
    matrix = compressed.from_columns(values, slots["i"], slots["p"], slots["Dim"])
    matrix = np.where(matrix == 0, matrix.T, matrix) if name[1] == "s" else matrix
    return _array(
        matrix + np.eye(len(matrix)) if "U" in slots.get("diag", ()) else matrix, slots["Dimnames"]
    )


def _list(items: list[Any], attributes: dict[str, Any]) -> Any:
    """Items without a name of their own are known by their position."""
    names = list(map(str, attributes.get("names", ())))
    if "row.names" not in attributes:
        return dict(
            zip(names, items, strict=True) if len(set(names)) == len(items) else enumerate(items, 1)
        )
    columns = []
    for name, item in zip(names, items, strict=True):
        if getattr(item, "ndim", 1) == 2:
            part = as_frame(item).reset_index(drop=True)
            columns += [
                part.set_axis([name], axis=1) if part.shape[1] == 1 else part.add_prefix(f"{name}.")
            ]
        else:  # a list in a cell is no measurement
            cells = (
                list(map(str, item.values()))
                if isinstance(item, dict)
                else getattr(item, "array", item)
            )
            columns += [pd.Series(cells, name=name)]
    frame, rows = pd.concat(columns, axis=1), attributes["row.names"]
    return frame.set_axis(range(1, len(frame) + 1) if pd.isna(rows[:1]).any() else rows)


def flattened(found: dict[Any, Any], is_whole: Any = None, outer: str = "") -> dict[str, Any]:
    """The members of nested lists or structs, under names such as study.networks."""
    members: dict[str, Any] = {}
    for key, it in found.items():
        name, nested = (
            f"{outer}.{key}".strip("."),
            isinstance(it, dict) and not (is_whole and is_whole(it)),
        )
        members |= flattened(it, is_whole, name) if nested else {name: it}
    return members

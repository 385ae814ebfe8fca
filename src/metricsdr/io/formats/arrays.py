"""Arrays of NumPy, MATLAB and R, and the lists beside them. Nothing is ever unpickled."""

from math import prod
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from metricsdr.core.errors import listing
from metricsdr.io.cells import find, label, parse
from metricsdr.io.formats import compressed, conn, matlab, r
from metricsdr.io.formats.nested import are_matrices, members_of
from metricsdr.io.source import Source

SUFFIXES = (".npy", ".npz", ".mat")


def holds_arrays(source: Source, stacked: bool) -> bool:
    """An R file has a table too, unless a matrix for each subject is due."""
    tabular = source.edges or source.value or source.edge_order or source.columns
    return source.suffix in SUFFIXES or (source.suffix in r.SUFFIXES and stacked and not tabular)


def read_array(source: Source, id: str | None, stacked: bool) -> tuple[Any, list[str] | None]:
    """The data, a subject to each index of its first axis, and the ids if the file has any.

    `stacked` asks for a matrix for each subject. Labelled ones come as data frames.
    """
    found = _load(source)
    if stacked and source.member is None and are_matrices(found):
        found = {"list": found}
    arrays = members_of(found, source, 2 + stacked)
    if isinstance(data := arrays.pop(_data_name(source, arrays)), dict):
        matrices = [_measured(it, source) for it in data.values()]
        if isinstance(next(iter(data)), str):
            return matrices, list(map(label, data))
        data, shape = matrices, _shape(data)
    else:
        data = _subjects_first(data, source) if data.ndim == 3 and stacked else data
        data, shape = _measured(data, source), data.shape
    lists, text = _lists(arrays)
    ids = lists.pop(name) if (name := _id_list(lists, text, shape, id, source)) else None
    return _with_nodes(data, shape, [lists[name] for name in text if name in lists]), ids


def lone_matrix(source: Source) -> Any:
    """The matrix in the file of one subject."""
    arrays = members_of(_load(source), source, 2)
    data = _measured(arrays.pop(_data_name(source, arrays)), source)
    lists, text = _lists(arrays)
    return _with_nodes([data], (1, *data.shape), [lists[name] for name in text])[0]


def _load(source: Source) -> dict[Any, Any]:
    if source.suffix == ".mat":
        return conn.square(matlab.variables(source), source)
    if source.suffix in r.SUFFIXES:
        return r.objects(source)
    remedy = "Save arrays of numbers or of str; objects could run code, and are never loaded."
    with source.opened_as("a NumPy file", remedy):
        if source.suffix == ".npy":
            return {"array": np.lib.format.open_memmap(source.path, mode="r")}
        with open(source.path, "rb") as file:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            found = {name: np.asarray(archive[name]) for name in archive}
        return {"array": compressed.from_scipy(found)} if "indptr" in found else found


def _shape(data: Any) -> tuple[int, ...]:
    return (
        (len(data), *next(iter(data.values())).shape) if isinstance(data, dict) else np.shape(data)
    )


def _lists(arrays: dict[str, Any]) -> tuple[dict[str, list[str]], list[str]]:
    """The arrays that could be labels, and the names of those that are text."""
    flat = {k: np.ravel(a) for k, a in arrays.items() if 0 < prod(_shape(a)) in _shape(a)}
    text = [name for name, it in flat.items() if infer_dtype(it) in ("string", "bytes")]
    return {name: list(map(label, it)) for name, it in flat.items()}, text


def _measured(data: Any, source: Source) -> Any:
    """Numbers in no narrow type, in which a sum would overflow, and with the user's tokens read."""
    with source.opened_as("numbers"):
        values = np.asarray(data, float)
    if source.tokens:
        values = parse(pd.Series(values.ravel()), source, None)[0].reshape(values.shape)
    return pd.DataFrame(values, *data.axes) if isinstance(data, pd.DataFrame) else values


def _data_name(source: Source, arrays: dict[str, Any]) -> str:
    """Of the arrays that the user named, or of all, the only one with the most axes."""
    numeric = [
        k for k, a in arrays.items() if isinstance(a, dict) or np.asarray(a).dtype.kind in "biuf"
    ]
    shapes = {name: _shape(arrays[name]) for name in source.chosen(numeric) if _shape(arrays[name])}
    if not shapes:
        remedy = "Save the measurements as one; or, in a data frame, name them with {columns}."
        raise source.error("It has no array of numbers.", remedy, columns=...)
    most = max(map(len, shapes.values()))
    if len(fitting := [name for name, shape in shapes.items() if len(shape) == most]) == 1:
        return fitting[0]
    found = listing(f"{name} {shape}" for name, shape in shapes.items())
    raise source.error(
        f"Its arrays of numbers are: {found}. Name one, as in {source.path.name}#{fitting[0]}."
    )


def _subjects_first(stack: np.ndarray, source: Source) -> np.ndarray:
    if stack.shape[1] not in stack.shape[::2]:
        raise source.error(f"The array has shape {stack.shape}; give (n, k, k) or (k, k, n).")
    first, last = stack.shape[1] == stack.shape[2], stack.shape[0] == stack.shape[1]
    if first and last:
        first, last = (
            np.allclose(stack, it, equal_nan=True) for it in (stack.mT, stack.swapaxes(0, 1))
        )
    if first == last:
        first = source.suffix in (".npy", ".npz")
        source.note(f"The subjects were taken along the {'first' if first else 'last'} axis.")
    return stack if first else np.moveaxis(stack, -1, 0)


def _with_nodes(stack: Any, shape: tuple[int, ...], lists: list[list[str]]) -> Any:
    """The matrices as data frames, if one list can name their nodes."""
    fitting = {tuple(it) for it in lists if (len(set(it)), len(it)) == shape[1:]}
    if len(fitting) != 1 or any(
        getattr(it, "shape", ()) != shape[1:] or hasattr(it, "axes") for it in stack
    ):
        return stack
    names = list(fitting.pop())
    return [pd.DataFrame(matrix, names, names, copy=False) for matrix in stack]


def _id_list(
    lists: dict[str, list[str]], text: list[str], shape: Any, id: str | None, source: Source
) -> str | None:
    """The list that is named, or holds the predictors' ids, or is the only one of n names."""
    n, known = shape[0], set(source.subjects)
    named = [list(lists)[k]] if id and (k := find(lists, id)) is not None else []
    distinct = [name for name, it in lists.items() if len(set(it)) == len(it)]
    own = [name for name in distinct if len(lists[name]) == n]
    # A list of another length may name the nodes or the times; or else it is the wrong one.
    fitting = [name for name in distinct if name in own or len(lists[name]) not in shape]
    shared = [name for name in fitting if _are_subjects(lists[name], known)]
    could_be_nodes = shape[1:] == (n, n)
    names = named or shared or [name for name in own if name in text and not could_be_nodes]
    unclear = names or [name for name in own if name in text or "".join(lists[name]).isdigit()]
    if id == "" or not unclear:
        return None
    if len({tuple(lists[name]) for name in names}) != 1:
        remedy = "Name the ids, as in {id}; an empty name pairs the subjects in order."
        raise source.error(f"The array {listing(unclear)} may hold its ids.", remedy, id=unclear[0])
    if len(lists[names[0]]) != n:
        raise source.error(
            f"The array {names[0]} has {len(lists[names[0]])} ids for {n} subjects. Save one id "
            "for each, in the order of the data."
        )
    if not named:
        source.note(f"Its ids were taken from the array {names[0]}.")
    return names[0]


def _are_subjects(values: list[str], known: set[str]) -> bool:
    if values[0] == "0":  # row numbers from 0 overlap with ids from 1
        return known.issuperset(values)
    return 2 * len(known.intersection(values)) > min(len(values), len(known))

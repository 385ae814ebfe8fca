"""Arrays of NumPy, MATLAB and R, and the lists beside them. Nothing is ever unpickled."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import find, label
from metricsdr.io.formats import conn, matlab, r
from metricsdr.io.source import Source

SUFFIXES = (".npy", ".npz", ".mat")


def holds_arrays(source: Source, stacked: bool) -> bool:
    """An R file has a table too, unless a matrix for each subject is due."""
    tabular = source.edges or source.value or source.edge_order
    return source.suffix in SUFFIXES or (source.suffix in r.SUFFIXES and stacked and not tabular)


def read_array(source: Source, id: str | None, stacked: bool) -> tuple[Any, list[str] | None]:
    """The data, a subject to each index of its first axis, and the ids if the file has any.

    `stacked` asks for a matrix for each subject. Labelled ones come as data frames.
    """
    arrays = _load(source)
    squares = [it for it in arrays.values() if it.ndim == 2 and it.shape[0] == it.shape[1]]
    if stacked and source.member is None and len(squares) == len(arrays) > 1:
        return squares, list(map(label, arrays))
    data = arrays.pop(_data_name(source, arrays))
    if data.ndim == 3 and stacked:
        data = _subjects_first(data, source)
    lists = {
        name: list(map(label, a.ravel())) for name, a in arrays.items() if 0 < a.size in a.shape
    }
    text = [name for name in lists if arrays[name].dtype.kind in "US"]
    ids = lists.pop(name) if (name := _id_list(lists, text, data.shape, id, source)) else None
    return _with_nodes(data, [lists[name] for name in text if name in lists]), ids


def lone_matrix(source: Source) -> Any:
    """The matrix in the file of one subject."""
    arrays = _load(source)
    data = arrays.pop(_data_name(source, arrays))
    text = [list(map(label, a.ravel())) for a in arrays.values() if a.dtype.kind in "US"]
    return _with_nodes(data[None], text)[0]


def _load(source: Source) -> dict[str, Any]:
    if source.suffix == ".mat":
        return conn.square(matlab.variables(source), source)
    if source.suffix in r.SUFFIXES:
        return r.arrays(source)
    remedy = "Save arrays of numbers or of str; objects could run code, and are never loaded."
    with source.opened_as("a NumPy file", remedy):
        if source.suffix == ".npy":
            return {"array": np.lib.format.open_memmap(source.path, mode="r")}
        with open(source.path, "rb") as file:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            return {name: np.asarray(archive[name]) for name in archive}


def _data_name(source: Source, arrays: dict[str, Any]) -> str:
    """The array that the user named, or the only one with the most axes."""
    shapes = {name: a.shape for name, a in arrays.items() if np.asarray(a).dtype.kind in "biuf"}
    most = max(map(len, shapes.values()), default=0)
    fitting = [name for name, shape in shapes.items() if len(shape) == most > 0]
    if (chosen := source.chosen(list(shapes))) or len(fitting) == 1:
        return chosen or fitting[0]
    found = listing(f"{name} {shape}" for name, shape in shapes.items()) or "none"
    example = next(iter(fitting), "name")
    raise source.error(f"Its arrays of numbers are: {found}. Name one, as in {source}#{example}.")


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


def _with_nodes(stack: Any, lists: list[list[str]]) -> Any:
    """The matrices as data frames, if one list can name their nodes."""
    fitting = {tuple(it) for it in lists if (len(set(it)), len(it)) == stack.shape[1:]}
    if len(fitting) != 1:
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

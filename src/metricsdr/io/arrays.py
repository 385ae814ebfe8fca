"""NumPy and MATLAB files. Nothing in them is ever unpickled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from metricsdr.core.errors import listing
from metricsdr.io.cells import label
from metricsdr.io.id_lists import id_list
from metricsdr.io.source import Source

ARRAYS = (".npy", ".npz", ".mat")


def read_array(
    source: Source, id: str | None, stacked: bool, subjects: Sequence[str] | None
) -> tuple[Any, list[str] | None]:
    """The data, a subject to each index of its first axis, and the ids if the file has any.

    `stacked` asks for a matrix for each subject. Labelled ones come as data frames.
    """
    arrays = _load(source)
    numeric = _numeric(arrays)
    matrices = [name for name in numeric if arrays[name].ndim == 2]
    if stacked and source.member is None and len(matrices) == len(arrays) > 1:
        return [arrays[name] for name in matrices], list(map(label, matrices))
    data = arrays.pop(_data_name(source, numeric, stacked))
    if stacked:
        data = _subjects_first(data, source)
    lists = {name: a.ravel() for name, a in arrays.items() if a.size in a.shape}
    name = id_list(lists, data.shape, id, subjects, source)
    ids = None if name is None else list(map(label, lists.pop(name)))
    nodes = [a for a in lists.values() if a.dtype.kind in "US" and a.shape == data.shape[-1:]]
    if stacked and len(nodes) == 1 and len(set(names := list(map(label, nodes[0])))) == len(names):
        return [pd.DataFrame(matrix, names, names, copy=False) for matrix in data], ids
    return data, ids


def read_lone_array(source: Source) -> np.ndarray:
    """The data in the file of one subject."""
    arrays = _load(source)
    return arrays[_data_name(source, _numeric(arrays), stacked=False)]


def _numeric(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: array for name, array in arrays.items() if array.dtype.kind in "biuf"}


def _load(source: Source) -> dict[str, np.ndarray]:
    if source.suffix == ".mat":
        return _matlab(source)
    remedy = "Save arrays of numbers or of str; objects could run code, and are never loaded"
    with source.opened_as("a NumPy file", remedy):
        if source.suffix == ".npy":
            return {"array": np.lib.format.open_memmap(source.path, mode="r")}
        with open(source.path, "rb") as file:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            return {name: np.asarray(archive[name]) for name in archive}


def _matlab(source: Source) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, matlab

    with source.opened_as("a MATLAB file"):
        if matlab.matfile_version(source.path)[0] == 2:
            raise source.error("It is in MATLAB's format 7.3. Save it with save(name, '-v7').")
        variables = loadmat(source.path, squeeze_me=True)
    return {name: _dense(value) for name, value in variables.items() if name[:2] != "__"}


def _dense(value: Any) -> np.ndarray:
    """Sparse matrices, and cell arrays of names or of equal matrices, as plain arrays."""
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    if array.dtype != object or array.ndim != 1:
        return array
    cells = list(map(_dense, array))
    if len({cell.shape for cell in cells}) != 1:
        return array
    return np.stack(cells, axis=-1 if cells[0].ndim == 2 else 0)


def _data_name(source: Source, arrays: dict[str, np.ndarray], stacked: bool) -> str:
    if chosen := source.chosen(list(arrays)):
        return chosen
    most = 3 if stacked else min(max((array.ndim for array in arrays.values()), default=0), 2)
    fitting = [name for name, array in arrays.items() if array.ndim == most > 0]
    if len(fitting) == 1:
        return fitting[0]
    found = listing(f"{name} {array.shape}" for name, array in arrays.items()) or "none"
    if fitting:
        raise source.error(
            f"Several arrays could be the response: {found}. Name one, as in {source}#{fitting[0]}."
        )
    wanted = "(n, k, k)" if stacked else "(n, m)"
    raise source.error(f"Expected an array of shape {wanted}. Its arrays of numbers: {found}.")


def _subjects_first(stack: np.ndarray, source: Source) -> np.ndarray:
    if stack.ndim != 3 or stack.shape[1] not in stack.shape[::2]:
        raise source.error(f"The array has shape {stack.shape}; give (n, k, k) or (k, k, n).")
    first, last = stack.shape[1] == stack.shape[2], stack.shape[0] == stack.shape[1]
    if first and last:
        first, last = np.allclose(stack, stack.mT), np.allclose(stack, stack.swapaxes(0, 1))
    if first == last:
        first = source.suffix != ".mat"
        source.note(f"The subjects were taken along the {'first' if first else 'last'} axis.")
    return stack if first else np.moveaxis(stack, -1, 0)

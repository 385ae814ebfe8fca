"""The layouts in which objects arrive: ragged lists, long tables and stacks of matrices."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from metricsdr.core.arrays import Floats, Rows, as_floats, rows_of_each, spans
from metricsdr.core.errors import InputError, listing
from metricsdr.core.frames import all_as_pandas
from metricsdr.core.ids import as_text, shown_ids
from metricsdr.core.memory import require_memory


def plain(data: Any) -> Any:
    """Other libraries' frames in pandas, and a sparse table as an array."""
    if not sparse.issparse(data):
        return all_as_pandas(data)
    require_memory(3.0 * np.prod(data.shape), "The sparse table, in full,", "Use fewer columns.")
    return data.toarray()


def each_subject(data: Any) -> list[Any]:
    if isinstance(data, pd.DataFrame):
        return list(data.to_numpy())
    return list(data.values() if isinstance(data, dict) else data)


def boxed(items: Sequence[Any]) -> np.ndarray:
    """An array with one entry for each item, whatever the items' shapes."""
    return np.fromiter(items, dtype=object, count=len(items))


def is_shared_row(data: Any) -> bool:
    """Whether this is one row for all subjects, and not a row for each."""
    if not hasattr(data, "__len__"):
        raise InputError(f"Expected a list of values, or one for each subject, not {data!r}.")
    return not isinstance(data, pd.DataFrame | dict) and np.ndim(next(iter(data), 0)) == 0


def number_rows(data: Any, what: str, subject: Callable[[int], str]) -> Floats | list[Floats]:
    """A row of numbers for each subject: an (n, m) array for a table, else a list."""
    if isinstance(data, pd.DataFrame | np.ndarray) and data.ndim == 2:
        return as_floats(data, what)
    rows = [as_floats(row, what) for row in each_subject(data)]
    for i, row in enumerate(rows):
        if row.ndim != 1:
            raise InputError(
                f"Expected a list of numbers for each subject in {what}, but {subject(i)} has "
                f"shape {row.shape}. Use Vectors for one number, or PointClouds for points."
            )
    return rows


def long_rows(table: pd.DataFrame, id: str, *columns: str | None) -> tuple[pd.Index, list[Any]]:
    """The ids of a long table, as first seen, and the rows of each: a slice or an array."""
    if absent := [name for name in (id, *columns) if name is not None and name not in table]:
        raise InputError(f"The table has no column {listing(absent)}, only {listing(table)}.")
    if len(column := table[id]) == 0:
        raise InputError("The table is empty; give a row for each measurement.")
    keys = column.cat.codes.to_numpy() if column.dtype == "category" else pd.factorize(column)[0]
    if keys.min() < 0:
        rows = listing(np.flatnonzero(keys < 0))
        raise InputError(f"Column {id} is empty in rows {rows} (from 0). Give each row an id.")
    # Most tables list each subject's rows together, and then need no sorting.
    starts = np.append(0, np.flatnonzero(keys[1:] != keys[:-1]) + 1)
    codes, found = pd.factorize(column.iloc[starts])
    ids = pd.Index(np.asarray(found), name=id)
    if len(ids) == len(starts):
        return ids, list(map(slice, starts, [*starts[1:], len(keys)]))
    return ids, rows_of_each(codes.repeat(np.diff(starts, append=len(keys))))


def empty_stack(n: int, k: int) -> Floats:
    require_memory(2 * n * k * k, f"{n:,} matrices of {k:,} × {k:,}", "Use fewer or smaller ones.")
    return np.zeros((n, k, k))


def matrix_stack(data: Any, subject: Callable[[int], str]) -> tuple[Floats, list[str] | None]:
    """An (n, k, k) array of our own and its labels. Labelled matrices are matched by label."""
    if isinstance(data, np.ndarray) and data.ndim == 3 and data.shape[1] == data.shape[2] > 0:
        stack = empty_stack(*data.shape[:2])
        stack[:] = as_floats(data, "the matrices")
        return stack, None
    matrices: list[Any] = [
        m if hasattr(m, "shape") else as_floats(m, "a matrix") for m in each_subject(data)
    ]
    for i, matrix in enumerate(matrices):
        if len(matrix.shape) != 2 or not matrix.shape[0] == matrix.shape[1] > 0:
            raise InputError(
                f"The matrix of {subject(i)} has shape {matrix.shape}. Give a square matrix for "
                "each subject, as a list or an array of shape (n, k, k)."
            )
    labels, k = _labels(matrices[0], subject(0)), matrices[0].shape[0]
    stack = empty_stack(len(matrices), k)
    for i, matrix in enumerate(matrices):
        if labels is not None or isinstance(matrix, pd.DataFrame):
            matrix = _by_label(matrix, labels, subject(i), subject(0))
        if matrix.shape[0] != k:
            raise InputError(
                f"The matrix of {subject(i)} has {matrix.shape[0]} rows, but that of {subject(0)} "
                f"has {k}. Give every subject the same rows."
            )
        stack[i] = as_floats(matrix.toarray() if sparse.issparse(matrix) else matrix, "a matrix")
    return stack, labels


def _axes(matrix: Any) -> list[pd.Index | None]:
    if not isinstance(matrix, pd.DataFrame):
        return [None, None]
    axes = shown_ids(matrix.index), shown_ids(matrix.columns)
    return [None if axis is None else as_text(axis) for axis in axes]


def _labels(matrix: Any, name: str) -> list[str] | None:
    rows, columns = _axes(matrix)
    labels = columns if rows is None else rows
    if labels is not None and labels.has_duplicates:
        repeated = listing(labels[labels.duplicated()])
        raise InputError(f"The matrix of {name} repeats the labels {repeated}. Make them unique.")
    return None if labels is None else list(labels)


def _by_label(matrix: Any, labels: list[str] | None, name: str, first: str) -> Any:
    own = _labels(matrix, name)
    if own is None and labels is None:
        return matrix
    if own is None or labels is None:
        raise InputError(f"Only one of {name} and {first} has labels. Label all matrices or none.")
    columns = _axes(matrix)[1]
    axes = pd.Index(own), pd.Index(own) if columns is None else columns
    for axis in axes:
        if len(axis) != len(labels) or set(axis) != set(labels):
            raise InputError(
                f"The matrix of {name} has [{listing(axis.difference(labels))}] where the rows of "
                f"{first} have [{listing(pd.Index(labels).difference(axis))}]. Give every matrix "
                "the same labels on both axes."
            )
    return matrix.to_numpy()[np.ix_(*(axis.get_indexer(labels) for axis in axes))]


def frobenius_features(stack: Floats, symmetric: bool) -> Floats:
    """Rows whose L2 distances are the matrices' Frobenius distances; half as long if symmetric."""
    k = stack.shape[1]
    flat = stack.reshape(len(stack), -1)
    if not symmetric:
        return flat
    positions, weights = _upper_triangle(k)
    features = flat.take(positions, axis=1)
    features *= weights
    return features


@lru_cache(maxsize=4)
def _upper_triangle(k: int) -> tuple[Rows, Floats]:
    rows, cols = np.triu_indices(k)
    return rows * k + cols, np.where(rows == cols, 1, np.sqrt(2))


def first_asymmetry(stack: Floats, tolerance: float) -> tuple[int, int, int] | None:
    """The first (matrix, row, column) that differs from its mirror, relative to that matrix."""
    for run in spans(len(stack), (1 << 16) // stack[0].size):
        part = stack[run]
        if not np.array_equal(part, part.mT):
            slack = tolerance * np.abs(part).max(axis=(1, 2), keepdims=True)
            if len(found := np.argwhere(np.abs(part - part.mT) > slack)):
                return run.start + int(found[0, 0]), int(found[0, 1]), int(found[0, 2])
    return None


def reordered(values: Floats, labels: list[str], wanted: list[str]) -> Floats:
    """Rows of numbers, or matrices, with their labels in the order of another response's."""
    if labels == wanted:
        return values
    if sorted(labels) != sorted(wanted):
        raise InputError(
            f"The two responses differ in the labels {listing(sorted({*labels} ^ {*wanted}))}. "
            "Build one response, and take subsets of it."
        )
    order = pd.Index(labels).get_indexer(wanted)
    return values[:, order] if values.ndim == 2 else values[:, order][:, :, order]

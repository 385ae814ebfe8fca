"""Matrices that are flattened to a row for each subject, as nilearn and FSLNets write them."""

from math import isqrt
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import listing
from metricsdr.io import formats
from metricsdr.io.cells import marks_of
from metricsdr.io.options import EDGE_ORDERS
from metricsdr.io.source import Source
from metricsdr.io.tables import Table, without_empty_rows
from metricsdr.spaces.edges import named_pairs
from metricsdr.spaces.layout import empty_stack


def bare_rows(source: Source) -> Floats | None:
    """The numbers of a file that has no header and no ids."""
    if source.edges or source.value or formats.is_stored(source):
        return None
    grid = formats.grid(source)
    if not all(map(marks_of, next(filter(None, grid.head)))):
        return None
    frame, mark = grid.body(0, ())
    frame = without_empty_rows(frame).dropna(axis=1, how="all")
    return Table(source, frame, mark).numbers(list(frame.columns))


def named_matrices(frame: pd.DataFrame, source: Source, unit_diagonal: bool) -> Any:
    """A labelled matrix for each row, if the columns name their pairs of nodes; else None."""
    if not (pairs := named_pairs(list(frame.columns))):
        return None
    codes, nodes = pd.factorize(np.ravel(list(pairs.values())))
    source.note(f"Its columns name the pairs of {len(nodes)} nodes, which settles their order.")
    if others := listing(name for name in frame if name not in pairs):
        source.note(f"The reader left out {others}, in whose names it found no pair of nodes.")
    source.use("edge_order")
    stack = _filled(frame[list(pairs)].to_numpy(), codes[::2], codes[1::2], unit_diagonal)
    return [pd.DataFrame(matrix, nodes, nodes, copy=False) for matrix in stack]


def matrices(rows: Floats, source: Source, unit_diagonal: bool) -> Floats:
    """An (n, k, k) stack. Without its diagonal, a covariance matrix is one of correlations."""
    n, m = rows.shape
    k, order = isqrt(m), EDGE_ORDERS.get(source.use("edge_order"), source.edge_order)
    if k * k == m > 1 and order in (None, "full"):
        stack = rows.reshape(n, k, k)
        if order or np.allclose(stack, stack.mT, equal_nan=True):
            return stack
    side = (isqrt(8 * m + 1) - 1) // 2  # of a triangle with m cells
    is_triangle = side * (side + 1) // 2 == m > 0
    if order is None and (is_triangle or k * k == m):
        raise source.error(
            f"It has a row of {m} numbers for each subject, in an unknown order.",
            "Give its first pairs, as in {edge_order}: 1-2,1-3,2-3 is nilearn's, R's upper.tri and "
            "MATLAB's triu; 1-2,1-3,1-4 is SciPy's, R's lower.tri and MATLAB's tril. With the "
            "diagonal they are 1-1,1-2,2-2 and 1-1,1-2,1-3. A whole matrix is full.",
            edge_order="1-2,1-3,2-3" if is_triangle else "full",
        )
    if order in (None, "full") or not is_triangle:
        raise source.error(
            f"Its rows have {m} numbers, which do not fill a matrix or its {order or 'triangle'}. "
            "Leave out any columns that are no edges."
        )
    pairs = next(pairs for pairs, name in EDGE_ORDERS.items() if name == order)
    source.note(f"Its numbers were taken for the pairs {pairs} and so on.")
    offset = int(not str(order).endswith("diagonal"))
    lower, size = "lower" in str(order), side + offset
    i, j = np.tril_indices(size, -offset) if lower else np.triu_indices(size, offset)
    return _filled(rows, i, j, unit_diagonal)


def _filled(rows: Floats, i: Rows, j: Rows, unit_diagonal: bool) -> Floats:
    """A pair that is listed one way holds both ways."""
    stack = empty_stack(len(rows), size := max(i.max(), j.max()) + 1)
    stack += unit_diagonal * np.eye(size)
    stack[:, j, i] = stack[:, i, j] = rows
    return stack

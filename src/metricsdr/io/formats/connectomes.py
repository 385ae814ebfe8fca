"""Matrices that are flattened to a row for each subject, as nilearn and FSLNets write them."""

from math import isqrt

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.io import formats
from metricsdr.io.cells import marks_of
from metricsdr.io.source import Source
from metricsdr.io.tables import Table, without_empty_rows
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


def matrices(rows: Floats, source: Source, unit_diagonal: bool) -> Floats:
    """An (n, k, k) stack. Without its diagonal, a covariance matrix is one of correlations."""
    n, m = rows.shape
    k, order = isqrt(m), source.edge_order
    if k * k == m > 1 and order in (None, "full"):
        stack = rows.reshape(n, k, k)
        if order or np.allclose(stack, stack.mT, equal_nan=True):
            return stack
    side = (isqrt(8 * m + 1) - 1) // 2  # of a triangle with m cells
    is_triangle = side * (side + 1) // 2 == m
    if order is None and (is_triangle or k * k == m):
        raise source.error(
            f"It has a row of {m} numbers for each subject, in an unknown order.",
            "Say which part of a matrix a row lists, row by row, as in {edge_order}: lower "
            "(nilearn), upper (SciPy), lower-diagonal, upper-diagonal or full.",
            edge_order="lower" if is_triangle else "full",
        )
    if order in (None, "full") or not is_triangle:
        raise source.error(
            f"Its rows have {m} numbers, which do not fill a matrix or its {order or 'triangle'}. "
            "Leave out any columns that are no edges."
        )
    offset = not str(order).endswith("diagonal")
    stack = empty_stack(n, side + offset)
    stack += unit_diagonal * np.eye(side + offset)
    i, j = (
        np.tril_indices(side + offset, -offset)
        if "lower" in str(order)
        else np.triu_indices(side + offset, offset)
    )
    stack[:, i, j] = stack[:, j, i] = rows
    return stack

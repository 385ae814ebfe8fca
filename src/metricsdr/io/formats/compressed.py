"""Sparse matrices. SciPy's compiled code trusts a compressed one's indices, and a file may lie."""

from typing import Any

import numpy as np
from scipy import sparse

from metricsdr.core.arrays import Floats
from metricsdr.core.memory import require_memory


def from_entries(values: Any, rows: Any, columns: Any, shape: Any) -> Floats:
    height, width = map(int, shape)
    require_memory(3 * height * width, f"A matrix of {height:,} × {width:,}", "Use a smaller one.")
    return sparse.coo_array((values, (rows, columns)), (height, width), float).toarray()


def from_columns(values: Any, rows: Any, starts: Any, shape: Any) -> Floats:
    """`starts` has the position of each column's first entry, and then their number."""
    counts, rows = np.diff(np.array(starts, float)).astype(np.int64), np.asarray(rows, np.int64)
    if len(counts) != shape[1] or starts[0] or (counts < 0).any() or starts[-1] > len(rows):
        raise ValueError("its index pointers do not fit its entries")
    columns = np.repeat(np.arange(len(counts)), counts)
    if ((rows := rows[: len(columns)]) >= shape[0]).any():
        raise ValueError(f"it has the index {rows.max()} on an axis of length {shape[0]}")
    return from_entries(values[: len(rows)], rows, columns, shape)


def from_scipy(stored: dict[str, Any]) -> Floats:
    """What save_npz writes, by columns or by rows."""
    turn = {b"csc": 1, b"csr": -1}[stored["format"].item()]
    matrix = from_columns(
        stored["data"], stored["indices"], stored["indptr"], stored["shape"][::turn]
    )
    return matrix if turn == 1 else matrix.T

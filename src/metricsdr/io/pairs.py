"""Distances as a list of pairs, as mothur's column format and melted matrices have them."""

import numpy as np
import pandas as pd

from metricsdr.core.memory import require_memory
from metricsdr.io.cells import labels, marks_of, number
from metricsdr.io.formats import Grid
from metricsdr.io.source import Source
from metricsdr.io.tables import Table, without_empty_rows

_MOST_ROWS_OF_A_MATRIX = 4  # that has three columns


def is_pairs(head: list[list[str]]) -> bool:
    rows = [row for row in head if len(row) > 1]
    if {len(row) for row in rows} != {3}:
        return False
    return len(rows) > _MOST_ROWS_OF_A_MATRIX or (
        number(rows[-1][1]) is None and not marks_of(rows[-1][1])
    )


def distances(grid: Grid, source: Source) -> pd.DataFrame:
    start = next((k for k, row in enumerate(grid.head) if len(row) == 3 and marks_of(row[2])), 0)
    frame, mark = grid.body(start, {0, 1})
    frame = without_empty_rows(frame.iloc[:, :3]).set_axis(["1", "2", "3"], axis=1)
    return from_columns(Table(source, frame, mark), ["1", "2"], "3")


def from_columns(table: Table, ends: list[str], value: str) -> pd.DataFrame:
    """A pair that is not listed either way stays missing."""
    codes, names = pd.factorize(np.column_stack([labels(table[end]) for end in ends]).ravel())
    pairs, values = codes.reshape(-1, len(ends)), table.values(value)
    if (
        len(ends) != 2
        or (faulty := pd.DataFrame(pairs).duplicated() | (pairs < 0).any(axis=1)).any()
    ):
        line = table.frame.index[0 if len(ends) != 2 else faulty.argmax()]
        raise table.source.error(
            f"Line {line} lacks one of two names, or repeats a pair. Correct it."
        )
    require_memory(3 * len(names) ** 2, f"A matrix of {len(names):,} subjects", "Use fewer.")
    D = np.where(np.eye(len(names), dtype=bool), 0, np.nan)
    D[pairs[:, 1], pairs[:, 0]] = values
    D[pairs[:, 0], pairs[:, 1]] = values
    return pd.DataFrame(D, list(names), list(names))

"""Statistics that pool several subjects, so that a fitted model holds nobody's own values.

`subjects` has a code for each row. Rows with one code are one person, and count once.
"""

import numpy as np
from scipy import sparse

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel

FEWEST = 5  # subjects: the usual threshold of statistical disclosure control


def pool_size(subjects: Rows) -> int:
    """Under five only in a fit that cannot be saved, such as a fold's."""
    return min(FEWEST, int(np.count_nonzero(np.bincount(subjects))))


def pools(values: Floats, subjects: Rows) -> Rows:
    """Sets of rows with neighbouring values and different subjects, the highest values last."""
    downwards = np.argsort(-values, kind="stable")
    return _dealt(downwards, subjects, pool_size(subjects))[::-1]


@kernel()
def _dealt(order: Rows, subjects: Rows, size: int) -> Rows:
    rows, last_pool = np.empty(len(order), np.intp), np.full(subjects.max() + 1, -1)
    count = 0
    for row in order:
        if last_pool[subjects[row]] < count // size:
            last_pool[subjects[row]], rows[count] = count // size, row
            count += 1
    return rows[: count - count % size].reshape(-1, size)


def pooled(values: Floats, subjects: Rows) -> Floats:
    """The means of the `pools`, in rising order: microaggregated values."""
    return values[pools(values, subjects)].mean(axis=1)


def highest(columns: Floats, subjects: Rows) -> Floats:
    """In place of each column's maximum, the mean of the five highest subjects' maxima."""
    left, tops = columns.T.copy().reshape(-1, len(columns)), []
    for _ in range(pool_size(subjects)):
        tops.append(left.max(axis=1))
        left[subjects[left.argmax(axis=1), None] == subjects] = -np.inf
    return np.mean(tops, axis=0).reshape(columns.shape[1:])


def count_subjects(marked: np.ndarray | sparse.spmatrix, subjects: Rows) -> Rows:
    """For each column, how many subjects have a marked row."""
    n = len(subjects)
    members = sparse.csr_array((np.ones(n, dtype=np.float32), (subjects, np.arange(n))))
    return np.asarray(((members @ marked) > 0).sum(axis=0)).ravel()


def count_unusual(columns: Floats, subjects: Rows) -> Rows:
    """For each column, how many subjects are off its median. It is few only if most share that."""
    return count_subjects(columns != np.quantile(columns, 0.5, axis=0, method="lower"), subjects)

"""PHYLIP's distance matrices: the number of samples, then each one's name and distances."""

import numpy as np
import pandas as pd

from metricsdr.io.source import Source
from metricsdr.io.text import read_text


def is_phylip(head: list[list[str]]) -> bool:
    """A bare triangle starts with one number too, but that is 0."""
    first = [cell for cell in next(filter(None, head)) if cell]
    return len(first) == 1 and first[0].isdecimal() and int(first[0]) > 1


def distances(source: Source) -> pd.DataFrame:
    """Square, or either triangle with or without its diagonal. Rows may run over several lines."""
    with source.opened_as("a PHYLIP matrix"):
        count, first, *rest = filter(None, map(str.split, read_text(source).splitlines()))
        n, words = int(count[0]), [word for line in (first, *rest) for word in line]
    triangle = len(words) - n - n * (n - 1) // 2  # how many are on the diagonal
    if len(words) != n + n * n and triangle not in (0, n):
        raise source.error(
            f"It has {len(words) - n:,} cells beside {n} names, which is no square or triangle. "
            "Check the first line, and write the names without spaces."
        )
    filled = np.ones((n, n), bool)
    if len(words) != n + n * n:
        filled = np.tril(filled, -(triangle == 0))
        filled = filled if len(first) == 1 + filled[0].sum() else filled.T
    starts = np.arange(n) + np.append(0, filled.sum(axis=1).cumsum()[:-1])
    D, names = np.zeros((n, n)), [words[start] for start in starts]
    with source.opened_as("a PHYLIP matrix"):
        D[filled] = np.delete(np.array(words, object), starts).astype(float)
    return pd.DataFrame(np.where(filled, D, D.T), names, names)

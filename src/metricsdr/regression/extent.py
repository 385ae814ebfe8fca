"""Which rows lie far outside the training data."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.columns import is_graded
from metricsdr.core.errors import listing
from metricsdr.core.ids import subject_name
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.pooling import highest

# Of a predictor's range, or of the largest distance, as the five most extreme subjects give them.
_MARGIN = 0.75
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Extent:
    """A row is outside if a predictor is, or if their combination is.

    The combination is judged by the Mahalanobis distance of the inputs `columns`, whose square is
    ‖u‖² / ridge − ‖u @ axes‖².
    """

    low: Floats
    high: Floats
    inputs: Inputs
    columns: Rows
    axes: Floats
    ridge: float
    limit: float

    @classmethod
    def of(cls, X: Floats, subjects: Rows) -> Self:
        inputs, graded = Inputs.of(X, subjects), is_graded(X)
        low = np.where(graded, -highest(-X, subjects), X.min(axis=0))
        high = np.where(graded, highest(X, subjects), X.max(axis=0))
        # With few subjects the two pools lie close together, and their range says little.
        margin = _MARGIN * np.maximum(high - low, 4 * X.std(axis=0) * graded) + 1e-12 * np.abs(low)
        U = inputs.apply(X)
        # A rare level is far from all the others, and would hide what else is.
        columns = inputs.symmetric[is_graded(U)[inputs.symmetric]]
        sample = U[evenly(np.arange(len(U)), _MOST_ROWS)][:, columns]
        n, ridge = len(sample), 1e-3 + (len(columns) / len(sample)) ** 2
        _, singular, right = np.linalg.svd(sample, full_matrices=False)
        axes = right.T * np.sqrt(1 / ridge - 1 / (singular**2 / n + ridge))
        farthest = float(highest(_squares(U[:, columns], axes, ridge), subjects))
        left_out = farthest / max(1 - farthest / n, 1 / n)  # as if it were a new row
        limit = float((1 + _MARGIN) ** 2 * left_out)
        return cls(low - margin, high + margin, inputs, columns, axes, ridge, limit)

    def outside(self, X: Floats) -> np.ndarray:
        X = X[:, : len(self.low)]  # without any objects' parts
        squares = _squares(self.inputs.apply(X)[:, self.columns], self.axes, self.ridge)
        return ((self.low > X) | (self.high < X)).any(axis=1) | (squares > self.limit)


def warn_of_outside(outside: np.ndarray, ids: Any, depth: int = 3) -> np.ndarray:
    if outside.any():
        names = listing((subject_name(ids, row) for row in np.flatnonzero(outside).tolist()), 3)
        warnings.warn(
            f"The predictors of {names} are far outside the training data, so their predictions "
            "are guesses. Check the values and their units.",
            stacklevel=depth,
        )
    return outside


def _squares(U: Floats, axes: Floats, ridge: float) -> Floats:
    return (U**2).sum(axis=1) / ridge - ((U @ axes) ** 2).sum(axis=1)

"""What the learners see of the predictors: standard scores, symmetric versions, and indices."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import qr
from sklearn.base import clone

from metricsdr.core.arrays import SMALLEST, Floats, Rows, evenly
from metricsdr.core.columns import varies
from metricsdr.core.errors import InputError, NoEvidenceWarning
from metricsdr.learners.pooling import highest, pooled

_ROWS_FOR_TRANSFORM = 1000
LEAST_GAIN = 0.06  # in log likelihood for each row; a gamma variable of shape 6 is just below it
_CHANCE_GAIN = 3.0
_MOST_COLUMNS_FOR_INDICES, _ROWS_A_COLUMN, _ROWS_FOR_INDICES, _AXES_FOR_INDICES = 60, 4, 20_000, 6
_FARTHEST = 1e6  # standard deviations; beyond it, squares and single precision could overflow


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns `varying` of X, then asinh((x − origin) / unit) of the columns `skewed`.

    With an origin of 0 and a small unit that is the logarithm, but it is finite for any x. These
    plain inputs are standardised, and then come their products with `directions`, the indices.
    The last `n_parts` columns of X are objects' parts, which follow as they are.
    """

    varying: Rows
    skewed: Rows
    origin: Floats
    unit: Floats
    mean: Floats
    scale: Floats
    directions: Floats
    n_parts: int = 0

    @classmethod
    def of(cls, X: Floats, subjects: Rows | None = None, n_parts: int = 0) -> Self:
        varying = np.flatnonzero(varies(X[:, : X.shape[1] - n_parts]))
        rows = evenly(np.arange(len(X)), _ROWS_FOR_TRANSFORM)
        whose = rows if subjects is None else subjects[rows]
        found = {j: pair for j in varying if (pair := _symmetrising(X[rows, j], whose))}
        skewed = np.array(list(found), dtype=np.intp)
        origin, unit = np.reshape(list(found.values()), (-1, 2)).T
        columns = _columns(X, varying, skewed, origin, unit)
        mean, scale = columns.mean(axis=0), columns.std(axis=0)
        return cls(varying, skewed, origin, unit, mean, scale, np.zeros((len(mean), 0)), n_parts)

    def with_indices(self, X: Floats, Y: Floats, reducer: Any) -> Self:
        """Add the directions that a linear reducer finds, on each scale of the predictors."""
        rows = evenly(np.arange(len(X)), _ROWS_FOR_INDICES)
        U, directions = self.apply(X[rows]), [self.directions]
        if 1 < len(self.varying) <= min(_MOST_COLUMNS_FOR_INDICES, len(X) / _ROWS_A_COLUMN):
            for columns in [self.as_given, self.symmetric][: 1 + bool(len(self.skewed))]:
                columns = columns[_independent(U[:, columns])]
                # Where there are none to find, the other inputs must serve.
                with (
                    suppress(InputError),
                    warnings.catch_warnings(action="ignore", category=NoEvidenceWarning),
                ):
                    fit = clone(reducer).fit(U[:, columns], Y[rows, :_AXES_FOR_INDICES])
                    directions.append(np.eye(self.n_plain)[:, columns] @ fit.components_.T)
        return replace(self, directions=np.hstack(directions))

    def apply(self, X: Floats) -> Floats:
        columns = _columns(X, self.varying, self.skewed, self.origin, self.unit)
        plain = ((columns - self.mean) / self.scale).clip(-_FARTHEST, _FARTHEST)
        return np.hstack([plain, plain @ self.directions, X[:, X.shape[1] - self.n_parts :]])

    @property
    def n_plain(self) -> int:
        return len(self.mean)

    @property
    def n_narrow(self) -> int:
        """The plain inputs and the indices."""
        return self.n_plain + self.directions.shape[1]

    @property
    def parts(self) -> Rows:
        return self.n_narrow + np.arange(self.n_parts)

    @property
    def as_given(self) -> Rows:
        """An input for each predictor, on its own scale."""
        return np.arange(len(self.varying))

    @property
    def symmetric(self) -> Rows:
        """An input for each predictor, transformed if it is skewed."""
        columns = self.as_given
        columns[np.isin(self.varying, self.skewed)] = len(columns) + np.arange(len(self.skewed))
        return columns


def _columns(X: Floats, varying: Rows, skewed: Rows, origin: Floats, unit: Floats) -> Floats:
    return np.hstack([X[:, varying], np.arcsinh((X[:, skewed] - origin) / unit)])


def _independent(columns: Floats) -> Rows:
    triangle, pivots = qr(columns, mode="r", pivoting=True)
    sizes = np.abs(triangle.diagonal())
    return np.sort(pivots[sizes > 1e-4 * sizes[0]])


def _symmetrising(x: Floats, subjects: Rows) -> tuple[float, float] | None:
    """The origin and unit under which x is likeliest to be normal, if clearly likelier than now."""
    if len(np.unique(x)) < 5 or len(values := np.unique(means := pooled(x, subjects))) < 2:
        return None
    origins = np.array([0.0, -highest(-x, subjects), values[-1], np.median(means)])
    gaps = np.abs(values - origins[:, None])
    units = np.array([np.quantile(gap[gap > 0], [0.02, 0.15, 0.5]) for gap in gaps])
    units[0, 0] /= 1 if x.min() <= 0 else 10
    origins, units = origins.repeat(3)[:, None], units.reshape(-1, 1)
    spreads = np.maximum(np.arcsinh((x - origins) / units).std(axis=1), SMALLEST)
    log_slopes = -np.log(np.hypot(x - origins, units)).mean(axis=1)
    gains = np.log(x.std() / spreads) + log_slopes
    best = gains.argmax()
    if gains[best] < LEAST_GAIN + _CHANCE_GAIN / len(x):
        return None
    return float(origins[best, 0]), float(units[best, 0])

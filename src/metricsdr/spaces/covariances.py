"""Covariance and correlation matrices."""

from contextlib import suppress
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, require_finite
from metricsdr.core.errors import InputError
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.covariance_metrics import (
    AffineInvariant,
    Bures,
    CovarianceMetric,
    Frobenius,
    LogEuclidean,
)
from metricsdr.spaces.layout import first_asymmetry, matrix_stack, reordered

# Of a matrix's size: what single precision can leave.
_ROUNDING = 1e-6


class Covariances(Response):
    """Symmetric positive (semi)definite matrices: an (n, k, k) array or labelled data frames."""

    metrics = (LogEuclidean(), AffineInvariant(), Bures(), Frobenius())
    metric: CovarianceMetric
    variables: list[str]

    def __init__(
        self, data: Any, *, metric: str | Metric = "log-euclidean", ids: Any = None
    ) -> None:
        self._identify(data, ids)
        matrices, labels = matrix_stack(data, self.subject)
        self.variables = labels or [str(k) for k in range(matrices.shape[1])]
        require_finite(matrices, self._entry)
        if unequal := first_asymmetry(matrices, _ROUNDING):
            i, a, b = unequal
            raise InputError(
                f"{self._entry(i, a, b)} is {matrices[i, a, b]:g} but its mirror image is "
                f"{matrices[i, b, a]:g}. A covariance matrix is symmetric: fill both triangles "
                "alike, or use Networks."
            )
        matrices = (matrices + matrices.mT) / 2
        self._require_semidefinite(matrices)
        self._hold(matrices, metric)

    def _require_semidefinite(self, matrices: Floats) -> None:
        with suppress(np.linalg.LinAlgError):
            np.linalg.cholesky(matrices)  # far cheaper than eigenvalues, and usually enough
            return
        values = np.linalg.eigvalsh(matrices)
        if (negative := values[:, 0] < -_ROUNDING * values[:, -1]).any():
            i = int(negative.argmax())
            raise InputError(
                f"The matrix of {self.subject(i)} has the negative eigenvalue {values[i, 0]:g}, so "
                "it is no covariance matrix. Check its diagonal and rounding, or use Networks."
            )

    def _entry(self, row: int, a: int, b: int) -> str:
        return f"Entry ({self.variables[a]}, {self.variables[b]}) of {self.subject(row)}"

    def means(self, weights: Floats) -> Self:
        means = self.metric.means(self.values, weights)
        return self._like((means + means.mT) / 2)

    def _in_our_layout(self, other: Self) -> Floats:
        return reordered(other.values, other.variables, self.variables)

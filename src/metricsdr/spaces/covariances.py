"""Covariance and correlation matrices."""

from contextlib import suppress
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, require_finite
from metricsdr.core.errors import InputError, Option
from metricsdr.spaces.base import Metric
from metricsdr.spaces.covariance_metrics import (
    AffineInvariant,
    Bures,
    CovarianceMetric,
    Frobenius,
    LogEuclidean,
)
from metricsdr.spaces.layout import first_asymmetry, matrix_stack
from metricsdr.spaces.matrices import Matrices
from metricsdr.spaces.parts import Parts

# Of a matrix's size: what single precision can leave.
_ROUNDING = 1e-6


class Covariances(Matrices):
    """A covariance or correlation matrix for each subject.

    Parameters
    ----------
    data : array of shape (n, k, k), or a sequence or dict of matrices
        Symmetric and positive semidefinite. Data frames are matched by their labels.
    metric : {"log-euclidean", "affine-invariant", "bures", "frobenius"} or Metric
        The first two need full rank.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Attributes
    ----------
    variables : list of str
        The names of the rows and columns.

    Examples
    --------
    >>> ms.Covariances([np.eye(2), [[2, 1], [1, 2]]])
    Covariances(2 subjects, metric='log-euclidean')
    """

    metrics = (LogEuclidean(), AffineInvariant(), Bures(), Frobenius())
    metric: CovarianceMetric
    noun = "covariance matrices"
    name = "Covariance"
    picture = "matrices"
    part_nouns = ("entry",)

    def __init__(
        self, data: Any, *, metric: str | Metric = "log-euclidean", ids: Any = None
    ) -> None:
        data = self._identify(data, ids)
        matrices, labels = matrix_stack(data, self.subject)
        self.nodes = labels or [str(k) for k in range(matrices.shape[1])]
        require_finite(matrices, self._entry)
        if unequal := first_asymmetry(matrices, _ROUNDING):
            i, a, b = unequal
            raise InputError(
                f"{self._entry(i, a, b)} is {matrices[i, a, b]:g} but its mirror image is "
                f"{matrices[i, b, a]:g}. A covariance matrix is symmetric: fill both triangles "
                "alike, or use Networks (",
                Option("kind", "network"),
                " for a file).",
            )
        matrices = (matrices + matrices.mT) / 2
        self._require_semidefinite(matrices)
        self._store(matrices, metric)

    def _require_semidefinite(self, matrices: Floats) -> None:
        with suppress(np.linalg.LinAlgError):
            np.linalg.cholesky(matrices)  # far cheaper than eigenvalues, and usually enough
            return
        values = np.linalg.eigvalsh(matrices)
        if (negative := values[:, 0] < -_ROUNDING * values[:, -1]).any():
            i = int(negative.argmax())
            raise InputError(
                f"The matrix of {self.subject(i)} has the negative eigenvalue {values[i, 0]:g}, so "
                "it is no covariance matrix. Check its diagonal and rounding, or use Networks (",
                Option("kind", "network"),
                " for a file).",
            )

    def _entry(self, row: int, a: int, b: int) -> str:
        return f"Entry ({self.nodes[a]}, {self.nodes[b]}) of {self.subject(row)}"

    def means(self, weights: Floats) -> Self:
        means = self.metric.means(self.values, weights)
        return self._like((means + means.mT) / 2)

    @property
    def variables(self) -> list[str]:
        """The names of the rows and columns."""
        return self.nodes

    def _parts(self, noun: str) -> Parts:
        return self._entries(np.tri(len(self.nodes), dtype=bool).T, noun, "×")

    def _summaries(self) -> dict[str, Floats]:
        matrices, k, tiny = self.values, len(self.nodes), np.finfo(float).tiny
        variances = np.einsum("nii->ni", matrices)
        inverse = np.where(variances > 0, np.maximum(variances, tiny) ** -0.5, 0)
        total = np.einsum("ni,nij,nj->n", inverse, matrices, inverse) - (variances > 0).sum(axis=1)
        largest = np.linalg.eigvalsh(matrices)[:, -1]
        return {
            "Total variance": variances.sum(axis=1),
            "Mean correlation": total / max(k * (k - 1), 1),
            "Share of the first component": largest / np.maximum(variances.sum(axis=1), tiny),
        }

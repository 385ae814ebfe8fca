"""Steps of linear algebra that several methods share."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows

_ALIASED = 1e-4  # a smaller residual would make the covariance singular to whiten


def projected_off(columns: Floats, basis: Floats) -> Floats:
    """The residuals of a regression on the orthonormal columns of `basis`."""
    return columns - basis @ (basis.T @ columns)


def nearest_orthonormal(matrices: Floats) -> Floats:
    """The polar factor of each. That of AᵀB is the rotation that takes A nearest to B."""
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    return left @ right


def descending_eigh(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def inverse_root(covariance: Floats, least: float = 1e-12) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(np.maximum(values, least)) @ vectors.T


def unaliased(X: Floats, columns: Rows) -> Rows:
    """The columns, less those that are constant or are combinations of earlier ones."""
    kept: list[int] = []
    basis = np.zeros((len(X), 0))
    for column in columns[np.ptp(X[:, columns], axis=0) > 0]:
        centred = X[:, column] - X[:, column].mean()
        left = projected_off(centred, basis)
        if (size := np.linalg.norm(left)) > _ALIASED * np.linalg.norm(centred):
            kept.append(column)
            basis = np.column_stack([basis, left / size])
    return np.array(kept, dtype=np.intp)

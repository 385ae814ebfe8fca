"""What a shorter recording would have given: a block of readings, or a scan's matrix."""

import numpy as np
from scipy.linalg import solve_triangular

from metricsdr.core.arrays import Floats

_SURE = 3.0  # standard errors. Mistaking independent values for a series does no harm.

BLOCKS = (
    "Neighbouring values are alike, as a device's readings are, so each subsample is one stretch "
    "of them. If fewer values do not mean a shorter time, sort each subject's values."
)


def are_series(samples: list[Floats]) -> bool:
    """Whether neighbouring values are alike, by their pooled correlation at lag 1."""
    centred = [sample - sample.mean() for sample in samples if not _is_sorted(sample)]
    total = sum(len(y) * (y[1:] @ y[:-1]) / (y @ y) for y in centred)
    return bool(total > _SURE * np.sqrt(sum(map(len, centred))))


def _is_sorted(sample: Floats) -> bool:
    return bool((sample[1:] >= sample[:-1]).all() or (sample[1:] <= sample[:-1]).all())


def block(series: Floats, size: int, rng: np.random.Generator) -> Floats:
    """`size` consecutive readings.

    A short record is the start of a long one if wear ended early, and any stretch of it if the rest
    was lost. A sensor's first day is unlike its others, so each case gets half of the draws.
    """
    if _is_sorted(series):  # its order is not that of time
        return rng.choice(np.sort(series), size, replace=False)
    start = rng.integers(2) * rng.integers(len(series) - size + 1)
    return series[start : start + size]


def shorter_scan(matrix: Floats, size: int, fewer: int, rng: np.random.Generator) -> Floats:
    """The covariance of `fewer` of the `size` independent normal points that gave this matrix.

    Given their covariance AAᵀ, the points are A times a random orthonormal frame, whatever the true
    covariance is. So a Wishart matrix becomes exactly a Wishart matrix of fewer degrees of freedom.
    """
    if fewer == size:
        return matrix
    values, vectors = np.linalg.eigh(matrix)
    # The symmetric root has no signs or rotations for rounding to choose.
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    if size <= len(matrix):
        root = root @ vectors[:, 1 - size :]
    kept, rest = (_wishart_root(root.shape[1], count, rng) for count in (fewer - 1, size - fewer))
    whole = np.linalg.cholesky(kept @ kept.T + rest @ rest.T)
    points = root @ solve_triangular(whole, kept, lower=True)
    return points @ points.T * (size - 1) / (fewer - 1)


def _wishart_root(k: int, count: int, rng: np.random.Generator) -> Floats:
    """A root of the sum of squares of `count` standard normal points, by Bartlett's theorem."""
    root = np.tril(rng.normal(size=(k, rank := min(k, count))), -1)
    np.fill_diagonal(root, np.sqrt(rng.chisquare(count - np.arange(rank))))
    return root


def correlations(covariances: Floats) -> Floats:
    scales = np.einsum("nii->ni", covariances) ** -0.5
    return covariances * (scales[:, :, None] * scales[:, None])

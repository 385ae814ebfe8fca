"""The singular values of many square matrices: the inner loop of two covariance metrics."""

import numpy as np

from metricsdr.core.arrays import Floats, spans
from metricsdr.core.compiled import kernel

_LARGEST_FOR_JACOBI = 24
_BATCH = 64


def squared_singular_values(matrices: Floats) -> Floats:
    """Shape (count, k), in no order. The small ones keep their accuracy."""
    if matrices.shape[1] > _LARGEST_FOR_JACOBI:
        values = np.linalg.eigvalsh(matrices @ matrices.mT)
        if (lost := values[:, 0] < 1e-6 * values[:, -1]).any():
            values[lost] = np.linalg.svdvals(matrices[lost]) ** 2
        return values
    values = np.empty(matrices.shape[:2])
    for run in spans(len(matrices), _BATCH):
        unit = np.abs(matrices[run]).max(axis=(1, 2)) + 1e-300  # fourth powers must stay in range
        rows = np.divide(matrices[run].transpose(1, 2, 0), unit, order="C")
        _orthogonalise(rows, np.einsum("ijb,ijb->ib", rows, rows), np.empty((3, rows.shape[2])))
        values[run] = np.einsum("ijb,ijb->bi", rows, rows) * unit[:, None] ** 2
    return values


@kernel(error_model="numpy", fastmath={"contract"})
def _orthogonalise(rows: Floats, norms: Floats, scratch: Floats) -> None:
    """One-sided Jacobi: rotate pairs of rows until all are orthogonal.

    The last axis runs over the matrices, so every loop vectorises; LAPACK does one at a time.
    """
    k, count = len(rows), rows.shape[2]
    inner, cosine, sine = scratch[0], scratch[1], scratch[2]
    for _ in range(40):
        unfinished = 0
        for p in range(k):
            for q in range(p):
                inner[:] = 0
                for j in range(k):
                    for b in range(count):
                        inner[b] += rows[p, j, b] * rows[q, j, b]
                first, second = norms[p], norms[q]
                for b in range(count):
                    # Convergence is quadratic, so this sweep finishes what is this near.
                    unfinished += inner[b] ** 2 > 1e-14 * abs(first[b] * second[b]) + 1e-60
                    half = (second[b] - first[b]) / 2
                    reach = half + np.copysign(np.sqrt(half * half + inner[b] ** 2) + 1e-300, half)
                    sine[b] = inner[b] / reach
                for b in range(count):
                    first[b] -= sine[b] * inner[b]
                    second[b] += sine[b] * inner[b]
                for b in range(count):
                    cosine[b] = 1 / np.sqrt(1 + sine[b] * sine[b])
                    sine[b] *= cosine[b]
                for j in range(k):
                    upper, lower = rows[p, j], rows[q, j]
                    for b in range(count):
                        x, y = upper[b], lower[b]
                        upper[b] = cosine[b] * x - sine[b] * y
                        lower[b] = sine[b] * x + cosine[b] * y
        if not unfinished:
            return

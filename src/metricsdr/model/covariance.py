"""The working covariance of the rows, as the steps that whiten it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats

Step = tuple[Any, Floats]  # orthonormal columns U, dense or sparse, and v, of I + U·diag(v)·Uᵀ


@dataclass(frozen=True, eq=False)
class Covariance:
    """V = (WᵀW)⁻¹, in units of the noise's variance. W takes each step in turn."""

    steps: list[Step]

    def whiten(self, columns: Floats) -> Floats:
        return _raised(self.steps, columns, -0.5)

    def transposed(self, weights: Floats) -> Floats:
        """Weights on the rows that give the same sums as these do on the whitened rows."""
        return _raised(self.steps[::-1], weights, -0.5)

    def dual(self, weights: Floats) -> Floats:
        """The inverse of `transposed`. A column's squared length is the variance of its sum."""
        return _raised(self.steps, weights, 0.5)


def _raised(steps: list[Step], columns: Floats, power: float) -> Floats:
    for basis, variances in steps:
        change = np.expm1(power * np.log1p(variances))[:, None]
        columns = columns + basis @ (change * (basis.T @ columns))
    return columns

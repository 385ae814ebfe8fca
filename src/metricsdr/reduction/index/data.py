"""What an index model is fitted to."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.reduction.index import constants as c


@dataclass(frozen=True)
class IndexData:
    """Whitened predictors and response scores, a row for each subject.

    `precision` is the inverse of the predictors' correlation matrix, so bᵀ·precision·b is the sum
    of the squared standardised loadings of a direction b. The rest are settings: the least noise
    of any score, the least deviance that a variate must gain, and the link's terms (`Smoother`).
    """

    Z: Floats
    scores: Floats
    precision: Floats
    noise_floor: float = field(default_factory=lambda: c.NOISE_FLOOR)
    least_gain: float = c.LEAST_VARIATE_GAIN
    quadratic: bool = False
    n_local: int = 0  # the last scores, which are of minor axes and parts

    def take(self, rows: Rows) -> Self:
        return replace(self, Z=self.Z[rows], scores=self.scores[rows])

    def thinned(self, most: int) -> Self:
        return self.take(evenly(np.arange(len(self.Z)), most))

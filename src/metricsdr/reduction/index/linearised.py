"""MetricSDR's directions in a resample, to first order in how often each subject was drawn."""

from dataclasses import dataclass, replace

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.linear import inverse_root, nearest_orthonormal
from metricsdr.reduction.index.constants import LINEAR_RANK_WEIGHT
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.final_fit import Estimate
from metricsdr.reduction.index.shrinkage import shrunk
from metricsdr.reduction.index.starts import moment_directions


@dataclass(frozen=True)
class LinearisedRefit:
    """From the rows of a resample to its loadings, in time linear in n.

    Row i is row `positions[i]` of the data. `to_loadings` turns a direction among the whitened
    predictors into one in the units of X.
    """

    data: IndexData
    estimate: Estimate
    shrinkage: float
    d: int
    positions: Rows
    to_loadings: Floats

    def __call__(self, rows: Rows) -> Floats:
        data, rows = self.data, self.positions[rows]
        counts = np.bincount(rows, minlength=len(data.Z)) * (len(data.Z) / len(rows))
        B = self.estimate.B + np.tensordot(counts - 1, self.estimate.influence, axes=1)
        if self.shrinkage or B.shape[1] != self.d:
            # The linear estimate is cheap enough to be computed exactly.
            B = at_dimension(data.take(rows), nearest_orthonormal(B), self.shrinkage, self.d)
        # Where noise is slight, most of a loading's error is that of the indices' variance.
        indices = (data.Z @ B)[rows]
        indices -= indices.mean(axis=0)
        return (self.to_loadings @ B @ inverse_root(indices.T @ indices / len(rows))).T


def at_dimension(data: IndexData, B: Floats, shrinkage: float, d: int) -> Floats:
    """Exactly d directions from the fitted ones: shrunk, and cut or filled by moments."""
    if B.shape[1] > d:
        # With too few indices the model has many rival optima, and moments have one.
        # Local scores are played down, or they would outrank the effects that the metric sees.
        is_local = np.arange(data.scores.shape[1])[::-1] < data.n_local
        scores = data.scores * np.where(is_local, LINEAR_RANK_WEIGHT, 1)
        return moment_directions(replace(data, scores=scores), B)[:, :d]
    linear = moment_directions(data)
    return np.linalg.qr(np.hstack([shrunk(linear, B, shrinkage), linear]))[0][:, :d]

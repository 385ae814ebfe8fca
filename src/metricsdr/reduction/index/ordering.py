"""The directions of a subspace, in the order of what they explain."""

from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.smoothing import Smoother
from metricsdr.reduction.index.starts import moment_directions


def by_importance(data: IndexData, B: Floats) -> tuple[Floats, Floats]:
    """B rotated and sorted, and the share of the scores' variation that each column adds.

    The rotation is to the axes of the linear and quadratic effects, which are stable. Of these,
    the one that raises R² the most comes next.
    """
    within = IndexData(data.Z @ B, data.scores, B.T @ data.precision @ B)
    rest = list(moment_directions(within, np.eye(B.shape[1])).T @ B.T)
    # Linear effects come out first. Otherwise a link along a rare level's direction, where most
    # subjects hardly differ, would magnify its small loadings and claim the others' effects.
    slopes, total = data.Z.T @ data.scores / len(data.Z), (data.scores**2).sum() + 1e-12
    left = replace(data, scores=data.scores - data.Z @ (B @ B.T @ slopes))

    def share(columns: Floats) -> float:
        linear = len(data.Z) * ((columns.T @ slopes) ** 2).sum()
        return float(linear + r_squared(left, columns) * (left.scores**2).sum()) / total

    chosen: list[Floats] = []
    shares = np.zeros(len(rest) + 1)
    while rest and len(chosen) < c.MOST_INDICES:
        fits = [share(np.column_stack([*chosen, column])) for column in rest]
        chosen.append(rest.pop(np.argmax(fits)))
        shares[len(chosen)] = max(fits)
    return np.column_stack(chosen + rest), np.diff(np.maximum.accumulate(shares))


def r_squared(data: IndexData, B: Floats) -> float:
    """The share of the scores' variation that a smooth link explains, adjusted for its freedom."""
    totals = (data.scores**2).sum(axis=0) + 1e-12
    smooth = Smoother(data.Z @ B, np.ones(len(data.Z))).fit(data.scores, totals)
    return float(1 - smooth.unexplained @ totals / totals.sum())

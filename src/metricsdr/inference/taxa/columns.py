"""The taxa's columns as some contrasts see them: within strata, and on their two sides."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import exprel

from metricsdr.core.arrays import Floats, Rows
from metricsdr.data.two_part import TwoPart

_SLIGHT = 0.01  # a stratum with less of a contrast's variance is no part of that contrast


@dataclass(frozen=True, eq=False)
class Columns:
    """`TwoPart.columns` in each stratum, over their `spreads` there, so that the noise is even.

    `loads` are the strata's shares of each contrast's variance. The rest have a row for each
    contrast: its `sums` on both sides, its `bias`, and the least `support` among its strata.
    """

    values: Floats
    members: list[Rows]
    spreads: Floats
    loads: Floats
    sums: Floats
    bias: Floats
    support: Floats

    @classmethod
    def of(cls, taxa: TwoPart, strata: Rows, w: Floats) -> Self:
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        loads = np.array([(w[:, rows] ** 2).sum(axis=1) for rows in members]).T
        loads /= loads.sum(axis=1, keepdims=True) + 1e-300
        support = np.tile(taxa.support(), (len(w), 1))
        values = np.empty((len(strata), support.shape[1]))
        biases, spreads = np.empty((2, len(members), support.shape[1]))
        for k, (rows, used) in enumerate(zip(members, loads.T > _SLIGHT, strict=True)):
            block, biases[k] = taxa.columns(rows)
            values[rows], spreads[k] = block - block.mean(axis=0), block.std(axis=0)
            support[used] = np.minimum(support[used], taxa.support(rows))
        sums, spreads = np.array([w.clip(0), (-w).clip(0)]) @ values, spreads * (spreads > 1e-9)
        # The errors pool all the rows, even those of a stratum in which the column is constant.
        varying = np.average(spreads > 0, 0, [len(rows) for rows in members])
        for rows, spread in zip(members, spreads * np.sqrt(varying), strict=True):
            values[rows] /= np.where(spread > 0, spread, np.inf)
        return cls(values, members, spreads, loads, sums, loads @ biases, support)

    @property
    def sizes(self) -> Floats:
        """For each contrast, what one unit of each column is on the scale of log ratios."""
        return np.sqrt(self.loads @ self.spreads**2) + 1e-100

    def with_fold_changes(self, values: Floats) -> Self:
        """These values, which are overwritten, with each taxon's sum in place of its abundance."""
        m = values.shape[1] // 2
        totals = np.hypot(self.spreads[:, :m], self.spreads[:, m:])
        for rows, spread, total in zip(self.members, self.spreads, totals + 1e-100, strict=True):
            values[rows, m:] = (
                values[rows, :m] * spread[:m] + values[rows, m:] * spread[m:]
            ) / total
        return replace(self, values=values, spreads=np.hstack([self.spreads[:, :m], totals]))


@dataclass(frozen=True, eq=False)
class Sides:
    """A contrast compares the samples of positive weight with those of negative weight.

    Their prevalences are relative to the whole's, and at least that of half a sample.
    """

    geometric_mean: Floats
    logarithmic_mean: Floats  # a difference over it is a log ratio
    both: np.ndarray  # whether the taxon occurs on both sides
    prevalence_change: Floats
    abundance_change: Floats

    @classmethod
    def of(cls, w: Floats, sums: Floats, prevalence: Floats) -> Self:
        total = np.abs(w).sum(axis=1, keepdims=True) / 2 + 1e-100
        present, logs = np.split(sums / total, 2, axis=2)
        present = (present + 1).clip(1e-9)
        sample = ((np.array([w.clip(0), w.clip(max=0)]) / total) ** 2).sum(axis=2, keepdims=True)
        above, below = np.maximum(present, np.minimum(sample / 2 / (prevalence + 1e-100), 1))
        return cls(
            geometric_mean=np.sqrt(above * below),
            logarithmic_mean=below * exprel(np.log(above / below)),
            both=present.min(axis=0) > 1e-6,
            prevalence_change=total * (present[0] - present[1]),
            abundance_change=total * (logs[0] / present[0] - logs[1] / present[1]),
        )

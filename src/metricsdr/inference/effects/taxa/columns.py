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
    """`TwoPart.columns`, whose noise is even across the strata.

    `loads` are the strata's shares of each contrast's variance. The rest have a row for each
    contrast: its `sums` on both sides, its `bias`, and the least `support` among its strata.
    """

    values: Floats
    strata: Rows
    spreads: Floats
    loads: Floats
    sums: Floats
    bias: Floats
    support: Floats

    @classmethod
    def of(cls, taxa: TwoPart, strata: Rows, w: Floats) -> Self:
        strata = np.unique(strata, return_inverse=True)[1]
        values, spreads, bias, support = taxa.columns(strata)
        members = strata == np.arange(len(spreads))[:, None]
        loads = w**2 @ members.T / ((w**2).sum(axis=1, keepdims=True) + 1e-300)
        least = np.where(loads[:, :, None] > _SLIGHT, support, len(strata)).min(axis=1)
        units = spreads * np.sqrt(np.average(spreads > 0, 0, members.sum(axis=1)))
        sides = np.array([w.clip(0), (-w).clip(0)])
        sums = sum(sides * rows @ values * unit for rows, unit in zip(members, units, strict=True))
        return cls(values, strata, spreads, loads, np.asarray(sums), loads @ bias, least)

    @property
    def sizes(self) -> Floats:
        """For each contrast, what one unit of each column is on the scale of log ratios."""
        return np.sqrt(self.loads @ self.spreads**2) + 1e-100

    def with_fold_changes(self, values: Floats) -> Self:
        """These values, which are overwritten, with each taxon's sum in place of its abundance."""
        m = values.shape[1] // 2
        totals = np.hypot(self.spreads[:, :m], self.spreads[:, m:])
        presence, abundance = np.split(self.spreads / np.tile(totals + 1e-100, 2), 2, axis=1)
        values.T[m:] *= abundance.T.take(self.strata, axis=1)
        values.T[m:] += values.T[:m] * presence.T.take(self.strata, axis=1)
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

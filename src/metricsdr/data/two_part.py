"""Each taxon as two columns: whether it is present, and its log abundance where it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import digamma, exp1

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import standard_scores, varies
from metricsdr.data.sampling_noise import balanced_sizes

FEWEST = 4  # samples with a taxon, or without it. With fewer, two equal arms cannot reach 10%.
_WINSOR = 2.5  # standard deviations, so that no one cell makes an effect


@dataclass(frozen=True, eq=False)
class TwoPart:
    """A row for each sample and a column for each taxon.

    `presence` is 0 or 1, or for thinned counts the chance of presence. `logs` are relative to the
    sample's typical taxon, and mean nothing where a taxon is absent. `singletons` is the chance of
    a count of 1, and `log_units` each sample's value for such a count.
    """

    presence: Floats
    logs: Floats
    singletons: Floats
    log_units: Floats

    @classmethod
    def of(cls, amounts: Floats, counted: bool, X: Floats) -> Self:
        """Where some taxa bloom, the others get fewer counts, and the rare ones seem to be lost.

        So counts are thinned until the typical taxon's count is unrelated to the predictors X.
        """
        present = amounts > 0
        rows, values = np.nonzero(present)[0], amounts[present]
        presence, (logs, singletons) = present.astype(float), np.zeros((2, *amounts.shape))
        logs[present] = digamma(values + 1) if counted else np.log(values)
        depths = _log_depths(presence, logs, np.log(amounts.sum(axis=1)))
        if counted:
            sizes = np.ceil(np.exp(depths)).astype(np.intp)
            kept = balanced_sizes(sizes, standard_scores(X[:, varies(X)])) / sizes
            presence[present], logs[present], singletons[present] = thinned(values, kept[rows])
            depths = depths + np.log(kept)
        return cls(presence, logs - depths[:, None], singletons, digamma(2) - depths)

    def support(self, rows: Rows | slice = slice(None)) -> Floats:
        """How many of these samples inform each of the `columns`."""
        counts = self.presence[rows].sum(axis=0)
        return np.r_[np.minimum(counts, len(self.presence[rows]) - counts), counts].round(6)

    def columns(self, rows: Rows | slice = slice(None)) -> tuple[Floats, Floats]:
        """For these samples, the presences and then the abundances, each over its prevalence.

        A small change in a column's mean is then a log ratio. Also, how much each mean rises with
        the log of a factor on every amount: for any g of a Poisson count K, E K·(g(K) − g(K − 1)).
        """
        presence, logs, singletons = self.presence[rows], self.logs[rows], self.singletons[rows]
        counts = presence.sum(axis=0) + 1e-100
        logs = logs - (centres := _totals(presence, logs) / counts)
        spreads = np.sqrt(_totals(presence, logs**2) / counts)
        logs = logs.clip(-_WINSOR * spreads, _WINSOR * spreads)
        logs -= _totals(presence, logs) / counts
        entering = singletons.sum(axis=0) / counts
        rising = 1 + self.log_units[rows] @ singletons / counts - entering * (centres + 1)
        columns = np.hstack([presence, presence * logs * (spreads > 1e-9)])
        return columns * np.tile(len(presence) / counts, 2), np.r_[entering, rising]


def thinned(counts: Floats, kept: Floats) -> tuple[Floats, Floats, Floats]:
    """For K ~ Binomial(count, kept): P(K > 0), the mean of ψ(K + 1) given that, and P(K = 1).

    ψ(K + 1) is about log(K + ½). Its mean is ψ(count + 1) + log(kept) + Σ (1 − kept)ʲ/j over
    j > count, and that sum is close to an exponential integral.
    """
    rates = -np.log(np.maximum(1 - kept, 1e-100))
    seen = -np.expm1(-rates * counts)
    means = digamma(counts + 1) + np.log(kept) + exp1(rates * (counts + 0.5))
    single = counts * kept * np.exp(-rates * (counts - 1))
    return seen, (means - digamma(1)) / seen + digamma(1), single


def _log_depths(presence: Floats, logs: Floats, totals: Floats) -> Floats:
    """Each sample's log total, were it made of typical taxa: a robust mean of its log ratios.

    Common taxa weigh most, since a rare one is seen only where it is high.
    """
    counts, depths = presence.sum(axis=0) + 1e-100, totals
    for _ in range(2):
        left = logs - depths[:, None]
        left -= _totals(presence, left) / counts
        variances = (_totals(presence, left**2) + 1) / counts
        weights = presence * (counts**2 / variances)
        weights /= weights.sum(axis=1, keepdims=True)
        means = np.vecdot(weights, left)
        within = (left - means[:, None]).clip(-np.sqrt(variances), np.sqrt(variances))
        depths = depths + means + np.vecdot(weights, within)
    return depths


def _totals(presence: Floats, values: Floats) -> Floats:
    return np.einsum("ij,ij->j", presence, values)

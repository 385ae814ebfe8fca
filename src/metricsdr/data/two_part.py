"""Each taxon as two columns: whether it is present, and its log abundance where it is."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import digamma, exp1

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import standard_scores, varies
from metricsdr.data.sampling_noise import balanced_sizes

FEWEST = 4  # samples with a taxon, or without it. With fewer, two equal arms cannot reach 10%.
_WINSOR = 2.5  # standard deviations, so that no one cell makes an effect


class TaxonColumns(NamedTuple):
    """Every taxon's presence, and then every taxon's abundance, each over its prevalence.

    A small change in a column's mean is then a log ratio. The rest have a row for each stratum.
    """

    values: Floats  # centred, and divided by their `spreads`
    spreads: Floats
    bias: Floats  # the rise in the mean with the log of a factor on every amount
    support: Floats  # how many samples inform the column


@dataclass(frozen=True, eq=False)
class TwoPart:
    """The cells that are not zero, in the table of this `shape`.

    `presence` is 1, or for thinned counts its chance. `logs` are relative to the sample's typical
    taxon. `singletons` is the chance of a count of 1, and `log_units` what its log would be.
    """

    shape: tuple[int, ...]
    samples: Rows
    taxa: Rows
    presence: Floats
    logs: Floats
    singletons: Floats
    log_units: Floats

    @classmethod
    def of(cls, amounts: Floats, counted: bool, X: Floats) -> Self:
        """Where some taxa bloom, the others get fewer counts, and the rare ones seem to be lost.

        So counts are thinned until the typical taxon's count is unrelated to the predictors X.
        """
        taxa, samples = np.nonzero((amounts > 0).T)
        values = amounts[samples, taxa]
        presence, singletons = np.ones(len(values)), 1.0 * (values == 1) * counted
        logs = digamma(values + 1) if counted else np.log(values)
        depths = _log_depths(samples, taxa, logs, np.log(amounts.sum(axis=1)))
        kept = np.ones(len(values))
        if counted:
            sizes = np.ceil(np.exp(depths)).astype(np.intp)
            kept = (balanced_sizes(sizes, standard_scores(X[:, varies(X)])) / sizes)[samples]
            cut = kept < 1
            presence[cut], logs[cut], singletons[cut] = thinned(values[cut], kept[cut])
        depths = depths[samples] + np.log(kept)
        return cls(
            amounts.shape, samples, taxa, presence, logs - depths, singletons, digamma(2) - depths
        )

    @property
    def prevalence(self) -> Floats:
        return np.bincount(self.taxa, self.presence, self.shape[1]) / self.shape[0]

    def columns(self, strata: Rows) -> TaxonColumns:
        """Within the strata, which are numbered from 0.

        For any function g of a Poisson count K, the bias is E K·(g(K) − g(K − 1)).
        """
        m, sizes = self.shape[1], np.bincount(strata)[:, None]
        own, presence = strata[self.samples], self.presence
        cells = own * m + self.taxa
        counts = np.bincount(cells, presence, sizes.size * m) + 1e-100

        def mean(values: Floats) -> Floats:
            return np.bincount(cells, values, len(counts)) / counts

        centres = mean(presence * self.logs)[cells]
        limits = _WINSOR * np.sqrt(mean(presence * (self.logs - centres) ** 2))[cells]
        logs = (self.logs - centres).clip(-limits, limits)
        logs = presence * (logs - mean(presence * logs)[cells])
        rising = 1 + mean(self.singletons * (self.log_units - centres - 1))
        present, entering, rising, presences, abundances = np.reshape(
            [counts, mean(self.singletons), rising, mean(presence**2), mean(logs**2)], (5, -1, m)
        )
        gains, means = np.tile(sizes / present, 2), np.hstack([present > 1e-99, 0 * present])
        variances = np.hstack([presences, abundances]) * gains - means
        spreads = np.sqrt(variances * (variances > 1e-12))
        # Errors pool all the rows, even those of a stratum in which the column is constant.
        varying = np.average(spreads > 0, 0, sizes[:, 0])
        units = 1 / np.where(spreads > 0, spreads * np.sqrt(varying), np.inf)
        values = (-means * units).T.take(strata, axis=1).T  # by columns, as they are read
        for columns, part in ((self.taxa, presence), (self.taxa + m, logs)):
            values[self.samples, columns] += part * (gains * units)[own, columns]
        support = np.hstack([np.minimum(present, sizes - present), present]).round(6)
        return TaxonColumns(values, spreads, np.hstack([entering, rising]), support)


def thinned(counts: Floats, kept: Floats) -> tuple[Floats, Floats, Floats]:
    """For K ~ Binomial(count, kept): P(K > 0), the mean of ψ(K + 1) given that, and P(K = 1).

    ψ(K + 1) is about log(K + ½). Its mean is ψ(count + 1) + log(kept) + Σ (1 − kept)ʲ/j over
    j > count, and that sum is close to an exponential integral.
    """
    rates = -np.log(np.maximum(1 - kept, 1e-100))
    present = -np.expm1(-rates * counts)
    means = digamma(counts + 1) + np.log(kept) + exp1(rates * (counts + 0.5))
    single = counts * kept * np.exp(-rates * (counts - 1))
    return present, (means - digamma(1)) / present + digamma(1), single


def _log_depths(samples: Rows, taxa: Rows, logs: Floats, totals: Floats) -> Floats:
    """Each sample's log total, were it made of typical taxa: a robust mean of its log ratios.

    Common taxa weigh most, since a rare one is seen only where it is high.
    """
    counts, depths = np.bincount(taxa).clip(1), totals
    for _ in range(2):
        left = logs - depths[samples]
        left -= (np.bincount(taxa, left) / counts)[taxa]
        spreads = np.sqrt((np.bincount(taxa, left**2) + 1) / counts)
        weights, limits = ((counts / spreads) ** 2)[taxa], spreads[taxa]
        weights /= np.bincount(samples, weights)[samples]
        means = np.bincount(samples, weights * left)
        within = (left - means[samples]).clip(-limits, limits)
        depths = depths + means + np.bincount(samples, weights * within)
    return depths

"""Each taxon's log fold change, its parts in prevalence and abundance, and one test of either."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import false_discovery_control

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.data.two_part import FEWEST, TwoPart
from metricsdr.inference.effects.taxa.columns import Columns, Sides
from metricsdr.inference.effects.taxa.reference import SharedNoise
from metricsdr.model.bands import Band, simultaneous_band
from metricsdr.model.constants import FLOATS_AT_ONCE
from metricsdr.model.mixed_model import Model
from metricsdr.model.pooling import averaged, rubin
from metricsdr.model.scores import Randomisation, Scores

_CLEAR = 0.01  # the one-sided p-value below which a taxon counts towards the others' weights


@dataclass(frozen=True)
class TaxonEffects:
    """A row for each contrast. `band` is of the log fold change, with the tests of either part."""

    band: Band
    prevalence: Floats  # the log ratio of the prevalences
    abundance: Floats  # the change in the mean log abundance where present, or NaN
    direction: Floats  # the sign of the clearer of the fold change and the prevalence's
    tested: np.ndarray


@dataclass(frozen=True)
class Estimates:
    """From one table of predictors. The band is of the prevalences, and then the fold changes."""

    band: Callable[..., Band]
    scales: Floats  # from the band's units to the effects'
    usable: np.ndarray
    prevalence: Floats
    abundance: Floats


def estimated(
    model: Model, taxa: TwoPart, weights: Floats, scheme: Randomisation, strata: Rows
) -> Estimates:
    """For these weights on the whitened rows. Ratios are taken within each of the `strata`."""
    m, w = taxa.shape[1], model.covariance.transposed(weights).T
    columns = Columns.of(taxa, strata, w)
    sides = Sides.of(w, columns.sums, taxa.prevalence)
    usable, seen = (columns.support >= FEWEST) & (columns.sizes > 1e-9), columns.support[:, m:] > 0
    shared = _shared_noise(model, columns, weights, scheme, usable)

    # The more the sides' prevalences differ, the less is known of the change in abundance.
    worth = np.hstack([seen, seen * sides.both * sides.geometric_mean]) * (columns.sizes > 1e-9)
    changes = np.hstack([sides.prevalence_change, sides.abundance_change]) * worth
    bias, inflation = columns.bias * worth / columns.sizes, np.ones(changes.shape)
    for k, unit in enumerate(columns.sizes * (np.linalg.norm(weights, axis=0)[:, None] + 1e-100)):
        changes[k], inflation[k] = shared.changes(changes[k] / unit, bias[k], usable[k])
        changes[k] *= unit * (worth[k] > 0)
    overlaps = np.hstack([sides.logarithmic_mean, sides.geometric_mean])
    prevalence, abundance = np.split(changes / overlaps, 2, axis=1)

    left = shared.predicted(columns.values)
    np.subtract(columns.values, left, out=left)
    columns = columns.with_fold_changes(left)
    scales = inflation * columns.sizes / overlaps
    given = np.hstack([prevalence, prevalence + abundance]) / scales
    band = partial(simultaneous_band, model, columns.values, weights, scheme, given=given)
    usable[:, m:] |= usable[:, :m]
    abundance = np.where(sides.both & seen, abundance, np.nan)
    return Estimates(band, scales * np.tile(seen, 2), usable, prevalence, abundance)


def taxon_effects(tables: Iterable[Estimates]) -> TaxonEffects:
    """From the only table, or pooled over the completed ones."""
    each, sizes = [], []
    for own in tables:
        both = own.band()
        sizes.append(np.array([both.estimates * own.scales, both.errors * own.scales, both.doubts]))
        each.append(replace(own, band=Band))  # without its columns, which are large
    mean, usable = averaged(each), np.all([it.usable for it in each], axis=0)
    m, scales = mean.prevalence.shape[1], own.scales
    if len(each) > 1:
        both, scales = own.band(combined=rubin(sizes)), np.ones(scales.shape)
    band = _of_either(both, scales, usable)
    by_prevalence = usable[:, :m] & (both.pvalues[:, :m] < both.pvalues[:, m:])
    return TaxonEffects(
        band=band,
        prevalence=mean.prevalence,
        abundance=mean.abundance,
        direction=np.sign(np.where(by_prevalence, mean.prevalence, band.estimates)) * usable[:, m:],
        tested=usable[:, m:],
    )


def _shared_noise(
    model: Model, columns: Columns, weights: Floats, scheme: Randomisation, usable: np.ndarray
) -> SharedNoise:
    """Among the units, or within them, as the contrasts are. The best-supported columns predict."""
    runs = spans(columns.values.shape[1], FLOATS_AT_ONCE // len(weights))
    whitened = (model.covariance.whiten(columns.values[:, run]) for run in runs)
    residuals, units = map(model.regression.residuals, whitened), scheme.units
    if scheme.within is None:
        scores = Scores(weights.sum(axis=1)[:, None], model.regression.basis, scheme, model.null)
        noise, freedom = np.hstack(list(map(scores.noise, residuals))), max(scores.freedom, 1)
    else:
        basis = model.regression.basis
        freedom = max(len(basis) - units.count - ((basis - units.means(basis)) ** 2).sum(), 1)
        noise = np.hstack([each - units.means(each) for each in residuals])
        noise *= np.sqrt(len(noise) / freedom)
    ranked = np.lexsort([columns.sizes.sum(axis=0), -columns.support.min(axis=0)])
    bias = (columns.bias * (columns.sizes > 1e-9) / columns.sizes).mean(axis=0)
    return SharedNoise.of(noise, freedom, bias, ranked[usable[:, ranked].all(axis=0)])


def _of_either(both: Band, scales: Floats, usable: np.ndarray) -> Band:
    """The band of the second half of the columns, with Bonferroni's test of the two halves."""

    def halves(values: Floats) -> Floats:
        return np.array(np.split(values, 2, axis=1))

    usable, pvalues = halves(usable) > 0, halves(np.where(usable, both.pvalues, 1))
    adjusted = np.where(usable, halves(both.adjusted), 1).min(axis=0)
    either = np.minimum(pvalues.min(axis=0) * np.maximum(usable.sum(axis=0), 1), adjusted)
    rising = halves(both.estimates) > 0
    tails = np.concatenate([np.where(up, pvalues / 2, 1) for up in (rising, ~rising)])
    weighted, qvalues = _weighted(tails, np.tile(usable, (2, 1, 1))), np.ones(either.shape)
    if (tested := usable.any(axis=0)).any():
        qvalues[tested] = false_discovery_control(weighted[tested])
    sizes = {
        name: halves(getattr(both, name) * scales)[1]
        for name in ("estimates", "errors", "reach", "pointwise")
    }
    return replace(
        both, **sizes, pvalues=either, adjusted=adjusted, qvalues=np.maximum(qvalues, either)
    )


def _weighted(tails: Floats, usable: np.ndarray) -> Floats:
    """The least of each taxon's one-sided p-values, each over a weight; the weights sum to 1.

    Taxa tend to change in the same ways: they rise, fall, appear or vanish. Each way is weighted by
    how many of the other taxa show it, beyond chance (compare Ignatiadis & Huber 2021).
    """
    clear = (tails < _CLEAR) & (tails == tails.min(axis=0))
    excess = (clear - _CLEAR * usable).sum(axis=2, keepdims=True) - clear
    weights = (excess.clip(0) + 1) * usable + 1e-100
    return (tails * weights.sum(axis=0) / weights).min(axis=0).clip(max=1)

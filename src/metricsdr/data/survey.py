"""A survey's design: each row's weight, and its sampling unit within its stratum."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import helmert

from metricsdr.core.arrays import Floats, Rows, as_floats, rows_of_each
from metricsdr.core.errors import InputError, Option
from metricsdr.core.resampling import Units
from metricsdr.data.annotations import checked_column, groupings


@dataclass(frozen=True, eq=False)
class Survey:
    """Units count as drawn with replacement. The design keeps those that have no row left."""

    weights: Floats  # with a mean of 1
    units: Rows
    strata: Rows
    sizes: Rows  # the number of units in each stratum

    @classmethod
    def of(cls, sample_weight: Any, strata: Any, groups: Any, ids: pd.Index) -> Self | None:
        if isinstance(sample_weight, cls):
            return sample_weight
        if sample_weight is None and strata is None:
            return None
        n, stages = len(ids), [codes for codes, _ in groupings(groups, ids).values()]
        if len(stages) > 1:
            fault = " has several columns. Give a survey's first-stage units, which hold the rest."
            raise InputError(Option("groups"), fault)
        labels = np.zeros(n) if strata is None else checked_column(strata, "strata", ids, n)
        layers = pd.factorize(labels)[0]
        units = pd.factorize(layers * n + (stages[0] if stages else np.arange(n)))[0]
        sizes = np.bincount(layers[np.unique(units, return_index=True)[1]])
        weights = np.ones(n) if sample_weight is None else _checked_weights(sample_weight, ids)
        return cls(weights / weights.mean(), units, layers, sizes)

    def take(self, rows: Rows) -> Self:
        """A subgroup, in the same design."""
        weights = self.weights[rows] / self.weights[rows].mean()
        return replace(self, weights=weights, units=self.units[rows], strata=self.strata[rows])

    @property
    def freedom(self) -> int:
        """The units that have rows, less one for each stratum of several in which all do."""
        first = np.unique(self.units, return_index=True)[1]
        present = np.bincount(self.strata[first], minlength=len(self.sizes))
        return int(np.minimum(present, np.maximum(self.sizes - 1, 1)).sum())

    @property
    def description(self) -> str:
        strata = f" in {len(self.sizes):,} strata" * (len(self.sizes) > 1)
        return f"a survey's weights, and its {self.sizes.sum():,} sampling units{strata}"

    @property
    def notes(self) -> list[str]:
        note = (
            f"Strata with a single sampling unit: {(lonely := (self.sizes == 1).sum())}. Each such "
            "unit is compared with the whole population, which errs towards wider intervals."
        )
        return [note] * bool(lonely)

    def variances(self, values: Floats) -> Floats:
        """Of each column's total: Σ n/(n − 1)·Σ (total − mean)² over the units of each stratum."""
        strata = Units.of(np.unique(self.strata, return_inverse=True)[1])
        units = Units.of(np.unique(self.units, return_inverse=True)[1])
        sizes = self.sizes[np.unique(self.strata), None]
        layers = Units.of(strata.codes[np.unique(units.codes, return_index=True)[1]])
        squares = layers.totals(units.totals(values) ** 2) * sizes
        return ((squares - (sizes > 1) * strata.totals(values) ** 2) / (sizes - 1).clip(1)).sum(0)

    def contrasts(self, shuffled: Rows, most: int) -> tuple[Units, sparse.csr_array]:
        """The units, and Helmert's contrasts of their totals within each stratum.

        The contrasts' squares sum to the design's variance, Σ n/(n − 1)·Σ (total − mean)².
        More than about `most` units are bundled at random within their strata.
        """
        rng, codes = np.random.default_rng(0), np.empty(len(shuffled), np.intp)
        blocks, count, share = [], 0, min(most / self.sizes.sum(), 1)
        for within in rows_of_each(pd.factorize(self.strata[shuffled])[0]):
            size = self.sizes[self.strata[(rows := shuffled[within])[0]]]
            k = min(max(round(size * share), 2), size)
            bundles = rng.permutation(size)[pd.factorize(self.units[rows])[0]] % k
            own, present = pd.factorize(bundles)
            codes[rows], count = count + own, count + len(present)
            whole = helmert(k) * np.sqrt(k / (k - 1)) if k > 1 else np.ones((1, 1))
            blocks.append(whole[-len(present) :, -len(present) :])  # the empty units come first
        return Units(codes, count), sparse.csr_array(sparse.block_diag(blocks))

    def resample(self, shuffled: Rows, rng: np.random.Generator | None = None) -> Rows:
        """As many rows, systematically in proportion to their weights.

        With `rng`, from Rao and Wu's (1988) bootstrap: n − 1 of each stratum's n units.
        """
        weights = self.weights[shuffled]
        if rng is not None:
            for within in rows_of_each(pd.factorize(self.strata[shuffled])[0]):
                size = max(self.sizes[self.strata[(rows := shuffled[within])[0]]], 2)
                times = np.bincount(rng.integers(size, size=size - 1), minlength=size)
                weights[within] *= times[pd.factorize(self.units[rows])[0]] * size / (size - 1)
        steps = (np.arange(len(weights)) + 0.5) * weights.mean()
        return np.sort(shuffled[np.searchsorted(weights.cumsum(), steps)])


def _checked_weights(sample_weight: Any, ids: pd.Index) -> Floats:
    column = checked_column(sample_weight, "sample_weight", ids, len(ids))
    weights = as_floats(column, "the survey weights")
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        fault = f" is {weights[bad[0]]:g} for subject {ids[bad[0]]}. Give weights of 0 or more."
        raise InputError(Option("sample_weight"), fault)
    if not weights.any():
        raise InputError(Option("sample_weight"), " is 0 in every row. Give positive weights.")
    return weights / weights.max()

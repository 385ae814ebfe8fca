"""Holding other predictors fixed, when they may act non-linearly on either side of a test."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.resampling import Units
from metricsdr.inference.features import is_graded, products, standardised, waves

_INDICES = 2
_LEADING = 4
_MOST_TERMS = 60


@dataclass(frozen=True)
class Nuisance:
    """An orthonormal basis of what is held fixed, and what it leaves of the candidate terms."""

    basis: Floats
    candidates: Floats
    units: Units

    @classmethod
    def of(cls, given: Floats, response: Floats, units: Units) -> Self:
        """A constant, the standardised columns `given`, and the terms that predict the response."""
        n = len(given)
        vectors, singular, _ = np.linalg.svd(given, full_matrices=False)
        linear = vectors[:, singular > 1e-7 * np.sqrt(n)]
        basis = np.column_stack([np.full(n, n**-0.5), linear])
        candidates = _candidates(given, linear, response) if given.size else given
        start = cls(basis, candidates - basis @ (basis.T @ candidates), units)
        return start.widened(response[:, :_LEADING])

    def residuals(self, values: Floats) -> Floats:
        return values - self.basis @ (self.basis.T @ values)

    def widened(self, targets: Floats) -> Self:
        """Forward selection: add the term that best predicts some target, while it beats chance."""
        if not self.candidates.size or not targets.size:
            return self
        n, size = self.candidates.shape
        left = self.residuals(targets)
        gram, cross = self.candidates.T @ self.candidates, self.candidates.T @ left
        floor, unexplained = 1e-9 * (targets**2).sum(axis=0), (left**2).sum(axis=0)
        # Rows of one group are worth less than independent ones, and more than a single row.
        chance = 2 * np.log(size * np.sqrt(targets.shape[1])) / np.sqrt(n * self.units.count)
        chosen = []
        for _ in range(min(_MOST_TERMS, (n - self.basis.shape[1]) // 4)):
            lengths = np.where(gram.diagonal() > 1e-8 * n, gram.diagonal(), np.inf)
            shares = (cross**2 / (np.abs(unexplained) + floor)).max(axis=1) / lengths
            if shares[best := int(shares.argmax())] < chance:
                break
            chosen.append(best)
            along, gained = gram[best] / lengths[best] ** 0.5, cross[best] / lengths[best] ** 0.5
            gram -= np.outer(along, along)
            cross -= np.outer(along, gained)
            unexplained -= gained**2
        if not chosen:
            return self
        added = np.linalg.qr(self.candidates[:, chosen]).Q
        candidates = self.candidates - added @ (added.T @ self.candidates)
        return type(self)(np.hstack([self.basis, added]), candidates, self.units)


def _candidates(given: Floats, linear: Floats, response: Floats) -> Floats:
    """Curves and products of the columns, their radius, and the indices that predict the response."""
    directions, strengths, _ = np.linalg.svd(linear.T @ response, full_matrices=False)
    indices = linear @ directions[:, strengths > 1e-8 * strengths[0]][:, :_INDICES]
    radius = np.sqrt((linear**2).sum(axis=1, keepdims=True))
    summaries = standardised(np.hstack([radius, indices]))
    graded = np.hstack([given[:, is_graded(given)], summaries])
    first, second = np.triu_indices(min(given.shape[1], 20), 1)
    terms = [
        waves(graded).reshape(len(given), -1),
        graded**2,
        graded**3,
        np.abs(graded),
        given[:, first] * given[:, second],
        products(summaries, given),
    ]
    return standardised(np.hstack(terms))


def restored(residuals: Floats, basis: Floats, units: Units) -> Floats:
    """(I − H_gg)^(−1/2) e_g for each unit: the size that fitting took away (Bell & McCaffrey)."""
    out = residuals.copy()
    by_unit = np.argsort(units.codes, kind="stable")
    for size in np.unique(units.sizes):
        rows = by_unit[units.sizes[units.codes[by_unit]] == size].reshape(-1, size)
        block = basis[rows]
        if size == 1:
            vectors, leverage = np.ones((len(rows), 1, 1)), (block**2).sum(axis=2)
        else:
            vectors, singular, _ = np.linalg.svd(block, full_matrices=False)
            leverage = singular**2
        gain = np.where(leverage < 1 - 1e-8, 1 - leverage, 1) ** -0.5 - 1
        out[rows] += vectors @ (gain[:, :, None] * (vectors.mT @ residuals[rows]))
    return out

"""Holding other predictors fixed, when they may act non-linearly on either side of a test."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metricsdr.core.arrays import SMALLEST, Floats
from metricsdr.core.memory import require_memory
from metricsdr.core.resampling import Units
from metricsdr.inference.link_terms import (
    MOST_IN_PRODUCTS,
    is_graded,
    products,
    standardised,
    waves,
)

_INDICES = 2
_LEADING = 4
_MOST_TERMS = 60


@dataclass(frozen=True)
class Nuisance:
    """An orthonormal basis of what is held fixed, and terms that may join it.

    `gram` holds the inner products of what the basis leaves of those candidates.
    """

    basis: Floats
    candidates: Floats
    gram: Floats
    units: Units

    @classmethod
    def of(cls, given: Floats, response: Floats, units: Units) -> Self:
        """A constant, the standardised columns `given`, and the terms that predict the response."""
        n = len(given)
        vectors, singular, _ = np.linalg.svd(given, full_matrices=False)
        linear = vectors[:, singular > 1e-7 * np.sqrt(n)]
        basis = np.column_stack([np.full(n, n**-0.5), linear])
        candidates = _candidates(given, linear, response) if given.size else given
        candidates = candidates - basis @ (basis.T @ candidates)
        return cls(basis, candidates, candidates.T @ candidates, units).widened(
            response[:, :_LEADING]
        )

    def residuals(self, values: Floats) -> Floats:
        """What the basis leaves of each column, with mere rounding error set to zero."""
        left = values - self.basis @ (self.basis.T @ values)
        return left * (np.linalg.norm(left, axis=0) > 1e-7 * np.linalg.norm(values, axis=0))

    def widened(self, targets: Floats) -> Self:
        """With the candidates that help to predict any of the targets."""
        left = self.residuals(targets)
        if not self.candidates.size or not left.any():
            return self
        chosen, gram = self._selected(left[:, left.any(axis=0)])
        added = np.linalg.qr(self.residuals(self.candidates[:, chosen])).Q
        return replace(self, basis=np.hstack([self.basis, added]), gram=gram)

    def _selected(self, targets: Floats) -> tuple[list[int], Floats]:
        """Forward selection. The bar is low: a needless term costs less than a missed one."""
        (n, used), size = self.basis.shape, self.candidates.shape[1]
        gram, cross = self.gram.copy(), self.candidates.T @ targets
        unexplained = (1 + 1e-9) * (targets**2).sum(axis=0)
        worth = n / self._design_effects(targets) - used
        bar = np.log(size * targets.shape[1] ** 2)
        chosen: list[int] = []
        while len(chosen) < min(_MOST_TERMS, n // 2 - used):
            lengths = np.sqrt(np.where(gram.diagonal() > 1e-8 * n, gram.diagonal(), np.inf))
            gains = (cross**2 / unexplained * (worth - len(chosen))).max(axis=1) / lengths**2
            if gains[best := int(gains.argmax())] < bar:
                break
            chosen.append(best)
            along, explained = gram[best] / lengths[best], cross[best] / lengths[best]
            gram -= np.outer(along, along)
            cross -= np.outer(along, explained)
            unexplained -= explained**2
        return chosen, gram

    def _design_effects(self, targets: Floats) -> Floats | float:
        """How many rows are worth one independent row, for each candidate and target (Moulton)."""
        sizes = self.units.sizes
        if sizes.max() == 1:
            return 1.0

        def excess(columns: Floats) -> Floats:
            between = (self.units.totals(columns) ** 2).sum(axis=0)
            return np.maximum(between / ((columns**2).sum(axis=0) + SMALLEST) - 1, 0)

        return 1 + np.outer(excess(self.candidates), excess(targets)) / (
            sizes @ sizes / sizes.sum() - 1
        )


def _candidates(given: Floats, linear: Floats, response: Floats) -> Floats:
    """Curves and products of the columns, of their radius and of the response's linear indices."""
    n, p = given.shape
    width = 14 * p + min(p, MOST_IN_PRODUCTS) ** 2 // 2 + 30
    require_memory(
        3 * width * (n + width),
        f"A test given {p:,} other predictors of {n:,} subjects",
        "Use fewer of either.",
    )
    directions, strengths, _ = np.linalg.svd(linear.T @ response, full_matrices=False)
    indices = linear @ directions[:, strengths > 1e-8 * strengths[0]][:, :_INDICES]
    radius = np.sqrt((linear**2).sum(axis=1, keepdims=True))
    summaries = standardised(np.hstack([radius, indices]))
    graded = np.hstack([given[:, is_graded(given)], summaries])
    first, second = np.triu_indices(min(p, MOST_IN_PRODUCTS), 1)
    terms = [
        waves(graded).reshape(n, -1),
        graded**2,
        graded**3,
        np.abs(graded),
        *(np.exp(sign * graded.clip(-6, 6)) for sign in (1, -1)),
        given[:, first] * given[:, second],
        products(summaries, given),
    ]
    return standardised(np.hstack(terms))


def restored(residuals: Floats, basis: Floats, units: Units) -> Floats:
    """(I − H_gg)^(−1/2) e_g for each unit: the size that fitting took away (Bell & McCaffrey)."""
    out = residuals.copy()
    for size in np.unique(units.sizes):
        rows = units.rows[units.sizes.repeat(units.sizes) == size].reshape(-1, size)
        block = basis[rows]
        if size == 1:
            vectors, leverage = np.ones((len(rows), 1, 1)), (block**2).sum(axis=2)
        else:
            vectors, singular, _ = np.linalg.svd(block, full_matrices=False)
            leverage = singular**2
        gain = np.where(leverage < 1 - 1e-8, 1 - leverage, 1) ** -0.5 - 1
        out[rows] += vectors @ (gain[:, :, None] * (vectors.mT @ residuals[rows]))
    return out

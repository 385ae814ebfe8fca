"""Shapley's shares of R²: each predictor's gain, averaged over the orders of entry."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import comb

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.caching import cached_property

_ALWAYS_EXACT, _MOST_EXACT = 6, 12  # predictors
_EXACT_WORK = 2e8  # the number of models times the cube of their columns
_SAMPLED_WORK = 2e7
_FEWEST_ORDERS, _MOST_ORDERS = 32, 512
_FLOATS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Path:
    """The predictors in one order. Z·`rotation` is orthonormal, and grows with the model.

    `owners` is the predictor with which each of its columns enters, or −1 for a confounder's.
    """

    rotation: Floats
    owners: Rows

    def diagonal(self, form: Floats) -> Floats:
        """A quadratic form in the columns of Z, on each orthonormal column."""
        return (self.rotation * (form @ self.rotation)).sum(axis=0)

    def totals(self, values: Floats, count: int) -> Floats:
        """The sum over each of `count` predictors' columns, which lie along the last axis."""
        return values @ (self.owners[:, None] == np.arange(count))


@dataclass(frozen=True)
class Models:
    """The regressions on every set of predictors, from cross products of the columns Z.

    `gram` is ZᵀZ and `explained` is ZᵀGZ. `noise` is ZᵀΣZ for the noise's correlation Σ, so that
    a column which varies slowly along with the noise uses more than one of the `freedom`.
    """

    gram: Floats
    explained: Floats
    noise: Floats
    needs: np.ndarray
    freedom: int

    @property
    def count(self) -> int:
        return self.needs.shape[1]

    @property
    def is_exact(self) -> bool:
        work = 2.0 ** min(self.count, 99) * len(self.gram) ** 3
        return self.count <= _ALWAYS_EXACT or (self.count <= _MOST_EXACT and work <= _EXACT_WORK)

    @property
    def n_orders(self) -> int:
        pairs = _SAMPLED_WORK / len(self.gram) ** 3 / 2
        return 2 * int(np.clip(pairs, _FEWEST_ORDERS / 2, _MOST_ORDERS / 2))

    def r2(self, explained: Floats, used: Floats) -> Floats:
        """R² and Ezekiel's adjusted R², along a new last axis."""
        adjusted = 1 - (1 - explained) * self.freedom / np.maximum(self.freedom - used, 1e-9)
        return np.stack([explained, adjusted], axis=-1)

    def fits(self, members: np.ndarray) -> Floats:
        """Both R² of each model, which is a row of `members`."""
        present = ~(~members @ self.needs.T)
        sizes, sums = present.sum(axis=1), np.zeros((2, len(members)))
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            for run in spans(len(alike), _FLOATS_AT_ONCE // size**2):
                columns = np.nonzero(present[alike[run]])[1].reshape(-1, size)
                block = columns[:, :, None], columns[:, None, :]
                inverse = np.linalg.inv(self.gram[block])
                for k, form in enumerate((self.explained, self.noise)):
                    sums[k, alike[run]] = (inverse * form[block]).sum(axis=(1, 2))
        return self.r2(*sums)

    @cached_property
    def ends(self) -> Floats:
        """Both R² with the confounders alone, and with everything."""
        return self.fits(np.array([[False], [True]]).repeat(self.count, axis=1))

    def alone(self) -> Floats:
        return self.fits(np.eye(self.count, dtype=bool)) - self.ends[0]

    def unique(self) -> Floats:
        """From the one inverse: dropping columns J loses tr(P_JJ⁻¹·(PAP)_JJ), with P = gram⁻¹."""
        inverse, forms = np.linalg.inv(self.gram), np.array([self.explained, self.noise])
        whole, sandwiches = (inverse * forms).sum(axis=(1, 2)), inverse @ forms @ inverse
        lost = [
            (np.linalg.inv(inverse[own][:, own]) * sandwiches[:, own][:, :, own]).sum(axis=(1, 2))
            for own in self.needs.T
        ]
        return self.ends[1] - self.r2(*(whole - lost).T)

    def shares(self, rng: np.random.Generator) -> Floats:
        """Of both R². Along any one order the gains sum to the whole, so sampled shares do too."""
        if not self.is_exact:
            return np.mean([self._gains(path) for path in self.paths(rng, self.n_orders)], axis=0)
        p = self.count
        members = (np.arange(2**p)[:, None] >> np.arange(p) & 1).astype(bool)
        others = members.sum(axis=1, keepdims=True) - members
        return (np.where(members, 1, -1) / (p * comb(p - 1, others))).T @ self.fits(members)

    def paths(self, rng: np.random.Generator, count: int) -> list[Path]:
        """Each order comes with its reverse, so that either of two twins is first as often."""
        ranks = [rng.permutation(self.count) for _ in range(count // 2)]
        return [self._path(each) for rank in ranks for each in (rank, self.count - 1 - rank)]

    def _path(self, ranks: Rows) -> Path:
        entry = np.where(self.needs, ranks, -1).max(axis=1)
        order = np.argsort(entry, kind="stable")
        root = np.linalg.cholesky(self.gram[order][:, order])
        inverse = solve_triangular(root, np.eye(len(root)), lower=True, check_finite=False)
        return Path(inverse.T[order.argsort()], np.r_[ranks.argsort(), -1][entry[order]])

    def _gains(self, path: Path) -> Floats:
        sums = (np.r_[0, path.diagonal(form).cumsum()] for form in (self.explained, self.noise))
        return path.totals(np.diff(self.r2(*sums), axis=0).T, self.count).T

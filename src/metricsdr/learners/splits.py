"""The folds on which learners are compared, and the weights that those folds give them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.errors import InputError
from metricsdr.core.resampling import Units
from metricsdr.data.dependence import Dependence
from metricsdr.learners.pooling import FEWEST

_FOLDS, _FEWEST_SUBJECTS = 5, 6
_FEWEST_FOLDS, _MOST_A_FOLD = 2, 2000  # thousands of held-out rows are as good as all
_LEAST_REDUNDANCY = 3
_RESAMPLES = 60
_LEAST_WEIGHT = 0.02
_WORSE, _MENDING = 2.0, 3.5  # standard errors


@dataclass(frozen=True, eq=False)
class Splits:
    """Training and test rows, numbered in the order of `dependence.order`.

    Errors are resampled by `blocks`. `redundancy` is how many rows may be worth only one.
    """

    folds: list[tuple[Rows, Rows]]
    blocks: Rows
    redundancy: float
    subjects: Rows

    @classmethod
    def of(cls, dependence: Dependence) -> Self:
        order = dependence.order
        if len(order) < _FEWEST_SUBJECTS:
            raise InputError(
                f"There are {len(order)} subjects, and comparing models on held-out ones takes at "
                f"least {_FEWEST_SUBJECTS}. Use a simpler model."
            )
        place = np.argsort(order)
        folds = [(np.sort(place[a]), np.sort(place[b])) for a, b in dependence.folds(_FOLDS)]
        folds = [(train, evenly(test, _MOST_A_FOLD)) for train, test in folds if len(train)]
        if len(folds) < _FEWEST_FOLDS:
            raise InputError(
                f"The subjects' {' and '.join(dependence.kinds)} leave no two unrelated sets of "
                "rows, so nothing can be held out. Check them, or leave them out."
            )
        tested = np.cumsum([len(test) for _, test in folds])
        folds = folds[: tested.searchsorted(_FEWEST_FOLDS * _MOST_A_FOLD) + 1]
        subjects = subjects_of(dependence)
        if dependence.independent:
            return cls(folds, subjects, 1.0, subjects)
        redundancy = max(len(order) / dependence.units.count, _LEAST_REDUNDANCY)
        return cls(folds, dependence.blocks().codes[order], redundancy, subjects)

    @property
    def tested(self) -> Rows:
        return np.concatenate([test for _, test in self.folds])

    @property
    def fold_of_tested(self) -> Rows:
        return np.repeat(np.arange(len(self.folds)), [len(test) for _, test in self.folds])

    def training_means(self, Y: Floats) -> Floats:
        """A row for each fold: what it is predicted to be without any predictor."""
        return np.array([Y[train].mean(axis=0) for train, _ in self.folds])

    def among_tested(self) -> Self:
        """The same splits for a table that has only the rows `tested`, in that order."""
        tested, fold = self.tested, self.fold_of_tested
        folds = [
            (np.flatnonzero(np.isin(tested, train)), np.flatnonzero(fold == k))
            for k, (train, _) in enumerate(self.folds)
        ]
        return replace(
            self, folds=folds, blocks=self.blocks[tested], subjects=self.subjects[tested]
        )

    def combine(self, predictions: Floats, truth: Floats) -> tuple[Floats, Floats]:
        """The learners' weights, and the tested rows as predicted with the other folds' weights.

        `predictions` has shape (tested rows, learners, coordinates).
        """
        errors = predictions - truth[:, None]
        products, blocks, fold = errors @ errors.mT, self.blocks[self.tested], self.fold_of_tested
        weights = _weights(products, blocks)
        others = [fold != k for k in range(len(self.folds))]
        each = [
            _weights(products[rows], blocks[rows]) if rows.any() else weights for rows in others
        ]
        return weights, np.einsum("il,ilc->ic", np.array(each)[fold], predictions)


def subjects_of(dependence: Dependence) -> Rows:
    """Whom a model must not give away, in `dependence.order`: groups, since they may be people.

    Under five groups cannot be hidden among one another, so then it is the rows.
    """
    units, order = dependence.units, dependence.order
    many = not dependence.independent and units.count >= FEWEST
    return units.codes[order] if many else np.arange(len(order))


def _weights(products: Floats, blocks: Rows) -> Floats:
    """Those of least squared error that are positive and sum to 1 (Breiman 1996).

    They are averaged over a Bayesian bootstrap, so learners that the data cannot part share them.
    """
    codes = np.unique(blocks, return_inverse=True)[1]
    totals = Units.of(codes).totals(products)
    kept = _contenders(totals)
    counts = np.random.default_rng(0).exponential(size=(_RESAMPLES, len(totals)))
    values, vectors = np.linalg.eigh(np.tensordot(counts, totals[:, kept][:, :, kept], axes=1))
    values = values / (values[:, -1:] + 1e-300)
    roots = np.sqrt(np.maximum(values, 1e-14))[..., None] * vectors.mT
    # With a row of ones whose target is 1, the solution is proportional to that on the simplex.
    ones, target = np.ones(kept.sum()), np.append(np.zeros(kept.sum()), 1)
    found = np.array([nnls(np.vstack([root, ones]), target, maxiter=1000)[0] for root in roots])
    weights = np.zeros(len(kept))
    weights[kept] = (found / found.sum(axis=1, keepdims=True)).mean(axis=0)
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    return weights / weights.sum()


def _contenders(products: Floats) -> np.ndarray:
    """The learners that may be as good as the best, or that clearly mend its errors.

    Any other would get a little weight by chance, which costs much where the best is very good.
    """
    squares = np.einsum("bii->bi", products)
    best = squares.sum(axis=0).argmin()

    def above(gains: Floats, z: float) -> np.ndarray:
        return gains.mean(axis=0) * np.sqrt(len(gains)) > z * gains.std(axis=0)

    least = squares[:, [best]]
    return ~above(squares - least, _WORSE) | above(least - products[:, best], _MENDING)

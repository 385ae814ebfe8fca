"""Score tests of predictors against what an index model of other predictors leaves unexplained.

If a predictor does not matter, what the model's predictors leave of it is unrelated to any function
of them and of the response. So the tests hold even where the link is wrong, and the model only
points them to where they have power.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from metricsdr.core.arrays import Floats, Rows, rows_of_each, spans
from metricsdr.core.columns import is_graded, squared_lengths, standard_scores
from metricsdr.core.linear import projected_off
from metricsdr.core.resampling import Units
from metricsdr.model.decorrelation import Decorrelation
from metricsdr.reduction.index.model import IndexModel

_CLIP = 3.0  # tuned: in standard deviations; bounded terms keep the far tails near the χ²'s
# Tuned. What clipping leaves of a column that a few subjects make up is not brought back to full
# size, since its sums are far from normal.
_LEAST_CLIPPED = 0.6
_LEADING = (1, 3, 16)  # tuned: the residual's leading components that are tested together
_JOINING_SHARE = 0.2  # tuned: of the level, for joining an index; the other tests share the rest
_PAIR_SEEDS = 60  # tuned: the predictors whose products with all others are tested
_MOST_UNITS = 200  # tuned: more are summed in bundles, which are independent units too
_COLUMNS_AT_ONCE = 1000
_NEGLIGIBLE = 1e-4  # of a standard deviation


@dataclass(frozen=True)
class Candidates:
    """Standardised columns, the term that each belongs to, and each row's mean square."""

    X: Floats
    terms: Rows
    graded: np.ndarray  # whether a column has more than two values
    row_variances: Floats
    whitening: Decorrelation | None  # None for independent subjects

    @classmethod
    def of(cls, X: Floats, terms: Rows, whitening: Decorrelation | None = None) -> Self:
        """`terms` numbers the columns' terms 0, 1, 2, …"""
        Z = standard_scores(X)
        # In heavy-tailed data some subjects are far out in every column at once.
        squares = (_bounded(Z) ** 2).mean(axis=1)
        return cls(Z, terms, is_graded(Z), squares / (squares.mean() or 1), whitening)

    @property
    def widths(self) -> Rows:
        return np.bincount(self.terms)

    @property
    def count(self) -> int:
        return len(self.widths)

    def columns(self, terms: list[int]) -> Rows:
        return np.flatnonzero(np.isin(self.terms, terms))


class CandidateTests:
    """The tests of any terms, given the columns `chosen` and their model."""

    def __init__(
        self, candidates: Candidates, scores: Floats, chosen: Rows, model: IndexModel | None
    ) -> None:
        self.candidates, self.model = candidates, model
        given = candidates.X[:, chosen]
        self._given = _basis(np.column_stack([np.ones(len(scores)), given]))
        self._residuals = _principal_residuals(scores, model)

    def log_pvalues(self, terms: list[int] | None = None) -> Floats:
        """For each term, the smallest p-value of its tests with Bonferroni's correction."""
        X, owners, graded = self._features(terms)
        trends = [self._residuals[:, :count] for count in _LEADING]
        sizes = np.abs(X[:, graded])
        sizes = _bounded(sizes - sizes.mean(axis=0))
        count, X, sizes = owners.max() + 1, self._whitened(X), self._whitened(sizes)
        logs = [self._test(target, X, owners, count) for target in [*trends, *self._others()]]
        logs += [self._test(target, sizes, owners[graded], count) for target in trends]
        best = np.min(logs, axis=0) + np.log(len(logs))
        if self.model is None:
            return best
        joining = self._test(self._gradient(), X, owners, count)
        return np.minimum(joining - np.log(_JOINING_SHARE), best - np.log(1 - _JOINING_SHARE))

    def best_pair(self, ranked: Rows) -> tuple[list[int], float]:
        """The two terms whose product tells most, and the log of its p-value among all products.

        In a symmetric link the products of predictors have twice the effect of their squares.
        """
        X, terms = self._features(None)[0], self.candidates.terms
        seeds = self.candidates.columns(ranked[:_PAIR_SEEDS].tolist())
        products = self._residuals[:, :2, None] * X[:, None, seeds]
        targets = _bounded(projected_off(products.reshape(len(X), -1), self._given))
        spreads = np.sqrt(self.candidates.row_variances @ targets**2)
        squares = ((targets / np.where(spreads, spreads, 1)).T @ X) ** 2
        firsts = np.resize(seeds, len(squares))
        squares[(terms[firsts][:, None] == terms) | ~np.isin(terms, ranked)] = 0
        row, second = np.unravel_index(squares.argmax(), squares.shape)
        pair = [int(terms[firsts[row]]), int(terms[second])]
        log = self._test(targets[:, [row]], self._whitened(X[:, [second]]), np.zeros(1, np.intp), 1)
        return pair, float(log[0] + np.log(targets.shape[1] * len(ranked)))

    def joint_log_pvalue(self) -> float:
        """Whether all the other terms together have a linear effect, however thinly spread."""
        X = projected_off(self.candidates.X, self._given)
        if not (X := _basis(X)).size:
            return 0.0
        X, owners = X * np.sqrt(len(X)), np.zeros(X.shape[1], dtype=np.intp)
        targets = [self._residuals[:, : _LEADING[1]], self._gradient()]
        logs = [self._test(target, self._whitened(X), owners, 1)[0] for target in targets]
        return min(float(min(logs) + np.log(len(logs))), 0.0)

    def _features(self, terms: list[int] | None) -> tuple[Floats, Rows, np.ndarray]:
        """What the chosen leave of the terms' columns, uncorrelated within each term."""
        columns = slice(None) if terms is None else self.candidates.columns(terms)
        X = self.candidates.X[:, columns]
        X = projected_off(X, self._given)
        owners = np.unique(self.candidates.terms[columns], return_inverse=True)[1]
        for term in np.flatnonzero(np.bincount(owners) > 1):
            own = np.flatnonzero(owners == term)
            X[:, own], triangle = np.linalg.qr(X[:, own])
            X[:, own] *= triangle.diagonal()
        return _bounded(X), owners, self.candidates.graded[columns]

    def _gradient(self) -> Floats:
        """A predictor that belongs in an index is correlated with the slope times the residual."""
        assert self.model is not None
        residuals = self.model.residuals[:, self.model.kept]
        return np.einsum("vdn,nv->nd", self.model.slopes(), residuals)

    def _others(self) -> list[Floats]:
        """Targets for an effect on the noise's size, on an index's slope, and on the whole link."""
        squares = self._residuals**2
        sizes = np.column_stack([squares[:, 0], squares.mean(axis=1)])
        spread = np.log(sizes + 0.1 * sizes.mean(axis=0) + 1e-300)
        if self.model is None:
            return [spread]
        indices = self.model.data.Z @ self.model.B
        products = (self._residuals[:, :2, None] * indices[:, None]).reshape(len(indices), -1)
        scaling = (self.model.residuals * self.model.fitted)[:, self.model.kept].sum(axis=1)
        return [_smoothed_out(spread, self.model), products, scaling[:, None]]

    def _whitened(self, X: Floats) -> Floats:
        return X if self.candidates.whitening is None else self.candidates.whitening(X)

    def _test(self, target: Floats, X: Floats, owners: Rows, count: int) -> Floats:
        """The log p-value of each of `count` terms. X has been through `_whitened`."""
        target = _basis(projected_off(target, self._given)) * np.sqrt(len(target))
        if not target.size or not X.size:
            return np.zeros(count)
        radii = np.linalg.norm(target, axis=1, keepdims=True)
        limit = np.sqrt(target.shape[1] - 1 + _CLIP**2)
        target = target * (limit / np.maximum(radii, limit))
        if (whitening := self.candidates.whitening) is None:
            target = projected_off(target, self._given)
            variance = target.T * self.candidates.row_variances @ target
            values, vectors = np.linalg.eigh(variance)
            target = target @ vectors / np.sqrt(np.maximum(values, _LEAST_CLIPPED**2 * len(X)))
            squares = _between_subjects(target, X)
        else:
            target = projected_off(whitening(target), _basis(whitening(self._given)))
            squares = _between_units(target, X, whitening.units)
        freedom = np.bincount(owners, X.any(axis=0), count) * target.shape[1]
        return _log_tail(np.bincount(owners, squares, count), np.maximum(freedom, 1))


def _between_subjects(target: Floats, X: Floats) -> Floats:
    """‖targetᵀx‖² for each column x, where the target is whitened.

    If a few subjects make up a column, the sum is skewed and its tail is long. A variance taken
    one third from the sum's own terms cancels the skew to first order. Normal columns need none.
    """
    sums = target.T @ X
    squares = (sums**2).sum(axis=0)
    large = np.flatnonzero(squares > 2 * len(sums))
    powers = X[:, large] ** 2
    own = ((target @ sums[:, large]) ** 2 * powers).sum(axis=0) / squares[large]
    kurtosis = (powers**2).mean(axis=0) / powers.mean(axis=0) ** 2
    share = np.maximum(1 - 3 / kurtosis, 0) / 3
    squares[large] /= 1 + share * np.maximum(own - 1, 0)
    return squares


def _between_units(target: Floats, X: Floats, units: Units) -> Floats:
    """Hotelling's test that the units' sums of target × column have mean 0, on the χ² scale.

    It takes the variance from the units themselves, so the whitening need not be right.
    """
    count, freedom = min(units.count, _MOST_UNITS), target.shape[1]
    if count <= 2 * freedom:
        return np.zeros(X.shape[1])
    members = rows_of_each(units.codes % count)
    shares = []
    for run in spans(X.shape[1], _COLUMNS_AT_ONCE):
        sums = np.stack([X[rows, run].T @ target[rows] for rows in members], axis=1)
        totals, gram = sums.sum(axis=1)[..., None], sums.mT @ sums
        gram += (1e-9 * np.einsum("jkk->j", gram)[:, None, None] + 1e-300) * np.eye(freedom)
        shares.append((totals * np.linalg.solve(gram, totals)).sum(axis=(1, 2)) / count)
    return -(count - freedom / 2 - 1) * np.log1p(-np.concatenate(shares))  # Bartlett's factor


def _principal_residuals(scores: Floats, model: IndexModel | None) -> Floats:
    residuals = scores - scores.mean(axis=0) if model is None else _smoothed_out(scores, model)
    return _basis(residuals) * np.sqrt(len(scores))


def _smoothed_out(columns: Floats, model: IndexModel) -> Floats:
    centred = model.smoother.weighted(columns)
    smooth = model.smoother.fit(centred, (centred**2).sum(axis=0) + 1e-12)
    return centred - model.smoother.U @ smooth.coordinates


def _basis(columns: Floats) -> Floats:
    """Orthonormal principal components, without those that are only rounding."""
    vectors, singular, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, singular > _NEGLIGIBLE * singular[0] + 1e-9]


def _bounded(centred: Floats) -> Floats:
    """Clipped columns of mean square 1, and zeros for those of which nothing is left."""
    spread = np.sqrt(squared_lengths(centred) / len(centred))
    clipped = centred / np.where(spread > _NEGLIGIBLE, spread, np.inf)
    np.clip(clipped, -_CLIP, _CLIP, out=clipped)
    clipped -= clipped.mean(axis=0)
    spread = np.sqrt(squared_lengths(clipped) / len(centred))
    clipped /= np.maximum(spread, _LEAST_CLIPPED)
    return clipped


def _log_tail(statistic: np.ndarray, freedom: np.ndarray | int) -> Floats:
    tail = chdtrc(freedom, statistic)
    return np.log(tail, out=np.asarray(-statistic / 2), where=tail > 0)

"""The null model's residuals in one error stratum, and the score test of columns that lie in it."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats, rows_of_each
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import projected_off
from metricsdr.core.resampling import Units
from metricsdr.data.dependence import FEWEST_UNITS
from metricsdr.inference.screening.tails import QuadraticForm, from_cauchy, to_cauchy
from metricsdr.model import constants
from metricsdr.model.fields import indicators
from metricsdr.model.mixed_model import Model
from metricsdr.model.regression import Regression
from metricsdr.model.terms import stacked

_EVENING_STEPS = 20  # each takes out about a third of what is left of a trend in the scatter


class Stratum:
    """For columns that vary only `between` these groups; or else within the finest, if any."""

    def __init__(self, null: Model, between: Units | None = None) -> None:
        self._covariance, self._between = null.covariance, between
        self._within = null.design.strata.finest if between is None else None
        terms = null.components.penalties
        raw = stacked(list(terms), len(null.whitened))
        penalties = np.repeat([0, *terms.values()], [1, *(term.width for term in terms)])
        columns = self._centred(self._pooled(whole := null.covariance.whiten(raw)))
        kept = squared_lengths(columns) > 1e-10 * squared_lengths(whole)
        # A last, empty column stands in where the groups leave no other.
        columns = np.c_[columns[:, kept], np.zeros(len(columns))]
        fitted = Regression(columns, np.r_[penalties[kept], 0]).basis
        # The tails need a projection, so each curve that is mostly fitted goes whole.
        vectors, shares, _ = np.linalg.svd(fitted, full_matrices=False)
        self._fitted = vectors[:, shares**2 > 0.5]
        taken = self._fitted.shape[1] + (self._within.count if self._within else 0)
        self._forms: list[tuple[list[Any], QuadraticForm]] = []  # each with its bands
        left = self._residuals(self._pooled(null.whitened))
        if (freedom := len(left) - taken) > 1 and np.abs(left).max() > 1e-6:
            for F in self._views(self._evened(left, raw, penalties)):
                bands = self._bands(null, F)
                form = QuadraticForm.of(F, _split(F, bands), self._sizes(bands, freedom))
                self._forms.append((bands, form))

    def pvalues(self, columns: Floats) -> Floats:
        """Of standardised columns. It is NaN where there is nothing to test."""
        X = self._residuals(self._pooled(self._covariance.whiten(columns)))
        lengths = np.sqrt(squared_lengths(X))
        pvalues, varies = np.full(len(lengths), np.nan), lengths > 1e-6
        if self._forms and varies.any():
            X = X[:, varies] / lengths[varies]
            each = [form.test(X, _split(X, bands)) for bands, form in self._forms]
            pvalues[varies] = from_cauchy(to_cauchy(np.exp(each)).mean(axis=0))
        return pvalues

    def _pooled(self, whitened: Floats) -> Floats:
        return whitened if self._between is None else _unit_basis(self._between).T @ whitened

    def _centred(self, rows: Floats) -> Floats:
        if self._within is None:
            return rows
        return rows - (basis := _unit_basis(self._within)) @ (basis.T @ rows)

    def _residuals(self, rows: Floats) -> Floats:
        return projected_off(self._centred(rows), self._fitted)

    def _views(self, left: Floats) -> list[Floats]:
        """Normal scores on each principal axis: weighted as the metric does, and as Hotelling."""
        shown = _are_shown(left)
        axes = _principal_axes(left)
        scores = np.zeros_like(axes)
        ranks = rankdata((axes / axes.std(axis=0))[shown].round(9), axis=0)
        scores[shown] = ndtri((ranks - 0.5) / len(ranks))
        scores, variances = self._residuals(scores), squared_lengths(axes)
        ridge = variances[constants.MAJOR_AXES :][:1].sum() + 1e-9 * variances[0]
        weights = [variances, variances / (variances + ridge)][: len(variances)]
        return [_principal_axes(scores * np.sqrt(each / each[0])) for each in weights]

    def _evened(self, left: Floats, columns: Floats, penalties: Floats) -> Floats:
        """Over the scatter that the confounders predict. A predictor's may follow them too."""
        units, shown = self._between, _are_shown(left)
        columns = columns if units is None else units.totals(columns) / units.sizes[:, None]
        regression = Regression(columns[shown], penalties + 1e-9)
        squares, logs = np.vecdot(left, left)[:, None], np.zeros((len(left), 1))
        for _ in range(_EVENING_STEPS):
            evened = (squares / np.exp(logs))[shown]
            logs[shown] += columns[shown] @ regression.coefficients(
                np.log1p(evened / evened.mean())
            )
            logs[shown] -= logs[shown].mean()
        return left / np.exp(logs / 2)

    def _bands(self, null: Model, F: Floats) -> list[Any]:
        """Sets of orthonormal columns along which both sides may vary more than the model says.

        They are the coarser groups; and the groups' own drifts, or waves over dates and places.
        """
        strata, own = null.design.strata, self._between or self._within
        bands = [
            self._pooled(_unit_basis(groups))
            for groups in reversed(strata.groupings.values())
            if own and groups.count < own.count and not (self._within and own.lie_within(groups))
        ]
        if self._within and self._within.count >= FEWEST_UNITS:
            return bands + _octaves(_drifts(self._within, F))
        waves = F[:, :0]
        for octave in _octaves(strata.fields.basis) if strata.fields else []:
            new = _principal_axes(projected_off(self._centred(self._pooled(octave)), waves))
            bands.append(new / np.linalg.norm(new, axis=0))
            waves = np.hstack([waves, bands[-1]])
        return bands

    def _sizes(self, bands: list[Any], freedom: float) -> Floats:
        """The dimensions that the null model and earlier bands leave in each, and in the rest."""
        fitted, sizes = _split(self._fitted, bands), []
        for k, band in enumerate(bands):
            own = _split(self._centred(band), bands[: k + 1])[k]
            sizes.append((own**2).sum() - (fitted[k] ** 2).sum())
        return np.r_[sizes, freedom - sum(sizes)]


def _are_shown(residuals: Floats) -> np.ndarray:
    """A group of one has no residual within it."""
    return np.vecdot(residuals, residuals) > 1e-16


def _split(columns: Any, bands: list[Any]) -> list[Any]:
    """The coordinates in each band in turn, and what the last one leaves."""
    parts = []
    for band in bands:
        parts.append(band.T @ columns)
        columns = columns - band @ parts[-1]
    return [*parts, columns]


def _octaves(basis: Any) -> list[Any]:
    count = basis.shape[1]
    return [
        basis[:, a:b] for a, b in pairwise([0, *2 ** np.arange(2, count.bit_length() - 1), count])
    ]


def _unit_basis(units: Units) -> Any:
    return indicators(units.codes, units.sizes[units.codes] ** -0.5)


def _drifts(groups: Units, F: Floats) -> Any:
    """Each group's principal patterns of residuals, such as its slope. The largest come first."""
    blocks = [_principal_axes(F[rows]) for rows in rows_of_each(groups.codes)]
    patterns = sparse.csr_array(sparse.block_diag(blocks))[groups.rows.argsort()].tocsc()
    lengths = np.sqrt((patterns**2).sum(axis=0))
    return (patterns / lengths).tocsc()[:, np.argsort(-lengths, kind="stable")]


def _principal_axes(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return (vectors * lengths)[:, lengths > 1e-6 * lengths[0] + 1e-8]

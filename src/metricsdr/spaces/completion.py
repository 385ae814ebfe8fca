"""Incomplete curves, completed through their own mean and covariance.

A completed curve is the expected one, given its values and its row of a design. Least squares on
such curves is generalised least squares on what was observed. They are no data, though: what was
filled in rests on the other subjects, and `carried` passes its error on to them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import null_space, orth

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import standard_scores
from metricsdr.spaces.curve_basis import CurveBasis, Observed
from metricsdr.spaces.mixed_model import (
    GLS,
    LEAST_NOISE,
    Precisions,
    Products,
    Variances,
    reml,
    scores_about,
)

_RANKS = (1, 2, 4, 6, 9, 13, 20, 30)
_SLIGHT_WEIGHT = 0.1  # of the rows' root mean square
_MOST_COMPARED = 1000  # curves on which the form of the covariance is chosen
_MOST_COEFFICIENTS = 600  # of a design under which the covariance is estimated again


@dataclass(frozen=True, eq=False)
class Completion:
    """The curves given a design, under one estimate of their covariance."""

    basis: CurveBasis
    form: Variances  # where the estimation starts, which sets the form of the covariance
    fit: GLS
    known: Floats
    spans: Floats  # each curve's first and last time
    kept_noise: float = 0.0  # see `_gain`

    @classmethod
    def of(cls, observed: list[Observed]) -> Self:
        """Given no predictor."""
        first = cls._chosen(observed, basis := CurveBasis.of(observed))
        if basis.smooth or basis.saturated:
            return first
        # Left in, what the splines miss of the mean would leak into each curve by its gaps.
        return cls._chosen(observed, replace(basis, centre=basis.centre + first._shared_detail))

    @classmethod
    def _chosen(cls, observed: list[Observed], basis: CurveBasis) -> Self:
        data = basis.products(observed)
        form, variances = _chosen_form(basis, data)
        return cls._fitted(observed, basis, form, variances, data, np.ones((len(observed), 1)))

    def refitted(self, observed: list[Observed], columns: Floats) -> Self:
        """The same model of these curves, with the covariance that is left given the columns.

        A wide design would leave little to estimate it from, so there it stays as it is.
        """
        data, design = self.basis.products(observed), _design(columns)
        (n, p), variances = design.shape, self.variances
        if 4 * p <= n and p * data.cross.shape[1] <= _MOST_COEFFICIENTS:
            variances = self.form
            if len(rows := _some(data)) < n:  # most steps are as well taken on a part
                variances, _ = reml(data.take(rows), design[rows], variances)
            variances, _ = reml(data, design, variances)
        fitted = self._fitted(observed, self.basis, self.form, variances, data, design)
        values_a_spline = data.counts.mean() / data.cross.shape[1]
        return replace(fitted, kept_noise=self.basis.smooth * variances.noise / values_a_spline)

    @classmethod
    def _fitted(
        cls,
        observed: list[Observed],
        basis: CurveBasis,
        form: Variances,
        variances: Variances,
        data: Products,
        design: Floats,
    ) -> Self:
        fit = GLS(Precisions(data, variances), design)
        spans = np.array([(times[0], times[-1]) for times, _ in observed])
        return cls(basis, form, fit, basis.known(observed), spans)

    def given(self, columns: Floats) -> Self:
        """Given other columns, such as a test's null model, under the same covariance."""
        return replace(self, fit=GLS(self.fit.precisions, _design(columns)))

    def without(self, weights: Floats) -> Self:
        """Given that `weights @ values` has the expectation zero."""
        columns = self.fit.design[:, 1:]
        return self.given(columns @ null_space([weights @ columns]))

    @property
    def description(self) -> str:
        """A sentence for a paper's methods."""
        size, rank = self.form.root.shape
        mean = "a mean at each time" if self.basis.saturated else f"a mean of {size} cubic splines"
        covariance = f"noise and {rank} random spline{'s' * (rank > 1)} for each curve"
        if self.form.noise == LEAST_NOISE:
            covariance = "an unstructured covariance"
        return (
            f"The curves' times differ, so they were completed at {len(self.basis.times)} times by "
            f"a linear mixed model with {mean} and {covariance}. It assumes that whether a value "
            "is missing depends only on what was observed."
        )

    @property
    def variances(self) -> Variances:
        return self.fit.precisions.variances

    @cached_property
    def values(self) -> Floats:
        """The completed curves, at the basis's times."""
        return np.where(self._is_known, self.known, self._smooth + self._shared_detail)

    def of_others(self, observed: list[Observed]) -> Floats:
        """New curves, completed as those of an average subject."""
        mean, known = self.fit.coefficients[0], self.basis.known(observed)
        scores = scores_about(Precisions(self.basis.products(observed), self.variances), mean)
        return np.where(np.isnan(known), self._predicted(mean, scores) + self._shared_detail, known)

    @cached_property
    def _gain(self) -> Floats:
        """From a subject's scores to its curve's distance from its mean: RRᵀ, for the expected one.

        A test must also see an effect along which subjects do not vary. So where no value is kept
        as observed, a curve that is given a design keeps its noise, spread over the splines.
        """
        root = self.variances.root
        return (root @ root.T + self.kept_noise * np.eye(len(root))) @ self.basis.functions

    def _predicted(self, means: Floats, scores: Floats) -> Floats:
        return self.basis.centre + means @ self.basis.functions + scores @ self._gain

    @cached_property
    def _smooth(self) -> Floats:
        return self._predicted(self.fit.means, self.fit.scores)

    @cached_property
    def _is_known(self) -> np.ndarray:
        return ~np.isnan(self.known)

    @cached_property
    def _known_shares(self) -> Floats:
        """Each curve's weight in the mean of the values that are known at a time."""
        return self._is_known / np.maximum(self._is_known.sum(axis=0), 1)

    @cached_property
    def _shared_detail(self) -> Floats:
        """What the mean curve has beyond the splines."""
        return np.nansum(self._known_shares * (self.known - self._smooth), axis=0)

    def carried(self, weights: Floats) -> Floats:
        """What each subject adds to the error of `weights @ values` through the others' gaps.

        With its own weighted residual, that is its influence function, whose squares sum to the
        sandwich variance of generalised least squares. The few curves that reach a time have much
        leverage there. What exceeds their leverage in complete data is put back as by a jackknife.
        """
        fit, functions = self.fit, self.basis.functions
        (n, p), size = fit.design.shape, len(functions)
        # The weight of each known value beyond its own, and that of each prediction.
        lent = self._known_shares * (weights @ ~self._is_known)
        predicted = weights[:, None] * ~self._is_known - lent
        slopes = np.empty((p, *functions.shape))  # of the estimate in B
        for slope, column in zip(slopes, fit.design.T, strict=True):
            weighted = column[:, None] * predicted
            information = fit.precisions.information.reshape(n, -1).T @ weighted
            held = np.einsum("lkt,kt->lt", information.reshape(size, size, -1), self._gain)
            slope[:] = functions * (column @ predicted) - held
        scores = fit.deleted_scores * (1 - np.vecdot(fit.design, fit.design) / n)[:, None]
        stacked = (fit.design[:, :, None] * scores[:, None]).reshape(n, -1)
        through_means = stacked @ (fit.covariance @ slopes.reshape(p * size, -1))
        through_detail = lent * (self.values - self._smooth - self._shared_detail)
        jackknife = weights[:, None] * ((scores - fit.scores) @ self._gain)
        return through_means + through_detail + jackknife

    def residual_terms(self, weights: Floats, whitened: Floats) -> Floats:
        """`carried`, to be added to whitened residuals that get the `whitened` weights.

        Rows of next to no weight would need huge residuals, and pass on less than they carry.
        """
        squares = np.maximum(whitened**2, _SLIGHT_WEIGHT**2 * np.mean(whitened**2) + 1e-300)
        return self.carried(weights) * (whitened / squares)[:, None]

    def excess_scatter(self) -> Floats:
        """Each curve's squared distance from its mean, less its expectation at those times."""
        squares = self._gain @ self._gain.T
        own = np.vecdot(self.fit.scores @ squares, self.fit.scores)
        information = self.fit.precisions.information
        residual = information - information @ self.fit.uncertainty() @ information
        return own - np.einsum("nkl,kl->n", residual, squares)

    def supported(self, weights: Floats) -> np.ndarray:
        """The times at which the curves that have data there determine `weights @ values`.

        For a contrast of levels, those at which each level has a value; or, where the model is
        smooth in time, from a level's first value to its last.
        """
        times, design = self.basis.times, self.fit.design
        if self.basis.saturated:
            return _estimable(weights, design, self._is_known)
        started, lasting = self.spans[:, :1] <= times, self.spans[:, 1:] >= times
        return _estimable(weights, design, started) & _estimable(weights, design, lasting)


def _estimable(weights: Floats, design: Floats, present: np.ndarray) -> np.ndarray:
    """For each column of `present`, whether its rows of the design span the contrast."""
    contrast = weights @ design
    unspanned = (contrast @ null_space(design[rows].T @ design[rows], 1e-10) for rows in present.T)
    return np.array([rest @ rest <= 1e-10 * (contrast @ contrast) for rest in unspanned])


def _design(columns: Floats) -> Floats:
    """A constant, and uncorrelated columns of variance 1 with the same span."""
    n = len(columns)
    return np.column_stack([np.ones(n), np.sqrt(n) * orth(standard_scores(columns), 1e-8)])


def _some(data: Products) -> Rows:
    """A sample of the curves that follows no order of the rows."""
    return evenly(np.argsort(data.squares), _MOST_COMPARED)


def _chosen_form(basis: CurveBasis, data: Products) -> tuple[Variances, Variances]:
    """Unstructured if the data allow it; else noise and random splines, counted by BIC."""
    size = data.cross.shape[1]
    counts = data.gram.sum(axis=1)  # the splines sum to 1
    rows = _some(data)
    data, constant, n = data.take(rows), np.ones((len(rows), 1)), len(rows)
    # A time's regression on all the others then leaves at least half of its degrees of freedom.
    if basis.saturated and (counts.T @ counts).min() >= 2 * size:
        form = Variances(np.eye(size), LEAST_NOISE)
        return form, reml(data, constant, form)[0]
    best = np.inf
    for rank in _RANKS:
        form = Variances(basis.coarser(min(rank, size), counts.sum(axis=0)), 1.0)
        variances, deviance = reml(data, constant, form)
        n_parameters = rank * (rank + 1) / 2
        if (criterion := deviance + n_parameters * np.log(n)) < best:
            best, chosen = criterion, (form, variances)
        elif rank > 2:  # a straight line may add nothing where a cubic would
            break
        if rank >= size or n_parameters > n / 2:
            break
    return chosen

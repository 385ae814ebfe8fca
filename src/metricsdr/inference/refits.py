"""An estimator's fits to resamples, including those in which a rare predictor does not vary."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, listing
from metricsdr.core.resampling import Units, resample
from metricsdr.core.whitening import Whitened, whiten
from metricsdr.data.groups import group_codes
from metricsdr.data.pairing import require_variation
from metricsdr.data.study import Study
from metricsdr.geometry.order import canonical_order
from metricsdr.inference.group_dimension import dimension_scores
from metricsdr.reduction.adjusted import Adjusted, require_reducer
from metricsdr.reduction.base import Problem, Reducer, as_components
from metricsdr.reduction.residuals import regress_out, residual_response
from metricsdr.spaces.base import Response

Draw = Callable[[np.random.Generator], Rows]

_MOST_DRAWS = 30
_NO_VARIATION = 1e-8


def units_of(data: Study, groups: Any) -> Units:
    """The subjects or their groups, numbered in an order fixed by their values."""
    codes, _ = group_codes(groups, data.ids, len(data.X))
    scale = data.X.std(axis=0)
    standardised = (data.X - data.X.mean(axis=0)) / np.where(scale, scale, 1)
    return Units.numbered(codes, canonical_order(standardised, data.Y.geometry))


@dataclass(frozen=True)
class Refits:
    """The full fit and its data, checked once. X is in the full sample's standard deviations."""

    fit: Reducer
    X: Floats
    confounders: Floats
    Y: Response
    units: Units

    @classmethod
    def of(cls, estimator: Any, X: Any, Y: Any, groups: Any, n_jobs: int | None) -> Self:
        require_reducer(estimator)
        data = Study.of(X, Y)
        units, response = units_of(data, groups), data.Y.stored(n_jobs)
        fit = clone(estimator).fit(X, response)
        aside = fit.is_confounder_ if isinstance(fit, Adjusted) else np.zeros(len(fit.mean_), bool)
        standardised = (data.X[:, ~aside] - fit.mean_) / fit.scale_
        unnamed = copy(response)
        unnamed.ids = None  # cutting them would be a tenth of a quick refit
        refits = cls(fit, standardised, data.X[:, aside], unnamed, units)
        chosen_by_row = refits.inner.n_components == "auto" and units.count < len(data.X)
        if not chosen_by_row or fit.n_components_ == 1:
            return refits
        scores = refits._dimension_scores(units_of(data, None).rows)
        if (d := int(scores.argmin()) + 1) < fit.n_components_:
            refits = replace(refits, fit=fit.at_dimension(d).fit(X, response))
            refits.inner.dimension_scores_ = scores
            refits.inner.notes_ = [
                *fit.notes_,
                f"Row by row the data suggest {fit.n_components_} directions. In "
                f"cross-validation over whole groups, those past the first {d} did not help.",
            ]
        return refits

    def _dimension_scores(self, order: Rows) -> Floats:
        X, Y = self._adjusted(np.arange(len(self.X)))

        def scores(rows: Rows, d: int) -> Floats:
            try:
                return X @ np.nan_to_num(self.loadings(self.inner.at_dimension(d), rows, d)).T
            except InputError:  # these rows cannot show d directions, which then predict nothing
                return np.zeros((len(X), 1))

        return dimension_scores(scores, Y.geometry, self.units.codes, order, self.fit.n_components_)

    @property
    def inner(self) -> Reducer:
        """The full fit, without its adjustment for confounders."""
        return self.fit.estimator_ if isinstance(self.fit, Adjusted) else self.fit

    def run(
        self, estimator: Reducer, draw: Draw, count: int, **options: Any
    ) -> tuple[Floats, tuple[str, ...]]:
        """Standardised loadings (count, d, p), NaN where a resample cannot tell them, and notes."""
        results = resample(partial(self._redrawn, estimator, draw), count, **options)
        loadings = np.array([loadings for loadings, _ in results])
        notes = list(self.fit.notes_)
        if (lost := np.isnan(loadings[:, 0]).sum(axis=0)).any():
            names = self.fit.predictor_names_
            counts = listing(f"{names[j]} in {lost[j]}" for j in np.flatnonzero(lost))
            notes.append(
                f"Some predictors were constant or collinear in some of the {count} resamples "
                f"({counts}). Those resamples count for the other predictors only."
            )
        if faults := [fault for _, faults in results for fault in faults]:
            if len(faults) > count:
                raise _too_many(faults[0])
            notes.append(
                f"{len(faults)} resamples could not be fitted and were drawn again. The first "
                f"reason: {faults[0]}"
            )
        return loadings, tuple(notes)

    def _redrawn(
        self, estimator: Reducer, draw: Draw, rng: np.random.Generator
    ) -> tuple[Floats, list[str]]:
        faults: list[str] = []
        while len(faults) < _MOST_DRAWS:
            try:
                return self.loadings(estimator, draw(rng), self.fit.n_components_), faults
            except InputError as error:
                faults.append(str(error))
        raise _too_many(faults[0])

    def _adjusted(self, rows: Rows) -> tuple[Floats, Response]:
        X, Y = self.X[rows], self.Y[rows]
        if isinstance(self.fit, Adjusted):
            X = regress_out(X, self.confounders[rows])[1]
            if self.fit.adjusts_response_:
                Y = residual_response(Y, self.confounders[rows])
        return X, Y

    def loadings(self, estimator: Reducer, rows: Rows, d: int) -> Floats:
        """The standardised loadings of one fit, NaN where these rows cannot tell them."""
        X, Y = self._adjusted(rows)
        require_variation(Y)
        shrinkage = getattr(estimator, "shrinkage", None)
        whitened, known = _whitened(X, self.fit.predictor_names_, shrinkage, d)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the full fit warns
            directions = copy(estimator)._directions(Problem(whitened, Y), d)
        return np.where(known, as_components(whitened, directions), np.nan)


def grouped_fit(estimator: Any, X: Any, Y: Any, groups: Any) -> Reducer:
    """A fitted copy of the estimator, whose automatic dimension allows for repeated measures."""
    return Refits.of(estimator, X, Y, groups, None).fit


def _whitened(X: Floats, names: list[str], shrinkage: Any, d: int) -> tuple[Whitened, np.ndarray]:
    """X whitened within the span that it has, and which columns have a unique loading there."""
    varies = np.ptp(X, axis=0) > _NO_VARIATION
    if varies.all():
        with suppress(InputError):
            return whiten(X, names, shrinkage), varies
    if varies.sum() >= d:
        part = whiten(X[:, varies], names, shrinkage or _NO_VARIATION**2)
        root, scale, known = (
            np.zeros((len(names), part.Z.shape[1])),
            np.ones(len(names)),
            varies.copy(),
        )
        root[varies], scale[varies] = part.root, part.scale
        if not shrinkage:
            known[varies] = (np.linalg.qr(part.root).Q ** 2).sum(axis=1) > 1 - _NO_VARIATION
        if known.sum() >= d:
            return Whitened(part.Z, X.mean(axis=0), scale, root), known
    raise InputError(
        f"Its {len(np.unique(X, axis=0))} distinct rows leave the predictors constant or collinear."
    )


def _too_many(fault: str) -> InputError:
    return InputError(
        "Most resamples cannot be fitted, because each holds only part of the subjects. Use more "
        f"subjects or fewer predictors. In one of them: {fault}"
    )

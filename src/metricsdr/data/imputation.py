"""Missing predictors, drawn several times from the other predictors and the response."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.core.columns import standard_scores, standardised
from metricsdr.core.errors import InputError, Option
from metricsdr.core.resampling import Units
from metricsdr.data.predictors import as_frame
from metricsdr.data.study import Study

N_IMPUTATIONS = 20
CITATION = Citation(
    "Morris et al. 2014",
    "Morris, T. P., White, I. R. & Royston, P. (2014). Tuning multiple imputation by predictive "
    "mean matching and local residual draws. BMC Medical Research Methodology 14, 75.",
)
_DONORS = 10  # as they advise
_ROUNDS = 10  # of the chained equations: scikit-learn's default
_VALUES_PER_AXIS, _MOST_AXES = 10, 32


def imputed(study: Study, axes: Floats, seed: np.random.SeedSequence) -> Study:
    """The study with its completed tables, from the response's principal `axes`."""
    assert study.gaps is not None
    order, n, names = study.dependence.order, len(study.X), list(study.gaps)
    survey, ties = study.dependence.survey, study.dependence.groupings.values()
    labels = [survey.units] if survey else [codes for codes, _ in ties]
    groupings = [Units.numbered(codes[order], np.arange(n)) for codes in labels]
    groupings.sort(key=lambda groups: groups.count)
    weights = survey.weights[order] if survey else np.ones(n)
    complete = np.c_[study.X[order][:, ~np.isin(study.owners, names)], np.log(weights)]
    chain = _Chain(
        [
            _Column.of(name, study.coded(name)[order], ~gaps.to_numpy()[order], groupings)
            for name, gaps in study.gaps.items()
        ],
        standard_scores(complete),
        standardised(axes[order, :_MOST_AXES]),
        [groups for groups in groupings if groups.count < n],
        groupings[0].codes if survey else study.dependence.units.codes[order],
        weights,
        np.random.default_rng(seed),
    )
    table, tables = as_frame(study.table), []
    for _ in range(N_IMPUTATIONS):
        donors = zip(names, order[chain.donors()][order.argsort()].T, strict=True)
        tables.append(table.assign(**{name: table[name].array[rows] for name, rows in donors}))
    return replace(study.completed(tables[0]), gaps=study.gaps, imputations=tuple(tables))


@dataclass(frozen=True)
class _Column:
    """An incomplete predictor. One that never changes within a group is drawn group by group."""

    name: str
    values: Floats
    seen: np.ndarray
    units: Units

    @classmethod
    def of(cls, name: str, coded: Floats, seen: np.ndarray, groupings: list[Units]) -> Self:
        values = standard_scores(coded)
        for groups in groupings:
            observed = Units.of(pd.factorize(groups.codes[seen])[0])
            if observed.count < seen.sum() and observed.contain(coded[seen]).all():
                return cls(name, values, seen, groups)
        return cls(name, values, seen, Units.of(np.arange(len(seen))))

    def neighbours(self, groups: Units) -> Floats:
        """For each row, the mean of the other values that were seen in its group."""
        own = np.c_[self.values, np.ones(len(self.seen))] * self.seen[:, None]
        others = groups.totals(own)[groups.codes] - own
        return others[:, :-1] / np.maximum(others[:, -1:], 1)


@dataclass(frozen=True)
class _Chain:
    """Chained equations, on rows in their canonical order.

    The imputer's cell for a predictor holds the row whose value it takes, so a factor is drawn as
    a whole and every value is one that occurs. Column j counts its rows from j·n.
    """

    columns: list[_Column]
    complete: Floats
    axes: Floats
    groupings: list[Units]
    resampled: Rows  # each row's independent unit
    weights: Floats  # of a survey
    rng: np.random.Generator

    def donors(self) -> Rows:
        n = len(self.axes)
        seen = np.column_stack([np.ones(n, bool), *(column.seen for column in self.columns)])
        cells = np.where(seen, np.arange(seen.size).reshape(-1, n).T, np.nan)
        imputer = IterativeImputer(
            _Step(lambda *given: self._drawn(*given)),  # cloning would copy a method's whole chain
            sample_posterior=True,
            max_iter=_ROUNDS if len(self.columns) > 1 else 1,
            initial_strategy="most_frequent",
            imputation_order="roman",
            skip_complete=True,
            random_state=0,
        )
        return imputer.fit_transform(cells)[:, 1:].astype(np.intp) % n

    def _drawn(self, target: int, known: Rows, wanted: Rows) -> Rows:
        """The cells of one column for the `wanted` rows, given those of the other columns."""
        n, cells = len(self.axes), np.vstack([known, wanted])
        column, cells = self.columns[target // n - 1], cells[cells[:, 0].argsort()]
        current = [self.columns[rows[0] // n - 1].values[rows % n] for rows in cells.T[1:]]
        units, source = column.units, np.full(column.units.count, -1)
        source[units.codes[column.seen]] = np.flatnonzero(column.seen)
        if not (has := source >= 0).all():
            count = np.clip(has.sum() // _VALUES_PER_AXIS, 1, _MOST_AXES)
            Z = np.hstack([self.complete, *current, self.axes[:, :count]])
            for groups in self.groupings[::-1][:1] if units.count == n else []:
                Z = np.hstack([Z, groups.means(Z), column.neighbours(groups)])
            Z = np.c_[np.ones(units.count), units.totals(Z) / units.sizes[:, None]]
            source[~has] = source[has][self._matched(column, source[has], Z[has], Z[~has])]
        return source[units.codes[wanted[:, 0]]] + target // n * n

    def _matched(self, column: _Column, rows: Rows, seen: Floats, unseen: Floats) -> Rows:
        """Which of these rows is nearest to each prediction plus a similar row's residual.

        The Bayesian bootstrap weights the regression and the donors, so the draws are proper.
        """
        values, rng = column.values[rows], self.rng
        weights = rng.exponential(size=self.resampled.max() + 1)[self.resampled[rows]]
        weights *= self.weights[rows]
        roots = np.sqrt(weights)[:, None]
        slopes, _, rank, _ = np.linalg.lstsq(seen * roots, values * roots, rcond=1e-8)
        if len(rows) < rank + 3:
            raise InputError(
                f"Predictor {column.name} is known for {len(rows)} subjects or groups, too few to "
                f"impute it from {rank - 1} columns. Use fewer predictors, or leave out ",
                Option("missing", "impute"),
                " and the subjects who lack it.",
            )
        # Equal predictions would all have the same donors, but for a little noise.
        fitted, predicted = (
            Z @ slopes + rng.normal(0, 1e-6, (len(Z), values.shape[1])) for Z in (seen, unseen)
        )
        near = KDTree(fitted).query(predicted, np.arange(min(_DONORS, len(rows))) + 1)[1]
        donors = near[
            np.arange(len(near)), (rng.exponential(size=near.shape) / weights[near]).argmin(1)
        ]
        return KDTree(values).query(predicted + (values - fitted)[donors])[1]


class _Step(BaseEstimator):
    """One column's draw, as the estimator that `IterativeImputer` asks for."""

    def __init__(self, draw: Callable[[int, Rows, Rows], Rows]) -> None:
        self.draw = draw

    def fit(self, X: Floats, y: Floats) -> Self:
        self.known_, self.target_ = X.astype(np.intp), int(y[0])
        return self

    def predict(self, X: Floats, return_std: bool = True) -> Any:
        return 1.0 * self.draw(self.target_, self.known_, X.astype(np.intp)), np.zeros(len(X))

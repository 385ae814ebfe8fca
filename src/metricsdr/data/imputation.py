"""Missing predictors, drawn several times from the other predictors and the response."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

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
            _Incomplete.of(name, study.coded(name)[order], ~gaps.to_numpy()[order], groupings)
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


@dataclass(frozen=True, eq=False)
class _Incomplete:
    """An incomplete predictor. One that never changes within a group is drawn group by group."""

    name: str
    values: Floats
    is_known: np.ndarray
    units: Units

    @classmethod
    def of(cls, name: str, coded: Floats, is_known: np.ndarray, groupings: list[Units]) -> Self:
        values = standard_scores(coded)
        for groups in groupings:
            observed = Units.of(pd.factorize(groups.codes[is_known])[0])
            if observed.count < is_known.sum() and observed.contain(coded[is_known]).all():
                return cls(name, values, is_known, groups)
        return cls(name, values, is_known, Units.of(np.arange(len(is_known))))

    def neighbours(self, groups: Units) -> Floats:
        """For each row, the mean of the other values that were seen in its group."""
        own = np.c_[self.values, np.ones(len(self.is_known))] * self.is_known[:, None]
        others = groups.totals(own)[groups.codes] - own
        return others[:, :-1] / np.maximum(others[:, -1:], 1)


@dataclass(frozen=True)
class _Chain:
    """Chained equations, on rows in their canonical order.

    Each gap takes the value of a donor row, so a factor is drawn as a whole and every value is one
    that occurs.
    """

    columns: list[_Incomplete]
    complete: Floats
    axes: Floats
    groupings: list[Units]
    resampled: Rows  # each row's independent unit
    weights: Floats  # of a survey
    rng: np.random.Generator

    def donors(self) -> Rows:
        """For each row and incomplete column, the row whose value it takes."""
        rows = np.arange(len(self.axes))
        donors = {it: np.where(it.is_known, rows, it.is_known.argmax()) for it in self.columns}
        for _ in range(_ROUNDS if len(self.columns) > 1 else 1):
            for column in self.columns:
                others = [it.values[donors[it]] for it in self.columns if it is not column]
                donors[column] = np.where(column.is_known, rows, self._drawn(column, others))
        return np.column_stack(list(donors.values()))

    def _drawn(self, column: _Incomplete, others: list[Floats]) -> Rows:
        """A donor for each row, given the current values of the other incomplete columns."""
        units, source = column.units, np.full(column.units.count, -1)
        source[units.codes[column.is_known]] = np.flatnonzero(column.is_known)
        if not (has := source >= 0).all():
            count = np.clip(has.sum() // _VALUES_PER_AXIS, 1, _MOST_AXES)
            Z = np.hstack([self.complete, *others, self.axes[:, :count]])
            for groups in self.groupings[::-1][:1] if units.count == len(Z) else []:
                Z = np.hstack([Z, groups.means(Z), column.neighbours(groups)])
            Z = np.c_[np.ones(units.count), units.totals(Z) / units.sizes[:, None]]
            source[~has] = source[has][self._matched(column, source[has], Z[has], Z[~has])]
        return source[units.codes]

    def _matched(self, column: _Incomplete, rows: Rows, known: Floats, recipients: Floats) -> Rows:
        """Which of these rows is nearest to each prediction plus a similar row's residual.

        The Bayesian bootstrap weights the regression and the donors, so the draws are proper.
        """
        values, rng = column.values[rows], self.rng
        weights = rng.exponential(size=self.resampled.max() + 1)[self.resampled[rows]]
        weights *= self.weights[rows]
        roots = np.sqrt(weights)[:, None]
        slopes, _, rank, _ = np.linalg.lstsq(known * roots, values * roots, rcond=1e-8)
        if len(rows) < rank + 3:
            raise InputError(
                f"Predictor {column.name} is known for {len(rows)} subjects or groups, too few to "
                f"impute it from {rank - 1} columns. Use fewer predictors, or leave out ",
                Option("missing", "impute"),
                " and the subjects who lack it.",
            )
        # Equal predictions would all have the same donors, but for a little noise.
        fitted, predicted = (
            Z @ slopes + rng.normal(0, 1e-6, (len(Z), values.shape[1])) for Z in (known, recipients)
        )
        near = KDTree(fitted).query(predicted, np.arange(min(_DONORS, len(rows))) + 1)[1]
        waits = rng.exponential(size=near.shape) / weights[near]  # the least is a weighted draw
        donors = near[np.arange(len(near)), waits.argmin(axis=1)]
        return KDTree(values).query(predicted + (values - fitted)[donors])[1]

"""Which of very many predictors go with the response, each taken by itself?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from metricsdr.core.arrays import Floats, Rows, as_run, spans
from metricsdr.core.columns import is_graded, squared_lengths, standard_scores, standardised
from metricsdr.core.errors import listing
from metricsdr.core.jobs import job_map
from metricsdr.core.linear import projected_off
from metricsdr.core.resampling import Units
from metricsdr.core.threads import single_blas
from metricsdr.data.copies import require_no_copies
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import Coding, as_table, require_unique_names
from metricsdr.data.study import Study, named_confounders
from metricsdr.inference.screening.stratum import Stratum
from metricsdr.inference.screening.tails import from_cauchy, to_cauchy
from metricsdr.model import constants
from metricsdr.model.evidence import independent
from metricsdr.model.mixed_model import Model

_MOST_SHOWN = 20
_BEND_WEIGHT = 0.1  # beside a trend's 1: it costs a trend's p-value a tenth
_NONE, _SIZE = "(no predictor)", "(log size)"


@dataclass(frozen=True, repr=False, eq=False)
class Screen:
    """What `screen` returns, with an entry for each of `names`.

    Attributes
    ----------
    pvalues : array
    adjusted, qvalues : array
        Holm's control the chance of any false finding, and Benjamini and Hochberg's the share of
        findings that are false.
    shares : array
        Of the squared distances, what a line in the predictor adds to the confounders. It includes
        chance, so it flatters the strongest of many.
    notes : tuple of str
    """

    names: tuple[str, ...]
    pvalues: Floats
    adjusted: Floats
    qvalues: Floats
    shares: Floats
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each predictor, in the order of X."""
        tests = {"pvalue": self.pvalues, "adjusted": self.adjusted, "qvalue": self.qvalues}
        return pd.DataFrame(tests | {"share": self.shares}, pd.Index(self.names, name="predictor"))

    def strongest(self, count: int = _MOST_SHOWN) -> pd.DataFrame:
        """The rows with the smallest p-values.

        Parameters
        ----------
        count : int
        """
        return self.table().sort_values("pvalue", kind="stable").head(count)

    def plot(self, ax: Any = None) -> Any:
        """The p-values against those that chance would give."""
        from metricsdr.plots.pvalues import against_chance

        return against_chance(self.table(), ax)

    def __repr__(self) -> str:
        title = f"The strongest of {len(self.names):,} predictors, each by itself"
        table = self.strongest().to_string(float_format="{:.3g}".format)
        return "\n".join([title, table, *self.notes])


def screen(
    X: Any,
    Y: Any,
    *,
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    n_jobs: int | None = None,
) -> Screen:
    """Test each column of X by itself for a trend or a bend in the mean, given the confounders.

    The model without predictors is fitted once, as in `fit`. Each column then has a score test
    whose tail is analytic. One that varies within groups is judged within them.

    Parameters
    ----------
    X, Y, confounders, groups, dates, coordinates
        As in `fit`. There may be far more predictors than subjects.
    n_jobs : int, optional
        Worker processes. It changes no result.

    Returns
    -------
    Screen

    References
    ----------
    Kuonen, D. (1999). Saddlepoint approximations for distributions of quadratic forms in normal
    variables. Biometrika 86, 929–935.

    Liu, Y. & Xie, J. (2020). Cauchy combination test. Journal of the American Statistical
    Association 115, 393–402.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=120, p=300)
    >>> ms.screen(sample.X, sample.Y).table().query("adjusted < 0.05").index.tolist()
    ['x0', 'x1']
    """
    ties = {"groups": groups, "dates": dates, "coordinates": coordinates}
    table = _frame(X)
    names = tuple(table.columns)
    fixed = named_confounders(Coding(names, (None,) * len(names)), confounders)
    tested = np.flatnonzero(~table.columns.isin(fixed))
    with single_blas():
        model, notes = _null_model(table[list(fixed)], Y, ties)
        tests = _Tests.of(model)
    runs = spans(len(tested), constants.FLOATS_AT_ONCE // len(table))
    # Columns go to the workers as tasks, so that none receives all of X.
    blocks = [table.iloc[:, as_run(tested[run])] for run in runs]
    if model.study.dependence.groups is None:
        require_no_copies(np.c_[model.study.X, _coded(blocks[0])[0]], model.study.observed)
    found = job_map(_Tests.of_block, tests, blocks, n_jobs=n_jobs, description="Screen")
    raw, shares = np.hstack(list(found))
    if (empty := np.isnan(raw)).any():
        notes.append(
            "These predictors are constant, or the confounders and groups leave nothing to test "
            f"them on, so their p-values are 1: {listing(table.columns[tested[empty]])}."
        )
    pvalues, adjusted, qvalues = np.ones((3, len(raw)))
    pvalues[~empty] = own = raw[~empty]
    adjusted[~empty], qvalues[~empty] = _holm(own), false_discovery_control(own)
    return Screen(tuple(table.columns[tested]), pvalues, adjusted, qvalues, shares, tuple(notes))


def _frame(X: Any) -> pd.DataFrame:
    """With no copy, so that genotypes can stay a byte each."""
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf"
    table = X if is_matrix else as_table(X)
    if isinstance(table, np.ndarray):
        return pd.DataFrame(table, columns=Coding.learn(table).columns, copy=False)
    require_unique_names(table.columns)
    table = table.copy(deep=False)
    table.columns = table.columns.map(str)
    return table


def _null_model(confounders: pd.DataFrame, Y: Any, ties: dict[str, Any]) -> tuple[Model, list[str]]:
    """A study needs a predictor, so it is given a constant, which the null model leaves out."""
    table = confounders.assign(**{_NONE: 0.0})
    response, notes = matched_response(table, Y), []
    if response.sizes is not None and np.ptp(response.sizes):
        # Subsampling would have to suit each predictor in turn.
        table[_SIZE] = np.log(response.sizes)
        notes.append(f"The screen holds the number of {response.size_noun} fixed.")
    fixed = list(table.columns.drop(_NONE))
    study = Study.of(table, response.without_sizes(), confounders=fixed, **ties)
    null = Model.of(study).under_null
    return null, [*notes, *null.outcome.notes]


@dataclass(frozen=True, eq=False)
class _Tests:
    """All that a worker needs. Each stratum has the groups that its columns are constant in."""

    strata: list[tuple[Units | None, Stratum]]
    confounders: Floats  # orthonormal
    coordinates: Floats

    @classmethod
    def of(cls, null: Model) -> "_Tests":
        levels = [*reversed(null.design.strata.groupings.values()), None]
        F = null.outcome.coordinates
        return cls(
            [(groups, Stratum(null, groups)) for groups in levels],
            independent(standard_scores(null.study.X)),
            F / np.linalg.norm(F),
        )

    def of_block(self, block: pd.DataFrame) -> Floats:
        """Each predictor's p-value, from its columns and their bends; and its share."""
        X, owners = _coded(block)
        X, count = standard_scores(X), block.shape[1]
        graded = is_graded(X)
        each = np.r_[self._pvalues(X), self._pvalues(np.abs(X[:, graded]))]
        weights = np.r_[np.ones(len(owners)), np.full(graded.sum(), _BEND_WEIGHT)] * ~np.isnan(each)
        sums, totals = (
            np.bincount(np.r_[owners, owners[graded]], weights * values, count)
            for values in (to_cauchy(np.nan_to_num(each)), 1)
        )
        pvalues = from_cauchy(sums / np.where(totals, totals, np.nan))
        return np.array([pvalues, self._shares(X, owners, count)])

    def _pvalues(self, X: Floats) -> Floats:
        pvalues, waiting = np.full(X.shape[1], np.nan), np.ones(X.shape[1], dtype=bool)
        for groups, stratum in self.strata:
            here = waiting if groups is None else waiting & groups.contain(X)
            pvalues[here], waiting = stratum.pvalues(X[:, here]), waiting & ~here
        return pvalues

    def _shares(self, X: Floats, owners: Rows, count: int) -> Floats:
        X = standardised(projected_off(X, self.confounders)) / np.sqrt(len(X))
        shares = np.zeros(count)
        shares[owners] = squared_lengths(self.coordinates.T @ X)
        for owner in np.flatnonzero(np.bincount(owners) > 1):
            shares[owner] = ((self.coordinates.T @ independent(X[:, owners == owner])) ** 2).sum()
        return shares


def _coded(block: pd.DataFrame) -> tuple[Floats, Rows]:
    """The columns of numbers, and the predictor of each. No level of a factor is the reference."""
    is_number = np.array([isinstance(t, np.dtype) and t.kind in "biuf" for t in block.dtypes])
    numbers = block.loc[:, is_number]
    columns = [Coding(tuple(numbers), (None,) * is_number.sum(), True).apply(numbers)]
    owners = list(np.flatnonzero(is_number))
    for k in np.flatnonzero(~is_number):
        coding = Coding.learn(column := block.iloc[:, [k]].assign(**{_NONE: 0.0}))
        coded = coding.apply(column)[:, :-1]
        if coding.levels[0] and coded.shape[1] > 1:
            coded = np.c_[coded, 1 - coded.sum(axis=1)]
        columns.append(coded)
        owners += [k] * coded.shape[1]
    return np.hstack(columns), np.array(owners, dtype=np.intp)


def _holm(pvalues: Floats) -> Floats:
    order = np.argsort(pvalues, kind="stable")
    adjusted = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)[order.argsort()]

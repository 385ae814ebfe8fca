"""When predictors are many, and how to choose them on half of the subjects to test on the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from metricsdr.core.arrays import Rows
from metricsdr.core.columns import standard_scores
from metricsdr.core.errors import InputError, listing
from metricsdr.core.seeds import spawn_seeds
from metricsdr.core.threads import single_blas
from metricsdr.data.dependence import Dependence
from metricsdr.data.predictors import as_frame
from metricsdr.data.study import Study
from metricsdr.inference.objects.holding import recoded, telling, whole_objects
from metricsdr.model.constants import MAJOR_AXES
from metricsdr.model.mixed_model import Model
from metricsdr.reduction.index.sparse_search import ROWS_PER_COLUMN, Choice, grown, unaliased
from metricsdr.spaces.base import Response

_ALWAYS_FEW = 20
_ROWS_PER_FITTED = 3  # with fewer, the other columns cost each test over a third of the subjects
_SHORTLIST, _ROWS_PER_SHORTLISTED = 10, 10
_FEWEST_IN_A_HALF = 10


@dataclass(frozen=True, repr=False, eq=False)
class Selection:
    """Predictors chosen on one half of the subjects, and the other half, on which to test them.

    Attributes
    ----------
    chosen : tuple of str
        A generous shortlist, never empty. Being on it is no evidence.
    X, Y
        The other half: the chosen predictors and any confounders, and the response.
    keywords : dict
        That half's confounders, groups, dates and coordinates, for any test.
    notes : tuple of str
    """

    chosen: tuple[str, ...]
    study: Study
    notes: tuple[str, ...]

    @property
    def X(self) -> pd.DataFrame:
        return self.study.table

    @property
    def Y(self) -> Response:
        return self.study.observed

    @property
    def keywords(self) -> dict[str, Any]:
        return {"confounders": self.study.confounders, **self.study.dependence.keywords()}

    def __repr__(self) -> str:
        return "\n".join([f"Shortlist: {listing(self.chosen, 20)}", *self.notes])


def split_selection(
    X: Any,
    Y: Any,
    *,
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    random_state: Any = 0,
) -> Selection:
    """Choose predictors on half of the subjects, so that tests on the other half are valid.

    The halves share no group, and are separate periods or regions where there are dates or
    coordinates. Tests, shares and intervals then concern each chosen predictor given the other
    chosen ones, so one may stand in for a correlated predictor that was not chosen.

    Parameters
    ----------
    X, Y, confounders, groups, dates, coordinates
        As in `association_test`. There may be far more predictors than subjects.
    random_state : int
        The seed of the split. Fix it beforehand: trying several is another choice.

    Returns
    -------
    Selection

    References
    ----------
    Cox, D. R. (1975). A note on data-splitting for the evaluation of significance levels.
    Biometrika 62, 441–444.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=120, p=300)
    >>> half = ms.split_selection(sample.X, sample.Y)
    >>> tests = ms.predictor_tests(half.X, half.Y, **half.keywords).table()
    >>> list(tests.query("adjusted < 0.05").index)
    ['x0', 'x1']
    """
    study = Study.of(
        X, Y, confounders=confounders, groups=groups, dates=dates, coordinates=coordinates
    )
    return _split(study, random_state)


def are_many(study: Study, rows_per_column: int = ROWS_PER_COLUMN) -> bool:
    """Whether the predictors are too many for directions that use them all."""
    n, p = study.X.shape
    return p >= n or p > max(_ALWAYS_FEW, n / rows_per_column)


def need_a_screen(study: Study) -> bool:
    """Whether they are too many for each to be tested given all the others."""
    return are_many(study, _ROWS_PER_FITTED)


def restricted(study: Study, names: Any) -> Study:
    """The study of these predictors and the confounders."""
    kept = {*names, *study.confounders}
    table = as_frame(study.table)[[name for name in study.coding.columns if name in kept]]
    keywords = study.dependence.keywords()
    return Study.of(table, study.observed, confounders=study.confounders, **keywords)


def principal_components(study: Study) -> Study:
    """The study of the confounders, and of what the predictors have most in common."""
    Z = standard_scores(study.X[:, ~study.is_confounder])
    count = min(_ALWAYS_FEW, len(Z) // ROWS_PER_COLUMN + 1, Z.shape[1] - 1)
    vectors, lengths, _ = svds(Z, count, v0=np.linalg.norm(Z, axis=int(len(Z) < Z.shape[1])))
    scores = vectors[:, lengths > 1e-6 * lengths.max()]
    table = as_frame(study.table)[list(study.confounders)]
    table = table.assign(**{f"component {k + 1}": x for k, x in enumerate(scores.T[::-1])})
    return Study.of(table, study.Y, confounders=study.confounders, **study.dependence.keywords())


def _split(study: Study, random_state: Any) -> Selection:
    halves = _halves(study.dependence, np.random.default_rng(spawn_seeds(random_state, 1)[0]))
    if min(sizes := [len(rows) for rows in halves]) < _FEWEST_IN_A_HALF:
        raise InputError(
            f"The subjects split into independent parts of {sizes[0]} and {sizes[1]}, and each "
            f"needs {_FEWEST_IN_A_HALF} to choose and then test. Pick a few predictors beforehand."
        )
    with single_blas():
        shortlist = _shortlist(study.take(halves[0]))
    other = study.take(halves[1])
    chosen = testable(other, shortlist)
    if not chosen:
        raise InputError(
            f"The predictors chosen on one half of the subjects ({listing(shortlist)}) are "
            "constant or collinear in the other. Leave out those that vary in only a few subjects."
        )
    notes = [
        f"Of the {len(study.predictors):,} predictors, {len(chosen)} were chosen on {sizes[0]:,} "
        f"subjects. To allow for that choice, tests, shares and intervals use the other "
        f"{sizes[1]:,}. Each is given the other chosen predictors, so a predictor may stand in for "
        "a correlated one that was not chosen."
    ]
    if lost := [name for name in shortlist if name not in chosen]:
        notes.append(f"These were chosen too, but cannot be tested in that half: {listing(lost)}.")
    half = restricted(other, chosen)
    return Selection(half.predictors, half, tuple(notes))


def _halves(dependence: Dependence, rng: np.random.Generator) -> tuple[Rows, Rows]:
    if dependence.has_neighbours:
        folds = dependence.folds(2)
        return folds[rng.integers(len(folds))]
    units = dependence.units
    first = units.subsample(rng, units.count // 2)
    return first, np.setdiff1d(np.arange(len(units.codes)), first)


def _shortlist(study: Study) -> list[str]:
    """All that the search would try, and the next best: to miss one costs more than to add one."""
    if objects := whole_objects(model := Model.of(study)):
        Y, most = model.measured.coordinates[:, :MAJOR_AXES], len(study.X) / _ROWS_PER_SHORTLISTED
        study = recoded(study, {name: telling(study, name, Y, most) for name in objects})
    terms, names = pd.factorize(study.owners)
    choice = grown(Choice.empty(study, terms))
    following = choice.ranked()[0]
    size = min(_SHORTLIST, len(study.X) // _ROWS_PER_SHORTLISTED)
    used = len(choice.candidates.columns(list(choice.terms)))
    following = following[used + choice.candidates.widths[following].cumsum() <= size]
    return [str(names[term]) for term in [*choice.terms, *following] or choice.ranked()[0][:1]]


def testable(study: Study, names: list[str]) -> list[str]:
    """Those that vary in these rows, beyond what the confounders and earlier ones explain."""
    owners = study.owners
    columns = {name: np.flatnonzero(owners == name) for name in [*study.confounders, *names]}
    kept = unaliased(study.X, np.concatenate(list(columns.values())))
    return [name for name in names if len(columns[name]) and np.isin(columns[name], kept).all()]

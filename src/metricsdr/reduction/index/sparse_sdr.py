"""SparseSDR: MetricSDR on the few predictors that a stepwise search finds to matter."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import (
    InputError,
    NoEvidenceWarning,
    Option,
    listing,
    require_count,
    require_share,
)
from metricsdr.core.linear import unaliased
from metricsdr.core.resampling import resample
from metricsdr.data.study import Study
from metricsdr.reduction.base import LinearReducer, Reducer
from metricsdr.reduction.fitting import fit_to_rows, fitted
from metricsdr.reduction.index.metric_sdr import MetricSDR
from metricsdr.reduction.index.sparse_search import Choice, at_least, grown, is_dense, pruned


class SparseSDR(Reducer):
    """MetricSDR for many predictors, even far more than subjects. It chooses those that matter.

    Predictors are added and dropped by score tests against the index model of those already
    chosen. The tests see trends, symmetric links, interactions and effects on the spread alone.
    A factor's levels, and an object's coordinates, are chosen together. With ten or more subjects
    for each column, all predictors are kept if those left out matter when taken together.

    Tests and intervals on the same subjects would not allow for the choice: see `split_selection`.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions. Given a number, it always chooses enough predictors to fit them,
        so check `associated_`.
    terms : sequence, optional
        A label for each column of X. Columns with one label are chosen together.

    Attributes
    ----------
    components_ : array of shape (d, p)
        The directions in the units of X, zero outside the chosen predictors. With none chosen it
        is one row of zeros.
    n_components_ : int
    selected_ : tuple of str
        The names of the chosen columns of X, or their labels in `terms`.
    associated_ : bool
        False, with a warning, if no predictor passes the tests.
    explained_ : array of shape (d,)
        As in `MetricSDR`. The choice of predictors flatters it.
    notes_ : list of str

    References
    ----------
    Candès, E., Fan, Y., Janson, L. & Lv, J. (2018). Panning for gold: model-X knockoffs for high
    dimensional controlled variable selection. Journal of the Royal Statistical Society B 80,
    551–577. The tests rest on their conditional null.

    Examples
    --------
    >>> sample = ms.simulate("distribution-4", n=150, p=400)
    >>> model = ms.SparseSDR().fit(sample.X, sample.Y)
    >>> model.selected_, model.n_components_
    (('x0', 'x1', 'x2', 'x3'), 2)
    """

    citations = MetricSDR.citations
    phrase = f"a stepwise choice of predictors by score tests, followed by {MetricSDR.phrase}"
    table = LinearReducer.table

    def __init__(self, n_components: int | str = "auto", *, terms: Any = None) -> None:
        self.n_components = n_components
        self.terms = terms

    def _fit(self, study: Study) -> None:
        d = 0 if self.n_components == "auto" else require_count("n_components", self.n_components)
        self.mean_, self.scale_ = study.X.mean(axis=0), study.X.std(axis=0)
        if (constant := np.ptp(study.X, axis=0) == 0).any():
            names = listing(np.array(study.coding.names)[constant])
            self.notes_.append(f"These predictors are constant, so cannot be chosen: {names}.")
        labels = self._labels(study.coding.columns)
        owners = np.repeat(labels, [len(names) for names in study.coding.terms.values()])
        columns = self._choose(study, pd.factorize(owners)[0], d)
        self.selected_ = tuple(dict.fromkeys(owners[columns].tolist()))
        self._support = np.isin(labels, self.selected_)
        if not self.associated_:
            warnings.warn(
                "There is no evidence that any of the predictors tells anything about the "
                "response. Do not interpret the directions.",
                NoEvidenceWarning,
                stacklevel=3,
            )
        self._fit_directions(study, unaliased(study.X, columns))

    def _choose(self, study: Study, terms: Rows, d: int) -> Rows:
        lenient = grown(Choice.empty(study, terms))
        choice = pruned(lenient)
        dense = is_dense(choice, study)
        self.associated_ = dense or bool(choice.terms)
        if dense:
            self.notes_.append("The effect is spread over many predictors, so all were kept.")
            return np.arange(study.X.shape[1])
        if choice.room <= 0 and len(choice.others):
            self.notes_.append(
                f"The search stopped at {len(choice.columns)} columns, the most that these "
                "subjects can support. More predictors may matter."
            )
        return at_least(lenient if d and not choice.terms else choice, d).columns

    def _labels(self, columns: tuple[str, ...]) -> list[str]:
        labels = columns if self.terms is None else self.terms
        if not pd.api.types.is_list_like(labels) or len(labels) != len(columns):
            fault = f" needs a label for each of the {len(columns)} columns of X."
            raise InputError(Option("terms"), fault)
        return [str(label) for label in labels]

    def _fit_directions(self, study: Study, columns: Rows) -> None:
        loadings, self.explained_ = np.zeros((1, 0)), np.zeros(1)
        if len(columns) or self.n_components != "auto":
            X = pd.DataFrame(study.X[:, columns], columns=np.array(study.coding.names)[columns])
            with warnings.catch_warnings(action="ignore", category=NoEvidenceWarning):
                fit = fitted(MetricSDR(self.n_components), X, study.Y, study.dependence.keywords())
            loadings, self.explained_ = fit.components_, fit.explained_
            self.dimension_scores_ = fit.dimension_scores_
            self.notes_ += fit.notes_
        self.n_components_ = len(loadings)
        self.components_ = np.zeros((len(loadings), study.X.shape[1]))
        self.components_[:, columns] = loadings

    def _reduce(self, X: Floats) -> Floats:
        return (X - self.mean_) @ self.components_.T

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Which columns of X were chosen.

        Parameters
        ----------
        indices : bool
            Whether to give positions, and not a mask.

        Returns
        -------
        array
            A factor or an object is one column.
        """
        check_is_fitted(self, "selected_")
        return np.flatnonzero(self._support) if indices else self._support.copy()

    def selection_frequencies(
        self,
        X: Any,
        y: Any,
        *,
        fraction: float = 0.8,
        n_resamples: int = 20,
        groups: Any = None,
        dates: Any = None,
        coordinates: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> pd.Series:
        """How often each predictor is chosen in subsamples. Each costs about one fit.

        Parameters
        ----------
        X, y, groups, dates, coordinates
            As in `fit`.
        fraction : float
            The share of the independent units in each subsample.
        n_resamples : int
        random_state, n_jobs
            The seed, and the number of workers, which changes no result.

        Returns
        -------
        pandas.Series
            A share from 0 to 1 for each column of X.

        Examples
        --------
        >>> sample = ms.simulate("distribution-1", n=100, p=200)
        >>> shares = ms.SparseSDR().selection_frequencies(sample.X, sample.Y, n_resamples=3)
        >>> shares[shares > 0.5].to_dict()
        {'x0': 1.0, 'x1': 1.0}
        """
        require_share("fraction", fraction, 0.8)
        study = Study.of(X, y, groups=groups, dates=dates, coordinates=coordinates).stored(n_jobs)
        size = max(int(fraction * study.dependence.units.count), 1)
        supports = resample(
            partial(_subsample_support, self.at_dimension("auto"), study, size),
            require_count("n_resamples", n_resamples),
            random_state=random_state,
            n_jobs=n_jobs,
            description="Selection",
        )
        index = pd.Index(study.coding.columns, name="predictor")
        return pd.Series(np.mean(supports, axis=0), index, name="frequency")


def _subsample_support(
    estimator: SparseSDR, study: Study, size: int, rng: np.random.Generator
) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        rows = study.dependence.units.subsample(rng, size)
        return fit_to_rows(estimator, study, rows).get_support()

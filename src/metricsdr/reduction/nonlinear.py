"""NonlinearSDR: a few functions of X that carry what it tells of the response's mean and spread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.utils.validation import check_is_fitted

from metricsdr.core.arrays import Floats, evenly
from metricsdr.core.citations import Citation
from metricsdr.core.columns import tail_signs
from metricsdr.data.predictors import match_columns
from metricsdr.data.study import Study
from metricsdr.geometry.embedding import Embedding
from metricsdr.learners.choices import named_learners
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.splits import Splits
from metricsdr.learners.stack import STACKING, Stack, Stacking
from metricsdr.reduction.base import Reducer, verdict
from metricsdr.reduction.few_indices import FewIndices
from metricsdr.reduction.nonlinear_choice import Features, chosen_weights

_MEAN_LEARNERS = (
    "linear",
    "transformed linear",
    "splines",
    "index",
    "Gaussian process",
    "extra trees",
)
_SPREAD_LEARNERS = ("linear", "splines", "Gaussian process")
_QUICK = 0.5
_MOST_LANDMARKS, _AXES, _SPREAD_AXES = 1000, 32, 2
_MOST_CHOSEN = 6
# Of the variance. Smaller errors tell more of the learners than of the response.
_LEAST_NOISE = 0.01
_OFFSET = 0.05  # of the median squared error: it keeps a near miss from weighing on the logarithm
_GRID, _PROFILES = 30, 60


@dataclass(frozen=True, eq=False)
class _Predictors:
    """The stacks' predictions side by side, centred and combined."""

    stacks: tuple[Stack, ...]
    centre: Floats
    weights: Floats

    def of(self, X: Floats) -> Floats:
        return (np.hstack([stack.predict(X) for stack in self.stacks]) - self.centre) @ self.weights


class NonlinearSDR(Reducer):
    """Sufficient predictors that may be any functions of X. It sees only the response's distances.

    The learners of `MetricRegressor` predict the response's principal coordinates, and then the
    size of what they leave. A combination of these predictions is kept if, on held-out subjects,
    it tells something that no smooth function of the earlier ones does.

    Parameters
    ----------
    n_components : int or 'auto'
        The number of sufficient predictors; 'auto' chooses it, up to 6.
    random_state : int, optional
        The seed of the trees and of the search for splines.

    Attributes
    ----------
    n_components_ : int
    n_supported_ : int
        How many predictors the held-out subjects support. It may be 0; 'auto' gives at least one.
    associated_ : bool
        False, with a warning, if there is no evidence that X tells anything about y.
    notes_ : list of str
        A sentence for each approximation made.

    References
    ----------
    Lee, K.-Y., Li, B. and Chiaromonte, F. (2013). A general theory for nonlinear sufficient
    dimension reduction: formulation and estimation. The Annals of Statistics, 41(1), 221-249.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 3))
    >>> radius = np.hypot(X[:, 0], X[:, 1])
    >>> model = ms.NonlinearSDR().fit(X, radius + 0.1 * X[::-1, 2])
    >>> model.n_components_, bool(np.corrcoef(model.transform(X)[:, 0], radius)[0, 1] > 0.95)
    (1, True)
    """

    def __init__(self, n_components: int | str = "auto", *, random_state: Any = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    @property
    def phrase(self) -> str:
        return f"NonlinearSDR, which reduces the predictions of a stacked regression ({STACKING})"

    @property
    def citations(self) -> tuple[Citation, ...]:
        return (STACKING,)

    def _fit(self, study: Study) -> None:
        d = self._dimension(study.X.shape[1])
        splits, order = Splits.of(study.dependence), study.dependence.order
        X = study.X[order]
        stacking = Stacking.of(_MEAN_LEARNERS, FewIndices(), self.random_state, splits)
        landmarks = evenly(order, _MOST_LANDMARKS)
        if len(order) > _MOST_LANDMARKS:
            self.notes_.append(f"Each response was placed by {_MOST_LANDMARKS:,} landmarks.")
        C = Embedding(study.Y.geometry, landmarks).coordinates(_AXES)[order]
        C = _on_better_scale(X, C * tail_signs(C), splits, stacking)
        stacks, parts = zip(*_mean_and_spread(X, C, splits, stacking), strict=True)
        most = max(d or 1, min(_MOST_CHOSEN, X.shape[1]))
        weights, self.n_supported_ = chosen_weights(parts, d or 1, most)
        self.n_components_ = d or max(self.n_supported_, 1)
        if self.n_supported_ < self.n_components_:
            self.notes_.append(
                f"Held-out subjects support {self.n_supported_} of the {self.n_components_} "
                "sufficient predictors. The others may be noise, or constant."
            )
        self.predictors_ = _standardised(stacks, weights[:, : self.n_components_], X)
        self.associated_ = self.n_supported_ > 0 or verdict(study)

    def _reduce(self, X: Floats) -> Floats:
        return self.predictors_.of(X)

    def plot(self, X: Any, ax: Any = None) -> Any:
        """Draw how each sufficient predictor depends on each predictor, as `plots.profiles` does.

        Parameters
        ----------
        X : array or data frame
            Subjects with the columns of the fit.
        ax : matplotlib.axes.Axes, optional

        Returns
        -------
        matplotlib.axes.Axes
        """
        from metricsdr.plots.learned import profiles

        return profiles(self, X, ax)

    def profiles(self, X: Any) -> dict[str, tuple[pd.Index, Floats]]:
        """The sufficient predictors of some subjects, as each predictor in turn is varied.

        Parameters
        ----------
        X : array or data frame
            With the columns of the fit. Up to 60 of its rows are used, spread over the first
            sufficient predictor.

        Returns
        -------
        dict
            For each predictor, its values (quantiles, or a factor's levels) and an array of shape
            (subjects, values, d). The mean over subjects is the partial dependence. An object has
            an entry for each of its axes.
        """
        check_is_fitted(self, "n_components_")
        coded = self.coding_.apply(match_columns(self, X))
        rows = coded[evenly(self._reduce(coded)[:, 0].argsort(), _PROFILES)]
        names, found = self.predictor_names_, {}

        def varied(columns: list[str], settings: Floats) -> Floats:
            grid = np.repeat(rows[:, None], len(settings), axis=1)
            grid[:, :, [names.index(column) for column in columns]] = settings
            return self._reduce(grid.reshape(-1, len(names))).reshape(*grid.shape[:2], -1)

        for (name, columns), levels in zip(
            self.coding_.terms.items(), self.coding_.levels, strict=True
        ):
            if levels:
                found[name] = pd.Index(levels), varied(columns, np.eye(len(levels))[:, 1:])
                continue
            for column in columns:
                shares = np.linspace(0.01, 0.99, _GRID)
                observed = coded[:, names.index(column)]
                values = np.unique(np.quantile(observed, shares, method="nearest"))
                found[column] = pd.Index(values), varied([column], values[:, None])
        return found


def _on_better_scale(X: Floats, C: Floats, splits: Splits, stacking: Stacking) -> Floats:
    """The coordinates, with skewed ones made symmetric if their ranks are then better predicted.

    Either scale has the same sufficient predictors, but noise that multiplies needs a logarithm.
    """
    inputs = Inputs.of(C)
    if 0 not in inputs.skewed:
        return C
    symmetric = inputs.apply(C)[:, inputs.symmetric] * C.std(axis=0)[inputs.varying]
    quick = replace(stacking, learners=named_learners(_SPREAD_LEARNERS), effort=_QUICK)

    def agreement(first: Floats) -> float:
        held_out = quick.validate([X] * len(splits.folds), first, splits)[1]
        return -float(np.sum((rankdata(held_out) - rankdata(first[splits.tested])) ** 2))

    return symmetric if agreement(symmetric[:, :1]) > agreement(C[:, :1]) else C


def _mean_and_spread(
    X: Floats, C: Floats, splits: Splits, stacking: Stacking
) -> Iterator[tuple[Stack, Features]]:
    """A stack for the coordinates, and one for the size of its errors."""
    tested, among = splits.tested, splits.among_tested()
    blocks = np.unique(among.blocks, return_inverse=True)[1]
    stack, _, held_out = stacking.fit(X, C, splits)
    yield stack, Features(C[tested], held_out, blocks)
    errors = C[tested] - held_out
    if errors.var(axis=0).sum() > _LEAST_NOISE * C.var(axis=0).sum():
        sizes, learners = _log_sizes(errors), named_learners(_SPREAD_LEARNERS, splits.redundancy)
        stack, _, held_out = replace(stacking, learners=learners).fit(X[tested], sizes, among)
        yield stack, Features(sizes, held_out, blocks)


def _log_sizes(errors: Floats) -> Floats:
    """The logarithms of the squared errors along their leading axes, along the rest, and in all."""
    scores = errors @ np.linalg.svd(errors, full_matrices=False)[2].T
    leading, rest = np.hsplit(scores**2, [_SPREAD_AXES])
    squares = np.column_stack([leading, rest.sum(axis=1), (scores**2).sum(axis=1)])
    squares = squares[:, squares.sum(axis=0) > 1e-12 * squares[:, -1].sum() - 1e-200]
    offset = _OFFSET * np.median(squares, axis=0) + 1e-6 * squares.mean(axis=0) + 1e-200
    return np.log(squares + offset)


def _standardised(stacks: tuple[Stack, ...], weights: Floats, X: Floats) -> _Predictors:
    """Uncorrelated, with variance 1, and each rising with its longer tail."""
    predicted = np.hstack([stack.predict(X) for stack in stacks])
    centred, weights = predicted - predicted.mean(axis=0), weights.copy()
    for k, column in enumerate(weights.T):
        before = np.linalg.norm(centred @ column)
        column -= weights[:, :k] @ (weights[:, :k].T @ centred.T @ (centred @ column)) / len(X)
        scores = centred @ column
        real = np.linalg.norm(scores) > 1e-7 * before + 1e-10
        column *= tail_signs(scores) / scores.std() if real else 0
    return _Predictors(stacks, predicted.mean(axis=0), weights)

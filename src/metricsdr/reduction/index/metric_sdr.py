"""MetricSDR: a smooth multi-index model for scores of the response, grown an index at a time."""

import warnings
from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats, evenly
from metricsdr.reduction.base import LinearReducer, Refitter
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.model import IndexData, IndexModel, orthonormal
from metricsdr.reduction.index.response_scores import response_scores
from metricsdr.reduction.index.search import (
    final_fit,
    forward_search,
    information_criterion,
    n_parameters,
)
from metricsdr.reduction.index.smoothing import Smoother
from metricsdr.reduction.index.starts import (
    by_importance,
    independence_pvalue,
    moment_directions,
)
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.spectral.works import SOALE_DONG
from metricsdr.spaces.base import Response


class MetricSDR(LinearReducer):
    """The recommended estimator. It sees only distances, and has nothing to tune.

    It fits the multi-index model scores = g(XB) + noise, where the scores describe each response
    by its distances to the others, and the link g is any smooth function.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions. "auto" chooses from 1 to 6.

    Attributes
    ----------
    components_ : array of shape (d, p)
        The directions in the units of X, the most important first.
    n_components_ : int
    associated_ : bool
        False, with a warning, if there is no evidence that X tells anything about the response.
    explained_ : array of shape (d,)
        The share of the scores' variation that each direction adds to those before it.
    dimension_scores_ : array
        The criterion for d = 1, 2, …, as far as the search went. The lowest wins under "auto".
    notes_ : list of str
        A sentence for each approximation made.

    References
    ----------
    Soale, A.-N. & Dong, Y. (2024) pose the problem; the method is this library's own.

    Examples
    --------
    >>> sample = ms.simulate("distribution-4", n=300, p=6)
    >>> model = ms.MetricSDR().fit(sample.X, sample.Y)
    >>> model.n_components_, ms.subspace_distance(model.components_, sample.basis) < 0.05
    (2, True)
    """

    citations = (SOALE_DONG,)
    phrase = (
        "MetricSDR, which fits a smooth multi-index model to features of the distances between "
        f"responses (building on {SOALE_DONG})"
    )

    def __init__(self, n_components: int | str = "auto") -> None:
        self.n_components = n_components

    def _directions(self, problem: Problem, d: int | None) -> Floats:
        data = self._data(problem)
        linear = moment_directions(data)
        span, self._shrinkage = self._fit_span(problem, data, linear, d)
        self._span = problem.whitened.root @ span
        d = d or span.shape[1]
        if span.shape[1] > d:
            # With too few indices the model has many rival optima, and moments have one.
            ordered = moment_directions(data, span)
        else:
            ordered = by_importance(data, _shrunk(linear, span, self._shrinkage))
        directions = np.linalg.qr(np.hstack([ordered, linear]))[0][:, :d]
        self.explained_ = _explained(data, directions)
        return directions

    def _data(self, problem: Problem) -> IndexData:
        """The subjects in their canonical order."""
        order, root = problem.order, problem.whitened.root
        return IndexData(problem.Z[order], response_scores(problem.geometry, order), root.T @ root)

    def _fit_span(
        self, problem: Problem, data: IndexData, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        """The fitted directions, one more than d if d is too few, and their shrinkage."""
        problem.notes += _approximations(len(data.Z), d)
        rows = evenly(np.arange(len(data.Z)), c.MOST_SEARCHED)
        models = forward_search(replace(data, Z=data.Z[rows], scores=data.scores[rows]), linear, d)
        self.dimension_scores_ = np.array([information_criterion(model) for model in models])
        self.associated_ = _associated(data, models)
        if not self.associated_:
            warnings.warn(
                "There is no evidence that the predictors tell anything about the response, so "
                "the directions may be noise. Do not interpret them.",
                stacklevel=4,
            )
        # A model past d exists only where linear effects already call for it, so it needs less.
        criteria = [information_criterion(model, strictness=0.5 if d else 1) for model in models]
        supported = int(np.argmin(criteria)) + 1 if self.associated_ else 1
        B = final_fit(data, models[: max(supported, d or 1)][-1].B)
        if d and supported > d:
            problem.notes.append(
                f"More directions matter than the {d} asked for, so those with the largest linear "
                "and quadratic effects are given. n_components='auto' fits them all."
            )
        return B, _shrinkage(data, linear, B)

    def refitter(self, X: Floats, y: Response, afresh: bool = False) -> Refitter:
        if afresh:
            return super().refitter(X, y)
        start = _WarmStart(self.n_components_, self._span, self._shrinkage)
        start.mean_, start.scale_, start.n_components_ = self.mean_, self.scale_, self.n_components_
        return start.refitter(X, y, afresh=True)


class _WarmStart(MetricSDR):
    """MetricSDR for resamples: no search and no test, only the final fit from `span`."""

    def __init__(self, n_components: int | str, span: Floats, linear_weight: float) -> None:
        self.n_components = n_components
        self.span = span
        self.linear_weight = linear_weight

    def _data(self, problem: Problem) -> IndexData:
        """No prior on the loadings: it biases them, and resamples cannot show a bias."""
        return replace(super()._data(problem), precision=np.eye(problem.Z.shape[1]))

    def _fit_span(
        self, problem: Problem, data: IndexData, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        start = orthonormal(np.linalg.lstsq(problem.whitened.root, self.span)[0])
        # Weights taken at the full fit would hold the refit near it, and narrow the intervals.
        freed = IndexModel(data, start).refined(1, tolerance=0).B
        return final_fit(data, freed), self.linear_weight


def _approximations(n: int, d: int | None) -> list[str]:
    notes = []
    if n > c.MOST_SEARCHED:
        notes.append(
            f"Each response was described by its distances to {c.MOST_LANDMARKS} landmarks. The "
            f"dimension and the starting directions came from {c.MOST_SEARCHED:,} of the {n:,} "
            "subjects; the directions were then fitted to all."
        )
    if d and d > c.MOST_INDICES:
        notes.append(f"Directions past the first {c.MOST_INDICES} are linear estimates.")
    return notes


def _associated(data: IndexData, models: list[IndexModel]) -> bool:
    """By a test on moments, or by a fit far better than any search finds in noise."""
    overwhelming = min(information_criterion(model, strictness=3) for model in models) < 0
    return bool(overwhelming or independence_pvalue(data) < c.ASSOCIATION_LEVEL)


def _shrunk(linear: Floats, B: Floats, shrinkage: float) -> Floats:
    target = linear[:, : B.shape[1]]
    target = target @ orthonormal(target.T @ B)
    return orthonormal(B + shrinkage * (target - B))


def _shrinkage(data: IndexData, linear: Floats, B: Floats) -> float:
    """High if B beats the linear estimate by no more than chance would, and falling to 0."""
    gain = IndexModel(data, _shrunk(linear, B, 1)).deviance - IndexModel(data, B).deviance
    # Chance does more for a link with more indices, with fewer subjects and with more noise.
    scope = (B.shape[1] + c.SMALL_SAMPLE / len(data.Z)) * (1 - _explained(data, B).sum())
    chance = c.CHANCE_GAIN * n_parameters(B) * scope
    return min(c.MOST_SHRINKAGE, float(chance / max(gain, chance)) ** c.SHRINKAGE_POWER)


def _explained(data: IndexData, directions: Floats) -> Floats:
    """The rise in the scores' R², adjusted for the link's freedom, as each direction is added."""
    scores, n = data.scores, len(data.Z)
    totals, shares = (scores**2).sum(axis=0) + 1e-12, np.zeros(directions.shape[1] + 1)
    for d in range(1, min(directions.shape[1], c.MOST_INDICES) + 1):
        smooth = Smoother(data.Z @ directions[:, :d], np.ones(n)).fit(scores, totals)
        shares[d] = 1 - smooth.unexplained @ totals / totals.sum()
    return np.diff(np.maximum.accumulate(shares))

"""MetricSDR: a smooth multi-index model for scores of the response, grown an index at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.linear import nearest_orthonormal
from metricsdr.core.whitening import whiten
from metricsdr.data.study import Study
from metricsdr.reduction.base import LinearReducer, Refitter, verdict
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.final_fit import final_fit
from metricsdr.reduction.index.linearised import LinearisedRefit, at_dimension
from metricsdr.reduction.index.local_scores import related_rows, with_local_scores
from metricsdr.reduction.index.ordering import by_importance
from metricsdr.reduction.index.response_scores import describe
from metricsdr.reduction.index.search import forward_search, information_criterion
from metricsdr.reduction.index.shrinkage import shrinkage_weight
from metricsdr.reduction.index.starts import moment_directions
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.spectral.works import SOALE_DONG
from metricsdr.spaces.base import Response

_Prepared = tuple[IndexData, IndexData, Floats, Rows]


class MetricSDR(LinearReducer):
    """The recommended estimator. It serves any metric, and has nothing to tune.

    It fits the multi-index model scores = g(XB) + noise, where the scores describe each response
    by its distances to the others and by any parts that the predictors move, and the link g is
    any smooth function.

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
        The verdict of `association_test`; False comes with a warning.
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

    _data: _Prepared | None = None
    citations = (SOALE_DONG,)
    phrase = (
        "MetricSDR, which fits a smooth multi-index model to features of the distances between "
        f"responses (building on {SOALE_DONG})"
    )

    def __init__(self, n_components: int | str = "auto") -> None:
        self.n_components = n_components

    def _fit(self, study: Study) -> None:
        whiten(study.X, study.coding.names)  # unusable predictors are refused before any warning
        self._dimension(study.X.shape[1])
        self.associated_ = verdict(study)
        self._related = related_rows(study.dependence)
        super()._fit(study)

    def _directions(self, problem: Problem, d: int | None) -> Floats:
        self._data = _prepared(problem, self._related)
        data, linear_data, coordinates, _ = self._data
        linear = moment_directions(data)  # the search's start, and the target of shrinkage
        robust, estimate = final_fit(data, coordinates, self._search(problem, data, linear, d))
        self._robust_span = problem.whitened.root @ robust
        self._shrinkage = shrinkage_weight(data, linear, robust, estimate.influence)
        span = at_dimension(linear_data, estimate.B, self._shrinkage, d or robust.shape[1])
        directions, self.explained_ = by_importance(data, span)
        return directions

    def _search(self, problem: Problem, data: IndexData, linear: Floats, d: int | None) -> Floats:
        """The directions that the data support, and at least d of them."""
        problem.notes += _approximations(len(data.Z), d)
        models = forward_search(data.thinned(c.MOST_SEARCHED), linear, d)
        self.dimension_scores_ = np.array([information_criterion(model) for model in models])
        # A model past d exists only where linear effects already call for it, so it needs less.
        criteria = [information_criterion(model, strictness=0.5 if d else 1) for model in models]
        supported = int(np.argmin(criteria)) + 1 if self.associated_ else 1
        if d and supported > d:
            problem.notes.append(
                f"More directions matter than the {d} asked for, so those with the largest linear "
                "and quadratic effects are given. n_components='auto' fits them all."
            )
        return models[: max(supported, d or 1)][-1].B

    def refitter(self, X: Floats, y: Response, afresh: bool = False) -> Refitter:
        """As in `LinearReducer`. Unless `afresh`, each refit is a linear approximation."""
        if afresh:
            return super().refitter(X, y)
        whitened = whiten(X, self.predictor_names_)
        root, prepared = whitened.root, self._data or _prepared(Problem(whitened, y), self._related)
        data, linear_data, coordinates, order = prepared
        # No prior on the loadings: it biases them, and resamples cannot show a bias.
        data, linear_data = (
            replace(each, precision=np.eye(len(root))) for each in (data, linear_data)
        )
        start = nearest_orthonormal(np.linalg.solve(root, self._robust_span))
        estimate = final_fit(data, coordinates, start, for_intervals=True)[1]
        to_loadings = root / whitened.scale[:, None]
        return LinearisedRefit(
            linear_data, estimate, self._shrinkage, self.n_components_, order.argsort(), to_loadings
        )

    def __getstate__(self) -> dict[str, Any]:
        """The subjects' data is kept for `refitter`, but never leaves in a pickle."""
        return super().__getstate__() | {"_data": None}


def _prepared(problem: Problem, related: Rows | None) -> _Prepared:
    """The data of the index model and of the linear estimate, the coordinates, and their order.

    The subjects are in their canonical order, so that row order changes nothing.
    """
    order, root = problem.order, problem.whitened.root
    Z, related = problem.Z[order], None if related is None else related[problem.rows][order]
    own = describe(problem.geometry, order)
    response = with_local_scores(own, problem.response[order], Z, related)
    n_local = response.scores.shape[1] - own.scores.shape[1]
    data = IndexData(Z, response.scores, root.T @ root, n_local=n_local)
    return data, replace(data, scores=response.linear), response.coordinates, order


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

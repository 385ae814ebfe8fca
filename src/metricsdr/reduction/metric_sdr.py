"""MetricSDR: a smooth multi-index model for features of the response, grown an index at a time."""

import warnings
from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.threads import single_blas
from metricsdr.reduction.base import Problem, Reducer
from metricsdr.reduction.feature_moments import (
    by_importance,
    independence_pvalue,
    linear_rank,
    moment_directions,
    starts,
)
from metricsdr.reduction.features import response_features
from metricsdr.reduction.index_model import IndexModel, Sample, orthonormal
from metricsdr.reduction.smoothing import Smoother

_LANDMARKS = 100
_MOST_SEARCHED = 4000
_MOST_INDICES = 6
_LEVEL = 0.05
_QUICK = ((1, 3), (2, 1))
_THOROUGH = ((3, 5), (3, 1))
_SCARCE = 15
_SEARCH_FLOOR = 0.2
_SEARCH_STEPS = 8
_FINAL_STEPS = 12
_ROUGH, _FINE = 2.0, 0.1
_PARAMETER_COST = 6.0
_DOUBT = 3.0
_SHARP = 4
_UP = 1
_NN = 170
_MISFIT = 0.0


class MetricSDR(Reducer):
    """The recommended estimator. It sees only distances, and has nothing to tune.

    n_components: the number of directions, or 'auto' to choose it, up to 6.

    After `fit` there are also:
    associated_: False, with a warning, if there is no evidence that X tells anything about y.
    explained_: the share of the response's variation that each direction adds to those before it.
    dimension_scores_: score k − 1 belongs to d = k, and the lowest wins under 'auto'.
    """

    def __init__(self, n_components: int | str = "auto") -> None:
        self.n_components = n_components

    def _directions(self, problem: Problem, d: int | None) -> Floats:
        sample = _sample(problem)
        with single_blas():
            linear = moment_directions(sample)
            span, self._trust = self._fit_span(problem, sample, linear, d)
            self._span = problem.whitened.root @ span
            d = d or span.shape[1]
            if span.shape[1] > d:
                # With too few indices the model has many rival optima, and moments have one.
                ordered = moment_directions(sample, span)
            else:
                ordered = by_importance(sample, _blend(linear, span, self._trust))
            directions = np.linalg.qr(np.hstack([ordered, linear]))[0][:, :d]
            self.explained_ = _explained(sample, directions)
        return directions

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        """The fitted directions, one more than d if d is too few, and how far to trust them."""
        n = len(sample.Z)
        if n > _MOST_SEARCHED:
            problem.notes.append(
                f"The dimension and the starting directions came from {_MOST_SEARCHED:,} of the "
                f"{n:,} subjects; the directions were then fitted to all."
            )
        if d and d > _MOST_INDICES:
            problem.notes.append(f"Directions past the first {_MOST_INDICES} are linear estimates.")
        rows = _spread(n, _MOST_SEARCHED)
        few = replace(sample, Z=sample.Z[rows], features=sample.features[rows])
        models = _grow(few, linear, d)
        self.dimension_scores_ = np.array([_score(model) for model in models])
        self.associated_ = bool(
            min(_score(model, 2) for model in models) < 0 or independence_pvalue(sample) < _LEVEL
        )
        if not self.associated_:
            warnings.warn(
                "There is no evidence that the predictors tell anything about the response, so "
                "the directions may be noise. Do not interpret them.",
                stacklevel=4,
            )
        supported = int(self.dimension_scores_.argmin()) + 1 if self.associated_ else 1
        B = models[: max(supported, d or 1)][-1].B
        if d and supported > d:
            problem.notes.append(
                f"More directions matter than the {d} asked for, so those with the largest linear "
                "and quadratic effects are given. n_components='auto' fits them all."
            )
            return B, 0.0
        B = _polish(sample, B)
        return B, _trust(sample, linear, B)

    def held(self) -> Reducer:
        return HeldMetricSDR(self.n_components_, self._span, self._trust)


class HeldMetricSDR(MetricSDR):
    """MetricSDR for resamples: no search and no test, only the final fit from `span`."""

    def __init__(self, n_components: int | str, span: Floats, trust: float) -> None:
        self.n_components = n_components
        self.span = span
        self.trust = trust

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        start = orthonormal(np.linalg.solve(problem.whitened.root, self.span))
        return _polish(sample, start) if self.trust else start, self.trust


def _spread(n: int, size: int) -> np.ndarray:
    return ((np.arange(min(size, n)) + 0.5) * n / min(size, n)).astype(np.intp)


def _sample(problem: Problem) -> Sample:
    """The subjects in their canonical order."""
    order, root = problem.order, problem.whitened.root
    landmarks = _spread(len(order), _LANDMARKS)
    D = problem.geometry.block(order, order[landmarks])
    return Sample(problem.Z[order], response_features(D, landmarks), root.T @ root)


def _grow(sample: Sample, linear: Floats, wanted: int | None) -> list[IndexModel]:
    """Models with 1, 2, … indices, up to one more than is wanted or than is worth having."""
    models: list[IndexModel] = []
    for d in range(1, min(len(linear), _MOST_INDICES) + 1):
        if wanted and d > wanted and (d > wanted + 1 or linear_rank(sample) <= wanted):
            break
        models.append(_extend(sample, models[-1] if models else None, linear[:, :d]))
        if not wanted and d > 1 and _score(models[-1]) >= _score(models[-2]):
            break
    return models


def _extend(sample: Sample, model: IndexModel | None, linear: Floats) -> IndexModel:
    """The winner of a race between starts, which is longer where subjects are scarce."""
    n, p = sample.Z.shape
    breadth, rounds = (3, _THOROUGH) if n < _SCARCE * p else (1, _QUICK)
    major = replace(sample, noise_floor=_SEARCH_FLOOR)
    field = [IndexModel(major, B) for B in (linear, *starts(sample, model, breadth))]
    for steps, staying in rounds:
        field = sorted((rival.refined(steps, _ROUGH) for rival in field), key=_score)[:staying]
    return IndexModel(sample, field[0].B).refined(_SEARCH_STEPS, _ROUGH)


def _parameters(B: Floats) -> int:
    """The Grassmannian's dimension, and one for each index's link."""
    p, d = B.shape
    return d * p - d * (d - 1) // 2


def _score(model: IndexModel, strictness: float = 1) -> float:
    return (1 - _MISFIT) ** model.B.shape[
        1
    ] * model.deviance + strictness * _PARAMETER_COST * _parameters(model.B)


def _polish(sample: Sample, B: Floats) -> Floats:
    return IndexModel(sample, B).refined(_FINAL_STEPS, _FINE, reweight=True).B


def _blend(linear: Floats, B: Floats, trust: float) -> Floats:
    anchor = linear[:, : B.shape[1]]
    anchor = anchor @ orthonormal(anchor.T @ B)
    return orthonormal(anchor + trust * (B - anchor))


def _trust(sample: Sample, linear: Floats, B: Floats) -> float:
    """0 if B fits no better than the linear estimate by more than chance, rising towards 1."""
    gain = IndexModel(sample, _blend(linear, B, 0)).deviance - IndexModel(sample, B).deviance
    chance = (
        _DOUBT
        * (1 + _NN / len(sample.Z))
        * _parameters(B)
        * (1 - _explained(sample, B).sum())
        * B.shape[1] ** _UP
    )
    return 1 - (chance / max(gain, chance)) ** _SHARP


def _explained(sample: Sample, directions: Floats) -> Floats:
    """The rise in the features' R², adjusted for the link's freedom, as each direction is added."""
    features, n = sample.features, len(sample.Z)
    totals, shares = (features**2).sum(axis=0) + 1e-12, np.zeros(directions.shape[1] + 1)
    for d in range(1, min(directions.shape[1], _MOST_INDICES) + 1):
        smooth = Smoother(sample.Z @ directions[:, :d], np.ones(n)).fit(features, totals)
        shares[d] = 1 - smooth.unexplained @ totals / totals.sum()
    return np.diff(np.maximum.accumulate(shares))

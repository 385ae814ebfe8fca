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
    linear_directions,
    starts,
)
from metricsdr.reduction.features import response_features
from metricsdr.reduction.index_model import IndexModel, Sample, orthonormal
from metricsdr.reduction.smoothing import Smoother

_LANDMARKS = 100
_MOST_SEARCHED = 4000
_MOST_INDICES = 6
_LEVEL = 0.05
_TRIAL_STEPS = 3
_SEARCH_STEPS = 8
_FINAL_STEPS = 12
_PARAMETER_COST = 6.0
_DOUBT = 2.5
_SHARP = 3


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
            linear = linear_directions(sample)
            span, self.trust_ = self._fit_span(problem, sample, linear, d)
            self.span_ = (problem.whitened.root @ span).T
            ordered = by_importance(sample, _blend(linear, span, self.trust_))
            directions = np.linalg.qr(np.hstack([ordered, linear]))[0][:, : d or span.shape[1]]
            self.explained_ = _explained(sample, directions)
        return directions

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        """A basis of all the directions that matter, at least d, and how far to trust it."""
        n, p = sample.Z.shape
        if n > _MOST_SEARCHED:
            problem.notes.append(
                f"The dimension and the starting directions came from {_MOST_SEARCHED:,} of the "
                f"{n:,} subjects; the directions were then fitted to all."
            )
        if d and d > _MOST_INDICES:
            problem.notes.append(f"Directions past the first {_MOST_INDICES} are linear estimates.")
        rows = _spread(n, _MOST_SEARCHED)
        few = replace(sample, Z=sample.Z[rows], features=sample.features[rows])
        models = _grow(few, linear, d or 1)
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
        model = _polish(sample, models[: max(supported, d or 1)][-1].B)
        return model, _trust(sample, linear, model)

    def held(self) -> Reducer:
        return HeldMetricSDR(self.n_components_, self.span_, self.trust_)


class HeldMetricSDR(MetricSDR):
    """MetricSDR for resamples: no search and no test, only the final fit from `span`."""

    def __init__(self, n_components: int | str, span: Floats, trust: float) -> None:
        self.n_components = n_components
        self.span = span
        self.trust = trust

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        start = np.linalg.solve(problem.whitened.root, self.span.T)
        return _polish(sample, orthonormal(start)), self.trust


def _spread(n: int, size: int) -> np.ndarray:
    return ((np.arange(min(size, n)) + 0.5) * n / min(size, n)).astype(np.intp)


def _sample(problem: Problem) -> Sample:
    """The subjects in their canonical order."""
    order, root = problem.order, problem.whitened.root
    landmarks = _spread(len(order), _LANDMARKS)
    D = problem.geometry.block(order, order[landmarks])
    return Sample(problem.Z[order], response_features(D, landmarks), root.T @ root)


def _grow(sample: Sample, linear: Floats, least: int) -> list[IndexModel]:
    """Models with 1, 2, … indices, until there are `least` and the last was not worth adding."""
    models: list[IndexModel] = []
    for d in range(1, min(len(linear), _MOST_INDICES) + 1):
        guesses = [linear[:, :d], *starts(sample, models[-1] if models else None)]
        trials = (IndexModel(sample, B).refined(_TRIAL_STEPS, 1e-2) for B in guesses)
        models.append(min(trials, key=_score).refined(_SEARCH_STEPS, 1e-2))
        if d >= max(least, 2) and _score(models[-1]) >= min(map(_score, models[:-1])):
            break
    return models


def _parameters(B: Floats) -> int:
    """The Grassmannian's dimension, and one for each index's link."""
    p, d = B.shape
    return d * p - d * (d - 1) // 2


def _score(model: IndexModel, strictness: float = 1) -> float:
    return model.deviance + strictness * _PARAMETER_COST * _parameters(model.B)


def _polish(sample: Sample, B: Floats) -> Floats:
    return IndexModel(sample, B).refined(_FINAL_STEPS, 5e-4, reweight=True).B


def _blend(linear: Floats, B: Floats, trust: float) -> Floats:
    anchor = linear[:, : B.shape[1]]
    anchor = anchor @ orthonormal(anchor.T @ B)
    return orthonormal(anchor + trust * (B - anchor))


def _trust(sample: Sample, linear: Floats, B: Floats) -> float:
    """0 if B fits no better than the linear estimate by more than chance, rising towards 1."""
    gain = IndexModel(sample, _blend(linear, B, 0)).deviance - IndexModel(sample, B).deviance
    chance = _DOUBT * _parameters(B)
    return 1 - (chance / max(gain, chance)) ** _SHARP


def _explained(sample: Sample, directions: Floats) -> Floats:
    """The rise in the features' R², adjusted for the link's freedom, as each direction is added."""
    features, n = sample.features, len(sample.Z)
    totals, shares = (features**2).sum(axis=0) + 1e-12, np.zeros(directions.shape[1] + 1)
    for d in range(1, min(directions.shape[1], _MOST_INDICES) + 1):
        smooth = Smoother(sample.Z @ directions[:, :d], np.ones(n)).fit(features, totals)
        shares[d] = 1 - smooth.unexplained @ totals / totals.sum()
    return np.diff(np.maximum.accumulate(shares))

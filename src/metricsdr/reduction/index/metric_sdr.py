"""MetricSDR: a smooth multi-index model for features of the response, grown an index at a time."""

import warnings
from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.reduction.base import Problem, Reducer
from metricsdr.reduction.index.model import IndexModel, Sample, orthonormal
from metricsdr.reduction.index.response_scores import response_features
from metricsdr.reduction.index.search import MOST_INDICES, grow, n_parameters, penalised
from metricsdr.reduction.index.smoothing import Smoother
from metricsdr.reduction.index.starts import (
    by_importance,
    independence_pvalue,
    moment_directions,
)

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 100, 200
_MOST_SEARCHED = 4000
_LEVEL = 0.01
_FINAL_STEPS = 12
_FINAL_TOLERANCE = 0.1
_DOUBT = 4.0
_LEAST_TRUST = 0.2
_SMALL_SAMPLE = 170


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
        sample = self._sample(problem)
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

    def _sample(self, problem: Problem) -> Sample:
        """The subjects in their canonical order."""
        order, root = problem.order, problem.whitened.root
        size = min(max(len(order) // 3, _FEWEST_LANDMARKS), _MOST_LANDMARKS)
        landmarks = _spread(len(order), size)
        D = problem.geometry.block(order, order[landmarks])
        return Sample(problem.Z[order], response_features(D, landmarks), root.T @ root)

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        """The fitted directions, one more than d if d is too few, and how far to trust them."""
        problem.notes += _approximations(len(sample.Z), d)
        rows = _spread(len(sample.Z), _MOST_SEARCHED)
        models = grow(replace(sample, Z=sample.Z[rows], features=sample.features[rows]), linear, d)
        self.dimension_scores_ = np.array([penalised(model) for model in models])
        self.associated_ = _associated(sample, models)
        if not self.associated_:
            warnings.warn(
                "There is no evidence that the predictors tell anything about the response, so "
                "the directions may be noise. Do not interpret them.",
                stacklevel=4,
            )
        # A model past d exists only where linear effects already call for it, so it needs less.
        scores = [penalised(model, strictness=0.5 if d else 1) for model in models]
        supported = int(np.argmin(scores)) + 1 if self.associated_ else 1
        B = _polish(sample, models[: max(supported, d or 1)][-1].B)
        if d and supported > d:
            problem.notes.append(
                f"More directions matter than the {d} asked for, so those with the largest linear "
                "and quadratic effects are given. n_components='auto' fits them all."
            )
        return B, _trust(sample, linear, B)

    def held(self) -> Reducer:
        return HeldMetricSDR(self.n_components_, self._span, self._trust)


class HeldMetricSDR(MetricSDR):
    """MetricSDR for resamples: no search and no test, only the final fit from `span`."""

    def __init__(self, n_components: int | str, span: Floats, trust: float) -> None:
        self.n_components = n_components
        self.span = span
        self.trust = trust

    def _sample(self, problem: Problem) -> Sample:
        """Without the lean towards small loadings, a bias that resamples cannot show."""
        return replace(super()._sample(problem), metric=np.eye(problem.Z.shape[1]))

    def _fit_span(
        self, problem: Problem, sample: Sample, linear: Floats, d: int | None
    ) -> tuple[Floats, float]:
        start = orthonormal(np.linalg.lstsq(problem.whitened.root, self.span)[0])
        # Weights taken at the full fit would hold the refit near it, and narrow the intervals.
        freed = IndexModel(sample, start).refined(1, tolerance=0).B
        return _polish(sample, freed), self.trust


def _spread(n: int, size: int) -> Rows:
    return ((np.arange(min(size, n)) + 0.5) * n / min(size, n)).astype(np.intp)


def _approximations(n: int, d: int | None) -> list[str]:
    notes = []
    if n > _MOST_SEARCHED:
        notes.append(
            f"Each response was described by its distances to {_MOST_LANDMARKS} landmarks. The "
            f"dimension and the starting directions came from {_MOST_SEARCHED:,} of the {n:,} "
            "subjects; the directions were then fitted to all."
        )
    if d and d > MOST_INDICES:
        notes.append(f"Directions past the first {MOST_INDICES} are linear estimates.")
    return notes


def _associated(sample: Sample, models: list[IndexModel]) -> bool:
    """By a test on moments, or by a fit far better than any search finds in noise."""
    overwhelming = min(penalised(model, strictness=3) for model in models) < 0
    return bool(overwhelming or independence_pvalue(sample) < _LEVEL)


def _polish(sample: Sample, B: Floats) -> Floats:
    return IndexModel(sample, B).refined(_FINAL_STEPS, _FINAL_TOLERANCE, reweight=True).B


def _blend(linear: Floats, B: Floats, trust: float) -> Floats:
    anchor = linear[:, : B.shape[1]]
    anchor = anchor @ orthonormal(anchor.T @ B)
    return orthonormal(anchor + trust * (B - anchor))


def _trust(sample: Sample, linear: Floats, B: Floats) -> float:
    """Low if B beats the linear estimate by no more than chance would, and rising towards 1."""
    gain = IndexModel(sample, _blend(linear, B, 0)).deviance - IndexModel(sample, B).deviance
    # Chance does more for a link with more indices, with fewer subjects and with more noise.
    leeway = (B.shape[1] + _SMALL_SAMPLE / len(sample.Z)) * (1 - _explained(sample, B).sum())
    chance = _DOUBT * n_parameters(B) * leeway
    return max(_LEAST_TRUST, float(1 - (chance / max(gain, chance)) ** 4))


def _explained(sample: Sample, directions: Floats) -> Floats:
    """The rise in the features' R², adjusted for the link's freedom, as each direction is added."""
    features, n = sample.features, len(sample.Z)
    totals, shares = (features**2).sum(axis=0) + 1e-12, np.zeros(directions.shape[1] + 1)
    for d in range(1, min(directions.shape[1], MOST_INDICES) + 1):
        smooth = Smoother(sample.Z @ directions[:, :d], np.ones(n)).fit(features, totals)
        shares[d] = 1 - smooth.unexplained @ totals / totals.sum()
    return np.diff(np.maximum.accumulate(shares))

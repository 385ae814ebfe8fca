"""An estimator is a surrogate times a candidate matrix: the eigen-step and the choice of d."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.core.seeds import spawn_seeds
from metricsdr.reduction.base import Problem, Reducer
from metricsdr.reduction.spectral.surrogates import MOST_FOR_ALL_PAIRS, Ensemble, ensemble

# Whitened predictors to a symmetric matrix whose leading eigenvectors are the directions.
Candidate = Callable[[Floats], Floats]

_AUGMENTATIONS = 10
_MOST_AUTOMATIC = 10


class Spectral(Reducer):
    """After `fit` there are also `eigenvalues_`, and under 'auto' `dimension_scores_`.

    Score k − 1 belongs to d = k, and the lowest wins.
    """

    random_state: Any
    _resolution = 1e-14  # eigenvalues below this share of the largest are rounding error

    def _eigen(self, matrix: Floats) -> tuple[Floats, Floats]:
        return descending_eigh(matrix)

    @abstractmethod
    def _candidate(self, problem: Problem) -> Candidate: ...

    def _directions(self, problem: Problem, d: int | None) -> Floats:
        candidate = self._candidate(problem)
        d = d or self._choose_dimension(problem, candidate)
        return self._leading(candidate(problem.Z), d)

    def _leading(self, matrix: Floats, d: int) -> Floats:
        self.eigenvalues_, vectors = self._eigen(matrix)
        floor = self._resolution * np.abs(self.eigenvalues_).max()
        if (rank := int((self.eigenvalues_ > floor).sum())) < d:
            raise InputError(
                f"{type(self).__name__} can find only {rank} directions in these data, and any "
                f"more would be arbitrary. Lower n_components from {d}, or use MetricSDR."
            )
        return vectors[:, :d]

    def _choose_dimension(self, problem: Problem, candidate: Candidate) -> int:
        """Predictor augmentation (Luo & Li): true directions put no weight on added noise."""
        n, p = problem.Z.shape
        most = min(p, _MOST_AUTOMATIC)
        # The first seeds belong to the projections.
        rng = np.random.default_rng(spawn_seeds(self.random_state, 1)[0].spawn(1)[0])
        scores = np.zeros(most)
        for _ in range(_AUGMENTATIONS):
            noise = np.empty((n, p // 5 + 1))
            noise[problem.order] = rng.standard_normal(noise.shape)
            noise = (noise - noise.mean(axis=0)) / noise.std(axis=0)
            values, vectors = self._eigen(candidate(np.hstack([problem.Z, noise])))
            values = np.maximum(values[: most + 1], np.finfo(float).tiny)
            scores += (vectors[p:, :most] ** 2).sum(axis=0).cumsum() + (values / values.cumsum())[
                1:
            ]
        self.dimension_scores_ = scores / _AUGMENTATIONS
        return int(scores.argmin()) + 1


class SurrogateReducer(Spectral):
    """The parameters that the Surrogate estimators share.

    n_components: the number of directions, or 'auto' to choose it by predictor augmentation.
    surrogate: 'distance' (Soale & Dong), 'kernel' (Zhang, Xue & Li) or 'response' (the classical
        method, for Vectors).
    n_projections: how many random projections of the distances; None uses D's own columns.
    shrinkage: None, 'auto' or a share in [0, 1], for p near or above n.
    """

    def __init__(
        self,
        n_components: int | str = 1,
        *,
        surrogate: str = "distance",
        n_projections: int | None = None,
        shrinkage: float | str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.surrogate = surrogate
        self.n_projections = n_projections
        self.shrinkage = shrinkage
        self.random_state = random_state

    def _ensemble(self, problem: Problem, most_columns: int = MOST_FOR_ALL_PAIRS) -> Ensemble:
        return ensemble(
            problem, self.surrogate, self.n_projections, self.random_state, most_columns
        )


def descending_eigh(matrix: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]

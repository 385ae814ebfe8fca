"""An estimator is a surrogate times a candidate matrix: the eigen-step and the choice of d."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, Option
from metricsdr.core.linear import descending_eigh
from metricsdr.core.seeds import spawn_seeds
from metricsdr.reduction.base import LinearReducer
from metricsdr.reduction.problem import Problem
from metricsdr.reduction.spectral import works
from metricsdr.reduction.spectral.surrogates import MOST_FOR_ALL_PAIRS, Ensemble, ensemble

# Whitened predictors to a symmetric matrix whose leading eigenvectors are the directions.
Candidate = Callable[[Floats], Floats]

_AUGMENTATIONS = 10
_MOST_AUTOMATIC = 10
_SURROGATES = {
    "distance": ("distances between responses", works.SOALE_DONG),
    "kernel": ("a kernel of the distances", works.ZHANG),
}


class Spectral(LinearReducer):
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
                "more would be arbitrary. Lower ",
                Option("n_components"),
                f" from {d}, or use MetricSDR.",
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
            on_noise = (vectors[p:, :most] ** 2).sum(axis=0).cumsum()
            scores += on_noise + (values / values.cumsum())[1:]
        self.dimension_scores_ = scores / _AUGMENTATIONS
        return int(scores.argmin()) + 1


class SurrogateReducer(Spectral):
    """A classical method, applied to each of many scalar surrogates for the response.

    Parameters
    ----------
    n_components : int or "auto"
        The number of directions; "auto" chooses it by predictor augmentation.
    surrogate : {"distance", "kernel", "response"}
        Distances (Soale & Dong), a kernel of them (Zhang, Xue & Li), or, for `Vectors`, the
        response itself, which gives the classical method.
    n_projections : int or None
        How many random projections of the distances; None uses the distances themselves.
    shrinkage : None, "auto" or float
        How far to move the predictors' correlations towards zero, for p near or above n.
    random_state : int, Generator or None
    """

    title = ""
    source: Citation | None = None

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

    @property
    def phrase(self) -> str:
        name = f"{self.title} ({self.source})" if self.source else type(self).__name__
        surrogates, source = _SURROGATES.get(self.surrogate, ("", None))
        return f"{name}, with {surrogates} as surrogates ({source})" if source else name

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(filter(None, (self.source, _SURROGATES.get(self.surrogate, ("", None))[1])))

    def _ensemble(self, problem: Problem, most_columns: int = MOST_FOR_ALL_PAIRS) -> Ensemble:
        return ensemble(
            problem, self.surrogate, self.n_projections, self.random_state, most_columns
        )

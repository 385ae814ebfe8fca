"""An estimator's loadings in resamples, including those in which a rare predictor does not vary."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, listing
from metricsdr.core.resampling import resample
from metricsdr.reduction.base import Refitter

Draw = Callable[[np.random.Generator], Rows]

_MOST_DRAWS = 30


def refits(
    refit: Refitter, draw: Draw, count: int, **options: Any
) -> tuple[Floats, tuple[str, ...]]:
    """`refit` of `count` resamples, stacked, and a note on those that had to be drawn again."""
    results = resample(partial(_redrawn, refit, draw), count, **options)
    if len(faults := [fault for _, faults in results for fault in faults]) > count:
        raise _too_many(faults[0])
    notes = tuple(
        f"{len(faults)} resamples could not be fitted and were drawn again. The first reason: {why}"
        for why in faults[:1]
    )
    return np.array([result for result, _ in results]), notes


def missing_loadings(loadings: Floats, names: tuple[str, ...]) -> tuple[str, ...]:
    """A note on the loadings that some resamples could not tell."""
    if not (lost := np.isnan(loadings[:, 0]).sum(axis=0)).any():
        return ()
    counts = listing(f"{names[j]} in {lost[j]}" for j in np.flatnonzero(lost))
    return (
        f"Some predictors were constant or collinear in some of the {len(loadings)} resamples "
        f"({counts}). Those resamples count for the other predictors only.",
    )


def _redrawn(refit: Refitter, draw: Draw, rng: np.random.Generator) -> tuple[Floats, list[str]]:
    faults: list[str] = []
    while len(faults) < _MOST_DRAWS:
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # the full fit's
                return refit(draw(rng)), faults
        except InputError as error:
            faults.append(str(error))
    raise _too_many(faults[0])


def _too_many(fault: str) -> InputError:
    return InputError(
        "Most resamples cannot be fitted, because each holds only part of the subjects. Use more "
        f"subjects or fewer predictors. In one of them: {fault}"
    )

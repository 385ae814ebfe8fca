"""The search for an index model: one direction at a time, each the winner of several starts."""

from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index.model import IndexModel, Sample
from metricsdr.reduction.index.starts import linear_rank, starts

MOST_INDICES = 6

# The rounds of a race: how many steps are taken, and then how many starts stay.
_QUICK = ((1, 3), (2, 1))
_THOROUGH = ((3, 5), (3, 1))
_SCARCE = 15  # subjects a predictor
_RACE_NOISE_FLOOR = 0.2  # far from the optimum, minor features only mislead
_WINNER_STEPS = 8
_TOLERANCE = 2.0
_PARAMETER_COST = 6.0
_MISFIT = 0.001


def grow(sample: Sample, linear: Floats, wanted: int | None) -> list[IndexModel]:
    """Models with 1, 2, … indices, up to the first that is not worth its parameters.

    If a number is wanted, up to that; and one more if the linear effects alone suggest more.
    """
    models: list[IndexModel] = []
    for d in range(1, min(len(linear), MOST_INDICES) + 1):
        if wanted and d > wanted and (d > wanted + 1 or linear_rank(sample) <= wanted):
            break
        models.append(_extend(sample, models[-1] if models else None, linear[:, :d]))
        if not wanted and d > 1 and penalised(models[-1]) >= penalised(models[-2]):
            break
    return models


def _extend(sample: Sample, model: IndexModel | None, linear: Floats) -> IndexModel:
    """The winner of a race between starts, which is longer where subjects are scarce."""
    n, p = sample.Z.shape
    breadth, rounds = (3, _THOROUGH) if n < _SCARCE * p else (1, _QUICK)
    major = replace(sample, noise_floor=_RACE_NOISE_FLOOR)
    field = [IndexModel(major, B) for B in (linear, *starts(sample, model, breadth))]
    for steps, staying in rounds:
        field = [rival.refined(steps, _TOLERANCE) for rival in field]
        field = sorted(field, key=lambda rival: rival.deviance)[:staying]
    return IndexModel(sample, field[0].B).refined(_WINNER_STEPS, _TOLERANCE)


def n_parameters(B: Floats) -> int:
    """Those of the directions, and one for the link along each."""
    p, d = B.shape
    return d * p - d * (d - 1) // 2


def penalised(model: IndexModel, strictness: float = 1) -> float:
    """The deviance with a cost for each parameter; 0 is that of a model without predictors.

    Where noise is slight, a spare index can gain by patching the link, so each forfeits a share.
    """
    n, p = model.sample.Z.shape
    cost = strictness * _PARAMETER_COST * (1 + 2 * p / n)
    kept = np.exp(_MISFIT * model.B.shape[1] * model.deviance / n)
    return float(kept) * model.deviance + cost * n_parameters(model.B)

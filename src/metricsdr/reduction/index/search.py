"""The search for an index model: one direction at a time, each the best of several starts."""

from dataclasses import replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import refined
from metricsdr.reduction.index.starts import linear_rank, starts


def forward_search(data: IndexData, linear: Floats, wanted: int | None) -> list[IndexModel]:
    """Models with 1, 2, … indices, up to the first that is not worth its parameters.

    If a number is wanted, up to that; and one more if the linear effects alone suggest more.
    """
    models: list[IndexModel] = []
    for d in range(1, min(len(linear), c.MOST_INDICES) + 1):
        if wanted and d > wanted and (d > wanted + 1 or linear_rank(data, strict=True) <= wanted):
            break
        if not wanted and d > 1 and np.isinf(_crowding(data, d)):
            break
        model = _best_start(data, models[-1] if models else None, linear[:, :d])
        optional = bool(models) and not wanted
        if not optional or _improves(model, models[-1], strictness=c.HOPELESS):
            model = refined(model, c.SEARCH_STEPS, c.SEARCH_TOLERANCE)
        models.append(model)
        if optional and not _improves(model, models[-2]):
            break
    return models


def _improves(larger: IndexModel, smaller: IndexModel, strictness: float = 1) -> bool:
    return information_criterion(larger, strictness) < information_criterion(smaller, strictness)


def _best_start(data: IndexData, model: IndexModel | None, linear: Floats) -> IndexModel:
    """One more index, by successive halving of the starts; slower where subjects are scarce."""
    n, p = data.Z.shape
    scarce = n < c.THOROUGH_BELOW * p
    breadth, rounds = (c.THOROUGH_BREADTH, c.THOROUGH_ROUNDS) if scarce else (1, c.QUICK_ROUNDS)
    major = replace(data.thinned(c.MOST_COMPARED), noise_floor=c.SEARCH_NOISE_FLOOR)
    fits = [IndexModel(major, B) for B in (linear, *starts(data, model, breadth))]
    for steps, n_kept in rounds:
        fits = [refined(fit, steps, c.SEARCH_TOLERANCE) for fit in fits]
        fits = _distinct(sorted(fits, key=lambda fit: fit.deviance)[:n_kept])
    return IndexModel(data, fits[0].B)


def _distinct(fits: list[IndexModel]) -> list[IndexModel]:
    """Without those whose span nearly repeats an earlier one's."""
    spans = np.array([fit.B for fit in fits])
    apart = spans.shape[-1] - ((spans.mT[:, None] @ spans) ** 2).sum(axis=(2, 3))
    return [fit for k, fit in enumerate(fits) if (apart[k, :k] > c.SAME_SPAN).all()]


def n_parameters(B: Floats) -> int:
    """Those of the directions, and one for the link along each."""
    p, d = B.shape
    return d * p - d * (d - 1) // 2


def information_criterion(model: IndexModel, strictness: float = 1) -> float:
    """The deviance with a cost for each parameter; 0 is that of a model without predictors.

    Where noise is slight, a spare index can gain by patching the link, so for each index a
    small share of the gain is discounted.
    """
    n, p = model.data.Z.shape
    cost = strictness * c.PARAMETER_COST * (1 + 2 * p / n) * _crowding(model.data, model.B.shape[1])
    kept = np.exp(c.LINK_MISFIT * model.B.shape[1] * model.deviance / n)
    return float(kept) * model.deviance + cost * n_parameters(model.B)


def _crowding(data: IndexData, d: int) -> float:
    """A factor on the cost of d indices, whose d·p loadings may be nearly as many as the subjects.

    They can then fit any one score exactly, so the deviance says little. Canonical correlations
    keep their null law, and decide: the cost falls if d of them stand out, and otherwise soars.
    """
    crowded = (d * data.Z.shape[1] / len(data.Z)) ** c.CROWDING_POWER
    if d == 1 or crowded < c.LEAST_CROWDING:
        return 1.0
    if linear_rank(data, strict=False) >= d:
        return 1 / (1 + 2 * crowded)
    return 1 / (1 - crowded) if crowded < 1 else np.inf

"""The one verdict on whether the predictors tell anything about the response."""

from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.data.study import Study
from metricsdr.independence.coordinates import response_coordinates
from metricsdr.independence.links import Link, Sides
from metricsdr.independence.nulls import NullDraws, evidence, normal_scores, tail

LEVEL = 0.05
N_DRAWS = 999
# A first look at the trend alone settles most fits. The full test cannot overturn this many sd.
_GLANCE_DRAWS, _GLANCE_LANDMARKS, _BEYOND_DOUBT = 99, 60, 5.5


def overall_evidence(
    study: Study, sides: Sides, count: int = N_DRAWS, random_state: Any = 0
) -> tuple[dict[str, Floats], NullDraws]:
    """The strength of each kind of link with all the predictors, given the confounders."""
    draws = NullDraws.of(study.dependence, sides.whiten, count, random_state)
    return evidence(draws.statistics(sides.links(~study.is_confounder, study.is_confounder))), draws


def is_associated(study: Study, level: float = LEVEL) -> bool:
    """Whether `association_test` rejects at this level."""
    if study.dependence.independent and not study.confounders and _is_plain(study):
        return True
    kinds = overall_evidence(study, Sides(study, response_coordinates(study), overall=True))[0]
    strongest = np.max(list(kinds.values()), axis=0)
    return bool(tail(strongest, strongest[0]) <= level)


def _is_plain(study: Study) -> bool:
    sides = Sides(study, response_coordinates(study, _GLANCE_LANDMARKS)[:, :10])
    nuisance = sides.linear_nuisance(study.is_confounder)
    link = Link(sides.trend(~study.is_confounder, nuisance), sides.F, nuisance)
    draws = NullDraws.of(study.dependence, sides.whiten, _GLANCE_DRAWS, 0)
    return bool(normal_scores(draws.flipped(link)[:, None])[0, 0] > _BEYOND_DOUBT)

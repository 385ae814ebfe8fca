"""The one verdict on whether the predictors tell anything about the response."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import standard_scores
from metricsdr.core.seeds import spawn_seeds
from metricsdr.data.study import Study
from metricsdr.model import constants
from metricsdr.model.evidence import Evidence, evidence, independent
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import Null, normal_scores
from metricsdr.model.outcome import Outcome
from metricsdr.model.scores import Randomisation, Scores


def overall_evidence(model: Model) -> Evidence:
    """Of all the tested terms together, given the confounders."""
    return evidence(model.under_null, list(model.design.tested))


def overall_pvalue(model: Model) -> float:
    return overall_evidence(model).pvalue(None)


def overall_floor(model: Model, strengths: list[Floats]) -> float:
    """The overall p-value if it is no finding, which then bars these terms from being findings."""
    # With few groups, the overall test may fail to follow even the plainest term.
    is_plain = max(each[0] for each in strengths) > constants.BEYOND_DOUBT
    if is_plain and model.study.dependence.independent:
        return 0.0
    return (pvalue := overall_pvalue(model)) * (pvalue > constants.LEVEL)


def is_associated(study: Study, level: float = constants.LEVEL) -> bool:
    """Whether `association_test` rejects at this level."""
    if study.dependence.independent and not study.confounders and _is_plain(study):
        return True
    return overall_pvalue(Model.of(study)) <= level


def _is_plain(study: Study) -> bool:
    outcome, X = (
        Outcome(study, False, constants.GLANCE_LANDMARKS),
        independent(standard_scores(study.X)),
    )
    constant, null = (
        np.full((len(X), 1), len(X) ** -0.5),
        Null(constants.GLANCE_DRAWS, spawn_seeds(0, 1)[0]),
    )
    scores, F = (
        Scores(X, constant, Randomisation(study.dependence.units, exchangeable=True), null),
        outcome.coordinates[:, : constants.MAJOR_AXES],
    )
    statistic = scores.studentised(scores.sums(F)[0].mixed(np.ones((F.shape[1], 1))))
    return bool(normal_scores(statistic[:, 0])[0] > constants.BEYOND_DOUBT)

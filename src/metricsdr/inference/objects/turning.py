"""A predictor's score test, as the one model's test with the question turned round.

Given a null model with residuals r, the score of columns F is Fᵀr. So F, or the
object, is the response, and r is the tested predictor beside the null model's own. Their curves
are fitted to F, so the test stands if either regression is right (Shah and Peters 2020).
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.data.dependence import Dependence
from metricsdr.data.study import Study
from metricsdr.model.design import Design
from metricsdr.model.mixed_model import Model
from metricsdr.model.reml import GroupEffect
from metricsdr.model.strata import Strata
from metricsdr.model.terms import Term
from metricsdr.spaces.base import Response

RESIDUAL = "outcome"


@dataclass(frozen=True, eq=False)
class _Turned(Design):
    """Only the residual's trend is a score."""

    bending: frozenset[str] = frozenset()

    @cached_property
    def curves(self) -> list[Term]:
        every = Design(self.study, self.strata, None, self.linear).curves
        return [curve for curve in every if curve.uses <= self.bending]

    @cached_property
    def ranks(self) -> dict[str, Term]:
        return {}

    @cached_property
    def products(self) -> list[Term]:
        return []


@dataclass(frozen=True, eq=False)
class _Marginal(_Turned):
    """Groups are the units of the draws, and no more."""

    @cached_property
    def means(self) -> dict[Term, Term]:
        return {}

    @cached_property
    def effects(self) -> list[GroupEffect]:
        return []


def turned(
    model: Model,
    response: Response,
    uses: frozenset[str],
    others: list[Term],
    residuals: Floats,
    clusters: Dependence | None = None,
) -> Model:
    """The model of a response that `uses` some predictors, on the other terms and the residuals.

    It has the model's random effects, or none if it is given `clusters`.
    """
    columns, bending = dict[str, Floats](), set()
    for term in others:
        for column in term.values.T:
            columns[name := f"held {len(columns)}"] = column
            if term.width == 1 == len(term.uses) and not term.uses & uses:
                bending.add(name)
    tested = {RESIDUAL + "'" * k: column for k, column in enumerate(residuals.T)}
    table = pd.DataFrame(columns | tested)
    response = response.with_ids(None)
    response.numbered = False
    study = Study.of(table, response, confounders=list(columns), dates=False)
    dependence = replace(clusters, groupings={}) if clusters else model.study.dependence
    kind, strata = (_Marginal, Strata(clusters)) if clusters else (_Turned, model.design.strata)
    study = replace(study, dependence=dependence)
    design = kind(study, strata, None, model.design.linear, frozenset(bending))
    return replace(Model.of(study, None, design.linear), design=design, null=model.null)


def values_of(terms: list[Term], n: int) -> Floats:
    return np.hstack([np.zeros((n, 0)), *(term.values for term in terms)])

"""The fit of all variance components to the response, with any steps that it shows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtri

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import projected_off
from metricsdr.core.memory import require_memory
from metricsdr.model import constants, curves
from metricsdr.model.covariance import Covariance, Step
from metricsdr.model.design import Design
from metricsdr.model.regression import Regression
from metricsdr.model.reml import GroupEffect, LoneField, NestedGroups, inverse_cholesky, reml
from metricsdr.model.terms import Term, stacked

_LOOSE, _CLOSE = 0.02, 1e-7  # gains in deviance: groups alone are fitted as closely as by lme4


@dataclass(frozen=True, eq=False)
class Components:
    """Of the columns F: each term's penalty, the working covariance, and its groups' variances."""

    design: Design
    F: Floats
    penalties: dict[Term, float]
    covariance: Covariance
    variances: dict[GroupEffect, Floats]

    @classmethod
    def fit(cls, design: Design, terms: list[Term], F: Floats) -> "Components":
        start = cls(design, F, dict.fromkeys(terms, 0.0), Covariance([]), {})
        if design.study.dependence.independent:
            start = replace(start, covariance=Covariance(design.precision))
            return start.with_terms(terms)
        return start._with_dependence()._with_steps()

    @cached_property
    def regression(self) -> Regression:
        sizes = np.repeat([0, *self.penalties.values()], [1, *(t.width for t in self.penalties)])
        return Regression(self.covariance.whiten(stacked(list(self.penalties), len(self.F))), sizes)

    def with_terms(self, terms: list[Term]) -> Self:
        """These terms' variances and steps, under the same covariance."""
        prior = None
        if any(term.penalised for term in terms):
            data = self.covariance.whiten(np.hstack([stacked(terms, len(self.F)), self.F]))
            prior = reml(data, _spectra(terms), NestedGroups([], data), _LOOSE)
        return self._undersmoothed(terms, prior)._with_steps()

    def _with_dependence(self) -> Self:
        strata, terms = self.design.strata, list(self.penalties)
        (nested, crossing), fields, n = (
            strata.arranged(self.design.effects),
            strata.fields,
            len(self.F),
        )
        count = sum(effect.groups.count for effect in crossing)
        require_memory(
            4 * count * (n + count), f"A model of {count:,} crossed groups", "Use fewer."
        )
        dense: list[Step] = [
            (each.matrix.toarray(), np.ones((1, each.groups.count))) for each in crossing
        ]
        dense += [(fields.basis, fields.spectra)] if fields and nested else []
        own, shared = stacked(terms, n), np.hstack([self.F[:, :0], *(z for z, _ in dense)])
        data = np.hstack([own, shared, self.F])
        outer = LoneField(fields, data) if fields and not nested else NestedGroups(nested, data)
        spectra = block_diag(_spectra(terms), *(spectrum for _, spectrum in dense))
        loosely = fields or any(term.penalised for term in terms)
        prior = reml(data, spectra, outer, _LOOSE if loosely else _CLOSE)
        steps, random = outer.steps(), prior[own.shape[1] :]
        if shared.size:
            shared = Covariance(steps).whiten(shared * np.sqrt(random))
            values, vectors = np.linalg.eigh(shared.T @ shared)
            kept = values > 1e-10 * values[-1]
            steps.append((shared @ (vectors[:, kept] / np.sqrt(values[kept])), values[kept]))
        firsts = np.cumsum([0, *(effect.groups.count for effect in crossing)])
        variances = {each: random[None, [k]] for each, k in zip(crossing, firsts, strict=False)}
        return replace(
            self,
            covariance=Covariance(steps),
            variances=outer.variances | variances,
        )._undersmoothed(terms, prior)

    def _undersmoothed(self, terms: list[Term], prior: Floats | None) -> Self:
        """Too little smoothing costs a little power, and too much costs the level."""
        penalties = dict.fromkeys(terms, 0.0)
        count = sum(term.penalised for term in terms)
        for term, start in zip(terms, np.cumsum([1, *(t.width for t in terms)]), strict=False):
            if term.penalised and prior is not None:
                room = constants.UNDERSMOOTHING * self.design.strata.replicates(term.values) / count
                length = squared_lengths(self.covariance.whiten(term.values)).sum()
                penalties[term] = 1 / (prior[start] * (1 + room) + room / length)
        return replace(self, penalties=penalties)

    def _with_steps(self) -> Self:
        """With a jump that no curve can follow, if the response shows one past Bonferroni's bar."""
        terms, F = list(self.penalties), self.F
        fixed = [term for term in terms if not term.penalised]
        bending = [] if self.design.linear else list(filter(curves.can_bend, fixed))
        columns = stacked(fixed, len(F))
        if not bending or 2 * columns.shape[1] > len(F):
            return self
        basis = columns @ inverse_cholesky(columns.T @ columns, np.zeros(columns.shape[1]))
        whitened, regression = self.covariance.whiten(F), self.regression
        left = projected_off(F[:, : constants.MAJOR_AXES], basis)
        steps = [curves.best_step(term, basis, left, self.design.table) for term in bending]
        jumps = self.covariance.whiten(np.hstack([step.values for step in steps]))
        weights, noise = (
            regression.residuals(jumps),
            np.vdot(whitened, regression.residuals(whitened)),
        )
        gains = ((weights.T @ whitened) ** 2).sum(axis=1) / (np.vecdot(weights.T, jumps.T) + 1e-6)
        share = min(gains.max() / (noise + 1e-6), 1 - 1e-12)
        if -(len(F) - columns.shape[1]) * np.log1p(-share) < _bonferroni(len(F) * len(steps)):
            return self
        return self.with_terms([*terms, steps[gains.argmax()]])


def _spectra(terms: list[Term]) -> Floats:
    return block_diag(np.ones((0, 1)), *(np.ones((int(t.penalised), t.width)) for t in terms))


def _bonferroni(count: int) -> float:
    return float(chdtri(1, constants.LEVEL / count))

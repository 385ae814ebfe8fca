"""The fit of all variance components to the response, with any steps that it shows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import eye_array
from scipy.special import chdtri

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import projected_off
from metricsdr.core.memory import require_memory
from metricsdr.model import constants, curves
from metricsdr.model.covariance import Covariance, Step
from metricsdr.model.design import Design
from metricsdr.model.regression import Regression
from metricsdr.model.reml import GroupEffect, LoneField, NestedGroups, inverse_cholesky, reml
from metricsdr.model.terms import Term, stacked

# Gains in deviance at which REML stops. Kernels are alike, and so converge slowly; and a linear
# model is fitted as closely as by lme4.
_LOOSE, _FOR_FIELDS, _CLOSE = 0.05, 0.01, 1e-7


@dataclass(frozen=True, eq=False)
class Components:
    """Of the columns F: each term's penalty, the working covariance, and its groups' variances."""

    design: Design
    F: Floats
    penalties: dict[Term, float]
    covariance: Covariance
    variances: dict[GroupEffect, Floats]

    @classmethod
    def fit(
        cls, design: Design, penalties: dict[Term, float], effects: list[GroupEffect], F: Floats
    ) -> "Components":
        """The search starts from any of these penalties that are not zero."""
        start = cls(design, F, penalties, Covariance([]), {})
        if survey := design.study.dependence.survey:  # its noise does not suit the test for a jump
            step = eye_array(len(F), format="csc"), 1 / survey.weights - 1
            return replace(start, covariance=Covariance([step]))._with_curves()
        if design.study.dependence.independent:
            start = replace(start, covariance=Covariance(design.precision))
            return start._with_curves()._with_steps()
        return start._with_dependence(effects)._with_steps()

    @cached_property
    def effects(self) -> list[GroupEffect]:
        """Less the added slopes whose variance does not pass a χ² test, at Bonferroni's bar."""
        count = max(sum(effect.is_added for effect in self.variances), 1)

        def is_shown(effect: GroupEffect) -> bool:
            finer = [step for step in self.covariance.steps if len(step[1]) > effect.groups.count]
            lengths = effect.groups.totals(Covariance(finer).whiten(effect.columns) ** 2)
            # The share of the variance of a group's own slope that is mere error.
            errors, groups = 1 / (1 + self.variances[effect] * lengths), effect.groups.count
            return bool(groups / errors.mean() > chdtri(groups, constants.LEVEL / count))

        return [effect for effect in self.variances if not effect.is_added or is_shown(effect)]

    @property
    def _start(self) -> Floats:
        return np.array(
            [1 / (size or np.inf) for term, size in self.penalties.items() if term.penalised]
        )

    @cached_property
    def regression(self) -> Regression:
        sizes = np.repeat([0, *self.penalties.values()], [1, *(t.width for t in self.penalties)])
        return Regression(self.covariance.whiten(stacked(list(self.penalties), len(self.F))), sizes)

    def _with_curves(self) -> Self:
        """With the terms' variances, under the covariance as it is."""
        terms, prior = list(self.penalties), None
        if any(term.penalised for term in terms):
            data = self.covariance.whiten(np.hstack([stacked(terms, len(self.F)), self.F]))
            prior = reml(data, _spectra(terms), NestedGroups([], data), _LOOSE, self._start)
        return self._undersmoothed(terms, prior)

    def _with_dependence(self, effects: list[GroupEffect]) -> Self:
        strata, terms = self.design.strata, list(self.penalties)
        (nested, crossing), fields, n = strata.arranged(effects), strata.fields, len(self.F)
        count = sum(effect.groups.count for effect in crossing)
        require_memory(
            4 * count * (n + count), f"A model of {count:,} crossed groups", "Use fewer."
        )
        dense: list[Step] = [
            (each.groups.summing(each.columns).toarray().T, np.ones((1, each.groups.count)))
            for each in crossing
        ]
        dense += [(fields.basis, fields.spectra)] if fields and nested else []
        own, shared = stacked(terms, n), np.hstack([self.F[:, :0], *(z for z, _ in dense)])
        data = np.hstack([own, shared, self.F])
        outer = LoneField(fields, data) if fields and not nested else NestedGroups(nested, data)
        spectra = block_diag(_spectra(terms), *(spectrum for _, spectrum in dense))
        tolerance = _FOR_FIELDS if fields else _CLOSE if self.design.linear else _LOOSE
        prior = reml(data, spectra, outer, tolerance, self._start)
        steps, random = outer.steps(), prior[own.shape[1] :]
        if shared.size:
            shared = Covariance(steps).whiten(shared * np.sqrt(random))
            values, vectors = np.linalg.eigh(shared.T @ shared)
            kept = values > 1e-10 * values[-1]
            steps.append((shared @ (vectors[:, kept] / np.sqrt(values[kept])), values[kept]))
        firsts = np.cumsum([0, *(effect.groups.count for effect in crossing)])
        variances = {each: random[None, [k]] for each, k in zip(crossing, firsts, strict=False)}
        fitted = replace(self, covariance=Covariance(steps), variances=outer.variances | variances)
        return fitted._undersmoothed(terms, prior)

    def _undersmoothed(self, terms: list[Term], prior: Floats | None) -> Self:
        """Too little smoothing costs a little power, and too much costs the level."""
        penalties = dict.fromkeys(terms, 0.0)
        count = sum(term.penalised for term in terms)
        starts = np.cumsum([1, *(term.width for term in terms)])
        lengths = squared_lengths(self.covariance.whiten(stacked(terms, len(self.F))))
        for term, start in zip(terms, starts, strict=False):
            if term.penalised and prior is not None:
                room = constants.UNDERSMOOTHING * self.design.strata.replicates(term.values) / count
                length = lengths[start : start + term.width].sum()
                penalties[term] = 1 / (prior[start] * (1 + room) + room / length)
        return replace(self, penalties=penalties)

    def _with_steps(self, most: int = constants.MOST_STEPS) -> Self:
        """With a jump that no curve can follow, if the response shows one past Bonferroni's bar."""
        terms, F = list(self.penalties), self.F
        fixed = [term for term in terms if not term.penalised]
        bending = [] if self.design.linear else list(filter(curves.can_bend, fixed))
        columns = stacked(fixed, len(F))
        if not bending or not most or 2 * columns.shape[1] > len(F):
            return self
        basis = columns @ inverse_cholesky(columns.T @ columns, np.zeros(columns.shape[1]))
        whitened, regression = self.covariance.whiten(F), self.regression
        left = projected_off(F[:, : constants.MAJOR_AXES], basis)
        steps = [curves.best_step(term, basis, left, self.design.table) for term in bending]
        jumps = self.covariance.whiten(np.hstack([step.values for step in steps]))
        weights = regression.residuals(jumps)
        noise = np.vdot(whitened, regression.residuals(whitened))
        gains = ((weights.T @ whitened) ** 2).sum(axis=1) / (np.vecdot(weights.T, jumps.T) + 1e-6)
        share = min(gains.max() / (noise + 1e-6), 1 - 1e-12)
        if -(len(F) - columns.shape[1]) * np.log1p(-share) < _bonferroni(len(F) * len(steps)):
            return self
        stepped = replace(self, penalties=self.penalties | {steps[gains.argmax()]: 0.0})
        return stepped._with_curves()._with_steps(most - 1)


def _spectra(terms: list[Term]) -> Floats:
    """A row for each penalised term, which marks its columns."""
    owners = np.repeat(np.arange(-1, len(terms)), [1, *(term.width for term in terms)])
    return 1.0 * np.equal.outer(np.flatnonzero([term.penalised for term in terms]), owners)


def _bonferroni(count: int) -> float:
    return float(chdtri(1, constants.LEVEL / count))

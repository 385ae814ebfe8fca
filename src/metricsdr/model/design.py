"""All that is known of the model before the response is seen: its terms and its random effects."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import eye_array
from scipy.special import ndtri
from scipy.stats import rankdata

from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option
from metricsdr.core.resampling import Units
from metricsdr.data.dependence import FEWEST_UNITS
from metricsdr.data.predictors import Coding
from metricsdr.data.sampling_noise import tiny_samples
from metricsdr.data.study import Study
from metricsdr.model import constants, curves
from metricsdr.model.covariance import Step
from metricsdr.model.formula import Formula
from metricsdr.model.reml import GroupEffect
from metricsdr.model.strata import Strata
from metricsdr.model.terms import Term, slope_columns, written_terms
from metricsdr.model.variables import Interpreter, Table
from metricsdr.spaces.completion import Completion


@dataclass(frozen=True, eq=False)
class Design:
    """With `linear`, it has only the terms that are written."""

    study: Study
    strata: Strata
    formula: Formula | None = None
    linear: bool = False

    def crossing(self, columns: tuple[str, ...]) -> Formula:
        """The formula with this interaction, and all inside it."""
        added = " * ".join(f"`{name}`" for name in columns)
        text = f"{self.formula.text if self.formula else '.'} + {added}"
        return Formula(
            text,
            list(self.study.coding.columns),
            [
                *self.study.dependence.groupings,
                *(self.formula.grouping_columns if self.formula else []),
            ],
        )

    @cached_property
    def imputed(self) -> list["Design"]:
        return [replace(self, study=self.study.completed(it)) for it in self.study.imputations]

    @property
    def phrase(self) -> str:
        """The model as a formula, in the manner of mgcv and lme4."""
        bent = {curve.owners[0, 0] for curve in self.curves}
        terms = [f"s({term.name})" if term.name in bent else term.name for term in self.written]
        terms += [name for name, term in self.tested.items() if term.penalised]
        terms += [term.name for term in self.terms if term.penalised and not term.uses]
        terms += [term.name for term in self.products]
        terms += [f"({effect.slopes} | {effect.name})" for effect in self.effects]
        terms += [f"field({kind})" for kind in self.study.dependence.kinds if kind != "groups"]
        return " + ".join(dict.fromkeys(terms))

    @property
    def table(self) -> Table:
        return Table(self.study.X, self.study.X)

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self.study, self.strata.finest)

    @cached_property
    def written(self) -> list[Term]:
        return written_terms(self.study, self.formula, self._interpreter)

    @cached_property
    def study_of_terms(self) -> Study:
        """The study with the written terms for its predictors."""
        if self.formula is None:
            return self.study
        names = [
            f"{t.name}[{k + 1}]" if t.width > 1 else t.name
            for t in self.written
            for k in range(t.width)
        ]
        X, coding = (
            np.hstack([term.values for term in self.written]),
            Coding(tuple(names), (None,) * len(names)),
        )
        return replace(self.study, X=X, coding=coding, confounders=())

    @cached_property
    def completion(self) -> Completion | None:
        """Of objects that were seen in part: their covariance, given the written terms."""
        return self.study.Y.completed(np.hstack([term.values for term in self.written]))

    @cached_property
    def precision(self) -> list[Step]:
        """The step of the covariance that gives tiny samples their little weight, if any are."""
        rows, variances = tiny_samples(self.study.observed, self.study.X)
        if self.linear or self.study.dependence.survey or not len(rows):
            return []
        return [(eye_array(len(self.study.X), format="csc")[:, rows], variances - 1)]

    def is_confounder(self, term: Term) -> bool:
        return term.uses <= set(self.study.confounders)

    @property
    def unconfounded(self) -> list[str]:
        """The names of all that the overall test leaves out of its null model."""
        names = [term.name for term in self.written if not self.is_confounder(term)]
        return names + [f"between({name})" for name in names]

    @cached_property
    def curves(self) -> list[Term]:
        bending = [] if self.linear else list(filter(curves.can_bend, self.written))
        size = np.clip(constants.MOST_COLUMNS // max(len(bending), 1), 2, constants.CURVE_SIZE)
        return [curve for term in bending if (curve := curves.curve(term, self.table, size)).width]

    @cached_property
    def ranks(self) -> dict[str, Term]:
        """The normal scores of each skewed term. Within groups, their departures."""
        found, groups = {}, self.strata.finest
        for term in filter(curves.can_bend, [] if self.linear else self.written):
            levels = (rankdata(term.values.round(9), axis=0) - 0.5) / len(term.values)
            scores = Term.fixed(term.name, ndtri(levels))
            if np.mean(scores.values * term.values) ** 2 < constants.SKEWED:
                if groups and term in self.means:
                    scores = scores.less(scores.between(groups))
                found[term.name] = scores
        return found

    @cached_property
    def products(self) -> list[Term]:
        single = [term for term in self.written if len(term.uses) == 1 and not self.linear]
        return curves.products(single, self.written, self.table)

    @cached_property
    def means(self) -> dict[Term, Term]:
        """For each term that varies both within and between the finest groups, its group means."""
        if (groups := self.strata.finest) is None or self.linear:
            return {}
        explicit = {term.name for term in self.written}
        pairs = ((term, term.between(groups)) for term in [*self.written, *self.curves])
        return {
            term: means
            for term, means in pairs
            if means.values.any() and means.owners[0, 0] not in explicit
        }

    def within(self, term: Term) -> Term:
        return term.less(self.means[term]) if term in self.means else term

    @cached_property
    def terms(self) -> list[Term]:
        dates = self.study.dependence.dates
        cycles = [] if dates is None else curves.cycles(dates)
        return [*self.written, *self.curves, *self.products, *self.means.values(), *cycles]

    @cached_property
    def tested(self) -> dict[str, Term]:
        """The rows of every table. A predictor's group means are one, if groups are enough."""
        tested = {}
        for term in (term for term in self.written if not self.is_confounder(term)):
            tested[term.name] = self.within(term)
            if term in self.means and len(term.uses) == 1:
                tested |= self._testable(self.means[term])
        if not tested:
            raise InputError(Option("formula"), " has no term to test. Name a predictor.")
        return tested

    def _testable(self, means: Term) -> dict[str, Term]:
        groups = self.strata.finest
        assert groups is not None
        fixed = [term for term in self.written if groups.contain(term.values).all()]
        width = sum(term.width for term in [*fixed, means])
        room = groups.count - width >= FEWEST_UNITS
        return {means.name: means} if room and means.beyond(fixed).width else {}

    @cached_property
    def effects(self) -> list[GroupEffect]:
        """The formula's random terms, an intercept for any other grouping, and likely slopes."""
        groupings, effects, X = self.strata.groupings, [], self.study.X
        for term in self.formula.random if self.formula else []:
            if self.formula and (name := ":".join(term.grouping)) in groupings:
                columns = slope_columns(self.formula, term.slopes, self._interpreter, X)
                uses = frozenset(self.formula.columns(list(term.slopes)))
                blocks = [columns] if term.correlated else columns.T[:, :, None]
                slopes = " + ".join(
                    ["0"] * (() not in term.slopes) + [":".join(s) or "1" for s in term.slopes]
                )
                effects += [GroupEffect(name, slopes, groupings[name], z, uses) for z in blocks]
        declared = list(effects)
        for name, groups in groupings.items():
            if not (own := [effect for effect in declared if effect.name == name]):
                effects.append(GroupEffect(name, "1", groups, np.ones((len(X), 1))))
            if not any(effect.uses for effect in own):
                effects += self._slopes(name, groups)
        return effects

    def _slopes(self, name: str, groups: Units) -> list[GroupEffect]:
        """Of the numbers that vary within the groups, if their rows leave room for noise."""
        single = [term for term in self.written if term.width == 1 == len(term.uses)]
        varying = [term for term in single if not groups.contain(term.values)[0]]
        if self.linear or not FEWEST_UNITS <= groups.count <= len(groups.codes) / (
            len(varying) + 2
        ):
            return []
        return [
            GroupEffect(
                name,
                f"0 + {term.name}",
                groups,
                term.values - groups.means(term.values),
                term.uses,
                True,
            )
            for term in varying
        ]

    @property
    def seeks_interactions(self) -> bool:
        """A formula names its own."""
        return self.formula is None

    def visits(self, term: Term) -> list[str]:
        """If the term sorts whole groups into arms, those whose levels the groups pass through."""
        groups = self.strata.finest
        if groups is None or curves.can_bend(term) or not groups.contain(term.values).all():
            return []
        return [
            other.name
            for other in self.written
            if not groups.contain(other.values).all()
            and len(np.unique(other.values.round(9), axis=0)) <= groups.sizes.max()
        ]

    def is_the_date(self, name: str) -> bool:
        """Whether this predictor names the dates, and groups or its own levels replicate them."""
        if (dates := self.study.dependence.dates) is None:
            return False
        own = np.unique(self.study.coded(name), axis=0, return_inverse=True)[1].ravel()
        levels, days = Units.of(own), Units.of(np.unique(dates, return_inverse=True)[1])
        replicated = self.strata.finest or self.study.coding.levels_of(name)
        return bool(replicated) and levels.count == days.count and levels.lie_within(days)

"""The fitted model, and what every result asks of it: residuals, row weights and units."""

from dataclasses import dataclass, field, replace
from functools import partial
from math import factorial
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths, standard_scores
from metricsdr.core.errors import InputError, listing, require_count
from metricsdr.core.seeds import spawn_seeds
from metricsdr.core.whitening import whiten
from metricsdr.data.imputation import imputed
from metricsdr.data.study import Study
from metricsdr.model import constants, noise
from metricsdr.model.covariance import Covariance
from metricsdr.model.design import Design
from metricsdr.model.estimation import Components
from metricsdr.model.formula import Formula
from metricsdr.model.null import Null
from metricsdr.model.outcome import Outcome, beyond_huber, leading
from metricsdr.model.regression import Regression
from metricsdr.model.scores import Randomisation
from metricsdr.model.strata import Strata
from metricsdr.model.terms import Term, stacked, without
from metricsdr.model.variables import Table

Cell = tuple[tuple[str, tuple[float, ...]], ...]  # some predictors, each with its coded value


@dataclass(frozen=True, eq=False)
class Model:
    """Nothing is fitted until it is needed. If it `is_null`, it has only the confounders."""

    design: Design
    null: Null
    measured: Outcome
    is_null: bool = False
    given: Components | None = None  # of a model that was derived from another
    refined: bool = True  # whether `outcome` may differ from what was `measured`
    tested: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False)  # their evidence
    _means: dict[Any, dict[Cell, Floats]] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        study: Study,
        formula: Formula | None = None,
        linear: bool = False,
        n_draws: int = constants.N_DRAWS,
        random_state: Any = 0,
        metrics: Any = (),
    ) -> Self:
        count = require_count("n_permutations", n_draws)
        if study.dependence.independent:
            count = min(count, factorial(min(len(study.X), 20)) - 1)
        outcome = Outcome(study, linear, metrics=study.Y.metrics_named(metrics))
        seeds = spawn_seeds(random_state, 2)
        if study.gaps is not None:
            study = imputed(study, outcome.coordinates[:, outcome.signs > 0], seeds[1])
        design = Design(study, Strata(study.dependence), formula, linear)
        if study.dependence.survey and design.completion is not None:
            raise InputError(
                "Curves with gaps are completed without a survey's weights, so the two cannot go "
                "together. Give those curves a weight of 0, or keep the times that all share."
            )
        return cls(design, Null(count, seeds[0]), outcome)

    @property
    def study(self) -> Study:
        return self.design.study

    @property
    def notes(self) -> tuple[str, ...]:
        unused = self.design.formula.unused if self.design.formula else []
        notes = [f"The formula leaves out {listing(unused)}."] * bool(unused)
        if (gaps := self.study.gaps) is not None:
            notes += [
                f"Results are pooled over {len(self.study.imputations)} imputations of "
                f"{listing(gaps.columns)}, for {gaps.any(axis=1).sum():,} of {len(gaps):,} rows."
            ]
        notes += survey.notes if (survey := self.study.dependence.survey) else []
        return (*self.study.notes, *notes)

    @cached_property
    def imputed(self) -> list["Model"]:
        """The model of each completed table, or of the only one. They share outcome and draws."""
        return [replace(self, design=design) for design in self.design.imputed] or [self]

    @cached_property
    def under_null(self) -> "Model":
        return replace(self, is_null=True)

    def with_design(self, **changes: Any) -> "Model":
        same = all(getattr(self.design, key) is value for key, value in changes.items())
        return self if same else replace(self, design=replace(self.design, **changes))

    @cached_property
    def components(self) -> Components:
        if self.given is not None:
            return self.given
        design, terms, effects = self.design, self.design.terms, self.design.effects
        if self.is_null:
            terms = without(terms, design.unconfounded)
            effects = [effect for effect in effects if not effect.is_added]
        else:
            _require_residuals(design.written)
        F = self.measured.coordinates[:, self.measured.signs > 0]
        return Components.fit(
            design, dict.fromkeys(terms, 0.0), effects, leading(F, constants.MOST_AXES // 4)
        )

    @cached_property
    def outcome(self) -> Outcome:
        """With gaps filled in from this model's own terms, and with subsamples averaged."""
        if not self.refined:
            return self.measured
        if (completion := self.design.completion) is None:
            return self.measured.averaged
        plain, bar = self._unrefined, np.log(len(self.study.X))  # Schwarz's criterion
        columns = [
            term.values[:, plain.z_squared(term) > bar] if penalty else term.values
            for term, penalty in self.components.penalties.items()
        ]
        return self.measured.completed(completion.given(np.hstack([self.study.X[:, :0], *columns])))

    @cached_property
    def _unrefined(self) -> "Model":
        return replace(self, given=self.components, refined=False)

    def equating(self, weights: Floats) -> "Model":
        """With gaps filled in as if the contrast with these row weights were zero."""
        if (completion := self.outcome.completion) is None:
            return self
        return replace(
            self._unrefined, measured=self.measured.completed(completion.without(weights))
        )

    @property
    def covariance(self) -> Covariance:
        return self.components.covariance

    @property
    def regression(self) -> Regression:
        return self.components.regression

    @cached_property
    def whitened(self) -> Floats:
        return self.covariance.whiten(self.outcome.coordinates)

    @cached_property
    def whitened_residuals(self) -> Floats:
        return self.regression.residuals(self.whitened)

    @cached_property
    def residuals(self) -> Floats:
        """Of the coordinates, row by row. They keep the effects of groups, dates and places."""
        values = stacked(list(self.components.penalties), len(self.whitened))
        left = self.outcome.coordinates - values @ self.regression.coefficients(self.whitened)
        return left * (np.abs(left) > 1e-7)

    @cached_property
    def radii(self) -> Floats:
        """Each row's distance from its fitted value, with what fitting took put back; or NaN."""
        return np.sqrt((self.residuals**2 @ self.outcome.signs).clip(0)) * self._inflation

    @cached_property
    def _inflation(self) -> Floats:
        free = 1 - np.vecdot(self.regression.basis, self.regression.basis)
        for rows, _ in self.design.precision:  # a tiny sample's distance is its sampling noise
            free[rows.indices] = 0
        return np.where(free > 1e-6, free, np.nan) ** -0.5

    @cached_property
    def scatter(self) -> Floats:
        """The centred column on which a change of scatter is tested."""
        if (completion := self.outcome.completion) is not None:
            return standard_scores(completion.excess_scatter()[:, None])
        if self.outcome is not self.measured:  # an average is less scattered than one subsample
            return self._unrefined.scatter
        fixed = [term for term in self.components.penalties if not term.penalised]
        columns = stacked(fixed, len(self.residuals))
        sizes = noise.from_median(self.residuals, columns, self.covariance, self._inflation)
        if self.is_null:  # no tested term has moved the centre, so a logarithm is safe too
            sizes = np.log(sizes)
        sizes = np.nan_to_num(sizes - np.nanmean(sizes))[:, None]
        rows, excess = beyond_huber(sizes)
        sizes[rows] -= excess
        return sizes

    def z_squared(self, term: Term) -> Floats:
        """Wald's statistic for each of the term's columns, averaged over the response's axes."""
        terms, regression = list(self.components.penalties), self.regression
        own = 1 + sum(each.width for each in terms[: terms.index(term)]) + np.arange(term.width)
        squares = regression.coefficients(self.whitened, True)[own] ** 2 @ self.outcome.signs
        weights = self.study.dependence.weights  # with Kish's design effect
        return squares / self.noise_variance / (1 if weights is None else np.mean(weights**2))

    @cached_property
    def noise_variance(self) -> float:
        squares = squared_lengths(self.whitened_residuals) @ self.outcome.signs
        return max(float(squares) / self.freedom, 1e-20)

    @property
    def freedom(self) -> float:
        return max(len(self.whitened) - self.regression.used, 1e-9)

    def about(self, uses: frozenset[str]) -> "Model":
        """The model for a term. A date that is also a predictor has no field to compete with."""
        return self._undated if any(map(self.design.is_the_date, uses)) else self

    @cached_property
    def _undated(self) -> "Model":
        study = replace(self.study, dependence=replace(self.study.dependence, dates=None))
        return self.with_design(study=study, strata=Strata(study.dependence))

    def judged_within(self, uses: frozenset[str]) -> dict[Term, float]:
        """The penalties of the same model, with these predictors' group means fitted freely."""
        design, penalties = self.design, dict(self.components.penalties)
        groups = design.strata.finest
        if groups is None or all(groups.contain(self.study.coded(name)).all() for name in uses):
            return penalties
        own = [term for term in design.means if uses <= term.uses]
        penalties |= {design.means[term]: 0.0 for term in own if not term.penalised}
        return {
            design.within(term) if term in own else term: size for term, size in penalties.items()
        }

    def lacking(self, terms: list[Term]) -> "Model":
        """The null model of these terms, fitted again so that the others take up what they can.

        If the terms explain less than Akaike's price, the same variances serve.
        """
        if self.is_null:
            return self
        names, fit = [term.name for term in terms], self.components
        penalties = self.judged_within(frozenset.intersection(*(term.uses for term in terms)))
        kept = {
            replace(rest, penalised=bool(size)): size
            for term, size in penalties.items()
            for rest in without([term], names)
        }
        null = replace(self, given=replace(fit, penalties=kept))
        loss = (null.noise_variance / self.noise_variance - 1) * null.freedom
        if loss > null.freedom - self.freedom and (any(kept.values()) or fit.covariance.steps):
            return replace(self, given=Components.fit(self.design, kept, fit.effects, fit.F))
        return null

    def randomisation(self, term: Term) -> Randomisation:
        sloped = [each.groups for each in self.components.effects if each.uses & term.uses]
        predictors = [self.study.coded(name) for name in term.uses]
        strata = self.design.strata
        scheme = strata.randomisation(predictors, term.values, [] if term.is_between else sloped)
        if self.study.dependence.survey:
            return scheme
        drifting = self.covariance if strata.fields else None
        if self.is_null and self.study.dependence.independent and not self.study.confounders:
            return replace(scheme, exchangeable=True)
        return replace(scheme, noise_sizes=self.noise_sizes, drifting=drifting)

    @cached_property
    def noise_sizes(self) -> Floats:
        terms = [term for term in self.components.penalties if term in self.design.written]
        return noise.fitted_sizes(self.radii, stacked(terms, len(self.radii)))

    def weights(self, cells: list[Cell], is_between: bool, contrasts: Floats) -> Floats:
        """Weights on the whitened rows, for contrasts between fitted means.

        The means are of the data, and then with every row set as in each cell. Group means are
        set too only if the contrast `is_between` groups.
        """
        uses, study = frozenset(name for name, _ in cells[0]), self.study
        penalties = self.judged_within(uses)
        same = penalties.keys() == self.components.penalties.keys()
        regression = (
            self.regression if same else replace(self.components, penalties=penalties).regression
        )
        average = partial(np.average, axis=0, weights=study.dependence.weights)

        def means(cell: Cell) -> Floats:
            """Or zeros, for columns that are the same in every cell."""
            X = study.X.copy()
            for name, coded in cell:
                X[:, study.owners == name] = coded
            table = Table(X, X if is_between else study.X) if cell else self.design.table
            each = (
                average(term.columns(table))
                if term.uses & uses and (is_between or not term.is_between)
                else np.zeros(term.width)
                for term in penalties
            )
            return np.hstack([0, *each])

        known = self._means.setdefault((uses, is_between), {})
        known |= {cell: means(cell) for cell in [(), *cells] if cell not in known}
        return regression.weights(contrasts @ [known[cell] for cell in [(), *cells]])


def _require_residuals(terms: list[Term]) -> None:
    """Terms that can be told apart, and subjects to spare for measuring the noise."""
    values = np.hstack([term.values for term in terms])
    whiten(values, [term.name for term in terms for _ in range(term.width)])
    n, p = values.shape
    if n < p + 3:
        raise InputError(
            f"The predictors take {p} columns, so the model needs at least {p + 3} subjects, and "
            f"there are {n}. Use fewer predictors, or merge levels."
        )

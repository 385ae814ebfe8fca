"""The logistic or Cox model of which every result for labels or survival times is a method."""

from dataclasses import replace
from typing import Any, NoReturn, cast

import numpy as np
import pandas as pd

from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.resampling import Units
from metricsdr.core.threads import single_blas
from metricsdr.core.whitening import whiten
from metricsdr.data.dependence import FEWEST_UNITS, Dependence
from metricsdr.data.object_columns import objects_of
from metricsdr.data.predictors import as_frame
from metricsdr.inference.association import AssociationTest, described, least_pvalue
from metricsdr.inference.effects.parts import PartEffects, part_effects_in
from metricsdr.inference.effects.settings import Focus
from metricsdr.inference.objects.holding import Holding
from metricsdr.inference.objects.turning import RESIDUAL, turned, values_of
from metricsdr.inference.outcomes import ratios
from metricsdr.inference.outcomes.concordance import held_out_concordance
from metricsdr.inference.outcomes.likelihood import Likelihood
from metricsdr.inference.outcomes.results import Deletions, Ratios, ScoreTests, Table
from metricsdr.inference.outcomes.skewness import unskewed
from metricsdr.model.constants import LEVEL
from metricsdr.model.covariance import Covariance
from metricsdr.model.estimation import Components
from metricsdr.model.evidence import Evidence, evidence, independent
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import pvalues_of, step_down
from metricsdr.model.terms import Term
from metricsdr.regression.discrimination import HeldOutAUC, held_out_auc
from metricsdr.spaces.outcomes import Events, Labels, Survival
from metricsdr.spaces.parts import Parts
from metricsdr.spaces.vectors import Vectors


class OutcomeFit:
    """What `fit` returns for `Labels` and `Survival`. Each result is computed when it is asked for.

    Parameters
    ----------
    model : Model
        The predictors' terms, as `fit` makes them.
    Y : Labels or Survival

    Examples
    --------
    >>> X = pd.DataFrame({"smokes": ["no"] * 40 + ["yes"] * 40})
    >>> ill = np.repeat([0, 1, 0, 1], [30, 10, 20, 20])
    >>> ms.fit(X, ms.Labels(ill)).effects().table()["ratio"].round(3).tolist()
    [3.0]
    """

    def __init__(self, model: Model, Y: Events) -> None:
        study = model.study
        self.model, self.Y = model, (Y := Y.as_in(study.observed))
        if study.gaps is not None:
            remedy = Option("missing", "impute"), ", and use the complete cases."
            raise InputError(f"Predictors of {Y.noun} cannot be imputed. Leave out ", *remedy)
        if model.measured.metrics:
            raise InputError(Option("metrics"), f" has no meaning for {Y.noun}. Leave it out.")
        self.is_cox = isinstance(Y, Survival)
        self._clusters, few = _clusters(study.dependence)
        self.fixed_groups = [term.name for term in few]
        events = int(Y.events.sum())
        fewest = events if self.is_cox else min(events, len(Y) - events)
        unexplained = Likelihood.of(np.zeros((len(Y), 0)), Y).residuals[:, None]
        self._held = Holding(model, unexplained, fewest).all_but(())
        self._terms = [*self._held.design.written, *few]
        self._tested = [
            it for it in self._held.design.written if not model.design.is_confounder(it)
        ]
        self._columns = values_of(self._terms, len(Y))
        self._turned: dict[str, Model] = {}
        self.notes = model.notes + tuple(
            f"There are fewer than {FEWEST_UNITS} levels of {term.name}, so it is held fixed as a "
            "factor, and its rows are taken as independent."
            for term in few
        )
        if fewest <= (width := self._columns.shape[1]):
            raise InputError(
                f"The predictors take {width:,} columns, and only {fewest:,} subjects "
                f"{'had the event' if self.is_cox else 'are in the smaller class'}. Use fewer, or "
                "give many like columns as one object: ms.Predictors(table, name=ms.Vectors(them))."
            )
        self.events_per_column, self.is_clustered = fewest / width, self._design is not None
        whiten(self._columns, [term.name for term in self._terms for _ in range(term.width)])

    @property
    def formula(self) -> str:
        return " + ".join(term.name for term in self._terms)

    @property
    def objects(self) -> list[str]:
        """The tested predictors that hold objects."""
        return [term.name for term in self._tested if term.name in self.model.study.coding.axes]

    def _turn(self, terms: list[Term], others: list[Term]) -> Model:
        """Of one object, or of plain terms together, under the model of the others."""
        study, n = self.model.study, len(self.Y)
        residuals = Likelihood.of(values_of(others, n), self.Y, self._clusters.weights).residuals
        if np.abs(residuals).max() < 1e-4:
            raise InputError(
                f"{listing(term.name for term in others)} tell every outcome without error, so "
                f"nothing is left for {terms[0].name}. Leave out what restates the outcome."
            )
        if terms[0].name in self.objects:
            response = objects_of(as_frame(study.table)[terms[0].name])
        else:
            response = Vectors(independent(values_of(terms, n)))
        uses = frozenset[str]().union(*(term.uses for term in terms))
        # With no other predictor, these are the labels themselves.
        shifted = residuals + np.average(self.Y.events, weights=self._clusters.weights)
        return turned(self.model, response, uses, others, shifted[:, None], self._clusters)

    def _given_the_rest(self, name: str) -> Model:
        if name not in self._turned:
            own = [term for term in self._terms if term.name == name]
            self._turned[name] = self._turn(own, [it for it in self._terms if it not in own])
        return self._turned[name]

    def _scores(self, model: Model, name: str) -> Evidence:
        found = evidence(model, [RESIDUAL])
        return (
            found if self.is_clustered or name in self.objects else unskewed(found, model, self.Y)
        )

    def _evidence(self, name: str) -> Evidence:
        found = self._scores(self._given_the_rest(name), name)
        if name in self.objects:
            return found
        # A factor's other views would depend on its reference level.
        return replace(found, views={("trend", "metric"): found.views["trend", "metric"]})

    @cached_property
    def _association(self) -> AssociationTest:
        held = [term for term in self._terms if term not in self._tested]
        plain = [term for term in self._tested if term.name not in self.objects]
        sets = [plain] * bool(plain) + [[term] for term in self._tested if term not in plain]
        tests = [self._scores(self._turn(terms, held), terms[0].name) for terms in sets]
        strongest = np.max([each.strongest() for each in tests], axis=0)
        seen = float(strongest[0]), float(pvalues_of(strongest, strongest[0]))
        method = described(self.model, tests)
        view = max(tests, key=lambda each: each.strongest()[0]).best()[1]
        return AssociationTest(
            *seen, least_pvalue(tests), method, {"trend": seen}, view, None, self.notes
        )

    @single_blas()
    def association_test(self) -> AssociationTest:
        """The score test of all the terms, given any confounders."""
        return self._association

    @single_blas()
    def predictor_tests(self) -> ScoreTests:
        """Each term's score test given the others. An object's has its minor axes and parts too."""
        names = [term.name for term in self._tested]
        tests = list(map(self._evidence, names))
        strengths, overall = [each.strongest() for each in tests], self._association.pvalue
        columns = {
            "statistic": [each[0] for each in strengths],
            "pvalue": [each.pvalue() for each in tests],
            "adjusted": step_down(strengths).clip(overall * (overall > LEVEL)),
            "view": [each.best()[1] for each in tests],
        }
        table = pd.DataFrame(columns, pd.Index(names, name="predictor"))
        return ScoreTests("Score tests of each predictor, given the others", table, self.notes)

    @cached_property
    def _likelihood(self) -> Likelihood:
        return Likelihood.of(self._columns, self.Y, self._clusters.weights)

    @cached_property
    def _contrasts(self) -> pd.DataFrame:
        design = replace(self._held.design, linear=True)
        penalties = dict.fromkeys(design.written, 0.0)
        given = Components(design, self._columns, penalties, Covariance([]), {})
        columns = values_of(design.written, len(self.Y))
        return ratios.comparisons(replace(self._held, design=design, given=given), columns)

    @property
    def _units(self) -> Units | None:
        return None if self._clusters.groups is None else Units.of(self._clusters.groups)

    @property
    def _design(self) -> ratios.Clusters:
        return self._clusters.survey or self._units

    def _pvalue(self, name: str) -> float:
        """The least of the terms behind a row of the ratios. A confounder has no test."""
        own = (it for it in self._tested if name == ratios.name_of(self.model, it.uses))
        return min((self._evidence(term.name).pvalue() for term in own), default=0.0)

    @single_blas()
    def effects(self) -> Ratios:
        """The odds or hazard ratios of the plain predictors, given the others and any objects."""
        table = ratios.ratio_table(self._likelihood, self._contrasts, self._design)
        table = table[~table.index.isin(list(self.model.study.coding.axes))]
        table = ratios.as_tested(table, self._pvalue)
        endless = table.index[table["ratio"].isna()].unique()
        note = (
            f"A ratio of {listing(endless)} has no finite estimate, since the predictors tell some "
            "subjects' outcomes without error. The score tests stand. Merge levels, or use fewer."
        )
        return Ratios(self._title, table, (note,) * bool(len(endless)))

    @property
    def _title(self) -> str:
        return f"{'Hazard' if self.is_cox else 'Odds'} ratio of {self.Y.event_name}"

    def _object(self, predictor: str | int) -> str:
        if (name := self.model.study.coding.column(predictor, "predictor")) not in self.objects:
            raise InputError(f"{name} is not a tested object. Its ratios are in effects().")
        return name

    @single_blas()
    def summary_ratios(self, predictor: str | int) -> Ratios:
        """The ratio for one standard deviation of each of an object's summaries, such as its total.

        Each stands in for the whole object in turn, given the other predictors.
        """
        name = self._object(predictor)
        summaries = objects_of(as_frame(self.model.study.table)[name]).parts("summary")
        given = values_of([term for term in self._terms if term.name != name], len(self.Y))
        design = self.Y, self._clusters.weights, self._design
        return Ratios(self._title, ratios.per_deviation(cast(Parts, summaries), given, *design))

    def part_effects(
        self,
        predictor: str | int,
        *,
        parts: str | None = None,
        threshold: float | None = None,
        **rest: Any,
    ) -> PartEffects:
        """How each part of an object differs in those with the event, given the other predictors.

        It is the part's score over the residuals' sum of squares. Divided by the part's residual
        variance, it is about its log ratio for one unit. The options are `Fit.part_effects`'s.
        """
        name = self._object(predictor)
        if given := [option for option, value in rest.items() if value is not None]:
            raise InputError(Option(given[0]), f" has no meaning for {self.Y.noun}. Leave it out.")
        focus = Focus.of(self._given_the_rest(name), RESIDUAL)
        found, outside = part_effects_in(focus, parts, (0, 1), threshold), focus.settings((0, 1))
        contrast = "in those with the event"
        if isinstance(self.Y, Labels):
            contrast = "in {1} against {0}".format(*self.Y.classes)
            contrast += f" ({self.Y.name})" * (not isinstance(self.Y.classes[1], str))
        return replace(
            found,
            predictor=self.Y.name,
            contrast=contrast,
            compared=None,
            notes=tuple(note for note in found.notes if note not in outside.notes),
        )

    @single_blas()
    def cooks_distance(self, *, embedding: str = "refit", n_axes: int | str = "auto") -> Deletions:
        """How far deleting each subject, or group, moves the ratios. Nothing here is embedded."""
        if (embedding, n_axes) != ("refit", "auto"):
            raise InputError(f"These {self.Y.noun} have no axes. Leave out embedding and n_axes.")
        table = ratios.deletion_table(self._likelihood, self._contrasts, self._design)
        ids = self.model.study.ids if self._units is None else self._clusters.labels
        title = f"{'Groups' if self._units else 'Subjects'} that move a ratio by over its error"
        return Deletions(title, table.set_axis(pd.Index(ids, name="id")))

    @single_blas()
    def check_fit(self) -> Table:
        """Whether each term's hazard ratio drifts with time, as in R's `cox.zph` of ranks.

        A term has its least column's `pvalue`, by Bonferroni's rule, as does `adjusted` for all.
        """
        if not isinstance(self.Y, Survival):
            self.fitted_objects()
        drift = self._likelihood.drift(self._columns, self.Y, self._clusters.weights)
        names = [term.name for term in self._terms for _ in range(term.width)]
        each = pd.Series(
            ratios.drift_pvalues(*drift, self._design), pd.Index(names, name="predictor")
        )
        pvalues = each.groupby(level=0, sort=False).agg(lambda own: own.min() * len(own))
        table = pd.DataFrame({"pvalue": pvalues, "adjusted": pvalues * len(pvalues)})
        return Table("Tests of proportional hazards", table.clip(upper=1))

    def held_out(self, random_state: Any = 0) -> HeldOutAUC:
        """The AUC or the concordance on held-out subjects or groups, and what the objects add.

        Of a survey, whole sampling units are held out, and the weights are not used.
        """
        study = self.model.study
        groups = study.dependence.groups if self._units is None else self._clusters.groups
        if (survey := study.dependence.survey) and np.bincount(survey.units).max() > 1:
            groups = survey.units
        if isinstance(self.Y, Survival):
            return held_out_concordance(study.table, self.Y, groups, random_state)
        return held_out_auc(study.table, self.Y.events, groups=groups, random_state=random_state)

    def fitted_objects(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"That is for objects as the response. For {self.Y.noun}, use effects, part_effects, "
            "predictor_tests or held_out."
        )

    contrasts = fitted_objects

    def __repr__(self) -> str:
        size = f"{len(self.Y):,} rows, {self.Y.events.sum():,.0f} events"
        title = f"{'Cox' if self.is_cox else 'Logistic'} model: {self.Y.name} ~ {self.formula}"
        return f"{title}\n{size}\n{self.effects()}\n{self.predictor_tests()}"


def _clusters(dependence: Dependence) -> tuple[Dependence, list[Term]]:
    """The independent sets of rows, and as factors the groupings that have too few levels."""
    if dependence.survey:
        return dependence, []
    n, groupings = len(dependence.order), dependence.groupings
    few = [
        Term.fixed(name, np.eye(len(labels))[codes, 1:])
        for name, (codes, labels) in groupings.items()
        if 1 < len(labels) < FEWEST_UNITS
    ]
    units, name = dependence.blocks(), dependence.blocks_noun
    labels = pd.Index([f"{name[:-1]} {k + 1}" for k in range(units.count)])
    own = {name: (units.codes, labels)}
    if name == "groups":
        own = {key: it for key, it in groupings.items() if key == dependence.outermost}
    if dependence.has_neighbours and name != "groups" and units.count < FEWEST_UNITS:
        few, own = [*few, Term.fixed(name, np.eye(units.count)[units.codes, 1:])], {}
    own = {key: it for key, it in own.items() if FEWEST_UNITS <= len(it[1]) < n}
    return Dependence(lambda: dependence.order, own), few

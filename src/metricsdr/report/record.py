"""Everything that one analysis found, before it is put into words or files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.errors import OUT_OF_MEMORY, InputError, Option
from metricsdr.core.ids import as_text
from metricsdr.data.study import Study
from metricsdr.inference.association import AssociationTest
from metricsdr.inference.bootstrap import Bootstrap
from metricsdr.inference.effects.contrasts import Contrasts
from metricsdr.inference.effects.fit_check import FitCheck
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.effects.settings import Focus, crossed_columns
from metricsdr.inference.effects.shares import Effects
from metricsdr.inference.fit import Fit
from metricsdr.inference.predictor_tests import PredictorTests
from metricsdr.inference.screening.screen import Screen
from metricsdr.inference.selection import are_many, need_a_screen
from metricsdr.inference.sensitivity import Sensitivity
from metricsdr.influence.comparison import Comparison
from metricsdr.influence.masking import MaskedGroups
from metricsdr.influence.result import Influence
from metricsdr.model.constants import LEVEL
from metricsdr.reduction.fitting import Loadings
from metricsdr.regression.comparison import HeldOutComparison
from metricsdr.report.words import STEPS, count, series
from metricsdr.spaces.base import Response

Result = TypeVar("Result")

_MOST_IN_FOCUS = 4


@dataclass(frozen=True)
class Request:
    """What the caller asked for, apart from the data."""

    title: str
    method: str
    dimension_chosen: bool
    linear: bool
    formula: str | None
    focus: tuple[str, ...]
    skip: tuple[str, ...]
    sensitivity: bool
    labels: pd.Index | None
    left_out: dict[str, str]
    left_out_pvalue: float | None
    settings: dict[str, Any]
    spell: Callable[[Option], str]
    random_state: Any
    n_jobs: int | None

    @property
    def drawing(self) -> dict[str, Any]:
        return {"random_state": self.random_state, "n_jobs": self.n_jobs}


@dataclass(repr=False, eq=False)
class Record:
    """A result is None or empty if it was not called for, or if `not_computed` says why."""

    request: Request
    study: Study
    fit: Fit  # to that study; or, after a screen, to the predictors that it found
    model: Any
    loadings: Loadings | None  # of a linear reduction
    scores: Floats
    notes_by_step: dict[str, list[str]] = field(default_factory=dict)
    not_computed: dict[str, str] = field(default_factory=dict)

    screen: Screen | None = None
    association: AssociationTest | None = None
    tests: PredictorTests | None = None
    effects: Effects | None = None
    contrasts: dict[str, Contrasts] = field(default_factory=dict)  # these six by predictor
    part_effects: dict[str, PartEffects] = field(default_factory=dict)
    summary_effects: dict[str, PartEffects] = field(default_factory=dict)
    node_effects: dict[str, PartEffects] = field(default_factory=dict)
    block_effects: dict[str, PartEffects] = field(default_factory=dict)
    fitted: dict[str, FittedObjects] = field(default_factory=dict)
    fit_check: FitCheck | None = None
    prediction: HeldOutComparison | None = None
    intervals: Bootstrap | None = None
    direction_shares: list[float] | None = None
    fifths: list[Response] = field(default_factory=list)  # by direction
    summaries: pd.DataFrame | None = None  # indexed by row; of a subset, if they are costly
    influence: Influence | None = None
    first_axis: Influence | None = None
    masked: MaskedGroups | None = None
    comparison: Comparison | None = None
    retest: Effects | None = None
    sensitivity: Sensitivity | None = None

    steps = STEPS  # what the report calls each

    @property
    def tested(self) -> Study:
        return self.fit.model.study

    @property
    def Y(self) -> Response:
        return self.study.observed

    @property
    def noun(self) -> str:
        """Such as "distributions of departure delay"."""
        named = self.Y.name != type(self.Y).name
        return f"{self.Y.noun} of {self.Y.name}" if named else self.Y.noun

    @property
    def n_groups(self) -> int | None:
        labels = self.study.dependence.labels
        return None if labels is None else len(labels)

    @property
    def row_noun(self) -> str:
        """Where a person has several rows, a row is not a subject."""
        return "row" if self.n_groups else "subject"

    @property
    def group_counts(self) -> dict[str, int]:
        return {name: len(it) for name, (_, it) in self.study.dependence.groupings.items()}

    @property
    def size(self) -> str:
        """Such as "120 rows in 40 groups by person"."""
        groups = series(
            count(number, "group") + f" by {name}" * (name != "group")
            for name, number in self.group_counts.items()
        )
        return count(len(self.Y), self.row_noun) + f" in {groups}" * bool(groups)

    @property
    def chose_among_many(self) -> bool:
        return (
            hasattr(self.model, "selected_") and are_many(self.study) and not self.request.formula
        )

    @property
    def is_screened(self) -> bool:
        return need_a_screen(self.study) and not self.request.formula

    @property
    def has_fit(self) -> bool:
        """A screen that finds nothing leaves no predictors to fit."""
        return not self.is_screened or self.tested is not self.study

    @property
    def screened_predictors(self) -> list[str]:
        """Those that clearly matter by themselves, the strongest first."""
        if self.screen is None:
            return []
        return list(self.screen.strongest(int((self.screen.adjusted <= LEVEL).sum())).index)

    @property
    def status(self) -> str:
        """'found', 'none' or 'untested', by the overall test alone."""
        if self.association is None:
            return "untested"
        return "found" if self.association.pvalue <= LEVEL else "none"

    @property
    def has_directions(self) -> bool:
        return self.status != "none" and bool(self.scores.any())

    @property
    def has_combinations(self) -> bool:
        """The direction of a lone column is that column, and needs no telling."""
        return self.has_directions and not (self.loadings and len(self.loadings.names) == 1)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The predictors, or a formula's terms, by share; without shares, by their tests."""
        tests = self.effects.tests if self.effects else self.tests
        if tests is None:
            return pd.DataFrame(columns=["adjusted"])
        table = tests.table().sort_values("statistic", ascending=False, kind="stable")
        if self.effects is None:
            return table
        shares = self.effects.table().join(table["link"]).loc[table.index]
        return shares.sort_values("share", ascending=False, kind="stable")

    @property
    def clear_terms(self) -> list[str]:
        """Those that matter once the others are known."""
        return list((table := self.ranking).index[table["adjusted"] <= LEVEL])

    @property
    def clear_predictors(self) -> list[str]:
        return self._columns_of(self.clear_terms)

    @property
    def scattered(self) -> list[str]:
        """The terms with which the scatter about the mean clearly changes."""
        tests = self.tests
        return [] if tests is None else list(compress(tests.names, tests.spread_adjusted <= LEVEL))

    @cached_property
    def of_interest(self) -> list[str]:
        """The predictors asked for, or else the first, with the interactions that hold them.

        No test chose them, so their estimates are fair to give whatever was found.
        """
        model, asked = self.fit.model, list(self.request.focus)
        if not asked and not self.is_screened and not self.chose_among_many:
            written = (
                term for term in model.design.written if not term.uses <= {*self.study.confounders}
            )
            asked = [
                name
                for term in islice(written, 1)
                for name in self.study.predictors
                if name in term.uses
            ]
        crossed = {name: crossed_columns(model, name) for name in asked}
        columns = self._columns_of(it for name in asked for it in crossed[name] or [name])
        for term in model.design.written if self.request.formula else ():
            if term.uses & {*columns} and {*term.uses} not in map(set, crossed.values()):
                crossed[term.name] = crossed_columns(model, term.name)
        return [*columns, *list(filter(crossed.get, crossed))[:_MOST_IN_FOCUS]]

    @cached_property
    def findings(self) -> list[str]:
        """The predictors and interactions that may be said to matter, the largest first."""
        partners, order = self.tests.partners if self.tests else {}, self.tested.predictors.index
        found = (
            ":".join(sorted([name, partners[name]], key=order))
            for name in self.clear_terms
            if partners.get(name) in self.tested.predictors
        )
        crossing = filter(self._is_interaction, [*self.clear_terms, *found])
        # One that was named beforehand need not allow for the others.
        asked = self.of_interest if self.request.focus else []
        passing = (it for it in asked if self.own_pvalue(it) <= LEVEL)
        clear = [] if self.status == "none" else [*self.clear_predictors, *crossing]
        # The user wrote no group's mean, so those come last.
        return sorted(dict.fromkeys([*clear, *passing]), key=self._is_between)

    def _is_between(self, name: str) -> bool:
        return name in (tested := self.fit.model.design.tested) and tested[name].is_between

    def own_pvalue(self, name: str) -> float:
        """NaN if it has no test."""
        test = self.attempt("part_effects", lambda: Focus.of(self.fit.model, name).evidence)
        return test.pvalue() if test else np.nan

    def _is_interaction(self, name: str) -> bool:
        return bool(crossed_columns(self.fit.model, name))

    def _shown(self, interactions: bool) -> list[str]:
        chosen = [it for it in self.findings if self._is_interaction(it) == interactions]
        chosen = [] if self.request.focus else chosen[:_MOST_IN_FOCUS]
        chosen += [it for it in self.of_interest if self._is_interaction(it) == interactions]
        return list(dict.fromkeys(chosen))

    @cached_property
    def focus(self) -> list[str]:
        """The predictors, or their group means, whose effects are shown."""
        return self._shown(interactions=False)

    @cached_property
    def interactions(self) -> list[str]:
        return self._shown(interactions=True)

    @property
    def lead(self) -> str:
        """What the first screen shows: the first in focus, or an interaction that holds it.

        One that is no finding leads only a null result, as in a trial where time alone matters.
        """
        first, model = self.focus[0], self.fit.model
        is_null = not {*self.of_interest} & {*self.findings}
        holding = (it for it in self.interactions if first in crossed_columns(model, it))
        drawn = (it for it in holding if it in self.fitted and (is_null or it in self.findings))
        return next(drawn, first)

    def _columns_of(self, terms: Iterable[str]) -> list[str]:
        columns = list[str]()
        for name in terms:
            tested = self.fit.model.design.tested
            uses = tested[name].uses if name in tested else {name}
            own = filter(uses.__contains__, self.study.predictors)
            columns += [name] if self._is_between(name) else own
        return list(dict.fromkeys(columns))

    @cached_property
    def influence_table(self) -> pd.DataFrame:
        """By subject, or by group. The distances are empty where they were not computed."""
        if self.influence is None:
            table = pd.DataFrame({"cooks_distance": np.nan}, self.study.ids)
        else:
            table = self.influence.table()
        first = self.first_axis.values if self.first_axis else np.nan
        table.insert(1, "cooks_distance_first_axis", first)
        return self.by_subject(table, labelled=self.n_groups is None)

    @cached_property
    def outlying(self) -> Influence | None:
        """Flagged by the calibrated cut-off. The usual threshold flags many sound subjects."""
        return self.influence and replace(self.influence, threshold=self.influence.cutoff())

    @property
    def flagged_rows(self) -> np.ndarray:
        if self.outlying is None:
            return np.zeros(len(self.Y), dtype=bool)
        return self.outlying.flagged[self.outlying.unit_of_row]

    @property
    def names(self) -> pd.Index:
        """What the page calls each subject."""
        return as_text(self.study.ids) if self.request.labels is None else self.request.labels

    def by_subject(self, table: pd.DataFrame, labelled: bool = True) -> pd.DataFrame:
        """The table with its ids as text, and any labels in a last column."""
        table = table.set_axis(as_text(table.index).rename("id"))
        labels = self.request.labels
        return table.assign(label=labels) if labelled and labels is not None else table

    def option(self, name: str, value: object = ...) -> str:
        return self.request.spell(Option(name, value))

    def add_notes(self, step: str, notes: Iterable[str]) -> None:
        self.notes_by_step.setdefault(step, []).extend(notes)

    @property
    def notes(self) -> dict[str, str]:
        """Each note, and the first step that it is about, however the steps were run."""
        found: dict[str, str] = {}
        for step in ("data", "fit", *STEPS):
            found |= {it: step for it in self.notes_by_step.get(step, []) if it not in found}
        return found

    def attempt(self, step: str, compute: Callable[..., Result], *args: Any) -> Result | None:
        """The result; or None, with the reason kept. Whatever fails, the rest is worth having."""
        try:
            return compute(*args)
        except Exception as error:
            self.not_computed.setdefault(step, self.reason(error))
            return None

    def reason(self, error: Exception) -> str:
        if isinstance(error, InputError):
            return error.worded(self.request.spell)
        if isinstance(error, MemoryError):
            return OUT_OF_MEMORY
        return f"This is a fault of metricsdr; please report it: {type(error).__name__}: {error}"

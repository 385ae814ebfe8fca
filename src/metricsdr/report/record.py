"""Everything that one analysis found, before it is put into words or files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import OUT_OF_MEMORY, InputError, Option
from metricsdr.core.ids import as_text
from metricsdr.data.study import Study
from metricsdr.inference.association import AssociationTest
from metricsdr.inference.bootstrap import Bootstrap
from metricsdr.inference.effects.contrasts import Contrasts
from metricsdr.inference.effects.fit_check import FitCheck
from metricsdr.inference.effects.fitted import FittedObjects
from metricsdr.inference.effects.parts import PartEffects
from metricsdr.inference.effects.settings import crossed_columns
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
from metricsdr.report.words import STEPS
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
    notes: dict[str, str] = field(default_factory=dict)  # each note, and the step it is about
    not_computed: dict[str, str] = field(default_factory=dict)

    screen: Screen | None = None
    association: AssociationTest | None = None
    tests: PredictorTests | None = None
    effects: Effects | None = None
    contrasts: dict[str, Contrasts] = field(default_factory=dict)  # these five by predictor
    part_effects: dict[str, PartEffects] = field(default_factory=dict)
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
    def chose_among_many(self) -> bool:
        return (
            hasattr(self.model, "selected_") and are_many(self.study) and not self.request.formula
        )

    @property
    def is_screened(self) -> bool:
        return need_a_screen(self.study) and not self.request.formula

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

    @property
    def focus(self) -> list[str]:
        """The predictors, or their group means, whose effects are shown."""
        if self.request.focus or self.status == "none":
            crossed = (
                crossed_columns(self.fit.model, name) or [name] for name in self.request.focus
            )
            return self._columns_of(name for names in crossed for name in names)
        return (self.clear_predictors or self._columns_of(self.ranking.index[:1]))[:_MOST_IN_FOCUS]

    @property
    def interactions(self) -> list[str]:
        """Those asked for; or else a formula's that matter, and those that the tests found."""
        partners, order = self.tests.partners if self.tests else {}, self.tested.predictors.index
        found = (
            sorted([name, partners[name]], key=order)
            for name in self.clear_terms
            if partners.get(name) in self.tested.predictors
        )
        terms = self.request.focus or dict.fromkeys([*self.clear_terms, *map(":".join, found)])
        crossing = (term for term in terms if crossed_columns(self.fit.model, term))
        return list(crossing)[:_MOST_IN_FOCUS] if self.focus else []

    def _columns_of(self, terms: Iterable[str]) -> list[str]:
        columns = list[str]()
        for name in terms:
            tested = self.fit.model.design.tested
            uses = tested[name].uses if name in tested else {name}
            is_between = name in tested and tested[name].is_between
            columns += [name] if is_between else filter(uses.__contains__, self.study.predictors)
        return list(dict.fromkeys(columns))

    @property
    def flagged_rows(self) -> np.ndarray:
        if self.influence is None:
            return np.zeros(len(self.Y), dtype=bool)
        return self.influence.flagged[self.influence.unit_of_row]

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
        for note in notes:
            self.notes.setdefault(note, step)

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

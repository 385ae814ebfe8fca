"""The checked data that every analysis starts from."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import standard_scores
from metricsdr.core.errors import InputError, Option, require_choice
from metricsdr.core.ids import index_ids
from metricsdr.data.annotations import checked_coordinates, checked_dates, groupings
from metricsdr.data.dependence import Dependence
from metricsdr.data.pairing import matched_response, require_variation
from metricsdr.data.predictors import Coding, as_table, take_rows, with_placeholders
from metricsdr.data.sampling_noise import without_size_effects
from metricsdr.data.survey import Survey
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.embedding import Embedding, landmark_coordinates
from metricsdr.geometry.features import L2Features
from metricsdr.geometry.order import canonical_order
from metricsdr.spaces.base import Response
from metricsdr.spaces.parts import Parts

MOST_EMBEDDED = 5000  # whose n × n matrix is worth its memory


@dataclass(frozen=True, eq=False)
class Study:
    """The predictors as given (`table`) and as numbers (`X`), and all else about the rows."""

    table: Any
    X: Floats
    coding: Coding
    Y: Response  # without any sampling noise that goes with X
    observed: Response  # as it was measured, for predictions and influence
    ids: pd.Index  # from either side, or else the positions
    confounders: tuple[str, ...]
    dependence: Dependence
    gaps: pd.DataFrame | None = None  # for each incomplete predictor, the rows that lack it
    imputations: tuple[pd.DataFrame, ...] = ()  # the completed tables; `table` is the first

    @classmethod
    def of(
        cls,
        X: Any,
        Y: Any,
        *,
        confounders: Any = None,
        groups: Any = None,
        dates: Any = None,
        coordinates: Any = None,
        sample_weight: Any = None,
        strata: Any = None,
        missing: str = "raise",
    ) -> Self:
        require_choice("missing", missing, ("raise", "impute"))
        table, gaps = with_placeholders(X) if missing == "impute" else (as_table(X), None)
        response = matched_response(table, Y)
        ids = response.ids if response.ids is not None else index_ids(table)
        ids = pd.RangeIndex(len(table)) if ids is None else ids
        if (survey := Survey.of(sample_weight, strata, groups, ids)) and not survey.weights.all():
            rows = np.flatnonzero(survey.weights)
            note = (
                f"{len(ids) - len(rows):,} rows have a weight of 0, and count only in the design."
            )
            table, ids, survey = take_rows(table, rows), ids[rows], survey.take(rows)
            response = response[rows].with_notes([*response.notes, note])
            gaps = _gaps_in(gaps, rows)
        coding = Coding.learn(table)
        table = coding.fixed(table)
        matrix = coding.apply(table)
        require_variation(response)
        analysed = without_size_effects(response, matrix).without_sizes()
        days = _if_varied(checked_dates(dates, ids))
        places = None if coordinates is None else _if_varied(checked_coordinates(coordinates, ids))
        order = partial(_order, matrix if gaps is None else np.c_[matrix, gaps], response.geometry)
        by_ids = dates is None and days is not None
        grouped = {} if survey else groupings(groups, ids)
        dependence = Dependence(order, grouped, days, places, by_ids, survey)
        named = named_confounders(coding, confounders)
        return cls(table, matrix, coding, analysed, response, ids, named, dependence, gaps=gaps)

    @property
    def notes(self) -> tuple[str, ...]:
        """How `Y` differs from what was observed."""
        return self.Y.notes[len(self.observed.notes) :]

    @cached_property
    def summaries(self) -> Parts:
        """Of the observed objects, whose sizes diversity allows for, unless those were evened."""
        return cast(Parts, (self.Y if self.notes else self.observed).parts("summary"))

    @cached_property
    def embedding(self) -> Embedding:
        """Of all the observed objects; past `MOST_EMBEDDED`, of their leading coordinates."""
        geometry = self.observed.geometry
        if geometry.n <= MOST_EMBEDDED or Embedding(geometry).needs_no_matrix:
            return Embedding(geometry)
        return Embedding(L2Features(landmark_coordinates(geometry, self.dependence.order)))

    @property
    def predictors(self) -> tuple[str, ...]:
        """The user's columns that are not confounders."""
        return tuple(name for name in self.coding.columns if name not in self.confounders)

    @cached_property
    def owners(self) -> np.ndarray:
        """The user's column that each column of X codes."""
        return np.array([column for column, names in self.coding.terms.items() for _ in names])

    def coded(self, column: str) -> Floats:
        """The columns of X that code one of the user's."""
        return self.X[:, self.owners == column]

    @property
    def is_confounder(self) -> np.ndarray:
        return np.isin(self.owners, self.confounders)

    def adjusted_for(self, confounders: Any) -> "Study":
        return replace(self, confounders=named_confounders(self.coding, confounders))

    def stored(self, n_jobs: int | None = None) -> "Study":
        """The same study, ready for many fits."""
        Y = self.Y.stored(n_jobs)
        return replace(self, Y=Y, observed=Y if Y.metric.slow and not self.notes else self.observed)

    @property
    def complete_cases(self) -> "Study":
        return self if self.gaps is None else self.take(np.flatnonzero(~self.gaps.any(axis=1)))

    def completed(self, table: pd.DataFrame) -> "Study":
        """The study of one completed table."""
        return replace(self, table=table, X=self.coding.apply(table), gaps=None, imputations=())

    @cached_property
    def self_weighting(self) -> "Study":
        """Itself; or a survey's resample in proportion to its weights, with every level in it."""
        if not (survey := self.dependence.survey):
            return self
        rows, shuffled = self.dependence.representative(), self.dependence.sample(len(self.X))
        for name in filter(self.coding.levels_of, self.coding.columns):
            _, first, codes = np.unique(self.coded(name)[shuffled], True, True, axis=0)
            rows = np.r_[rows, shuffled[np.delete(first, codes.ravel()[shuffled.argsort()[rows]])]]
        return self.take(rows, replace(survey, weights=np.ones(len(self.X))))

    def take(self, rows: Rows, survey: Survey | None = None) -> "Study":
        """The study of these rows, coded afresh. A model of it imputes any gaps again."""
        table, survey = take_rows(self.table, rows), survey or self.dependence.survey
        keywords = replace(self.dependence, survey=None).keywords(rows)
        keywords["sample_weight"] = survey and survey.take(rows)
        keywords["groups"] = self.dependence.group_table(rows)  # whose names a formula may use
        part = Study.of(table, self.Y[rows], confounders=self.confounders, **keywords)
        return replace(part, observed=self.observed[rows], gaps=_gaps_in(self.gaps, rows))


def _gaps_in(gaps: pd.DataFrame | None, rows: Rows) -> pd.DataFrame | None:
    gaps = None if gaps is None else gaps.iloc[rows]
    return gaps.loc[:, gaps.any()] if gaps is not None and gaps.any(axis=None) else None


def _if_varied(positions: Any) -> Any:
    """None if all rows have the same date or place, which then tells nothing."""
    varied = positions is not None and np.ptp(np.array(positions), axis=0).any()
    return positions if varied else None


def _order(X: Floats, geometry: Geometry) -> Rows:
    return canonical_order(standard_scores(X), geometry)


def named_confounders(coding: Coding, given: Any) -> tuple[str, ...]:
    """The columns that were given by name or by position."""
    if given is None:
        return ()
    keys = list(given) if pd.api.types.is_list_like(given) else [given]
    if getattr(given, "ndim", 1) > 1 or len(set(map(str, keys))) < len(keys):
        raise InputError(
            Option("confounders"),
            " holds a table or repeated values. Put the confounders in X, and give the name of "
            "each of their columns once.",
        )
    chosen, columns = {coding.column(key, "confounder") for key in keys}, coding.columns
    if len(chosen) == len(columns):
        raise InputError("Every column of X is a confounder. Leave at least one predictor.")
    return tuple(column for column in columns if column in chosen)

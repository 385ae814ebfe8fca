"""Everything that one analysis found, before it is put into words or files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.ids import as_text
from metricsdr.data.study import Study
from metricsdr.inference.association import AssociationTest
from metricsdr.inference.bootstrap import Bootstrap
from metricsdr.inference.predictor_tests import PredictorTests
from metricsdr.inference.sensitivity import Sensitivity
from metricsdr.influence.comparison import Comparison
from metricsdr.influence.masking import MaskedGroups
from metricsdr.influence.result import Influence
from metricsdr.reduction.base import LinearReducer
from metricsdr.spaces.base import Response

LEVEL = 0.05
FITTED_AT = (0.1, 0.5, 0.9)
MOST_PICTURED = 3
MOST_COMPARED = 2000  # in the sensitivity table, where each metric costs a distance matrix


@dataclass(repr=False, eq=False)
class Record:
    """A part is None if it was not called for, or if `not_computed` says why."""

    title: str
    study: Study
    method: str
    dims: int | None
    model: LinearReducer
    scores: Floats
    left_out: dict[str, str]
    settings: dict[str, Any]
    random_state: Any
    notes: dict[str, str] = field(default_factory=dict)  # each note, and the part it is about
    not_computed: dict[str, str] = field(default_factory=dict)

    association: AssociationTest | None = None
    tests: PredictorTests | None = None
    intervals: Bootstrap | None = None
    influence: Influence | None = None
    first_axis: Influence | None = None
    masked: MaskedGroups | None = None
    comparison: Comparison | None = None
    sensitivity: Sensitivity | None = None
    summaries: pd.DataFrame | None = None  # indexed by row; of a subset, if they are costly
    fitted: list[Response] | None = None  # at FITTED_AT, for each pictured direction

    @property
    def Y(self) -> Response:
        return self.study.Y

    @property
    def n_groups(self) -> int | None:
        labels = self.study.dependence.labels
        return None if labels is None else len(labels)

    @property
    def status(self) -> str:
        """'found'; 'weak' if the test and the estimator disagree; 'none'; or 'untested'."""
        if self.association is None:
            return "untested"
        if self.association.pvalue > LEVEL:
            return "none"
        return "found" if getattr(self.model, "associated_", True) else "weak"

    @property
    def flagged_rows(self) -> np.ndarray:
        if self.influence is None:
            return np.zeros(len(self.study.ids), dtype=bool)
        return self.influence.flagged[self.influence.unit_of_row]

    def add_notes(self, part: str, notes: Iterable[str]) -> None:
        for note in notes:
            self.notes.setdefault(note, part)

    def scores_table(self) -> pd.DataFrame:
        index = as_text(self.study.ids).rename("id")
        return pd.DataFrame(self.scores, index, self.model.get_feature_names_out())

    def influence_table(self) -> pd.DataFrame:
        """By subject, or by group. The distances are empty where they could not be computed."""
        if self.influence is None:
            table = pd.DataFrame({"cooks_distance": np.nan}, self.study.ids)
        else:
            table = self.influence.table()
        first = self.first_axis.values if self.first_axis else np.nan
        table.insert(1, "cooks_distance_first_axis", first)
        return table.set_axis(as_text(table.index).rename("id"))

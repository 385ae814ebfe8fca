"""Everything that one analysis of labels or survival times found."""

from dataclasses import dataclass, field
from typing import Any

from metricsdr.inference.outcomes.results import Ratios
from metricsdr.regression.discrimination import HeldOutAUC
from metricsdr.report.record import Record


@dataclass(repr=False, eq=False)
class OutcomeRecord(Record):
    """Its `fit` is an `OutcomeFit`, and its `tests`, `fit_check` and `influence` are that fit's."""

    fit: Any
    tests: Any = None
    fit_check: Any = None
    influence: Any = None
    ratios: Ratios | None = None
    summary_ratios: dict[str, Ratios] = field(default_factory=dict)  # by object
    held_out: HeldOutAUC | None = None

    steps = Record.steps | {"effects": "The ratios", "prediction": "The held-out score"}

"""What a section of the report supplies."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from metricsdr.core.citations import Citation
from metricsdr.report.record import Record

Facts = dict[str, Any]
Sentences = Callable[[Record, Facts], Iterable[str]]


def _nothing(*_: Any) -> Any:
    return {}


@dataclass(frozen=True)
class Section:
    """Its template is sections/<name>.html. Its sentences may use the facts of any section."""

    name: str
    title: str | None  # in the page's menu; without one, it continues the section before it
    is_shown: Callable[[Record], bool] = bool
    facts: Mapping[str, Callable[[Record], Any]] = field(default_factory=dict)  # of summary.json
    tables: Mapping[str, Callable[[Record], pd.DataFrame]] = field(default_factory=dict)  # by file
    details: Sentences = _nothing  # in the finding
    cautions: Sentences = _nothing
    printed: Sentences = _nothing  # at a terminal
    # For the template. The first screen shows the "best" picture of the last section to offer one.
    content: Callable[[Record, Facts], dict[str, Any]] = _nothing
    methods: Callable[[Record, Facts], Iterable[str | Citation]] = _nothing

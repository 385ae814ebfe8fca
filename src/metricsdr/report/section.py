"""What a section of the report supplies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from metricsdr.core.citations import Citation
from metricsdr.report.record import Record

Facts = dict[str, Any]


def _nothing(*_: Any) -> Any:
    return {}


def has_directions(facts: Facts) -> bool:
    return facts["finding"]["status"] != "none"


@dataclass(frozen=True)
class Section:
    """Its template is sections/<name>.html. Sentences are made from the facts of all sections."""

    name: str
    title: str
    is_shown: Callable[[Facts], bool] = bool
    facts: Callable[[Record], Facts] = _nothing  # its keys of summary.json
    details: Callable[[Facts], Iterable[str]] = _nothing  # its sentences in the finding
    cautions: Callable[[Facts], Iterable[str]] = _nothing
    printed: Callable[[Facts], Iterable[str]] = _nothing  # its lines at a terminal
    pictures: Callable[[Record, Facts], Iterable[Any]] = _nothing
    citations: Callable[[Record], Iterable[Citation]] = _nothing

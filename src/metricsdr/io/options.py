"""What the user has declared about a file. `read_response` describes each option."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from metricsdr.core.errors import require_choice

EDGE_ORDERS = ("lower", "upper", "lower-diagonal", "upper-diagonal", "full")
_CHOICES = {
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy"),
    "holds": ("samples", "densities"),
    "edge_order": EDGE_ORDERS,
}


@dataclass(kw_only=True)
class Options:
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    where: Mapping[str, Any] = field(default_factory=dict)
    pool: bool = False
    files: str | None = None
    value: str | None = None
    time: str | None = None
    part: str | None = None
    weight: str | None = None
    bins: str | None = None
    edges: Sequence[str] = ()
    transposed: str | None = None
    holds: str | None = None
    edge_order: str | None = None
    time_format: str | None = None
    day_starts: str | None = None
    bin_format: str | None = None
    bin_edges: Sequence[float] = ()
    tokens: Mapping[str, float | str | None] = field(default_factory=dict)
    strip: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("columns", "exclude", "edges", "strip", "bin_edges"):
            setattr(self, name, as_list(getattr(self, name)))
        if (self.bin_edges or self.bin_format) and not self.bins:
            self.bins = "header"
        for name, choices in _CHOICES.items():
            if getattr(self, name) is not None:
                require_choice(f"The {name.replace('_', ' ')}", getattr(self, name), choices)


def as_list(items: Any) -> list[Any]:
    return [] if items is None else [items] if isinstance(items, str | float | int) else list(items)

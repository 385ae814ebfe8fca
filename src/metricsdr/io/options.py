"""What the user has declared about a file. `read_response` describes each option."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pandas.api.types import is_list_like

from metricsdr.core.errors import require_choice

# By their first pairs. The other names go row by row, so R's and MATLAB's upper is this lower.
EDGE_ORDERS = {
    "1-2,1-3,2-3": "lower",
    "1-2,1-3,1-4": "upper",
    "1-1,1-2,2-2": "lower-diagonal",
    "1-1,1-2,1-3": "upper-diagonal",
    "full": "full",
}
_CHOICES = {
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy"),
    "holds": ("samples", "densities"),
    "edge_order": (*EDGE_ORDERS, *list(EDGE_ORDERS.values())[:-1]),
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
    time_zone: str | None = None
    drop_missing: bool = False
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
    return [] if items is None else list(items) if is_list_like(items) else [items]

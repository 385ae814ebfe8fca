"""How the subjects depend on one another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Rows
from metricsdr.core.resampling import Units


@dataclass(frozen=True, eq=False)
class Dependence:
    """`order()` gives the rows in an order fixed by their values, over which draws are laid."""

    order: Callable[[], Rows]
    groups: Rows | None = None
    labels: pd.Index | None = None  # of the groups

    @property
    def independent(self) -> bool:
        return self.groups is None

    @cached_property
    def units(self) -> Units:
        """The groups, or else the rows."""
        order = self.order()
        return Units.numbered(np.arange(len(order)) if self.groups is None else self.groups, order)

    def keywords(self, rows: Rows | slice = slice(None)) -> dict[str, Any]:
        """What tells a fit to these rows the same."""
        return {} if self.groups is None else {"groups": self.groups[rows]}

    def folds(self, count: int) -> list[tuple[Rows, Rows]]:
        """Training and test rows that share no group."""
        fold = self.units.codes % count
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]

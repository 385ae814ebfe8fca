"""How the subjects depend on one another: through groups, dates and places, or a survey."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option
from metricsdr.core.resampling import Units
from metricsdr.data.annotations import as_points
from metricsdr.data.neighbourhoods import cells
from metricsdr.data.survey import Survey

FEWEST_UNITS = 6  # the signs of G units fall in 2^(G−1) ways, and a 5% test needs 20
_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Dependence:
    """It resamples and splits the rows in the way that their ties call for."""

    find_order: Callable[[], Rows]
    groupings: dict[str, tuple[Rows, pd.Index]]  # the codes and labels of each
    dates: Floats | None = None
    coordinates: pd.DataFrame | None = None
    dated_by_ids: bool = False
    survey: Survey | None = None  # whose sampling units are not among the groupings

    def __post_init__(self) -> None:
        if self.survey and self.has_neighbours:
            raise InputError(
                "A survey's variance comes from its design alone. Leave out ",
                *(Option("coordinates"), " and ", Option("dates"), "; if the ids are dates, give "),
                *(Option("dates", False), "."),
            )
        if self.survey and self.survey.freedom < FEWEST_UNITS:
            raise InputError(
                f"The sampling units and strata leave {self.survey.freedom} degrees of freedom, "
                f"and a test needs {FEWEST_UNITS}. Check ",
                *(Option("groups"), " and ", Option("strata"), ", or take a larger subgroup."),
            )

    @property
    def weights(self) -> Floats | None:
        """A survey's, with a mean of 1."""
        return self.survey.weights if self.survey else None

    def refuse_survey(self, what: str) -> None:
        if self.survey:
            raise InputError(f"{what} cannot allow for a survey's weights and strata.")

    def representative(self, rng: np.random.Generator | None = None) -> Rows:
        """All the rows; or of a survey, a resample that needs no weights."""
        n = len(self.order)
        return self.survey.resample(self.sample(n), rng) if self.survey else np.arange(n)

    @cached_property
    def outermost(self) -> str | None:
        """The grouping that is resampled: the coarsest with enough groups, or else the finest."""
        counts = {name: len(labels) for name, (_, labels) in self.groupings.items()}
        names = sorted(counts, key=counts.__getitem__)
        enough = [name for name in names if counts[name] >= FEWEST_UNITS] or names[-1:]
        return enough[0] if enough else None

    @property
    def groups(self) -> Rows | None:
        return None if self.outermost is None else self.groupings[self.outermost][0]

    @property
    def labels(self) -> pd.Index | None:
        return None if self.outermost is None else self.groupings[self.outermost][1]

    @property
    def kinds(self) -> list[str]:
        """Which of 'groups', 'dates' and 'places' tie the rows together."""
        declared = {"groups": self.groups, "dates": self.dates, "places": self.coordinates}
        return [kind for kind, given in declared.items() if given is not None]

    @property
    def independent(self) -> bool:
        return not self.kinds and not self.survey

    @property
    def has_neighbours(self) -> bool:
        """Whether rows of different groups can be alike."""
        return self.dates is not None or self.coordinates is not None

    @cached_property
    def order(self) -> Rows:
        """The rows in an order fixed by their values, over which random draws are laid."""
        return self.find_order()

    def sample(self, size: int) -> Rows:
        """Up to `size` rows at random: the same ones every time, however the rows are ordered."""
        return np.random.default_rng(0).permutation(self.order)[:size]

    @cached_property
    def units(self) -> Units:
        """The groups, or else the rows."""
        order = self.order
        return Units.numbered(np.arange(len(order)) if self.groups is None else self.groups, order)

    def keywords(self, rows: Rows | slice = slice(None)) -> dict[str, Any]:
        """What tells a fit to these rows the same."""
        self.refuse_survey("It")
        given: dict[str, Any] = {"dates": False if self.dates is None else self.dates[rows]}
        if (table := self.group_table(rows)) is not None:
            given["groups"] = table if table.shape[1] > 1 else table.iloc[:, 0].to_numpy()
        if self.coordinates is not None:
            given["coordinates"] = self.coordinates.iloc[rows].reset_index(drop=True)
        return given

    def group_table(self, rows: Rows | slice) -> pd.DataFrame | None:
        """The codes of these rows. A grouping in which all are alike goes, if another is left."""
        table = pd.DataFrame({name: codes[rows] for name, (codes, _) in self.groupings.items()})
        varied = table.loc[:, table.nunique() > 1]
        return None if table.empty else table if varied.empty else varied

    def blocks(self, count: int = _BLOCKS) -> Units:
        """Nearly independent sets of rows: about `count` regions or periods, or else the units."""
        if self.coordinates is not None:
            return self._regions(count)
        return self._periods(count) if self.groups is None else self.units

    @property
    def blocks_noun(self) -> str:
        if self.coordinates is not None:
            return "regions"
        return "periods" if self.groups is None else "groups"

    def folds(self, count: int) -> list[tuple[Rows, Rows]]:
        """Training and test rows that share no group, period or region. Each row is tested once.

        Where dates cross groups or places, both are cut into about √count parts.
        """
        self.refuse_survey("Cross-validation")
        crossed = self.dates is not None and len(self.kinds) > 1
        size = ceil(sqrt(count)) if crossed else count
        sides = [self.blocks(size).codes % size, *([self._periods(size).codes] * crossed)]
        labels = np.column_stack(sides)
        masks = [
            ((labels != fold).all(axis=1), (labels == fold).all(axis=1), labels[:, 0] != fold[0])
            for fold in product(*map(np.unique, sides))
        ]
        return [
            (np.flatnonzero(apart if apart.any() else others), np.flatnonzero(test))
            for apart, test, others in masks
            if test.any()
        ]

    def _periods(self, count: int) -> Units:
        return self.units if self.dates is None else Units.of(cells(self.dates[:, None], count))

    def _regions(self, count: int) -> Units:
        """A group belongs to the region of its mean position."""
        units = self.units
        centres = units.totals(as_points(self.coordinates)) / units.sizes[:, None]
        return Units.of(cells(centres.round(12), count)[units.codes])

"""A study's groups, dates and places: their random effects, and each term's independent units."""

from dataclasses import dataclass, replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import standard_scores
from metricsdr.core.resampling import Units
from metricsdr.data.dependence import FEWEST_UNITS, Dependence
from metricsdr.model.constants import MOST_UNITS
from metricsdr.model.fields import Fields
from metricsdr.model.reml import GroupEffect
from metricsdr.model.scores import Randomisation


@dataclass(frozen=True, eq=False)
class Strata:
    dependence: Dependence

    @cached_property
    def groupings(self) -> dict[str, Units]:
        """The finest first. A group for each row would be the noise itself."""
        order, given = self.dependence.order, self.dependence.groupings
        found = {name: Units.numbered(codes, order) for name, (codes, _) in given.items()}
        names = sorted(found, key=lambda name: -found[name].count)
        return {name: found[name] for name in names if found[name].count < len(order)}

    @property
    def finest(self) -> Units | None:
        return next(iter(self.groupings.values()), None)

    @cached_property
    def fields(self) -> Fields | None:
        return Fields.of(self.dependence) if self.dependence.has_neighbours else None

    def arranged(self, effects: list[GroupEffect]) -> tuple[list[GroupEffect], list[GroupEffect]]:
        """A chain of nested effects, from the finest outwards, and those that cross it."""
        nested: list[GroupEffect] = []
        crossing = []
        for effect in sorted(effects, key=lambda effect: -effect.groups.count):
            if not nested or nested[-1].groups.lie_within(effect.groups):
                nested.append(effect)
            else:  # with no covariances, which centring makes small
                columns = effect.columns
                if columns.shape[1] > 1 and not np.ptp(columns[:, 0]):
                    columns = np.c_[columns[:, 0], columns[:, 1:] - columns[:, 1:].mean(axis=0)]
                crossing += [replace(effect, columns=z[:, None]) for z in columns.T]
        return nested, crossing

    def replicates(self, columns: Floats) -> int:
        """How many independent values the columns have."""
        every = [*self.groupings.values(), *(self.fields.cells if self.fields else [])]
        return min(
            (units.count for units in every if units.contain(columns).all()), default=len(columns)
        )

    def randomisation(
        self, predictors: list[Floats], term: Floats, sloped: list[Units]
    ) -> Randomisation:
        """By containment: the coarsest units that share a predictor's value or its slope.

        Otherwise they are the finest groups. Groups too few to test serve only if they hold it all.
        """
        if self.dependence.survey:
            return self.sampled

        def holds(units: Units) -> bool:
            shares = any(units.contain(x).all() for x in predictors)
            is_enough = units.count >= FEWEST_UNITS
            return bool(units.contain(term).all()) or (
                is_enough and (shares or id(units) in map(id, sloped))
            )

        fields, groups = self.fields, [(units, name) for name, units in self.groupings.items()]
        cells = [(units, "") for units in (fields.cells if fields else [])]
        holding = [pair for pair in cells + groups if holds(pair[0])]
        enough = [pair for pair in groups if pair[0].count >= FEWEST_UNITS]
        units, name = min(holding or enough[:1] or [(self._rows, "")], key=lambda it: it[0].count)
        if fields is None or name:
            # Along any one mixture of the predictors' changes, units of the same design line up.
            changes = standard_scores(np.hstack(predictors))
            changes = changes - units.means(changes)
            orientation = 1 + changes @ np.sqrt(2 + np.arange(changes.shape[1]))[:, None]
            return Randomisation(units, name, orientation, within=self._any_contrast(units, term))
        return self.spectral

    def _any_contrast(self, units: Units, term: Floats) -> Floats | None:
        """A term within units meets the noise of a contrast there, and not that of their means."""
        if np.abs(units.means(term)).max() > 1e-9:
            return None
        ranks = self.dependence.sample(len(term)).argsort()[:, None] / len(term)
        return ranks - units.means(ranks) + (units.sizes == 1)[units.codes, None]

    @cached_property
    def sampled(self) -> Randomisation:
        survey, n = self.dependence.survey, len(self.dependence.order)
        assert survey is not None
        units, contrasts = survey.contrasts(self.dependence.sample(n), MOST_UNITS)
        return Randomisation(units, contrasts=contrasts)

    @cached_property
    def _rows(self) -> Units:
        return Units.numbered(np.arange(len(order := self.dependence.order)), order)

    @cached_property
    def spectral(self) -> Randomisation:
        fields = self.fields
        assert fields is not None
        n, rank = fields.basis.shape
        rest = fields.rest if fields.rest.count >= FEWEST_UNITS else self._rows
        codes = np.r_[np.arange(rank), rank + rest.codes[: n * (rank < n)]]
        over = " and ".join(kind for kind in self.dependence.kinds if kind != "groups")
        return Randomisation(Units.of(codes), over, fields=fields)

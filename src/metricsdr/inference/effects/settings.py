"""The values of predictors at which the fit is compared, and the row weights of each comparison."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any, Self

import numpy as np

from metricsdr.core.arrays import Floats, as_floats, require_finite
from metricsdr.core.columns import deviations
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.model.bands import Band
from metricsdr.model.evidence import Evidence, evidence
from metricsdr.model.mixed_model import Model
from metricsdr.model.pooling import rubin
from metricsdr.model.scores import Randomisation
from metricsdr.model.terms import Term

PERCENTILES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Settings:
    """Some values of a predictor, and a row of its coded columns for each."""

    values: tuple[Any, ...]
    coded: Floats
    is_factor: bool
    notes: tuple[str, ...] = ()

    @classmethod
    def of_numbers(cls, numbers: Any, notes: tuple[str, ...] = ()) -> Self:
        return cls(tuple(map(float, numbers)), np.array(numbers, float)[:, None], False, notes)


@dataclass(frozen=True, eq=False)
class Focus:
    """A predictor, its group means, or the interaction of several, in the model that has it."""

    model: Model
    name: str
    columns: tuple[str, ...]
    is_between: bool = False

    @classmethod
    def of(cls, model: Model, key: Any) -> Self:
        """From a column's name or position, a term's name, or columns joined by colons."""
        study, design = model.study, model.design
        term = {each.name: each for each in design.written}.get(
            str(key), design.tested.get(str(key))
        )
        columns = crossed_columns(model, key)
        if str(key) not in study.coding.columns and term is not None and len(term.uses) == 1:
            return cls(model.about(term.uses), term.name, tuple(term.uses), term.is_between)
        if not columns:
            columns = (key := study.coding.column(key, "predictor"),)
            if not any(key in each.uses for each in design.written):
                raise InputError(
                    f"Predictor {key} has one level, or is in no term. Choose another."
                )
        elif objects := [column for column in columns if column in study.coding.axes]:
            raise InputError(f"{objects[0]} holds objects. Cross numbers or factors.")
        elif not any(each.uses >= set(columns) for each in design.written):
            model = model.with_design(formula=design.crossing(columns))
        return cls(model.about(frozenset(columns)), str(key), columns)

    @property
    def terms(self) -> list[Term]:
        """The smallest that hold it. Their test is its own."""
        design, wanted = self.model.design, set(self.columns)
        every = ({term.name: term for term in design.written} | design.tested).values()
        holding = [term for term in every if term.uses >= wanted]
        holding = [term for term in holding if term.is_between == self.is_between] or holding
        return [term for term in holding if not any(other.uses < term.uses for other in holding)]

    @property
    def evidence(self) -> Evidence:
        return evidence(self.model, [term.name for term in self.terms])

    @property
    def randomisation(self) -> Randomisation:
        return self.model.randomisation(self.terms[0])

    @property
    def imputed(self) -> list[Self]:
        return [replace(self, model=model) for model in self.model.imputed]

    def pooled(self, band: Callable[[Self], Band]) -> Floats | None:
        """Rubin's estimates, errors and doubts from the bands of any completed tables."""
        if not self.model.study.imputations:
            return None
        return rubin([np.array([b.estimates, b.errors, b.doubts]) for b in map(band, self.imputed)])

    def observed(self, column: str) -> Floats:
        own, groups = self.model.study.coded(column), self.model.design.strata.finest
        return groups.means(own) if groups and self.is_between else own

    def percentiles(self, column: str, shares: Floats) -> Floats:
        """Those that differ."""
        own, weights = self.observed(column).ravel(), self.model.study.dependence.weights
        return np.unique(np.quantile(own, shares, method="inverted_cdf", weights=weights))

    def settings(self, values: Any = None, column: str | None = None) -> Settings:
        """By default the levels, or the 10th, 50th and 90th percentiles.

        An object is at its mean, and then one standard deviation along each of its axes.
        """
        name = column or self.columns[0]
        coding, own = self.model.study.coding, self.observed(name)
        given = None if values is None else list(np.atleast_1d(values))
        if name in coding.axes:
            if given is not None:
                raise InputError(f"{name} holds objects. Leave out ", Option("values"), ".")
            weights = self.model.study.dependence.weights
            mean, sds = np.average(own, 0, weights), deviations(own, weights)
            labels = ("mean", *(f"axis {k + 1}" for k in range(own.shape[1])))
            return Settings(labels, mean + np.vstack([0 * sds, np.diag(sds)]), True)
        if (levels := coding.levels_of(name)) is not None:
            chosen = levels if given is None else tuple(map(str, given))
            if unknown := [level for level in chosen if level not in levels]:
                raise InputError(f"{name} has no level {listing(unknown)}. Use {listing(levels)}.")
            # A group may never be wholly in one level, and its mean goes only as far as was seen.
            most = own.max(axis=0)
            coded = np.eye(len(levels))[list(map(levels.index, chosen)), 1:] * most
            reach = listing(f"{a:.0%} in {b}" for a, b in zip(most, levels[1:], strict=True))
            note = f"Groups are compared at the largest shares of rows that any has: {reach}."
            return Settings(chosen, coded, True, (note,) * bool(most.min() < 1))
        if given is None:
            typical = self.percentiles(name, PERCENTILES[::4])
            return Settings.of_numbers(typical if len(typical) > 1 else [own.min(), own.max()])
        numbers = as_floats(given, "the values").ravel()
        require_finite(numbers, lambda k: f"Value {k + 1} of {name}")
        outside = numbers[(numbers < own.min()) | (numbers > own.max())]
        note = (
            f"The subjects have {name} from {own.min():g} to {own.max():g}, so the results at "
            f"{listing(map('{:g}'.format, outside))} are extrapolations. Check the units."
        )
        return Settings.of_numbers(numbers, (note,) * (outside.size > 0))

    def weights(self, settings: list[Settings], contrasts: Floats) -> Floats:
        """For each row of `contrasts`, whose columns are the data and then each set of values."""
        values = product(*(map(tuple, each.coded) for each in settings))
        cells = [tuple(zip(self.columns, coded, strict=True)) for coded in values]
        return self.model.weights(cells, self.is_between, contrasts)

    def changes(self, settings: list[Settings]) -> Floats:
        """The weights of each change from the first value; of several, their interaction."""
        each = (np.c_[-np.ones(len(s.coded) - 1), np.eye(len(s.coded) - 1)] for s in settings)
        return self.weights(settings, np.pad(reduce(np.kron, each), [(0, 0), (1, 0)]))


def crossed_columns(model: Model, key: Any) -> tuple[str, ...]:
    """The columns of X that an interaction such as 'genotype:sex' or 'log(dose):sex' crosses."""
    columns, pieces = model.study.coding.columns, [piece.strip() for piece in str(key).split(":")]
    uses = {term.name: term.uses for term in model.design.written} | {c: {c} for c in columns}
    if str(key) in columns or any(len(uses.get(piece, ())) != 1 for piece in pieces):
        return ()
    crossed = tuple(dict.fromkeys(min(uses[piece]) for piece in pieces))
    return crossed if len(crossed) > 1 else ()


def readable(numbers: tuple[float, ...]) -> list[str]:
    """With the decimals that show their range to two or three digits."""
    decimals = max(2 - int(np.floor(np.log10(np.ptp(numbers) or abs(numbers[0]) or 1))), 0)
    return [np.format_float_positional(round(x, decimals) + 0.0, trim="-") for x in numbers]

"""What would give subjects away if a model were saved, and no fit can pool."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.data.object_columns import ObjectAxes, objects_of
from metricsdr.data.predictors import Coding
from metricsdr.data.study import Study
from metricsdr.learners.pooling import FEWEST, count_subjects, count_unusual
from metricsdr.regression.labelled import Labelled
from metricsdr.regression.part_coding import PartCoding
from metricsdr.spaces.base import Response
from metricsdr.spaces.charts import CHARTS, Chart
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.distributions import Distributions

_WHOLE = "so the file would have to hold them whole. Fit the model where it is to predict."


@dataclass(frozen=True)
class Exposure:
    """Why a model cannot be saved, if each row is a subject and if each group is; or empty."""

    of_rows: str = ""
    of_groups: str = ""

    @classmethod
    def of_study(cls, study: Study, held_out: Rows | slice = slice(None)) -> Self:
        """Of a regressor, whose regions rest on the rows `held_out`."""
        Y, coding, groups = study.observed, study.coding, study.dependence.units.codes
        if type(Y) not in CHARTS:
            return cls(
                f"A model of {type(Y).__name__} cannot be saved: it predicts from the training "
                f"subjects' own objects, {_WHOLE}"
            )
        # If all but a few rows are equal, one of the first five is among the equal ones.
        differing = Y.geometry.block(slice(None), slice(FEWEST)) > Y.geometry.rounding()
        if differing.sum(axis=0).min() < FEWEST <= len(Y) / 2:
            return cls(_refusal(f"under {FEWEST} responses differ from the rest", "Add subjects."))
        if coding.axes:
            return cls(_of_objects(coding.axes))
        exposure = cls.of(coding, study.X, [Y], groups)
        return replace(exposure, of_groups=exposure.of_groups or _too_few(groups[held_out]))

    @classmethod
    def of_predictors(cls, data: Labelled, parts: dict[str, PartCoding]) -> Self:
        if whole := [name for name, it in parts.items() if isinstance(it.layout, ObjectAxes)]:
            return cls(_of_objects(whole))
        objects, groups = [objects_of(data.table[it]) for it in parts], data.dependence.units.codes
        return cls.of(data.coding, data.X, objects, groups)

    def with_levels(self, levels: Iterable[str], indicators: Floats, data: Labelled) -> Self:
        """Also of these classes of the outcome."""
        of_rows, of_groups = (
            _rare_levels("y", tuple(levels), indicators, whose)
            for whose in (np.arange(len(indicators)), data.dependence.units.codes)
        )
        return type(self)(self.of_rows or of_rows, self.of_groups or of_groups)

    @classmethod
    def of(cls, coding: Coding, X: Floats, objects: list[Response], groups: Rows) -> Self:
        """From the coded predictors, and the objects whose layout the model keeps."""
        faults = (_faults(coding, X, objects, whose) for whose in (np.arange(len(X)), groups))
        return cls(*(next(filter(None, found), "") for found in faults))

    def refuse(self, groups_are_sites: bool = False) -> None:
        if self.of_rows:
            raise InputError(self.of_rows)
        if self.of_groups and not groups_are_sites:
            raise InputError(
                f"{self.of_groups} Each group counts as one subject. If the groups are sites or "
                "cohorts, and each row is another person, save it with ",
                Option("groups_are_sites", True),
                ".",
            )


def _faults(coding: Coding, X: Floats, objects: list[Response], subjects: Rows) -> Iterator[str]:
    if len(X) < 2 * FEWEST:
        yield _refusal(f"it was fitted to only {len(X)} rows", f"Fit it to {2 * FEWEST} or more.")
    yield _too_few(subjects)
    columns = np.split(X, np.cumsum([len(names) for names in coding.terms.values()]), axis=1)
    for name, levels, coded in zip(coding.columns, coding.levels, columns, strict=False):
        if levels:
            yield _rare_levels(
                f"predictor {name}", levels, np.c_[~coded.any(axis=1), coded], subjects
            )
        elif 0 < (count := count_unusual(coded, subjects)[0]) < FEWEST:
            yield _refusal(
                f"predictor {name} has one value in all but {count} subjects", "Drop it."
            )
    for curves in objects:
        if isinstance(curves, Curves) and (count := _rare_times(curves, subjects)):
            fault = f"{count:,} of the curves' times are those of under {FEWEST} subjects"
            yield _refusal(fault, "Interpolate the curves at common times first.")


def _rare_levels(what: str, levels: tuple, indicators: Floats, subjects: Rows) -> str:
    counts = dict(zip(levels, count_subjects(indicators, subjects), strict=True))
    rare = [f"{level} ({count})" for level, count in counts.items() if count < FEWEST]
    fault = f"in {what}, under {FEWEST} subjects have {listing(rare)}"
    return _refusal(fault, "Merge rare levels, or leave those subjects out.") if rare else ""


def _of_objects(names: Iterable[str]) -> str:
    return (
        f"A model with these objects as predictors ({listing(names)}) cannot be saved: it compares "
        f"new objects with the training subjects' own, {_WHOLE}"
    )


def _too_few(subjects: Rows) -> str:
    count = len(np.unique(subjects))
    return _refusal(f"it rests on only {count} subjects", "Add more.") if count < FEWEST else ""


def _refusal(fault: str, remedy: str) -> str:
    return f"This model cannot be saved, since the file would give subjects away: {fault}. {remedy}"


def _rare_times(curves: Curves, subjects: Rows) -> int:
    """How many times of the common grid are there because a few subjects were seen then."""
    seen = np.array([np.isin(curves.times, times) for times, _ in curves.observations()])
    counts = count_subjects(seen, subjects)
    return int(((counts > 0) & (counts < FEWEST)).sum())


def with_shared_bounds(chart: Chart, Y: Response, subjects: Rows) -> Chart:
    """Without a bound of distributions that is just the extreme value of a few subjects."""
    if not isinstance(Y, Distributions):
        return chart
    bounds = np.array(chart.bounds)
    reached = count_subjects(Y.quantiles([0, 1]) == bounds, subjects)
    usual = [
        0.0 if bounds[0] >= 0 else -np.inf,
        1.0 if bounds[0] >= 0 and bounds[1] <= 1 else np.inf,
    ]
    return replace(chart, bounds=tuple(np.where(reached < FEWEST, usual, bounds).tolist()))

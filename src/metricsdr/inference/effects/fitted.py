"""What does the response look like at chosen values of one predictor?"""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option, require_choice
from metricsdr.inference.effects.parts import band_method, by_part, parts_of
from metricsdr.inference.effects.settings import PERCENTILES, Focus, Settings, readable
from metricsdr.model.bands import CITATION, Band, simultaneous_band
from metricsdr.model.covariance import Covariance
from metricsdr.spaces.base import Response
from metricsdr.spaces.parts import Parts


@dataclass(frozen=True, repr=False, eq=False)
class FittedObjects:
    """What `fitted_objects` returns. The arrays have a row for each value, and a column a part.

    Attributes
    ----------
    predictor : str
    values : tuple
        The predictor's values or levels. For an interaction of two, a pair for each cell.
    parts : Parts
    fitted, lower, upper : array
        The mean of each part. The band covers all the means at once, 95 times in 100.
    pointwise : array
        Half of each mean's own 95% interval.
    weights : array
        The weight of each subject in each mean.
    method : str
    notes : tuple of str
    """

    predictor: str
    values: tuple[Any, ...]
    parts: Parts
    fitted: Floats
    lower: Floats
    upper: Floats
    pointwise: Floats
    weights: Floats
    response: Response
    method: str
    notes: tuple[str, ...]
    citations = (CITATION,)

    @cached_property
    def objects(self) -> Response:
        """The Fréchet means with these weights: an object of the response's kind for each value."""
        return self.response.means(self.weights)

    @property
    def names(self) -> list[str]:
        """The values as text."""
        if isinstance(self.values[0], tuple):
            return list(
                map(" × ".join, zip(*map(_as_text, zip(*self.values, strict=True)), strict=True))
            )
        return _as_text(self.values)

    def table(self) -> pd.DataFrame:
        """A row for each part, value by value."""
        table = by_part(
            self.parts, {"fitted": self.fitted, "lower": self.lower, "upper": self.upper}
        )
        values = self.names if isinstance(self.values[0], tuple) else self.values
        table.insert(0, "value", np.repeat(values, len(self.parts.labels)))
        return table

    def plot(self, ax: Any = None, part: Any = None) -> Any:
        """The fitted objects with their band, or the parts in which they differ most clearly.

        An interaction such as "arm:visit" has a line for each arm, over the visits, with 95%
        intervals. It is of one `part`: by default the first summary, or the clearest part.
        """
        from metricsdr.plots.parts import fitted_parts, lines_by_level
        from metricsdr.plots.style import title_legend

        parts, band = self.parts, np.array([self.fitted, self.lower, self.upper])
        if isinstance(self.values[0], tuple):
            clarity = np.ptp(self.fitted, axis=0) / (
                (self.upper - self.lower).mean(axis=0) + 1e-300
            )
            k = 0 if parts.units else np.nan_to_num(clarity).argmax()
            if part is not None:
                require_choice("part", part, list(parts.labels))
                k = list(parts.labels).index(part)
            levels, steps = (tuple(dict.fromkeys(it)) for it in zip(*self.values, strict=True))
            band = self.fitted[:, k] + np.outer([0, -1, 1], self.pointwise[:, k])
            band = band.reshape(3, len(levels), len(steps))
            first, _, second = self.predictor.partition(":")
            ax = lines_by_level(band, _as_text(levels), pd.Index(steps, name=second), parts, k, ax)
            return title_legend(ax, first)
        if part is not None:
            raise InputError(Option("part"), " is for an interaction. Leave it out.")
        if parts.units:  # which differ, and so cannot share an axis
            band = (band - parts.values.mean(axis=0)) / (parts.values.std(axis=0) + 1e-300)
            parts = replace(parts, unit="Standard deviations from the mean")
        ax = fitted_parts(parts, band[0], band[1], band[2], self.names, ax)
        return title_legend(ax, self.predictor)

    def __repr__(self) -> str:
        title = f"Fitted {self.response.noun} at {self.predictor} = {', '.join(self.names)}"
        table = self.table().to_string(float_format="{:.3g}".format, max_rows=10)
        return "\n".join([title, table, *self.notes])


def _as_text(values: tuple[Any, ...]) -> list[str]:
    return list(values) if isinstance(values[0], str) else readable(values)


def _settings(focus: Focus, values: Any) -> list[Settings]:
    """Of one predictor; or of two, where a number in second place has all its deciles."""
    if len(focus.columns) == 1:
        if not (own := focus.settings(values)).values:
            raise InputError(Option("values"), f" is empty. Give some values of {focus.name}.")
        return [own]
    if len(focus.columns) > 2 or values is not None:
        raise InputError(
            f"{focus.name} is an interaction. Cross two predictors, with no ", Option("values"), "."
        )
    first, second = (focus.settings(None, column) for column in focus.columns)
    if (
        not second.is_factor
        and len(deciles := focus.percentiles(focus.columns[1], PERCENTILES)) > 2
    ):
        second = Settings.of_numbers(deciles)
    return [first, second]


def fitted_objects_in(focus: Focus, noun: str | None, values: Any) -> FittedObjects:
    model, settings = focus.model, _settings(focus, values)
    changes = row_weights(focus, settings)[0]
    if (parts := parts_of(model, noun, changes)).amounts is not None and noun is None:
        # An absent taxon's log ratio would rise as the others vanish.
        parts = parts_of(model, noun := "share", changes)
    pooled = focus.pooled(lambda each: _band(each, noun, settings))
    band = _band(focus, noun, settings, pooled)
    weights = np.mean([row_weights(each, settings)[1] for each in focus.imputed], axis=0)
    # Among thousands of sparse parts, some draw fits a small level exactly, and has an endless t.
    reach = np.minimum(band.reach, band.bonferroni)
    fitted = np.where(np.isnan(reach), np.nan, band.estimates)
    return FittedObjects(
        *(
            focus.name,
            tuple(product(*(it.values for it in settings))) if settings[1:] else settings[0].values,
            parts,
            *parts.tightened(fitted, fitted - reach, fitted + reach),
        ),
        band.pointwise,
        weights,
        model.study.Y.filled_in(it) if (it := model.outcome.completion) else model.study.Y,
        band_method(focus, parts, f"Mean {model.study.Y.noun}"),
        (*model.notes, *settings[0].notes),
    )


def _mean(focus: Focus) -> Floats:
    """Each row's weight in the overall mean."""
    survey, n = focus.model.study.dependence.survey, len(focus.model.study.X)
    return (survey.weights if survey else np.ones(n))[:, None] / n


def row_weights(focus: Focus, settings: list[Settings]) -> tuple[Floats, Floats]:
    """Of each change from the overall mean, on the whitened rows; and of each mean, on the rows."""
    count = prod(len(each.values) for each in settings)
    changes = focus.weights(settings, np.c_[-np.ones(count), np.eye(count)])
    return changes, (_mean(focus) + focus.model.covariance.transposed(changes)).T


def _band(
    focus: Focus, noun: str | None, settings: list[Settings], pooled: Floats | None = None
) -> Band:
    changes, weights = row_weights(focus, settings)
    model, parts = focus.model, parts_of(focus.model, noun, changes)
    mean = _mean(focus)
    # The mean over all dates or places is far less sure, but moves every fitted object alike. So
    # the mean's error is only that of the noise and the groups.
    steps, constant = model.covariance.steps, model.covariance.whiten(np.ones_like(mean))
    error = np.linalg.norm(
        Covariance(steps[:-1] if model.design.strata.fields else steps).dual(mean)
    )
    errors = changes + constant * error / np.linalg.norm(constant)
    band = simultaneous_band(
        model,
        parts.values,
        errors,
        focus.randomisation,
        completion=parts.completion,
        combined=pooled,
    )
    return replace(band, estimates=weights @ parts.values if pooled is None else pooled[0])

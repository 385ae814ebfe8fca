"""What does the response look like at chosen values of one predictor?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, Option
from metricsdr.inference.effects.parts import band_method, by_part, parts_of
from metricsdr.inference.effects.settings import Focus, Settings, readable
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
        The predictor's values or levels.
    parts : Parts
    fitted, lower, upper : array
        The mean of each part. The band covers all the means at once, 95 times in 100.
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
        return list(self.values) if isinstance(self.values[0], str) else readable(self.values)

    def table(self) -> pd.DataFrame:
        """A row for each part, value by value."""
        table = by_part(
            self.parts, {"fitted": self.fitted, "lower": self.lower, "upper": self.upper}
        )
        table.insert(0, "value", np.repeat(self.values, len(self.parts.labels)))
        return table

    def plot(self, ax: Any = None) -> Any:
        """The fitted objects with their band, or the parts in which they differ most clearly."""
        from metricsdr.plots.parts import fitted_parts
        from metricsdr.plots.style import title_legend

        ax = fitted_parts(self.parts, self.fitted, self.lower, self.upper, self.names, ax)
        return title_legend(ax, self.predictor)

    def __repr__(self) -> str:
        title = f"Fitted {self.response.noun} at {self.predictor} = {', '.join(self.names)}"
        table = self.table().to_string(float_format="{:.3g}".format, max_rows=10)
        return "\n".join([title, table, *self.notes])


def fitted_objects_in(focus: Focus, noun: str | None, values: Any) -> FittedObjects:
    if len(focus.columns) > 1:
        raise InputError(
            f"{focus.name} is an interaction. Give one predictor, or use part_effects."
        )
    model, parts, settings = focus.model, parts_of(focus.model, noun), focus.settings(values)
    if noun is None and parts.amounts is not None:
        # An absent taxon's log ratio would rise as the others vanish.
        parts = parts_of(model, noun := "share")
    if not settings.values:
        raise InputError(Option("values"), f" is empty. Give some values of {focus.name}.")
    pooled = focus.pooled(lambda each: _band(each, noun, settings))
    band = _band(focus, noun, settings, pooled)
    weights = np.mean([_weights(each, settings)[1] for each in focus.imputed], axis=0)
    # Among thousands of sparse parts, some draw fits a small level exactly, and has an endless t.
    reach = np.minimum(band.reach, band.bonferroni)
    fitted = np.where(np.isnan(reach), np.nan, band.estimates)
    return FittedObjects(
        *(
            focus.name,
            settings.values,
            parts,
            *parts.tightened(fitted, fitted - reach, fitted + reach),
        ),
        weights,
        model.study.Y if parts.completion is None else model.study.Y.filled_in(parts.completion),
        band_method(focus, parts, f"Mean {model.study.Y.noun}"),
        (*model.notes, *settings.notes),
    )


def _mean(focus: Focus) -> Floats:
    """Each row's weight in the overall mean."""
    survey, n = focus.model.study.dependence.survey, len(focus.model.study.X)
    return (survey.weights if survey else np.ones(n))[:, None] / n


def _weights(focus: Focus, settings: Settings) -> tuple[Floats, Floats]:
    """Of each change from the overall mean, on the whitened rows; and of each mean, on the rows."""
    count = len(settings.values)
    changes = focus.weights([settings], np.c_[-np.ones(count), np.eye(count)])
    return changes, (_mean(focus) + focus.model.covariance.transposed(changes)).T


def _band(focus: Focus, noun: str | None, settings: Settings, pooled: Floats | None = None) -> Band:
    model, parts = focus.model, parts_of(focus.model, noun)
    changes, weights = _weights(focus, settings)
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

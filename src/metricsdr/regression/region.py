"""Prediction regions: a ball around each predicted object, and a band around its parts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.data.pairing import matched_response
from metricsdr.regression.base import paired_distances
from metricsdr.spaces.base import Response


@dataclass(frozen=True, eq=False, repr=False)
class Region:
    """Where each new subject's object will lie, from `MetricRegressor.predict_region`.

    Attributes
    ----------
    centre : Response
        The predictions.
    radius : ndarray of shape (n,)
        Of the ball around each, in the metric of `centre`.
    level : float
        The share of new subjects that the balls are to contain, and the bands too.
    outside : ndarray of bool
        The rows that are far outside the training data, for which the level does not hold.
    lower, upper : pandas.DataFrame or None
        A band that contains all the parts of an object at once: a row for each subject, and a
        column for each quantile, time, edge or other part. None where the space has no parts.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=70)
    >>> model = ms.MetricRegressor("linear").fit(sample.X[:60], sample.Y[:60])
    >>> region = model.predict_region(sample.X[60:])
    >>> region.contains(sample.Y[60:]).shape, region.lower.shape
    ((10,), (10, 99))
    """

    centre: Response
    radius: Floats
    level: float
    outside: np.ndarray
    ids: pd.Index | None
    lower: pd.DataFrame | None = None
    upper: pd.DataFrame | None = None
    part_noun: str | None = None

    def contains(self, Y: Any) -> np.ndarray:
        """Whether each subject's object lies in its ball.

        Parameters
        ----------
        Y : Response or array
            The objects that were observed, in the order of the rows.

        Returns
        -------
        ndarray of bool
        """
        return paired_distances(self.centre, self._matched(Y)) <= self.radius

    def band_contains(self, Y: Any) -> np.ndarray:
        """Whether all the parts of each subject's object lie in its band.

        Parameters
        ----------
        Y : Response or array
            The objects that were observed, in the order of the rows.

        Returns
        -------
        ndarray of bool
        """
        lower, upper = self._band()
        values = part_values(self.centre, self._matched(Y), self.part_noun)[1]
        return ((lower.to_numpy() <= values) & (values <= upper.to_numpy())).all(axis=1)

    def table(self) -> pd.DataFrame:
        """The radius of each subject's ball, and whether it is outside the training data."""
        return pd.DataFrame({"radius": self.radius, "outside": self.outside}, self.ids)

    def plot(self, row: int = 0, ax: Any = None) -> Any:
        """Draw one subject's prediction with its band.

        Parameters
        ----------
        row : int
            The subject's position, from 0.
        ax : matplotlib axes, optional

        Returns
        -------
        matplotlib axes
        """
        from metricsdr.plots.learned import band
        from metricsdr.plots.style import parts_of

        lower, upper = (side.to_numpy()[row] for side in self._band())
        parts = parts_of(self.centre[row], self.part_noun)
        return band(parts, lower, upper, f"{100 * self.level:g}% band", ax=ax)

    def _band(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        if self.lower is None or self.upper is None:
            raise InputError(f"These {self.centre.noun} have no parts, so there is only a ball.")
        return self.lower, self.upper

    def _matched(self, Y: Any) -> Response:
        truth = matched_response(self.table(), Y)
        if type(truth) is not type(self.centre):
            kinds = type(truth).__name__, type(self.centre).__name__
            raise InputError("Y is {}, and the predictions are {}. Give that kind.".format(*kinds))
        return truth

    def __repr__(self) -> str:
        return (
            f"Region({len(self.radius)} subjects, level={self.level:g}, median radius "
            f"{np.median(self.radius):.3g} in {self.centre.metric.name}, "
            f"{self.outside.sum()} outside the training data)"
        )


def part_values(predicted: Response, truth: Response, noun: str | None) -> list[Floats]:
    """The parts of both, in one layout; nothing where the space has none."""
    parts = predicted.joined([truth]).parts(noun) if predicted.part_nouns else None
    return [] if parts is None else np.split(parts.values, [len(predicted)])

"""The columns that describe the response: its coordinates in the metric, and its parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import descending_eigh
from metricsdr.data.sampling_noise import subsamples
from metricsdr.data.study import Study
from metricsdr.data.two_part import FEWEST, TwoPart
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.embedding import Embedding
from metricsdr.geometry.features import L2Features
from metricsdr.model import constants
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.completion import Completion
from metricsdr.spaces.parts import Parts


@dataclass(frozen=True, eq=False)
class Outcome:
    """Axes of negative eigenvalues subtract, as in PERMANOVA. `exact` keeps every axis.

    Without them, a metric that is not Euclidean would take more scatter for another mean.
    """

    study: Study
    exact: bool = False
    most_landmarks: int = constants.MOST_LANDMARKS
    versions: tuple[Response, ...] = ()  # of the response, to be averaged in place of the study's
    completion: Completion | None = None
    metrics: tuple[Metric, ...] = ()  # in which the tests look too

    def completed(self, completion: Completion) -> Self:
        return replace(self, versions=(self.study.Y.filled_in(completion),), completion=completion)

    @cached_property
    def averaged(self) -> Self:
        """Over as many subsamples as are cheap, if the response was subsampled."""
        if not self.study.notes or self.parts is None:
            return self
        count = min(constants.SUBSAMPLED_FLOATS // self.parts.values.size, constants.SUBSAMPLES)
        versions = tuple(islice(subsamples(self.study.observed, self.study.X), count))
        return replace(self, versions=versions) if len(versions) > 1 else self

    @property
    def _geometry(self) -> Geometry:
        """Only Euclidean coordinates can be averaged."""
        each = [Y.geometry for Y in self.versions or [self.study.Y]]
        points = [one.coordinates() for one in each if isinstance(one, L2Features) and each[1:]]
        return L2Features(np.mean(points, axis=0)) if len(points) == len(each) else each[0]

    @property
    def coordinates(self) -> Floats:
        """Centred, with a mean squared length of 1."""
        return self._axes[0]

    @property
    def signs(self) -> Floats:
        """With which the coordinates' squares add up."""
        return self._axes[1]

    @property
    def is_euclidean(self) -> bool:
        return bool((self.signs > 0).all())

    @property
    def _has_landmarks(self) -> bool:
        geometry = self.study.Y.geometry
        most = constants.MOST_EXACT if self.exact else self.most_landmarks
        return geometry.n > most and not Embedding(geometry).needs_no_matrix

    @property
    def notes(self) -> list[str]:
        return [
            f"The response's coordinates come from distances to {self.most_landmarks:,} landmark "
            f"subjects, in place of all {len(self.study.X):,}."
        ] * self._has_landmarks

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        geometry, n = self._geometry, len(self.study.X)
        # Landmarks at random: any rule that looked at X would tie the coordinates to it.
        landmarks = (
            self.study.dependence.sample(self.most_landmarks) if self._has_landmarks else None
        )
        embedding = Embedding(geometry, landmarks)
        points = geometry.coordinates() if self.exact and landmarks is None else None
        if points is not None and points.shape[1] < n and points.any():  # they need only turning
            points = (points - points.mean(axis=0)) / np.abs(points).max()
            values, vectors = descending_eigh(points.T @ points)
            points = points @ vectors[:, values > 1e-12 * values[0]]
            signs = np.ones(points.shape[1])
        elif self.exact and landmarks is None:
            spectrum = embedding.spectrum(n)
            real = np.abs(spectrum.values) > 1e-12 * spectrum.values[0]
            points = spectrum.vectors[:, real] * np.sqrt(np.abs(spectrum.values[real]))
            signs = np.sign(spectrum.values[real])
        else:
            # Placing subjects divides by the eigenvalues, so fewer landmarks bear fewer axes.
            most = constants.MOST_AXES * self.most_landmarks // constants.MOST_LANDMARKS
            counts = most + 1, most // 4 + 1
            points, signs = embedding.coordinates(*counts), embedding.signs(*counts)
            if not points.size:
                return np.zeros((n, 1)), np.ones(1)
            points = (points - points.mean(axis=0)) / np.abs(points).max()
            points, signs = leading_of_each_sign(points, signs, *(count - 1 for count in counts))
        return points * np.sqrt(n / (abs(squared_lengths(points) @ signs) or 1)), signs

    @cached_property
    def parts(self) -> Parts | None:
        each = [parts for Y in self.versions if (parts := Y.parts()) is not None]
        if not each:
            return self.study.Y.parts()
        values = np.mean([parts.values for parts in each], axis=0)
        return replace(each[0], values=values, completion=self.completion)

    @cached_property
    def taxa(self) -> TwoPart | None:
        if self.parts is None or self.parts.amounts is None:
            return None
        return TwoPart.of(self.parts.amounts, self.study.observed.sizes is not None, self.study.X)

    @cached_property
    def part_columns(self) -> tuple[Floats, Floats] | None:
        """What the tests see of the parts, as their effects do; and of that, taxa's presence."""
        if self.taxa is None:
            return None if self.parts is None else (self.parts.values, self.parts.values[:, :0])
        columns = self.taxa.columns(np.zeros(len(self.study.X), np.intp))
        values = columns.values[:, supported := columns.support[0] >= FEWEST]
        return values, values[:, : supported[: self.taxa.shape[1]].sum()]

    @cached_property
    def in_other_metrics(self) -> dict[str, "Outcome"]:
        Y = self.versions[0] if self.versions else self.study.Y
        return {
            metric.name: Outcome(replace(self.study, Y=Y.with_metric(metric)), self.exact)
            for metric in self.metrics
        }


def leading(axes: Floats, count: int) -> Floats:
    """The first principal axes. Weights fall to zero at the cut, so a tie there is harmless."""
    if axes.shape[1] <= count:
        return axes
    variances = (axes[:, : count + 1] ** 2).sum(axis=0) + 1e-300
    return axes[:, :count] * np.sqrt(np.maximum(1 - variances[-1] / variances[:-1], 1e-6))


def leading_of_each_sign(axes: Floats, signs: Floats, *counts: int) -> tuple[Floats, Floats]:
    sides = [leading(axes[:, signs == s], k) for s, k in zip((1, -1), counts, strict=True)]
    return np.hstack(sides), np.repeat([1.0, -1], [side.shape[1] for side in sides])


def varying_parts(values: Floats) -> Rows:
    return np.flatnonzero(np.ptp(values, axis=0) > 1e-12 * np.abs(values[0]))


def part_runs(values: Floats, chosen: Rows | None = None) -> Iterator[tuple[Rows, Floats, Floats]]:
    """The parts that vary, a few at a time: their numbers, their scales, and the scaled columns."""
    varying = varying_parts(values) if chosen is None else chosen
    for run in spans(
        len(varying), constants.FLOATS_AT_ONCE // max(len(values), 4 * constants.N_DRAWS)
    ):
        block = values[:, varying[run]]
        ranges = np.ptp(block, axis=0)
        yield varying[run], ranges, (block - block.mean(axis=0)) / ranges


def beyond_huber(residuals: Floats) -> tuple[Rows, Floats]:
    """The rows past the radius τ with Σ min(r², τ²) = τ²·log n, and what of them lies beyond it.

    The radius grows with n, so the test stays one of the mean however skewed the noise (Wang,
    Zheng, Zhou & Zhou 2021).
    """
    squares, bar = np.vecdot(residuals, residuals), np.log(len(residuals))
    clipped = np.arange(np.ceil(bar), dtype=int)
    radius = np.sqrt((np.sort(squares).cumsum()[::-1][clipped] / (bar - clipped)).min())
    rows = np.flatnonzero(np.sqrt(squares) > radius)
    return rows, residuals[rows] * (1 - radius / np.sqrt(squares[rows]))[:, None]

"""The views of a null model's residuals, in each of which a term may show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import descending_eigh, projected_off
from metricsdr.model import constants
from metricsdr.model.mixed_model import Model
from metricsdr.model.outcome import beyond_huber, leading
from metricsdr.model.part_views import part_views
from metricsdr.model.scores import Randomisation, Scores, Sums
from metricsdr.model.shape import shape_axes

Views = dict[tuple[str, str], Floats]  # by the kind of link, and by what it is sought in
SCATTER, ONE_TERM = "scatter", "one term"
RANKS = "ranks"  # a trend in them, since a skewed predictor seldom acts along a line
CHANGE = "change"  # the link of an arm with the visits, which is as likely as a trend


@dataclass(frozen=True, eq=False)
class Residuals:
    """What a null model leaves. Along the orthonormal `tested` columns, it leaves all."""

    model: Model
    tested: Floats
    radii: Floats  # the `scatter` about the whole model

    def of(self, whitened: Floats) -> Floats:
        left = self.model.regression.residuals(whitened)
        # Penalised columns are not fitted in full, so the residuals would shrink the score again.
        return left + self.tested @ (self.tested.T @ (whitened - left)) * left.any(axis=0)

    def of_columns(self, columns: Floats) -> Floats:
        return self.of(self.model.covariance.whiten(columns))

    @cached_property
    def axes(self) -> Floats:
        return self._axes_of(self.model.whitened)

    def _axes_of(self, whitened: Floats) -> Floats:
        """The principal axes of these coordinates' residuals, with wild subjects drawn in."""
        left = self.of(whitened)
        if self.model.design.linear:
            return left
        # A subject that the tested columns explain is not wild. The overall test must not look.
        wild = beyond_huber(left if self.model.is_null else projected_off(left, self.tested))
        # In a survey, drawing in would undo the largest weights.
        left = left if self.model.study.dependence.survey else self.of(whitened - wild)
        return left @ descending_eigh(left.T @ left)[1] / (left.std() or 1)

    @cached_property
    def scatter(self) -> Floats:
        return self.of_columns(self.radii)

    def trends(self, tested: list[Scores]) -> list[Views]:
        """In each metric and in the scatter; and unless linear, on the minor axes and parts."""
        outcome, whiten = self.model.outcome, self.model.covariance.whiten
        sums = {"metric": (self.axes, outcome.signs), SCATTER: (self.scatter, np.ones(1))}
        for name, other in outcome.in_other_metrics.items():
            sums[f"{name} metric"] = self._axes_of(whiten(other.coordinates)), other.signs
        on_parts: list[dict[str, Floats]] = [{}] * len(tested)
        if len(outcome.signs) > 1 and not self.model.design.linear:
            constant = whiten(np.ones((len(self.radii), 1)))[:, 0]
            # Hotelling's statistic, with a ridge.
            variances, axes, _ = shape_axes(self.axes, constant, len(outcome.signs))
            ridge = variances[2 * constants.MAJOR_AXES :][:1].sum()
            sums["minor axes"] = axes, variances[0] / (variances + ridge)
            on_parts = part_views(outcome, self.of_columns, constant, tested)
        return [
            _views("trend", scores, sums) | {("trend", view): it for view, it in more.items()}
            for scores, more in zip(tested, on_parts, strict=True)
        ]

    def shapes(self, link: str, columns: Floats, scheme: Randomisation) -> Views:
        """Along the major axes and in the scatter, of columns that are free of the null model."""
        if (sizes := squared_lengths(columns)).max(initial=0) < 1e-9:
            return {}
        # Between equal weights and the columns' own, under which only a curve's first bend counts.
        weights = columns / (sizes + 1e-9) ** 0.25
        # A bend or a product rests on few subjects, so uneven noise is hard to see, and harmful.
        scores = Scores(
            weights, self.model.regression.basis, scheme, self.model.null, link != RANKS
        )
        axes = leading(self.axes, constants.MAJOR_AXES)
        sums = {"metric": (axes, np.ones(axes.shape[1])), SCATTER: (self.scatter, np.ones(1))}
        return _views(link, scores, sums)


def _views(link: str, scores: Scores, sums: Mapping[str, tuple[Floats, Floats]]) -> Views:
    """For each view's columns and weights, the weighted sum of the columns' squared scores."""
    mixed = [scores.sums(columns)[0].mixed(weights[:, None]) for columns, weights in sums.values()]
    statistics = scores.studentised(Sums(*map(np.hstack, zip(*mixed, strict=True))))
    return {(link, view): values for view, values in zip(sums, statistics.T, strict=True)}

"""The views of a null model's residuals, in each of which a term may show."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import descending_eigh, projected_off
from metricsdr.model import constants
from metricsdr.model.mixed_model import Model
from metricsdr.model.outcome import beyond_huber, leading_of_each_sign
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

    def of(self, whitened: Floats, left: Floats | None = None) -> Floats:
        """From the regression's residuals, if they are at hand."""
        left = self.model.regression.residuals(whitened) if left is None else left
        # Penalised columns are not fitted in full, so the residuals would shrink the score again.
        taken = self.tested.T @ whitened - self.tested.T @ left
        return left + self.tested @ (taken * (squared_lengths(left) > 0))

    def of_columns(self, columns: Floats) -> Floats:
        return self.of(self.model.covariance.whiten(columns))

    @cached_property
    def axes(self) -> Floats:
        left = self.of(self.model.whitened, self.model.whitened_residuals)
        return self._axes_of(left, self.model.outcome.signs)

    @cached_property
    def _major_axes(self) -> tuple[Floats, Floats]:
        count = constants.MAJOR_AXES
        return leading_of_each_sign(self.axes, self.model.outcome.signs, count, count)

    def _axes_of(self, left: Floats, signs: Floats) -> Floats:
        """The principal axes of these residuals, with wild subjects drawn in."""
        if self.model.design.linear:
            return left
        if not self.model.study.dependence.survey:  # where it would undo the largest weights
            # A subject that the tested columns explain is not wild. The overall test must not look.
            judged = left if self.model.is_null else projected_off(left, self.tested)
            rows, excess = beyond_huber(judged)
            left = left - self.of(1.0 * (np.arange(len(left))[:, None] == rows)) @ excess
        gram = left.T @ left
        turns = [descending_eigh(gram[np.ix_(side, side)])[1] for side in (signs > 0, signs < 0)]
        return left @ (block_diag(*turns) / (np.sqrt(gram.trace() / left.size) or 1))

    @cached_property
    def scatter(self) -> Floats:
        return self.of_columns(self.radii)

    def trends(self, tested: list[Scores]) -> list[Views]:
        """In each metric and in the scatter; and unless linear, on the minor axes and parts."""
        outcome, whiten = self.model.outcome, self.model.covariance.whiten
        sums = {"metric": (self.axes, outcome.signs), SCATTER: (self.scatter, np.ones(1))}
        for name, other in outcome.in_other_metrics.items():
            left = self.of_columns(other.coordinates)
            sums[f"{name} metric"] = self._axes_of(left, other.signs), other.signs
        on_parts: list[dict[str, Floats]] = [{}] * len(tested)
        if len(outcome.signs) > 1 and not self.model.design.linear:
            constant = whiten(np.ones((len(self.radii), 1)))[:, 0]
            if outcome.is_euclidean or outcome.parts is None:  # else its parts serve more safely
                axes = self._evened_axes(constant)
                sums["minor axes"] = axes, np.ones(axes.shape[1])
            on_parts = part_views(outcome, self.of_columns, constant, tested)
        return [
            _views("trend", scores, sums) | {("trend", view): it for view, it in more.items()}
            for scores, more in zip(tested, on_parts, strict=True)
        ]

    def _evened_axes(self, constant: Floats) -> Floats:
        """For Hotelling's statistic, with a ridge."""
        count = int((self.model.outcome.signs > 0).sum())
        variances, axes, _ = shape_axes(self.axes[:, :count], constant, count)
        ridge = variances[2 * constants.MAJOR_AXES :][:1].sum()
        axes *= np.sqrt(variances[0] / (variances + ridge))
        if self.model.outcome.is_euclidean:
            return axes
        # In a curved metric, distance from the centre is itself a minor axis. It is scatter.
        sizes = np.c_[self.scatter, self.of(np.linalg.norm(axes, axis=1, keepdims=True))]
        return projected_off(axes.T, np.linalg.qr(axes.T @ sizes).Q).T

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
        sums = {"metric": self._major_axes, SCATTER: (self.scatter, np.ones(1))}
        return _views(link, scores, sums)


def _views(link: str, scores: Scores, sums: Mapping[str, tuple[Floats, Floats]]) -> Views:
    """For each view's columns and weights, the weighted sum of the columns' squared scores."""
    columns, weights = zip(*sums.values(), strict=True)
    owners = np.repeat(np.eye(len(sums)), list(map(len, weights)), axis=0)
    mixed = scores.sums(np.hstack(columns))[0].mixed(owners * np.concatenate(weights)[:, None])
    statistics = scores.studentised(Sums(*(each.astype(float) for each in mixed)))
    return {(link, view): values for view, values in zip(sums, statistics.T, strict=True)}

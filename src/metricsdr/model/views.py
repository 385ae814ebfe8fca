"""The views of a null model's residuals, in each of which a term may show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import descending_eigh, projected_off
from metricsdr.model import constants
from metricsdr.model.mixed_model import Model
from metricsdr.model.outcome import beyond_huber, leading, part_runs
from metricsdr.model.scores import Randomisation, Scores, Sums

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

    @cached_property
    def axes(self) -> Floats:
        """The principal axes of the coordinates' residuals, with wild subjects drawn in."""
        left = self.of(whitened := self.model.whitened)
        if self.model.design.linear:
            return left
        # A subject that the tested columns explain is not wild. The overall test must not look.
        wild = beyond_huber(left if self.model.is_null else projected_off(left, self.tested))
        left = self.of(whitened - wild)
        return left @ descending_eigh(left.T @ left)[1] / (left.std() or 1)

    @cached_property
    def scatter(self) -> Floats:
        return self.of(self.model.covariance.whiten(self.radii))

    def trends(self, tested: list[Scores]) -> list[Views]:
        """In the metric and in the scatter; and unless linear, on the minor axes and parts."""
        axes, signs = self.axes, self.model.outcome.signs
        mixtures = {"metric": np.r_[signs, 0], SCATTER: np.r_[0 * signs, 1]}
        has_views = len(signs) > 1 and not self.model.design.linear
        if has_views:  # Hotelling's statistic, with a ridge
            variances = squared_lengths(axes)
            ridge = variances[constants.MAJOR_AXES :][:1].sum() + 1e-9 * variances[0] + 1e-30
            mixtures["minor axes"] = np.r_[len(axes) / (variances + ridge), 0]
        columns = np.c_[axes, self.scatter]
        found = [_views("trend", scores, columns, mixtures) for scores in tested]
        parts = self.model.outcome.part_columns if has_views else None
        on_parts = [] if parts is None else self._on_parts(tested, parts)
        return [
            views | more for views, more in zip(found, on_parts or [{}] * len(found), strict=True)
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
        last = np.arange(axes.shape[1] + 1) == axes.shape[1]
        return _views(
            link, scores, np.c_[axes, self.scatter], {"metric": 1.0 * ~last, SCATTER: 1.0 * last}
        )

    def _on_parts(self, tested: list[Scores], values: Floats) -> list[Views]:
        """The sum and the largest of the parts' squared z-scores."""
        totals, largest = [], np.zeros((len(tested), self.model.null.count + 1))
        for _, _, block in part_runs(values):
            left, run = self.of(self.model.covariance.whiten(block)), []
            for k, scores in enumerate(tested):
                sums = scores.sums(left)[0]
                precisions = 1 / (sums.energies.mean(axis=0) + 1e-20)
                largest[k] = np.maximum(largest[k], (sums.squares * precisions).max(axis=1))
                run.append(sums.mixed(precisions[:, None]))
            totals.append(run)
        views = []
        for k, runs in enumerate(zip(*totals, strict=True)):
            total = Sums(*(np.sum(each, axis=0) for each in zip(*runs, strict=True)))
            dense = tested[k].studentised(total)[:, 0]
            sparse = dense * largest[k] / (total.squares[:, 0] + 1e-30)
            views.append({("trend", "all parts"): dense, ("trend", "one part"): sparse})
        return views


def _views(link: str, scores: Scores, columns: Floats, mixtures: dict[str, Floats]) -> Views:
    """A statistic for each weighted sum of the columns' squared scores."""
    weights = np.column_stack(list(mixtures.values()))
    statistics = scores.studentised(scores.sums(columns)[0].mixed(weights))
    return {(link, view): values for view, values in zip(mixtures, statistics.T, strict=True)}

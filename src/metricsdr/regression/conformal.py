"""Cross-conformal calibration (Vovk 2015) of errors that are scaled by a model of the noise."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.interpolate import make_interp_spline

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import require_share
from metricsdr.learners.choices import named_learners
from metricsdr.learners.pooling import FEWEST, count_subjects, highest, pools
from metricsdr.learners.splits import Splits
from metricsdr.learners.stack import Stack, Stacking

_NOISE_LEARNERS = ("transformed linear", "splines", "Gaussian process")
_NOISE_EFFORT = 0.4
_NOISE_AXES = 2  # noise often grows with the prediction, so its leading coordinates are inputs
_OFFSET = 0.1  # of the mean error: it keeps a near miss from weighing on the logarithm
_LEAST_SIZE = 0.5  # of that offset
_LEVELS = 1000
_LEAST_WIDTH = 0.1  # of the mean variance of the parts, for those that seldom or never vary


@dataclass(frozen=True, eq=False)
class Noise:
    """The typical size of a row's error. The stack predicts log(1 + error / unit)."""

    stack: Stack
    unit: float
    largest: float  # of those logarithms

    @classmethod
    def fit(
        cls, X: Floats, predicted: Floats, errors: Floats, splits: Splits, seed: int
    ) -> tuple[Self, Floats]:
        """And each row's size, from a fit without it. The rows are those of `splits.tested`."""
        unit = _OFFSET * float(errors.mean()) + 1e-200
        logs = np.log1p(errors / unit)
        stacking = Stacking(named_learners(_NOISE_LEARNERS), seed=seed, effort=_NOISE_EFFORT)
        inputs, among = _noise_inputs(X, predicted), splits.among_tested()
        stack, _, held_out = stacking.fit(inputs, logs[:, None], among)
        noise = cls(stack, unit, float(highest(logs, among.subjects)))
        return noise, noise._from_logs(held_out)

    def sizes(self, X: Floats, predicted: Floats) -> Floats:
        return self._from_logs(self.stack.predict(_noise_inputs(X, predicted)))

    def _from_logs(self, logs: Floats) -> Floats:
        return self.unit * np.maximum(np.expm1(np.minimum(logs[:, 0], self.largest)), _LEAST_SIZE)


def _noise_inputs(X: Floats, predicted: Floats) -> Floats:
    return np.hstack([X, predicted[:, :_NOISE_AXES]])


@dataclass(frozen=True, eq=False)
class Bounds:
    """Bounds on a new subject's score, in rising order, and the level up to which each holds.

    Every independent unit weighs the same, and so does the new one, which is taken to be worst
    (Lee, Barber & Willett 2023). With a row to each unit, those are the usual conformal ranks. The
    scores themselves are not kept: the bounds run between the means of five, linearly in
    −log(1 − level), which suits an exponential tail and is cautious for a lighter one.
    """

    values: Floats
    levels: Floats

    @classmethod
    def of(cls, scores: Floats, units: Rows, subjects: Rows) -> Self:
        order, sizes = scores.argsort(), np.bincount(units)
        ranks = (1 / sizes[units[order]]).cumsum() / (np.count_nonzero(sizes) + 1)
        rows = pools(np.arange(len(order), dtype=float), subjects[order])
        tails, means = (
            np.r_[0, it[rows].mean(axis=1)] for it in (-np.log1p(-ranks), scores[order])
        )
        levels = np.minimum(np.arange(1, _LEVELS + 1) / _LEVELS, ranks[-1])
        return cls(make_interp_spline(tails, means, k=1)(-np.log1p(-levels)), levels)

    def bound(self, level: float) -> float:
        rank = self.levels.searchsorted(level - 1e-9)
        return float(self.values[rank]) if rank < len(self.values) else np.inf


@dataclass(frozen=True, eq=False)
class Calibration:
    """`widths` are the relative widths of a band, for each part."""

    noise: Noise
    ball: Bounds
    band: Bounds | None
    widths: Floats | None

    def require_level(self, level: Any) -> None:
        if self.ball.bound(require_share("level", level, 0.9)) == np.inf:
            warnings.warn(
                f"The fit had too few independent subjects for a level above "
                f"{self.ball.levels[-1]:.3g}, so these regions are infinite.",
                stacklevel=3,
            )


def band_scores(
    errors: Floats, sizes: Floats, units: Rows, subjects: Rows
) -> tuple[Bounds, Floats]:
    """From a row of the parts' errors for each subject: its largest, in units of their widths.

    Each row is measured by the widths that the other units give, as a new subject will be.
    """
    squares, codes = (errors / sizes[:, None]) ** 2, np.unique(units, return_inverse=True)[1]
    own = np.zeros((codes.max() + 1, squares.shape[1]))
    np.add.at(own, codes, squares)
    floor = _LEAST_WIDTH * squares.mean() + 1e-300
    n_others = np.maximum(len(codes) - np.bincount(codes), 1)[:, None]
    variances = np.maximum(own.sum(axis=0) - own, 0) / n_others + floor
    scores = np.sqrt((squares / variances[codes]).max(axis=1))
    means, rare = squares.mean(axis=0), count_subjects(errors != 0, subjects) < FEWEST
    means[rare] = means[rare].sum() / max(rare.sum(), 1)  # each alone would be its few subjects'
    return Bounds.of(scores, units, subjects), np.sqrt(means + floor)

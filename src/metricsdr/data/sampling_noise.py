"""Sampling noise that differs with a sample's size or depth is no effect of the predictors.

A small sample lies further from its population than a large one, and in a particular way: its
tails are short and its rare taxa absent. No correction of the mean would do, since the tests see
spread too. So subjects are subsampled until their sizes are unrelated to the predictors. Only the
part of the sizes that the predictors explain is removed, which keeps more than rarefying all to
the smallest does. For the mean, nothing need be lost: a column's average over many subsamples has
the expectation of one, and uses all the data (Rao and Blackwell's argument).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri, ndtri
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import is_graded, standard_scores, standardised, varies
from metricsdr.geometry.order import canonical_order
from metricsdr.spaces.base import Response

# The chance that sizes unrelated to X are trimmed all the same: for one column's trend, a curve
# or interaction, a joint trend, and to one common size. A costlier step needs more evidence.
_TREND_LEVEL, _CURVE_LEVEL, _JOINT_LEVEL, _CAP_LEVEL = 0.2, 0.1, 0.05, 0.01
_RESOLUTION = 0.05  # of log size: a response's noise shows its size no more exactly than this
_MOST_CURVED, _MOST_IN_PRODUCTS = 30, 12  # columns
_MOST_SELECTED = 30
_BAR_FOR_A_BEND = 1.5
_WAVES = np.arange(1, 5)


def without_size_effects(Y: Response, X: Floats) -> Response:
    """Y with sizes that are unrelated to the coded predictors X; Y itself if they already are.

    The result has no `sizes`, so neither it nor its subsets are subsampled again.
    """
    return next(subsamples(Y, X), Y)


def subsamples(Y: Response, X: Floats) -> Iterator[Response]:
    """Endless draws of Y at sizes that are unrelated to X; none if they already are."""
    if (sizes := Y.sizes) is None:
        return
    smaller = balanced_sizes(sizes, X)
    if not (cut := smaller < sizes).any():
        return
    order = canonical_order(standard_scores(X[:, varies(X)]), Y.geometry)
    rng = np.random.default_rng(0)
    note = (
        f"The number of {Y.size_noun} differs with the predictors, and its sampling noise would "
        f"pass for an effect. So {cut.sum():,} of the {len(Y):,} {Y.noun} were subsampled at "
        f"random, from a median of {np.median(sizes[cut]):,.0f} {Y.size_noun} to "
        f"{np.median(smaller[cut]):,.0f}."
    )
    while True:
        drawn = Y[order].subsampled(smaller[order], rng)[np.argsort(order)]
        yield drawn.with_notes([*Y.notes, note, *drawn.notes[len(Y.notes) :]])


def tiny_samples(Y: Response, X: Floats) -> tuple[Rows, Floats]:
    """The rows whose sizes stay below Tukey's fence, and the most that their variance can be.

    A sample of a kth of the median size has at most k times a median one's mean squared error.
    Two samples may be left unmatched in one level, and share their bias, so that is doubled.
    """
    logs = np.zeros(len(Y)) if Y.sizes is None else np.log(balanced_sizes(Y.sizes, X))
    first, median, third = np.quantile(logs, [0.25, 0.5, 0.75])
    rows = np.flatnonzero(logs < first - 1.5 * max(third - first, _RESOLUTION))
    return rows, 2 * np.exp(median - logs[rows])


def balanced_sizes(sizes: Rows, X: Floats) -> Rows:
    """Sizes no larger than these, and unrelated to the coded predictors X.

    The smallest sample is ignored, since in a rare level it would set the size of all the others.
    """
    others, smaller = (sizes > sizes.min()) | ((sizes == sizes.min()).sum() > 1), sizes.copy()
    if len(sizes) > 1 and np.ptp(sizes[others]) and (varied := varies(X[others])).any():
        smaller[others] = _balanced(sizes[others], standard_scores(X[others][:, varied]))
    return smaller


def _balanced(sizes: Rows, Z: Floats) -> Rows:
    terms, logs = _Terms.of(Z), np.log(sizes)
    least = np.minimum(sizes, np.sort(sizes)[1])
    scaled = np.maximum(np.rint(sizes / np.exp(_excess(logs, terms.selected(logs, Z)))), least)
    alarm = _bar(_CAP_LEVEL, 2 * terms.columns.shape[1])
    if terms.relation(np.log(scaled)).max() <= alarm:
        return scaled.astype(np.intp)
    # Sizes differ in spread, or in a way that no term describes.
    related = np.maximum(terms.relation(logs), terms.relation(np.log(scaled))) > alarm
    return np.minimum(sizes, _common_cap(sizes, terms, related, alarm))


def _common_cap(sizes: Rows, terms: "_Terms", related: np.ndarray, alarm: float) -> int:
    """The highest size that raises no alarm; then lower, until the `related` terms are at chance.

    Stopping at the alarm would leave a rest that a test could see. The second step stops at a
    quarter of the cap, since anything further below it is a few failed samples.
    """
    ranks = np.geomspace(max(len(sizes) / 2, 1), 1, 2 * len(sizes).bit_length()).astype(int)
    quiet: list[int] = []
    for cap in np.unique(np.sort(sizes)[ranks])[::-1]:
        if quiet and cap < quiet[0] / 4:
            break
        scores = terms.relation(np.log(np.minimum(sizes, cap)))
        if scores.max() <= alarm:
            quiet.append(cap)
            if scores[related].max() <= 1:
                break
    return int(quiet[-1] if quiet else cap)


def _robust_fit(logs: Floats, columns: Floats) -> Floats:
    """Huber's regression, so that a few failed samples do not tilt the fit."""
    design = np.column_stack([np.ones(len(logs)), columns])
    inverse, fit, residuals = np.linalg.pinv(design), np.zeros(len(logs)), logs
    for _ in range(50):
        fit += (step := design @ (inverse @ residuals))
        residuals = _clipped(logs - fit)
        if np.abs(step).max() < 1e-4:
            break
    return fit


def _excess(logs: Floats, columns: Floats) -> Floats:
    """How far each log size must fall, for the fit on these columns to be no more than chance."""
    fit = _robust_fit(logs, columns)
    allowed = _clipped(logs - fit).var() / 4
    # The fit is cut off at a level. What stays below has the size of half a standard error, too
    # little to move a test however closely the response follows the sizes. No subject sets the
    # level alone.
    rest = np.sort(fit)[1:]
    low, high = rest[0], rest[-1]
    for _ in range(30):
        level = (low + high) / 2
        fits = len(rest) * np.minimum(rest, level).var() <= allowed
        low, high = (level, high) if fits else (low, level)
    return np.maximum(fit - low, 0)


@dataclass(frozen=True)
class _Terms:
    """Standardised functions of the predictors, and the z-score at which each counts."""

    columns: Floats
    bars: Floats
    owners: Rows  # the column of Z that each is a function of; a product has a number of its own

    @classmethod
    def of(cls, Z: Floats) -> Self:
        n, p = Z.shape
        # Beside each column, what the others leave of it: that is what its own test looks at.
        trends = np.hstack([Z, np.linalg.pinv(Z, 1e-8).T]) if 1 < p < n / 2 else Z
        first = Z[:, :_MOST_CURVED, None]
        waves = np.cos(np.pi * (rankdata(first.round(9), axis=0) - 0.5) / n * _WAVES)
        graded = np.flatnonzero(is_graded(Z[:, :_MOST_CURVED]))
        curves = np.dstack([waves, np.abs(first), first**2])[:, graded]
        slow = waves[:, :, 0] - waves[:, :, 0].mean(axis=0)
        left, right = np.triu_indices(min(p, _MOST_IN_PRODUCTS), 1)
        columns = np.hstack([trends, curves.reshape(n, -1), slow[:, left] * slow[:, right]])
        owners = [
            np.arange(trends.shape[1]) % p,
            graded.repeat(curves.shape[2]),
            p + np.arange(len(left)),
        ]
        bars = np.full(columns.shape[1], _bar(_TREND_LEVEL, max(p, 4)))
        bars[trends.shape[1] :] = _bar(_CURVE_LEVEL, max(len(bars) - trends.shape[1], 4))
        kept = (columns := standardised(columns)).any(axis=0)
        return cls(columns[:, kept], bars[kept], np.concatenate(owners)[kept])

    def selected(self, logs: Floats, Z: Floats) -> Floats:
        """The terms that predict the log sizes, by forward selection, and any joint trend in Z."""
        n, columns, left = len(logs), self.columns.copy(), _typical(logs)
        bars = self.bars
        chosen: list[int] = []
        while len(chosen) < min(_MOST_SELECTED, n // 4):
            lengths = np.linalg.norm(columns, axis=0)
            scores = np.abs(left @ columns) / np.where(lengths > 1e-6, lengths, np.inf)
            scores /= np.sqrt(left @ left / (n - len(chosen) - 1) + _RESOLUTION**2)
            if not (scores > bars).any():
                break
            chosen.append(best := int((scores * (scores > bars)).argmax()))
            if scores[best] > 2 * bars[best]:
                # The column surely matters, so a missed bend in it is worse than a needless one.
                bars = np.where(self.owners == self.owners[best], _BAR_FOR_A_BEND, bars)
            unit = columns[:, best] / lengths[best]
            left = _typical(logs - _robust_fit(logs, self.columns[:, chosen]))
            columns -= np.outer(unit, unit @ columns)
        # Many slight differences, as among a factor's levels, can add up with none standing out.
        p = Z.shape[1]
        if 1 < p < n / 2:
            trend = Z @ np.linalg.lstsq(Z, left)[0]
            if trend @ trend > chdtri(p, _JOINT_LEVEL) * (left.var() + _RESOLUTION**2):
                return np.column_stack([self.columns[:, chosen], trend])
        return self.columns[:, chosen]

    def relation(self, logs: Floats) -> Floats:
        """Each term's z-score with the sizes or their spread, without the subject who adds most."""
        typical, scores = _typical(logs), []
        for feature in (logs, typical, np.abs(typical - np.median(typical))):
            products = self.columns * (feature - feature.mean())[:, None]
            totals = products.sum(axis=0)
            most = np.where(totals > 0, products.max(axis=0), -products.min(axis=0))
            scores.append((np.abs(totals) - most) / np.sqrt(feature.var() + _RESOLUTION**2))
        return np.max(scores, axis=0) / np.sqrt(len(logs))


def _bar(level: float, n_terms: int) -> float:
    """Bonferroni's two-sided critical value."""
    return float(-ndtri(level / 2 / n_terms))


def _clipped(deviations: Floats) -> Floats:
    """Within three standard deviations, as the median deviation gives them."""
    limit = 3 * max(1.48 * float(np.median(np.abs(deviations))), _RESOLUTION)
    return deviations.clip(-limit, limit)


def _typical(values: Floats) -> Floats:
    """Centred, with outliers drawn in."""
    clipped = _clipped(values - np.median(values))
    return clipped - clipped.mean()

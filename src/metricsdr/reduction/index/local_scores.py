"""Scores for effects that are local, or lie where subjects vary little, which distances hide.

Each is a weighted sum of minor axes or of a few parts, learned from the predictors. A subject's own
weights come from the other folds, so that noise cannot pass for a link.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from metricsdr.core.arrays import Floats, Rows, evenly, rows_of_each, spans
from metricsdr.core.columns import squared_lengths, standard_scores, standardised
from metricsdr.core.linear import descending_eigh, projected_off
from metricsdr.data.dependence import Dependence
from metricsdr.model.constants import FLOATS_AT_ONCE
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.response_scores import Description, clipped
from metricsdr.spaces.base import Response


def related_rows(dependence: Dependence) -> Rows | None:
    """A label shared by rows that belong in one fold, or None for independent rows."""
    return None if dependence.independent else dependence.blocks(c.FOLDS).codes


def with_local_scores(
    description: Description, Y: Response, Z: Floats, related: Rows | None, many: bool = False
) -> Description:
    """With each further score that predicts Z in held-out rows, beyond the scores before it.

    All have their rows in one order. Among `many` predictors, a score is learned from just one.
    """
    if len(Z) > c.MOST_SEARCHED:
        rows = evenly(np.arange(len(Z)), c.MOST_SEARCHED)
        some, labels = description.take(rows), None if related is None else related[rows]
        if with_local_scores(some, Y[rows], Z[rows], labels, many) is some:
            return description
    # A subject that a resample repeats stays in one fold.
    units = pd.factorize(Y.positions if related is None else related)[0]
    if description.axes.shape[1] <= c.MAJOR_AXES or units.max() < 2:
        return description
    minor, parts = _minor_axes(description), _parts(description, Y)
    # Cross-validation uses each pair of subjects twice, which doubles the variance.
    bar = -np.sqrt(2) * ndtri(c.LOCAL_LEVELS[many] / (len(c.RIDGE_AXES) + 2))
    scores = description.scores
    dominant = scores @ descending_eigh(scores.T @ scores)[1][:, : c.DOMINANT_SCORES]
    known = np.c_[np.ones(len(Z)), dominant]
    # The parts come last, so that they enter only with what the distances do not show.
    for views, sparse in ((minor, False), (parts, True)):
        for _ in range(min(Z.shape[1], c.MOST_INDICES) if views else 0):
            folds = _Folds(Z, known, units)
            found = (_cross_fitted(view, folds, many, sparse) for view in views)
            strength, score = max(found, key=lambda pair: pair[0])
            if not strength > bar:
                break
            known = np.c_[known, score := clipped(score, c.CLIP_RADIUS)]
            description = description.extended(c.LOCAL_WEIGHT * score)
    return description


def _minor_axes(description: Description) -> list[Floats]:
    """Hotelling's views, with a ridge, as in the tests."""
    axes = description.axes - np.median(description.axes, axis=0)
    variances = clipped(axes, c.CLIP_RADIUS).var(axis=0)
    ridges = np.unique(variances.take(c.RIDGE_AXES, mode="clip"))
    return [clipped(axes / np.sqrt(variances + ridge), c.CLIP_RADIUS) for ridge in ridges]


def _parts(description: Description, Y: Response) -> list[Floats]:
    """The parts, and what the major axes leave of them."""
    if (parts := Y.parts()) is None:
        return []
    major = np.linalg.qr(clipped(description.axes, c.CLIP_RADIUS)[:, : c.MAJOR_AXES]).Q
    values = standard_scores(parts.values)
    views = values, standardised(projected_off(values, major))
    return [standardised(view.clip(-c.CLIP_RADIUS, c.CLIP_RADIUS)) for view in views]


class _Folds:
    """What a regression on `known` leaves of Z, fitted without each fold of the units in turn.

    A sum over a fold's training rows is the whole sum less that of its test rows, so all the folds
    together cost two passes over the rows.
    """

    def __init__(self, Z: Floats, known: Floats, units: Rows) -> None:
        self.Z, self.known, self.units, self.codes = Z, known, units, units % c.FOLDS
        self._tests = rows_of_each(self.codes)
        grams, crosses = (np.array(list(self._sums(known, other))) for other in (known, Z))
        self.slopes = np.linalg.pinv(grams, 1e-12) @ crosses
        squares = squared_lengths(Z) - np.array([squared_lengths(Z[rows]) for rows in self._tests])
        squares -= (self.slopes * crosses).sum(axis=1)
        self._lengths = np.sqrt(squares.max(axis=1).clip(c.NEGLIGIBLE))

    def _sums(self, left: Floats, right: Floats) -> Iterator[Floats]:
        whole = left.T @ right
        return (whole - left[rows].T @ right[rows] for rows in self._tests)

    def products(self, columns: Rows | slice, view: Floats) -> Iterator[Floats]:
        """For each fold, residualsᵀ·view in its training rows, over the longest residual."""
        sums = self._sums(np.hstack([self.known, self.Z[:, columns]]), view)
        for both, slopes, length in zip(sums, self.slopes, self._lengths, strict=True):
            yield (both[len(slopes) :] - slopes[:, columns].T @ both[: len(slopes)]) / length


def _cross_fitted(view: Floats, folds: _Folds, many: bool, sparse: bool) -> tuple[float, Floats]:
    """The z-score of the view's held-out predictions, and the score that made them."""
    directions = np.zeros((len(folds.slopes), folds.Z.shape[1]))
    weights = np.empty((len(directions), view.shape[1]))
    best = _strongest(folds, view, sparse) if many else None
    for k, products in enumerate(folds.products(slice(None) if best is None else best, view)):
        rows, columns = (slice(None), slice(None)) if best is None else ([k], best[[k]])
        directions[k, columns], weights[k] = _singular_vectors(products[rows], sparse)
    expected = folds.known @ np.einsum("fkp,fp->kf", folds.slopes, directions)
    scores = standard_scores(view @ weights.T)
    targets = standard_scores(folds.Z @ directions.T - expected)
    signs = np.copysign(1, descending_eigh(scores.T @ scores)[1][:, 0])
    held_out = np.arange(len(view)), folds.codes
    own = scores[held_out]
    terms = own * targets[held_out]
    sandwich = (np.bincount(folds.units, terms - terms.mean()) ** 2).sum()
    strength = terms.sum() / np.sqrt(max(own @ own, sandwich, 1e-300))
    return float(strength), (own * signs[folds.codes])[:, None]


def _singular_vectors(products: Floats, sparse: bool) -> tuple[Floats, Floats]:
    """The leading direction and weights. If `sparse`, few of the columns matter."""
    squares = squared_lengths(products)
    shares = np.exp(c.SPARSE_POWER * sparse * (squares - squares.max()))
    for _ in range(c.SPARSE_ROUNDS if sparse else 1):
        direction = descending_eigh(products * shares @ products.T)[1][:, 0]
        z = direction @ products
        if sparse:  # the chance that a part matters, where one is expected to
            shares = expit(c.SPARSE_POWER * z**2 - np.log(len(z)))
    return direction, z * shares


def _strongest(folds: _Folds, view: Floats, sparse: bool) -> Rows:
    """For each fold, the one predictor with the largest sum of z², or soft maximum of them."""

    def evidence(z: Floats) -> Floats:
        return (np.exp(np.minimum(c.SPARSE_POWER * z**2, 600)) if sparse else z**2).sum(axis=1)

    runs = spans(folds.Z.shape[1], FLOATS_AT_ONCE // view.shape[1])
    return np.hstack([list(map(evidence, folds.products(run, view))) for run in runs]).argmax(1)

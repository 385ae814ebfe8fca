"""Scores for effects that are local, or lie where subjects vary little, which distances hide.

Each is a weighted sum of minor axes or of a few parts, learned from the predictors. A subject's own
weights come from the other folds, so that noise cannot pass for a link.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from metricsdr.core.arrays import Floats, Rows, evenly, spans
from metricsdr.core.columns import squared_lengths, standard_scores, standardised
from metricsdr.core.linear import descending_eigh, projected_off
from metricsdr.data.dependence import Dependence
from metricsdr.model.constants import FLOATS_AT_ONCE
from metricsdr.reduction.index import constants as c
from metricsdr.reduction.index.response_scores import Description, clipped
from metricsdr.spaces.base import Response

# From training rows of the predictors and of a view: a direction, and weights on the view.
Learner = Callable[[Floats, Floats], tuple[Floats, Floats]]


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
            found = _cross_fitted(views, partial(_learn, many, sparse), Z, known, units)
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


def _cross_fitted(
    views: list[Floats], learn: Learner, Z: Floats, known: Floats, units: Rows
) -> Iterator[tuple[float, Floats]]:
    """For each view, the z-score of its held-out predictions, and the score that made them."""
    folds = units % c.FOLDS
    scores, products = np.zeros((2, len(views), folds.max() + 1, len(Z)))
    for fold in range(folds.max() + 1):
        train = folds != fold
        left = Z - known @ (np.linalg.pinv(known[train], 1e-6) @ Z[train])
        for k, view in enumerate(views):
            direction, weights = learn(left * train[:, None], view)
            scores[k, fold] = view @ weights
            products[k, fold] = left @ direction
    rows = np.arange(len(Z))
    for each, targets in zip(scores, products, strict=True):
        each, targets = standard_scores(each.T), standard_scores(targets.T)
        signs = np.copysign(1, descending_eigh(each.T @ each)[1][:, 0])
        own = each[rows, folds]
        terms = own * targets[rows, folds]
        sandwich = (np.bincount(units, terms - terms.mean()) ** 2).sum()
        strength = terms.sum() / np.sqrt(max(own @ own, sandwich, 1e-300))
        yield float(strength), (own * signs[folds])[:, None]


def _learn(many: bool, sparse: bool, Z: Floats, view: Floats) -> tuple[Floats, Floats]:
    """The leading singular vectors of Zᵀ·view. If `sparse`, few of its columns matter."""
    Z = Z / (np.sqrt(squared_lengths(Z).max()) + 1e-300)
    direction, chosen = np.zeros(Z.shape[1]), _strongest(Z, view, sparse) if many else slice(None)
    products = Z[:, chosen].T @ view
    squares = squared_lengths(products)
    shares = np.exp(c.SPARSE_POWER * sparse * (squares - squares.max()))
    for _ in range(c.SPARSE_ROUNDS if sparse else 1):
        direction[chosen] = descending_eigh(products * shares @ products.T)[1][:, 0]
        z = direction[chosen] @ products
        if sparse:  # the chance that a part matters, where one is expected to
            shares = expit(c.SPARSE_POWER * z**2 - np.log(len(z)))
    return direction, z * shares


def _strongest(Z: Floats, view: Floats, sparse: bool) -> slice:
    """The one predictor with the largest sum of z², or soft maximum of them."""
    evidence = []
    for run in spans(Z.shape[1], FLOATS_AT_ONCE // view.shape[1]):
        squares = (Z[:, run].T @ view) ** 2
        terms = np.exp(np.minimum(c.SPARSE_POWER * squares, 600)) if sparse else squares
        evidence.append(terms.sum(axis=1))
    best = int(np.concatenate(evidence).argmax())
    return slice(best, best + 1)

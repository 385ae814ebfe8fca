"""The response's variation, as Gower's matrix G = −½·J·D²·J, which is never formed."""

from functools import partial

import numpy as np

from metricsdr.core.arrays import Floats, Rows, rows_of_each, spans
from metricsdr.core.resampling import Units
from metricsdr.data.study import Study
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import Mapped
from metricsdr.geometry.embedding import Embedding

_MOST_EXACT = 6000
_LANDMARKS, _AXES = 600, 150
_ROWS_AT_ONCE = 4096


def gower_product(study: Study, Z: Floats) -> tuple[Floats, Floats, float, tuple[str, ...]]:
    """G·Z for centred Z and the diagonal of G, both over G's trace; that trace; and any note."""
    geometry, notes = study.Y.geometry, []
    unit = geometry.block(slice(1), slice(None)).max() or 1.0
    if (points := geometry.coordinates()) is not None:
        points = (points - points.mean(axis=0)) / unit
        product, diagonal = points @ (points.T @ Z), np.vecdot(points, points)
    elif geometry.n <= _MOST_EXACT:
        product, diagonal = _from_all_pairs(geometry, Z, unit)
    else:
        landmarks = study.dependence.sample(_LANDMARKS)
        product, diagonal, unit = _from_landmarks(geometry, Z, landmarks)
        notes.append(
            f"The shares come from the distances to {_LANDMARKS} landmark subjects, in place of "
            f"all {geometry.n:,}."
        )
    trace = diagonal.sum()
    return product / trace, diagonal / trace, float(trace * unit**2), tuple(notes)


def weighted_gower_product(
    study: Study, Z: Floats
) -> tuple[Floats, Floats, float, tuple[str, ...]]:
    """The same for √w·G·√w, with G centred at a survey's weighted mean. Z is orthogonal to √w."""
    if (weights := study.dependence.weights) is None:
        return gower_product(study, Z)
    roots, shift = np.sqrt(weights)[:, None], (weights - 1) / len(weights)
    both, diagonal, trace, notes = gower_product(study, np.c_[roots * Z, shift])
    product, moved = both[:, :-1], both[:, -1]
    product = roots * (product - np.average(product, 0, weights))
    diagonal = weights * (diagonal - 2 * moved + shift @ moved)
    return product / (total := diagonal.sum()), diagonal / total, trace * total, notes


def _from_all_pairs(geometry: Geometry, Z: Floats, unit: float) -> tuple[Floats, Floats]:
    squares = Mapped(geometry, partial(_squared, unit))
    sums = squares.multiply(np.column_stack([np.full(len(Z), 1 / len(Z)), Z]))
    means, product = sums[:, 0], sums[:, 1:]
    return (product.mean(axis=0) - product) / 2, means - means.mean() / 2


def _squared(unit: float, distances: Floats) -> Floats:
    return (distances / unit) ** 2


def _from_landmarks(geometry: Geometry, Z: Floats, landmarks: Rows) -> tuple[Floats, Floats, float]:
    """The landmarks' largest axes, of either sign. What they leave of a subject counts as noise."""
    spectrum = Embedding(geometry.take(landmarks)).complete
    sizes = np.abs(spectrum.values)
    kept = np.argsort(-sizes)[: min(_AXES, (sizes > 1e-9 * sizes.max()).sum())]
    placing, signs = (
        spectrum.vectors[:, kept] / np.sqrt(sizes[kept]),
        np.sign(spectrum.values[kept]),
    )
    points, diagonal, own = np.empty((len(Z), len(kept))), np.empty(len(Z)), spectrum.diagonal
    for rows in spans(len(Z), _ROWS_AT_ONCE):
        inner = own - _squared(spectrum.unit, geometry.block(rows, landmarks))
        points[rows], diagonal[rows] = inner @ placing / 2, -inner.mean(axis=1)
    rest = diagonal - points**2 @ signs
    points -= points.mean(axis=0)
    product = points @ (signs[:, None] * (points.T @ Z)) + rest[:, None] * Z
    return product - product.mean(axis=0), points**2 @ signs + rest, spectrum.unit


def variation_within(geometry: Geometry, groups: Units) -> float:
    """The sum of squares about the groups' means, from the distances among their first rows."""
    if (points := geometry.coordinates()) is not None:
        return float(((points - groups.means(points)) ** 2).sum())
    members = (
        (len(rows), rows[:_LANDMARKS]) for rows in rows_of_each(groups.codes) if len(rows) > 1
    )
    return sum(
        (n - 1) * (geometry.block(rows, rows) ** 2).sum() / (2 * len(rows) * (len(rows) - 1))
        for n, rows in members
    )

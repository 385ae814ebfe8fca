"""What the tests correlate: a few coordinates of the response, and functions of the predictors."""

from functools import partial

import numpy as np
from scipy.special import ndtr

from metricsdr.core.arrays import Floats, Rows
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import Mapped
from metricsdr.geometry.embedding import Embedding

MOST_IN_PRODUCTS = 25
_COORDINATES = 12
_MOST_EXACT = 1000
_WAVES = np.arange(1, 6)


def response_features(geometry: Geometry, order: Rows) -> tuple[Floats, tuple[str, ...]]:
    """The leading principal coordinates of the kernel exp(−d / typical d), and any note.

    The kernel is bounded, so that a few wild responses cannot hide a link among the rest.
    """
    n = geometry.n
    # Landmarks at random: any rule that looked at X would tie the features to it.
    landmarks = order[np.random.default_rng(0).permutation(n)[:_MOST_EXACT]]
    D = geometry.take(landmarks).matrix()
    apart = D[geometry.rounding() < D]
    width = 2 * float(np.median(apart)) if len(apart) else np.inf
    embedding = Embedding(Mapped(geometry, partial(_kernel_distance, width)), landmarks)
    features = embedding.coordinates(_COORDINATES + 1)
    if not features.size:
        return np.zeros((n, 1)), ()
    # Weights fall to zero at the cut, so it does not matter how a tie there is broken.
    variances = features[landmarks].var(axis=0)
    cut = variances[_COORDINATES:].sum()
    features = features[:, :_COORDINATES] * np.sqrt(1 - cut / variances[:_COORDINATES].clip(cut))
    note = (
        f"The response's coordinates come from the distances to {_MOST_EXACT:,} landmark subjects, "
        f"in place of all {n:,}."
    )
    return features - features.mean(axis=0), (note,) if n > _MOST_EXACT else ()


def _kernel_distance(width: float, distances: Floats) -> Floats:
    return np.sqrt(-2 * np.expm1(distances / -width))


def standardised(columns: Floats) -> Floats:
    """Unit variance, without the columns that do not vary."""
    scale = columns.std(axis=0)
    return (columns - columns.mean(axis=0))[:, scale > 1e-8] / scale[scale > 1e-8]


def is_graded(columns: Floats) -> np.ndarray:
    """Which columns take more than two values, so that they can bend."""
    return ((columns > columns.min(axis=0)) & (columns < columns.max(axis=0))).any(axis=0)


def waves(columns: Floats) -> Floats:
    """Smooth bounded functions of each standardised column, shape (n, columns, waves)."""
    return np.cos(np.pi * ndtr(columns)[:, :, None] * _WAVES)


def curves(columns: Floats) -> Floats:
    """The waves that bend, the slowest weighted most."""
    return (waves(columns)[:, :, 1:] / _WAVES[:-1]).reshape(len(columns), -1)


def products(left: Floats, right: Floats) -> Floats:
    """Each column of `left` times its other columns and those of `right`, with tails drawn in."""
    both = np.tanh(np.hstack([left, right])[:, :MOST_IN_PRODUCTS] / 2)
    first, second = np.triu_indices(both.shape[1], 1)
    return both[:, first[first < left.shape[1]]] * both[:, second[first < left.shape[1]]]

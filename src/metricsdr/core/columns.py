"""Small questions about the columns of a matrix, and the scales that they are put on."""

import numpy as np

from metricsdr.core.arrays import SMALLEST, Floats


def varies(columns: Floats) -> np.ndarray:
    """Which columns vary by more than rounding, whatever their units."""
    return columns.std(axis=0) > _rounding(columns)


def is_graded(columns: Floats) -> np.ndarray:
    """Which columns take more than two values, so that they can bend."""
    return ((columns > columns.min(axis=0)) & (columns < columns.max(axis=0))).any(axis=0)


def standard_scores(columns: Floats) -> Floats:
    """Of columns in any units: a concentration in mol/L is small, but no rounding error."""
    return _scaled(columns, _rounding(columns))


def standardised(columns: Floats) -> Floats:
    """Of columns of order 1, such as residuals, in which all that is tiny is rounding error."""
    return _scaled(columns, 1e-8)


def _rounding(columns: Floats) -> Floats:
    return np.maximum(1e-13 * np.abs(columns[0]), SMALLEST)


def _scaled(columns: Floats, least: Floats | float) -> Floats:
    centred = columns - columns.mean(axis=0)
    scale = np.sqrt(np.einsum("i...,i...->...", centred, centred) / len(centred))
    centred /= np.where(scale > least, scale, np.inf)
    return centred


def tail_signs(centred: Floats) -> Floats:
    """The signs that put each column's longer tail on top. An axis has no sign of its own."""
    scaled = centred / (np.abs(centred).max(axis=0) + 1e-300)
    return np.copysign(1, (scaled * scaled * scaled).sum(axis=0))


def squared_lengths(columns: Floats) -> Floats:
    return np.einsum("ij,ij->j", columns, columns)


def deviations(values: Floats, weights: Floats | None) -> Floats:
    """Each column's standard deviation in the population that any weights stand for."""
    return np.sqrt(np.average((values - np.average(values, 0, weights)) ** 2, 0, weights))

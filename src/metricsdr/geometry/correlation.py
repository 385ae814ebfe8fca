"""Distance correlation (Székely, Rizzo & Bakirov) between two geometries, in O(n) memory."""

import numpy as np

from metricsdr.geometry.base import Geometry


def distance_correlation(first: Geometry, second: Geometry) -> float:
    products, means = np.zeros((2, 2)), np.empty((2, first.n))
    for strip in first.strips():
        blocks = np.stack([geometry.block(strip, slice(None)) for geometry in (first, second)])
        flat = blocks.reshape(2, -1)
        products += flat @ flat.T
        means[:, strip] = blocks.mean(axis=2)
    grand = means.mean(axis=1)
    covariance = products / first.n**2 - 2 * means @ means.T / first.n + np.outer(grand, grand)
    if covariance[0, 1] <= 0:
        return 0.0
    return float(np.sqrt(covariance[0, 1] / np.sqrt(np.diag(covariance)).prod()))

"""exp(−tL) for a stack of Laplacians."""

from math import factorial

import numpy as np

from metricsdr.core.arrays import Floats

_LARGEST_NORM = 0.25  # at which the series to the 11th power is exact to rounding
_COEFFICIENTS = np.array([1 / factorial(k) for k in range(12)]).reshape(3, 4)


def heat_kernels(laplacians: Floats, t: float, largest_strength: float) -> Floats:
    """By a Taylor series and squaring. SciPy's expm holds the GIL, so threads cannot share it.

    The steps follow from `largest_strength`, so equal networks get exactly equal kernels.
    """
    # Less half the largest diagonal entry, the matrix has a smaller norm.
    shift = t * largest_strength / 2
    squarings = int(np.ceil(np.log2(max(3 * shift / _LARGEST_NORM, 1))))
    powers = np.empty((4, *laplacians.shape))
    powers[0] = np.eye(laplacians.shape[1])
    powers[1] = (shift * powers[0] - t * laplacians) / 2**squarings
    np.matmul(powers[1], powers[1], out=powers[2])
    np.matmul(powers[2], powers[1], out=powers[3])
    fourth = powers[2] @ powers[2]
    low, middle, high = np.tensordot(np.exp(-shift / 2**squarings) * _COEFFICIENTS, powers, axes=1)
    kernels = low + fourth @ (middle + fourth @ high)
    for _ in range(squarings):
        kernels = kernels @ kernels
    return kernels

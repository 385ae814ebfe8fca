"""exp(−tL) for a stack of Laplacians, by a Taylor series and squaring."""

from collections.abc import Iterator
from itertools import accumulate, repeat
from math import factorial

import numpy as np

from metricsdr.core.arrays import Floats

_LARGEST_NORM = 0.25  # at which the series to the 11th power is exact to rounding
_COEFFICIENTS = np.array([1 / factorial(k) for k in range(12)]).reshape(3, 4)


def heat_kernels(
    laplacians: Floats, t: float, count: int, largest_strength: float, symmetric: bool
) -> Iterator[Floats]:
    """At times t, 2t, …, count·t. SciPy's expm holds the GIL, so threads cannot share it.

    The steps follow from `largest_strength`, so equal networks get exactly equal kernels.
    """

    def squared(stack: Floats) -> Floats:
        return stack @ (stack.mT if symmetric else stack)  # NumPy does half the work for AAᵀ

    # shift·I − tL has no negative entry, and each of its rows sums to `shift`.
    squarings = int(np.ceil(np.log2(max(t * largest_strength / _LARGEST_NORM, 1))))
    shift = t * largest_strength / 2**squarings
    powers = np.empty((4, *laplacians.shape))
    powers[0] = np.eye(laplacians.shape[1])
    powers[1] = shift * powers[0] - t / 2**squarings * laplacians
    powers[2] = squared(powers[1])
    np.matmul(powers[2], powers[1], out=powers[3])
    fourth = squared(powers[2])
    low, middle, high = np.tensordot(np.exp(-shift) * _COEFFICIENTS, powers, axes=1)
    first = low + fourth @ (middle + fourth @ high)
    for _ in range(squarings):
        first = squared(first)
    return accumulate(repeat(first, count), np.matmul)

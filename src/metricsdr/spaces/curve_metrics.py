"""Distances between curves."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.citations import Citation
from metricsdr.core.compiled import kernel
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L2Features
from metricsdr.geometry.pairs import PairFunction
from metricsdr.spaces.base import Metric


@dataclass(frozen=True)
class L2(Metric):
    """√∫ (y − y′)² dt, by the trapezoid rule.

    Examples
    --------
    >>> Y = ms.Curves([[0, 0], [3, 3]], times=[0, 4], metric="l2")
    >>> print(Y.distances()[0, 1].round(3))
    6.0
    """

    name = "l2"

    def geometry(self, response: Any) -> Geometry:
        values = response.values
        return L2Features((values - values[0]) * trapezoid_scales(response.times))


def trapezoid_scales(times: Floats) -> Floats:
    """The root of each time's weight in an integral."""
    return np.sqrt(np.convolve(np.diff(times), [0.5, 0.5]))


@dataclass(frozen=True)
class Fourier(Metric):
    """√Σ|F_k − F′_k|² over the first ⌊T/2⌋ + 1 unnormalised coefficients of the values.

    With `modulus`, |F_k| stands for F_k, which ignores phase.

    Parameters
    ----------
    modulus : bool
        Whether to ignore phase.

    References
    ----------
    Agrawal, Faloutsos & Swami (1993). Efficient similarity search in sequence databases.

    Examples
    --------
    >>> Y = ms.Curves([[0, 1, 0, -1], [1, 0, -1, 0]], metric=ms.metrics.Fourier(modulus=True))
    >>> print(Y.distances()[0, 1].round(3))
    0.0
    """

    modulus: bool = False
    citations = (
        Citation(
            "Agrawal et al. 1993",
            "Agrawal, R., Faloutsos, C. & Swami, A. (1993). Efficient similarity search in "
            "sequence databases. Foundations of Data Organization and Algorithms, 69–84.",
        ),
    )

    @property
    def name(self) -> str:
        return "fourier-modulus" if self.modulus else "fourier"

    def geometry(self, response: Any) -> Geometry:
        values = response.values
        if self.modulus:
            return L2Features(np.abs(np.fft.rfft(values)))
        coefficients = np.fft.rfft(values - values[0])
        return L2Features(np.hstack([coefficients.real, coefficients.imag]))


@dataclass(frozen=True)
class Frechet(Metric):
    """The discrete Fréchet distance: the least largest gap over order-keeping matchings.

    It compares the observed values in their order; the times do not enter.

    Examples
    --------
    >>> Y = ms.Curves([[0, 5, 5, 0], [0, 0, 4, 0]], metric="frechet")
    >>> print(Y.distances()[0, 1].round(3))
    1.0
    """

    name = "frechet"
    slow = True

    def geometry(self, response: Any) -> Geometry:
        observed = [values for _, values in response.observations()]
        starts = np.cumsum([0, *map(len, observed)])
        return PairFunction(partial(_frechet, np.concatenate(observed), starts), len(observed))


@kernel()
def _frechet(values: Floats, starts: Rows, left: Rows, right: Rows) -> Floats:
    out = np.zeros(len(left))
    for pair in range(len(left)):
        a = values[starts[left[pair]] : starts[left[pair] + 1]]
        b = values[starts[right[pair]] : starts[right[pair] + 1]]
        best = np.full(len(b), np.inf)  # one row of the table, overwritten in place
        for i in range(len(a)):
            diagonal, beside = 0.0 if i == 0 else np.inf, np.inf
            for j in range(len(b)):
                above = best[j]
                beside = max(abs(a[i] - b[j]), min(min(diagonal, above), beside))
                diagonal, best[j] = above, beside
        out[pair] = best[-1]
    return out

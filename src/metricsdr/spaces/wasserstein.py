"""The Wasserstein metrics on the line."""

import re
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError
from metricsdr.geometry.base import Geometry
from metricsdr.spaces.base import Metric
from metricsdr.spaces.quantile_functions import wasserstein_geometry


@dataclass(frozen=True)
class Wasserstein(Metric):
    """W_k = (inf E‖y − y′‖ᵏ)^(1/k); on the line, (∫₀¹ |F⁻¹ − G⁻¹|ᵏ)^(1/k).

    Parameters
    ----------
    order : float
        The power k, at least 1. Higher orders weigh the tails more.

    References
    ----------
    Panaretos & Zemel (2019). Statistical aspects of Wasserstein distances.

    Examples
    --------
    >>> Y = ms.Distributions([[0, 4], [0, 1, 5]], metric=ms.metrics.Wasserstein(order=2))
    >>> print(Y.distances()[0, 1].round(3))
    1.414
    """

    order: float = 1
    citations = (
        Citation(
            "Panaretos & Zemel 2019",
            "Panaretos, V. M. & Zemel, Y. (2019). Statistical aspects of Wasserstein distances. "
            "Annual Review of Statistics and Its Application 6, 405–431.",
        ),
    )

    def __post_init__(self) -> None:
        if not isinstance(self.order, Real) or not 1 <= self.order < np.inf:
            raise InputError(f"The order is {self.order!r}; give a finite number of at least 1.")

    @property
    def name(self) -> str:
        return f"w{self.order:g}"

    @property
    def phrase(self) -> str:
        return f"the {self.order:g}-Wasserstein distance"

    def geometry(self, response: Any) -> Geometry:
        return wasserstein_geometry(response._functions, self.order)


def wasserstein_by_name(metric: Any) -> Any:
    """'wasserstein', 'w3' or 'w1.5' as a metric; anything else as it is."""
    match = isinstance(metric, str) and re.fullmatch(r"wasserstein|w(\d+\.?\d*)", metric.lower())
    return Wasserstein(float(match[1] or 1)) if match else metric

"""Distances between communities that look at more than their shares: presences and totals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metricsdr.core.citations import Citation
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.features import L2Features
from metricsdr.geometry.relative import RelativeL1, RelativePresences
from metricsdr.spaces.base import Metric


@dataclass(frozen=True)
class Jaccard(Metric):
    """Of the taxa that either community has, the share that only one of them has.

    Examples
    --------
    >>> print(ms.Compositions([[5, 1, 0], [2, 0, 2]], metric="jaccard").distances()[0, 1].round(3))
    0.667
    """

    name = "jaccard"
    phrase = "the Jaccard distance of presences"

    def geometry(self, response: Any) -> Geometry:
        return RelativePresences(np.sign(response.abundances), of_union=True)


@dataclass(frozen=True)
class Sorensen(Metric):
    """The taxa that only one community has, over the sum of the two richnesses.

    Examples
    --------
    >>> print(ms.Compositions([[5, 1, 0], [2, 0, 2]], metric="sorensen").distances()[0, 1])
    0.5
    """

    name = "sorensen"
    phrase = "the Sørensen dissimilarity of presences"

    def geometry(self, response: Any) -> Geometry:
        return RelativePresences(np.sign(response.abundances))


@dataclass(frozen=True)
class AbundanceBrayCurtis(Metric):
    """Σ|y − y′| / Σ(y + y′) on the abundances as given. Totals count, so none is subsampled.

    Examples
    --------
    >>> Y = ms.Compositions([[1, 1], [3, 3]], metric="abundance-bray-curtis")
    >>> print(Y.distances()[0, 1])
    0.5
    """

    name = "abundance-bray-curtis"
    phrase = "the Bray-Curtis dissimilarity of the abundances as given"

    def geometry(self, response: Any) -> Geometry:
        return RelativeL1(response.values)


@dataclass(frozen=True)
class RobustAitchison(Metric):
    """The Euclidean distance of log ratios centred on the taxa present. An absent taxon has 0.

    Examples
    --------
    >>> Y = ms.Compositions([[1, 1, 0], [0, 1, 4]], metric="robust-aitchison")
    >>> print(Y.distances()[0, 1].round(3))
    0.98
    """

    name = "robust-aitchison"
    phrase = "the robust Aitchison distance"
    citations = (
        Citation(
            "Martino et al. 2019",
            "Martino, C., Morton, J. T., Marotz, C. A., Thompson, L. R., Tripathi, A., Knight, R. "
            "& Zengler, K. (2019). A novel sparse compositional technique reveals microbial "
            "perturbations. mSystems 4, e00016-19.",
        ),
    )

    def geometry(self, response: Any) -> Geometry:
        present = (abundances := response.abundances) > 0
        logs = np.log(np.where(present, abundances, 1))
        return L2Features(present * (logs - logs.mean(axis=1, keepdims=True, where=present)))

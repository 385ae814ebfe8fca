"""The metrics, for when a name is not enough: `Wasserstein(order=3)`, `Diffusion(t=1.0)`."""

from metricsdr.spaces.base import Metric
from metricsdr.spaces.community_metrics import (
    AbundanceBrayCurtis,
    Jaccard,
    RobustAitchison,
    Sorensen,
)
from metricsdr.spaces.compositions import Aitchison, BrayCurtis, Hellinger
from metricsdr.spaces.covariance_metrics import AffineInvariant, Bures, Frobenius, LogEuclidean
from metricsdr.spaces.curve_metrics import L2, Fourier, Frechet
from metricsdr.spaces.directions import Geodesic
from metricsdr.spaces.network_metrics import Centrality, Diffusion, Edgewise, Laplacian
from metricsdr.spaces.point_clouds import SlicedWasserstein
from metricsdr.spaces.unifrac import UniFrac
from metricsdr.spaces.vectors import Euclidean, Mahalanobis, Manhattan
from metricsdr.spaces.wasserstein import Wasserstein

__all__ = [
    "L2",
    "AbundanceBrayCurtis",
    "AffineInvariant",
    "Aitchison",
    "BrayCurtis",
    "Bures",
    "Centrality",
    "Diffusion",
    "Edgewise",
    "Euclidean",
    "Fourier",
    "Frechet",
    "Frobenius",
    "Geodesic",
    "Hellinger",
    "Jaccard",
    "Laplacian",
    "LogEuclidean",
    "Mahalanobis",
    "Manhattan",
    "Metric",
    "RobustAitchison",
    "SlicedWasserstein",
    "Sorensen",
    "UniFrac",
    "Wasserstein",
]

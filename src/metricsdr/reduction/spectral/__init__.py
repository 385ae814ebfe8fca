"""The published estimators: the leading eigenvectors of a candidate matrix."""

from metricsdr.reduction.spectral.base import SurrogateReducer

__all__ = ["SurrogateReducer"]

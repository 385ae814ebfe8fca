"""Figures from arrays, data frames and responses. Each takes `ax=` and returns the axes."""

from metricsdr.plots.along import curves, distances, heatmap, ordination, responses, ridgelines
from metricsdr.plots.estimates import dimension, loadings
from metricsdr.plots.influence import cooks_index, leverage_residual
from metricsdr.plots.panels import clouds, matrices, networks
from metricsdr.plots.trends import fitted, summaries, trend

__all__ = [
    "clouds",
    "cooks_index",
    "curves",
    "dimension",
    "distances",
    "fitted",
    "heatmap",
    "leverage_residual",
    "loadings",
    "matrices",
    "networks",
    "ordination",
    "responses",
    "ridgelines",
    "summaries",
    "trend",
]

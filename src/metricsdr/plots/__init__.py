"""Figures from arrays, data frames and responses. Each takes `ax=` and returns the axes."""

from metricsdr.plots.along import curves, distances, heatmap, ordination, responses, ridgelines
from metricsdr.plots.edges import changed_edges
from metricsdr.plots.estimates import dimension, loadings
from metricsdr.plots.influence import cooks_index, leverage_residual
from metricsdr.plots.learned import profiles
from metricsdr.plots.panels import clouds, matrices, networks
from metricsdr.plots.trends import densities, fitted, summaries, trend

__all__ = [
    "changed_edges",
    "clouds",
    "cooks_index",
    "curves",
    "densities",
    "dimension",
    "distances",
    "fitted",
    "heatmap",
    "leverage_residual",
    "loadings",
    "matrices",
    "networks",
    "ordination",
    "profiles",
    "responses",
    "ridgelines",
    "summaries",
    "trend",
]

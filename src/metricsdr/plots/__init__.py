"""Figures from arrays, data frames and responses. Each takes `ax=` and returns the axes."""

from metricsdr.plots.estimates import dimension, loadings
from metricsdr.plots.influence import cooks_index, leverage_residual

__all__ = ["cooks_index", "dimension", "leverage_residual", "loadings"]

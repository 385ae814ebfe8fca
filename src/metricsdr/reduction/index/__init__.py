"""MetricSDR: a smooth multi-index model of the response."""

"""Metric Cook's distance and deletion diagnostics."""

"""Fréchet regression: predictions that are objects."""

"""Stability, intervals, tests and sensitivity."""

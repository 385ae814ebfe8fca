"""Errors, ids, predictors, parallelism and resampling."""

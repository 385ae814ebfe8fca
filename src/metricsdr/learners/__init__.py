"""Regressions of vectors on predictors, and their stack. Fitted ones are plain arrays."""

"""Each of very many predictors by itself, with analytic p-values."""

"""Files to predictors and responses."""

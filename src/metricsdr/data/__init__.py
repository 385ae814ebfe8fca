"""The study: coded predictors, the response, and how the subjects depend on one another."""

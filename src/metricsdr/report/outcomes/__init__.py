"""The short report of a logistic or Cox model."""

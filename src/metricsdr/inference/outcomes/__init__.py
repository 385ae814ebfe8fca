"""Labels and survival times as the outcome: logistic and Cox models."""

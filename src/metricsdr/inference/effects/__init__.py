"""How much each predictor explains, and what it does to each part of the response."""

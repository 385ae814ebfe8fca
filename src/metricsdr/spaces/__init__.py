"""The kinds of response: their containers, checks, metrics and means."""

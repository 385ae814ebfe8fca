"""Which taxa change, against those that do not."""

"""The one additive mixed model behind every test and effect; docs/model.md states it."""

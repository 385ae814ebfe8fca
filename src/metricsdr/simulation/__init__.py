"""The papers' simulation designs and tables."""

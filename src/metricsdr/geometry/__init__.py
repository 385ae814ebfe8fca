"""Distances as an operator: blocks, products and principal axes."""

"""Dimension reduction and influence diagnostics for regression whose response is an object."""

import lazy_loader

# The public names are listed once, in __init__.pyi: type checkers read it, and this loads each
# name on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"

"""Moved to metricsdr.analysis."""

import sys
from importlib import import_module

sys.modules[__name__] = import_module("metricsdr.analysis")

"""Moved to metricsdr.io.saved_distances."""

import sys
from importlib import import_module

sys.modules[__name__] = import_module("metricsdr.io.saved_distances")

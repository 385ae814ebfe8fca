"""The baselines are slow. Set METRICSDR_CACHE to a folder to compute each of their results once."""

import os

from joblib import Memory

cached = Memory(os.environ.get("METRICSDR_CACHE"), verbose=0).cache

"""The estimators by their short names."""

from collections.abc import Callable
from functools import partial

from metricsdr.core.errors import require_choice
from metricsdr.reduction.base import Reducer
from metricsdr.reduction.index.metric_sdr import MetricSDR
from metricsdr.reduction.index.sparse_sdr import SparseSDR
from metricsdr.reduction.spectral.local import SurrogateMAVE, SurrogateOPG
from metricsdr.reduction.spectral.moments import SurrogateIHT, SurrogateOLS, SurrogatePHD
from metricsdr.reduction.spectral.pairwise import WIRE, ContourRegression
from metricsdr.reduction.spectral.sliced import SurrogateDR, SurrogateSAVE, SurrogateSIR

_CANDIDATES = {
    "ols": SurrogateOLS,
    "sir": SurrogateSIR,
    "save": SurrogateSAVE,
    "dr": SurrogateDR,
    "phd": SurrogatePHD,
    "iht": SurrogateIHT,
    "opg": SurrogateOPG,
    "mave": SurrogateMAVE,
}
_SURROGATES = {"sa-": "distance", "kf-": "kernel", "": "response"}

METHODS: dict[str, Callable[..., Reducer]] = {
    "auto": MetricSDR,
    "metric-sdr": MetricSDR,
    "sparse": SparseSDR,
    **{
        prefix + name: partial(estimator, surrogate=surrogate)
        for prefix, surrogate in _SURROGATES.items()
        for name, estimator in _CANDIDATES.items()
    },
    "contour": ContourRegression,
    "wire": WIRE,
}


def named_estimator(method: str, n_components: int | str) -> Reducer:
    require_choice("The method", method.lower(), METHODS)
    return METHODS[method.lower()](n_components=n_components)

"""The kinds of response that a file can hold, and their metrics by name."""

from dataclasses import fields, replace
from typing import Any

from metricsdr.core.errors import InputError, listing, require_choice
from metricsdr.io.cells import number
from metricsdr.spaces.base import Metric
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.directions import Directions
from metricsdr.spaces.distance_matrix import DistanceMatrix
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.maps import Maps
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.outcomes import Labels, Survival
from metricsdr.spaces.vectors import Vectors

_PARTS = {"value", "part", "transposed"}
_GRID = {"value", "time", "time_format", "day_starts", "time_zone", "transposed"}
# Each kind's container, and the options of the layout that mean something for it.
KINDS: dict[str, tuple[Any, set[str]]] = {
    "vector": (Vectors, _PARTS),
    "distribution": (Distributions, _GRID | {"weight", "holds", "bins", "bin_edges", "bin_format"}),
    "network": (Networks, {"value", "edges", "edge_order", "directed", "edge_scale"}),
    "curve": (Curves, _GRID | {"from_start"}),
    "map": (Maps, _PARTS | {"positions", "adjacency", "times"}),
    "covariance": (Covariances, {"edge_order"}),
    "direction": (Directions, _PARTS),
    "composition": (Compositions, _PARTS | {"tree", "min_prevalence"}),
    "distances": (DistanceMatrix, {"value", "edges"}),
    "label": (Labels, {"value"}),
    "survival": (Survival, {"time", "value"}),
}
LAYOUT_OPTIONS = set().union(*(meaningful for _, meaningful in KINDS.values()))


def named_metric(container: Any, metric: str | Metric | None) -> str | Metric:
    """A name with parameters, such as diffusion:t=1,unit=50, as a metric."""
    if not isinstance(metric, str) or ":" not in metric:
        return container.metrics[0] if metric is None else metric
    name, _, settings = metric.lower().replace(" ", "").partition(":")
    known = {known.name: known for known in container.metrics}
    require_choice("The metric", name, known)
    numeric = [field.name for field in fields(known[name]) if field.type in (float, float | None)]
    changes = {
        key: number(text) for key, _, text in (s.partition("=") for s in settings.split(","))
    }
    if None in changes.values() or not set(changes) <= set(numeric):
        takes = listing(f"{key}=NUMBER" for key in numeric) or "no parameters"
        raise InputError(f"The metric {name} takes {takes}, not {settings!r}.")
    return replace(known[name], **changes)

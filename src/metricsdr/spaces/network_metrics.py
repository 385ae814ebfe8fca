"""Distances between networks. L = diag(row sums) − A, and the diagonal of A is zero."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError, Option, require_choice
from metricsdr.core.memory import require_memory
from metricsdr.core.threads import thread_each
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import PowerMean
from metricsdr.geometry.features import L1Features, L2Features
from metricsdr.geometry.stored import Stored
from metricsdr.spaces.base import Metric
from metricsdr.spaces.graph_statistics import CENTRALITIES, batches
from metricsdr.spaces.heat import heat_kernels
from metricsdr.spaces.layout import frobenius_features

_DIFFUSION_STEPS = 10
_HEAVIEST = 1e10  # beyond it, rounding swamps the matrix exponential


def laplacians(adjacency: Floats) -> Floats:
    out = -adjacency
    np.einsum("nii->ni", out)[:] = adjacency.sum(axis=2)
    return out


def _require_no_negative_edge(response: Any, metric: str) -> None:
    adjacency = response.values
    if adjacency.min() < 0:
        i, a, b = np.argwhere(adjacency < 0)[0]
        raise InputError(
            f"The edge {response.nodes[a]}-{response.nodes[b]} of {response.subject(i)} has weight "
            f"{adjacency[i, a, b]:g}, and {metric} needs weights of 0 or more. Set negative edges "
            "to 0, take absolute values, or use ",
            Option("metric", "laplacian"),
            " or ",
            Option("metric", "strength"),
            ".",
        )


@dataclass(frozen=True)
class Laplacian(Metric):
    """‖L₁ − L₂‖_F.

    Examples
    --------
    >>> Y = ms.Networks([[[0, 1], [1, 0]], [[0, 3], [3, 0]]], metric="laplacian")
    >>> print(Y.distances()[0, 1].round(3))
    4.0
    """

    name = "laplacian"
    phrase = "the Frobenius distance between their graph Laplacians"

    def geometry(self, response: Any) -> Geometry:
        adjacency = response.values
        symmetric = not response.directed
        features = np.empty((len(adjacency), frobenius_features(adjacency[:1], symmetric).size))

        def fill(rows: slice) -> None:
            features[rows] = frobenius_features(laplacians(adjacency[rows]), symmetric)

        thread_each(fill, batches(adjacency))
        return L2Features(features)


@dataclass(frozen=True)
class Edgewise(Metric):
    """‖A₁ − A₂‖_F. Unlike the Laplacian's, it gives the nodes' strengths no weight of their own.

    Examples
    --------
    >>> Y = ms.Networks([[[0, 1], [1, 0]], [[0, 3], [3, 0]]], metric="edgewise")
    >>> print(Y.distances()[0, 1].round(3))
    2.828
    """

    name = "edgewise"
    phrase = "the Frobenius distance between their adjacency matrices"

    def geometry(self, response: Any) -> Geometry:
        return L2Features(frobenius_features(response.values, not response.directed))


@dataclass(frozen=True)
class Diffusion(Metric):
    """‖exp(−tL₁) − exp(−tL₂)‖_F, at one `t` or the maximum over t = 0.1, 0.2, …, 1.

    Parameters
    ----------
    t : float, optional
        The one time at which to compare.
    unit : float or None
        Weights are divided by it. None takes the mean strength of a node over all the networks.

    References
    ----------
    Hammond, Gur & Johnson (2013). Graph diffusion distance.

    Examples
    --------
    >>> Y = ms.Networks([[[0, 1], [1, 0]], [[0, 3], [3, 0]]], metric=ms.metrics.Diffusion(t=1))
    >>> print(Y.distances()[0, 1].round(3))
    0.133
    """

    t: float | None = None
    unit: float | None = 1.0
    citations = (
        Citation(
            "Hammond et al. 2013",
            "Hammond, D. K., Gur, Y. & Johnson, C. R. (2013). Graph diffusion distance: a "
            "difference measure for weighted graphs based on the graph Laplacian exponential "
            "kernel. IEEE Global Conference on Signal and Information Processing, 419–422.",
        ),
    )

    def __post_init__(self) -> None:
        for name, value in (("t", self.t), ("unit", self.unit)):
            if value is not None and not (isinstance(value, Real) and 0 < value < np.inf):
                raise InputError(f"{name} is {value!r}; give a positive number, or None.")

    @property
    def name(self) -> str:
        name = "diffusion" if self.unit == 1 else "scaled-diffusion"
        return name if self.t is None else f"{name} at t = {self.t:g}"

    def fixed_on(self, response: Any) -> Metric:
        _require_no_negative_edge(response, "diffusion")
        return self if self.unit else replace(self, unit=_mean_strength(response.values) or 1.0)

    def geometry(self, response: Any) -> Geometry:
        adjacency, symmetric = response.values, not response.directed
        n_steps = _DIFFUSION_STEPS if self.t is None else 1
        duration = (self.t or 1.0) / (self.unit or 1.0)
        shape = len(adjacency), frobenius_features(adjacency[:1], symmetric).size
        # Where the distances take less memory than one time's kernels, the times are taken in turn.
        in_turn = n_steps > 1 and shape[0] <= shape[1]
        require_memory(
            2 * adjacency.size + prod(shape) if in_turn else n_steps * prod(shape),
            f"Holding the heat kernels of {len(adjacency):,} networks",
            "Use one time, with ",
            Option("metric", Diffusion(t=1)),
            ", or ",
            Option("metric", "laplacian"),
            ".",
        )
        if duration * (strongest := float(adjacency.sum(axis=2).max())) > _HEAVIEST:
            raise _too_heavy(adjacency)
        features = np.empty((1 if in_turn else n_steps, *shape))
        begun: dict[int, Iterator[Floats]] = {}

        def fill(rows: slice) -> None:
            kernels = begun.get(rows.start) or heat_kernels(
                laplacians(adjacency[rows]), duration / n_steps, n_steps, strongest, symmetric
            )
            for at_time in features:
                at_time[rows] = frobenius_features(next(kernels), symmetric)
            if in_turn:
                begun[rows.start] = kernels

        def next_times() -> Geometry:
            thread_each(fill, batches(adjacency))
            features[:] -= features[:, :16].mean(axis=1, keepdims=True)  # once, not for every tile
            return PowerMean([L2Features(one) for one in features], np.inf)

        geometry = next_times()
        if in_turn:
            later = (next_times().matrix() for _ in range(n_steps - 1))
            geometry = Stored(reduce(np.maximum, later, geometry.matrix()))
        _refuse_collapse(adjacency, geometry, duration)
        return geometry


def _mean_strength(adjacency: Floats) -> float:
    return float(adjacency.sum(axis=2).mean())


def _refuse_collapse(adjacency: Floats, geometry: Geometry, duration: float) -> None:
    """Heavy weights spread all heat at once, and leave only rounding error between the kernels."""
    left = np.arange(0, geometry.n - 1, geometry.n // 32 + 1)
    left = left[(adjacency[left] != adjacency[left + 1]).any(axis=(1, 2))]
    if len(left) == 0:
        return
    noise = 1e-13 * np.maximum(duration * adjacency[left].sum(axis=2).max(axis=1), 1)
    if np.mean(~(geometry.between(left, left + 1) > noise)) > 0.5:
        raise _too_heavy(adjacency)


def _too_heavy(adjacency: Floats) -> InputError:
    return InputError(
        "The weights are so heavy that the heat kernels are the same to rounding, and diffusion "
        "distances would be noise. Rescale the weights: divide them by the mean strength, "
        f"{_mean_strength(adjacency):.4g}, as ",
        Option("metric", "scaled-diffusion"),
        " does. Or use ",
        Option("metric", "laplacian"),
        ".",
    )


@dataclass(frozen=True)
class Centrality(Metric):
    """Σ_v |C(G₁, v) − C(G₂, v)|.

    Degree and strength count outgoing edges. The others are scaled as in NetworkX, and on a path
    an edge's length is 1 / its weight.

    Parameters
    ----------
    measure : {"degree", "strength", "closeness", "betweenness", "eigenvector"}
        The centrality C.

    References
    ----------
    Roy, Schmid & Tredan (2014). Modeling and measuring graph similarity.

    Examples
    --------
    >>> data = [[[0, 1], [1, 0]], [[0, 3], [3, 0]]]
    >>> Y = ms.Networks(data, metric=ms.metrics.Centrality("strength"))
    >>> print(Y.distances()[0, 1].round(3))
    4.0
    """

    measure: str = "degree"
    citations = (
        Citation(
            "Roy et al. 2014",
            "Roy, M., Schmid, S. & Tredan, G. (2014). Modeling and measuring graph similarity: the "
            "case for centrality distance. Proceedings of the 10th ACM International Workshop on "
            "Foundations of Mobile Computing, 47–52.",
        ),
    )

    def __post_init__(self) -> None:
        require_choice("measure", self.measure, CENTRALITIES)

    @property
    def name(self) -> str:
        return self.measure

    @property
    def phrase(self) -> str:
        return f"the {self.measure} centrality distance"

    @property
    def slow(self) -> bool:  # type: ignore[override]
        return self.measure in ("closeness", "betweenness")  # they need all shortest paths

    def geometry(self, response: Any) -> Geometry:
        if self.measure not in ("degree", "strength"):
            _require_no_negative_edge(response, self.measure)
        return L1Features(CENTRALITIES[self.measure](response.values))

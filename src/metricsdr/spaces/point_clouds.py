"""Samples of points in several dimensions."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from metricsdr.core.arrays import Floats, Rows, as_floats, require_finite
from metricsdr.core.errors import InputError, Option, import_extra, require_count
from metricsdr.core.memory import require_memory
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.combined import PowerMean
from metricsdr.geometry.pairs import PairFunction
from metricsdr.spaces import quantile_functions
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.labels import by_column
from metricsdr.spaces.layout import boxed, each_subject
from metricsdr.spaces.vectors import MOST_SUMMARIES
from metricsdr.spaces.wasserstein import Wasserstein, wasserstein_by_name


@dataclass(frozen=True)
class SlicedWasserstein(Metric):
    """(mean over directions θ of W_k(θᵀy, θᵀy′)ᵏ)^(1/k).

    Parameters
    ----------
    order : float
        The power k, at least 1.
    n_directions : int
        The number of directions θ.
    random_state : int
        The seed of the directions, in three dimensions or more.

    Examples
    --------
    >>> Y = ms.PointClouds([[[0, 0]], [[3, 4]]], metric=ms.metrics.SlicedWasserstein(order=2))
    >>> print(Y.distances()[0, 1].round(3))
    3.536
    """

    order: float = 1
    n_directions: int = 60
    random_state: int = 0
    name = "sliced-wasserstein"

    def __post_init__(self) -> None:
        Wasserstein(self.order)
        require_count("n_directions", self.n_directions)

    def directions(self, q: int) -> Floats:
        """Unit rows: evenly spaced in the plane, and random orthonormal frames beyond it."""
        if q == 1:
            return np.ones((1, 1))
        if q == 2:
            angles = np.linspace(0, np.pi, self.n_directions, endpoint=False)
            return np.column_stack([np.cos(angles), np.sin(angles)])
        rng = np.random.default_rng(self.random_state)
        shape = (-(-self.n_directions // q), q, min(q, self.n_directions))
        return np.vstack(list(np.linalg.qr(rng.normal(size=shape)).Q.mT))[: self.n_directions]

    def geometry(self, response: "PointClouds") -> Geometry:
        clouds = response.values
        points, ends = np.concatenate(clouds), np.cumsum([len(cloud) for cloud in clouds])[:-1]
        directions = self.directions(points.shape[1])
        require_memory(
            2 * len(points) * len(directions),
            f"Projecting {len(points):,} points on {len(directions)} directions",
            "Use fewer points, or fewer directions, as in ",
            Option("metric", SlicedWasserstein(n_directions=10)),
            ".",
        )
        points = points - points[0]
        lines = (np.split(np.einsum("ij,j->i", points, theta), ends) for theta in directions)
        samples = (quantile_functions.from_samples(line, None) for line in lines)
        parts = [quantile_functions.wasserstein_geometry(one, self.order) for one in samples]
        return PowerMean(parts, self.order)


class Transport(Wasserstein):
    """The Wasserstein distance between point clouds, by exact optimal transport."""

    slow = True

    def geometry(self, response: "PointClouds") -> Geometry:
        import_extra("ot", "transport", package="pot")
        most = max(map(len, response.values))
        require_memory(
            10 * most**2,
            f"Exact transport of {most:,} points",
            "Use ",
            Option("metric", "sliced-wasserstein"),
            ".",
        )
        return PairFunction(partial(_transport, response.values, self.order), len(response))


class PointClouds(Response):
    """A sample of points in several dimensions for each subject.

    Parameters
    ----------
    data : sequence or dict of arrays of shape (m, q)
        The number of points m may differ between subjects.
    metric : str or Metric
        "sliced-wasserstein", or exact transport: "wasserstein", "w2" and so on.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Examples
    --------
    >>> ms.PointClouds([[[0, 0], [1, 1]], [[3, 4]]])
    PointClouds(2 subjects, metric='sliced-wasserstein')
    """

    metrics = (SlicedWasserstein(), Transport())
    noun = "point clouds"
    picture = "clouds"
    size_noun = "points"

    def __init__(
        self, data: Any, *, metric: str | Metric = "sliced-wasserstein", ids: Any = None
    ) -> None:
        data = self._identify(data, ids)
        matched = each_subject(by_column(data, self.subject)[0])
        clouds = [as_floats(cloud, "the points").copy() for cloud in matched]
        for i, cloud in enumerate(clouds):
            if cloud.ndim != 2 or cloud.size == 0 or cloud.shape[1] != clouds[0].shape[1]:
                raise InputError(
                    f"The points of {self.subject(i)} have shape {cloud.shape}. Give each subject "
                    "an (m, q) array with at least one point, and the same q for all."
                )
            require_finite(
                cloud, lambda j, k, i=i: f"Coordinate {k}, point {j} of {self.subject(i)}"
            )
        self._sizes = np.array(list(map(len, clouds)))
        self._store(boxed(clouds), metric)

    def _subsampled(self, sizes: Rows, rng: np.random.Generator) -> Self:
        in_order = (cloud[np.lexsort(cloud.T)] for cloud in self.values)
        drawn = [rng.permutation(cloud)[:size] for cloud, size in zip(in_order, sizes, strict=True)]
        return self._like(boxed(drawn), metric=self.metric)

    def _resolve(self, metric: Any) -> Metric:
        metric = wasserstein_by_name(metric)
        return super()._resolve(Transport(metric.order) if type(metric) is Wasserstein else metric)

    def _summaries(self) -> dict[str, Floats]:
        centres = np.array([cloud.mean(axis=0) for cloud in self.values]).T[: MOST_SUMMARIES - 1]
        means = {f"Mean of coordinate {j}": row for j, row in enumerate(centres)}
        return means | {"Spread": np.sqrt([cloud.var(axis=0).sum() for cloud in self.values])}


def _transport(clouds: np.ndarray, order: float, left: Rows, right: Rows) -> Floats:
    pairs = zip(clouds[left], clouds[right], strict=True)
    return np.array([_least_cost(cdist(first, second), order) for first, second in pairs])


def _least_cost(distances: Floats, order: float) -> float:
    """The solvers resolve costs only relative to the largest, so needless large ones are capped."""
    cap = distances.max()
    while cap > 0:
        used, masses = _best_plan((np.minimum(distances, cap) / cap) ** order)
        if (farthest := distances[used].max()) == 0:
            break
        total = farthest * (masses @ (distances[used] / farthest) ** order) ** (1 / order)
        # A best plan moves at least 1 / size along a route, so it uses none longer than this.
        longest = total * (2 * distances.size) ** (1 / order)
        if longest > cap * 1e-3 ** (1 / order):
            return total
        cap = longest
    return 0.0


def _best_plan(cost: Floats) -> tuple[Any, Floats]:
    """The routes that it uses, and the mass on each."""
    import ot

    rows, cols = cost.shape
    if rows == cols:  # the best plan is a matching, which is faster to find
        return linear_sum_assignment(cost), np.full(rows, 1 / rows)
    # Whole masses leave no rounding error to send along a dear route. POT's default of 100,000
    # iterations stops short of the optimum on large clouds.
    plan = ot.emd(np.full(rows, float(cols)), np.full(cols, float(rows)), cost, 2**31 - 1)
    return (used := np.nonzero(plan)), plan[used] / cost.size

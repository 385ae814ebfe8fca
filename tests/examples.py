"""A small simulated response of every kind, under every metric."""

import numpy as np
from scipy.spatial.distance import pdist

import metricsdr as ms


def absolute_difference(a, b):
    return abs(a["level"] - b["level"])


def _networks(rng, u, directed=False, k=7):
    edges = rng.random((len(u), k, k)) < 1 / (1 + np.exp(-u[:, None, None]))
    weights = edges * rng.uniform(0.5, 1.5, edges.shape)
    return weights if directed else np.triu(weights, 1) + np.triu(weights, 1).mT


def _covariances(rng, u):
    factors = rng.normal(size=(len(u), 3, 12))
    factors[:, 0] *= np.exp(u[:, None] / 2)
    return factors @ factors.mT


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _ragged(rng, u, draw):
    return [draw(level, rng.integers(8, 20)) for level in u]


def _ragged_curves(rng, u):
    times = [np.sort(rng.choice(30, rng.integers(8, 20), replace=False)) / 5 for _ in u]
    values = [rng.normal(np.sin(t) + level, 0.1) for t, level in zip(times, u, strict=True)]
    return ms.Curves(values, times=times)


KINDS = {
    "scalar": lambda rng, u: ms.Vectors(u + rng.normal(0, 0.3, len(u))),
    "vectors": lambda rng, u: ms.Vectors(u[:, None] * [2, 1, 0] + rng.normal(size=(len(u), 3))),
    "samples": lambda rng, u: ms.Distributions(u[:, None] + rng.normal(size=(len(u), 15))),
    "ragged": lambda rng, u: ms.Distributions(_ragged(rng, u, lambda a, m: rng.normal(a, 1, m))),
    "counts": lambda rng, u: ms.Distributions(_ragged(rng, u, lambda a, m: rng.poisson(2**a, m))),
    "histograms": lambda rng, u: ms.Distributions.from_histograms(
        rng.gamma(20 * np.exp(u[:, None] * [-0.5, 0, 0.2, 0.5])), [0, 1, 3, 4, 8]
    ),
    "clouds": lambda rng, u: ms.PointClouds(_ragged(rng, u, lambda a, m: rng.normal(a, 1, (m, 2)))),
    "networks": lambda rng, u: ms.Networks(_networks(rng, u)),
    "digraphs": lambda rng, u: ms.Networks(_networks(rng, u, directed=True)),
    "curves": lambda rng, u: ms.Curves(np.sin(np.arange(12) + u[:, None] / 2) + u[:, None]),
    "ragged-curves": _ragged_curves,
    "maps": lambda rng, u: ms.Maps(
        u[:, None, None] * [[2], [1], [0]] + rng.normal(size=(len(u), 3, 4)), positions=[0, 1, 3]
    ),
    "covariances": lambda rng, u: ms.Covariances(_covariances(rng, u)),
    "directions": lambda rng, u: ms.Directions(
        _unit(u[:, None] * [1, 0, 0] + rng.normal([0, 3, 0], 0.3, (len(u), 3)))
    ),
    "compositions": lambda rng, u: ms.Compositions(rng.gamma(9 * np.exp(u[:, None] * [1, 0, 0]))),
    "matrix": lambda rng, u: ms.DistanceMatrix(
        pdist(rng.normal(u, 0.3, (3, len(u))).T, "cityblock")
    ),
    "objects": lambda rng, u: ms.Objects(
        [{"level": level} for level in rng.normal(u, 0.3)], metric=absolute_difference
    ),
}


def example(kind, n=40, p=3, seed=0):
    """Predictors, and a response that depends on the first of them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, KINDS[kind](rng, X[:, 0])


_MORE_METRICS = {
    ms.Distributions: [ms.metrics.Wasserstein(3)],
    ms.PointClouds: [ms.metrics.Wasserstein(2), ms.metrics.SlicedWasserstein(order=2)],
    ms.Networks: [ms.metrics.Diffusion(t=0.5)],
}


def _metrics(response):
    return [*(response.metrics or [response.metric]), *_MORE_METRICS.get(type(response), [])]


EVERY_METRIC = [(kind, metric) for kind in KINDS for metric in _metrics(example(kind, n=5)[1])]

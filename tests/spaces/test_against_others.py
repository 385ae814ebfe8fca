"""Each metric against an independent implementation, or its definition written naively."""

from functools import cache

import networkx as nx
import numpy as np
import ot
import pyriemann.geometry.distance as riemann_distance
import pyriemann.geometry.mean as riemann_mean
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import expm
from scipy.optimize import nnls
from scipy.spatial import distance
from scipy.stats import rv_histogram, wasserstein_distance

import metricsdr as ms
from metricsdr.spaces.heat import heat_kernels
from tests.examples import example


def assert_matches(Y, items, function, rtol=1e-10):
    expected = [function(a, b) for i, a in enumerate(items) for b in items[i + 1 :]]
    assert_allclose(distance.squareform(Y.distances()), expected, rtol=rtol, atol=1e-13)


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("mahalanobis", "mahalanobis")],
)
def test_vectors(ours, scipys, rng):
    values = rng.normal(size=(600, 7)) @ rng.normal(size=(7, 7))
    D = ms.Vectors(values, metric=ours).distances()
    assert_allclose(distance.squareform(D), distance.pdist(values, scipys), rtol=1e-9)


def test_wasserstein_against_r(reference):
    for name in ("w1", "w2"):
        D = ms.Distributions(reference.samples, metric=name).distances()
        assert_allclose(D[0], reference.subjects[f"{name}_to_s01"], atol=1e-12, rtol=0)


@pytest.mark.parametrize("order", [1, 1.5, 2, 3])
@pytest.mark.parametrize("few_values", [False, True])
def test_weighted_unequal_samples(order, few_values, rng):
    sizes = rng.integers(1, 12, 30)
    samples = [rng.integers(5, size=m) * 1.5 if few_values else rng.normal(size=m) for m in sizes]
    weights = [rng.dirichlet(np.ones(m)) for m in sizes]
    Y = ms.Distributions(samples, weights=weights, metric=f"w{order}")
    items = list(zip(samples, weights, strict=True))
    assert_matches(
        Y, items, lambda a, b: ot.wasserstein_1d(a[0], b[0], a[1], b[1], order) ** (1 / order), 1e-7
    )
    assert_matches(ms.Distributions(samples), samples, wasserstein_distance)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_histograms_spread_mass_within_bins(order, rng):
    masses, edges = rng.random((5, 4)), np.sort(rng.normal(size=(5, 5)), axis=1)
    levels = (np.arange(100_000) + 0.5) / 100_000
    quantiles = [
        rv_histogram(h, density=False).ppf(levels) for h in zip(masses, edges, strict=True)
    ]
    Y = ms.Distributions.from_histograms(masses, edges, metric=f"w{order}")
    assert_matches(Y, quantiles, lambda a, b: np.mean(abs(a - b) ** order) ** (1 / order), 1e-6)
    assert_allclose(Y.quantiles(levels[::999]), np.array(quantiles)[:, ::999], atol=1e-12)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("q", [2, 4])
def test_point_clouds(order, q, rng):
    clouds = [rng.normal(size=(m, q)) for m in (5, 9, 9, 14)]
    sliced = ms.metrics.SlicedWasserstein(order)
    options = {"p": order, "projections": sliced.directions(q).T}
    Y = ms.PointClouds(clouds, metric=sliced)
    assert_allclose(np.linalg.norm(options["projections"], axis=0), 1)
    assert_matches(Y, clouds, lambda a, b: ot.sliced_wasserstein_distance(a, b, **options))
    exact = Y.with_metric(f"w{order}")
    assert_matches(
        exact, clouds, lambda a, b: ot.emd2([], [], distance.cdist(a, b) ** order) ** (1 / order)
    )


def _laplacian(A):
    return np.diag(A.sum(axis=1)) - A


def _heat(a, b, t):
    return np.linalg.norm(expm(-t * _laplacian(a)) - expm(-t * _laplacian(b)))


@pytest.mark.parametrize("kind", ["networks", "digraphs"])
@pytest.mark.parametrize("nodes", [slice(None), slice(2)], ids=["times in turn", "all at once"])
def test_laplacian_and_diffusion(kind, nodes):
    Y = example(kind, 8)[1]
    Y = ms.Networks(Y.values[:, nodes, nodes], directed=Y.directed)
    A = Y.values
    assert_matches(Y, A, lambda a, b: np.linalg.norm(_laplacian(a) - _laplacian(b)))
    assert_matches(Y.with_metric(ms.metrics.Diffusion(t=1.0)), A, lambda a, b: _heat(a, b, 1))
    for name, unit in (("diffusion", 1), ("scaled-diffusion", A.sum(axis=2).mean())):
        times = np.arange(1, 11) / 10 / unit
        assert_matches(
            Y.with_metric(name), A, lambda a, b, ts=times: max(_heat(a, b, t) for t in ts)
        )


@pytest.mark.parametrize("kind", ["networks", "digraphs"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("measure", "centrality"),
    [
        ("degree", lambda G: dict(G.out_degree)),
        ("strength", lambda G: dict(G.out_degree(weight="weight"))),
        ("closeness", lambda G: nx.closeness_centrality(G, distance="length")),
        ("betweenness", lambda G: nx.betweenness_centrality(G, weight="length")),
        ("eigenvector", lambda G: nx.eigenvector_centrality(G, 9999, 1e-12, weight="weight")),
    ],
)
def test_centralities(kind, weighted, measure, centrality):
    A = example(kind, 8)[1].values
    if measure == "eigenvector" and kind == "digraphs":  # NetworkX needs a cycle to converge
        A = np.maximum(A, np.roll(np.eye(7), 1, axis=0))
    A = A if weighted else A > 0
    scores = []
    for matrix in A:
        G = nx.from_numpy_array(matrix * 1.0, create_using=nx.DiGraph)
        nx.set_edge_attributes(G, {(a, b): 1 / w for a, b, w in G.edges(data="weight")}, "length")
        scores.append(list(centrality(G).values()))
    assert_matches(ms.Networks(A, metric=measure), scores, distance.cityblock, 1e-6)


@pytest.mark.parametrize("kind", ["networks", "digraphs"])
def test_a_network_mean_is_the_nearest_valid_network(kind):
    Y, weights = example(kind, 6)[1], np.array([[2, -1.5, 1, -1, 0.2, 0.3]])
    target = np.tensordot(weights[0], Y.values, axes=1)
    assert target.min() < 0
    edges = np.eye(49).reshape(-1, 7, 7)
    design = np.array([_laplacian(e if Y.directed else e + e.T).ravel() for e in edges]).T
    best = design @ nnls(design, _laplacian(target).ravel())[0]
    assert_allclose(_laplacian(Y.means(weights).values[0]).ravel(), best, atol=1e-9)


def _discrete_frechet(a, b):
    @cache
    def best(i, j):
        before = [best(*at) for at in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if min(at) >= 0]
        return max(abs(a[i] - b[j]), min(before, default=0))

    return best(len(a) - 1, len(b) - 1)


@pytest.mark.parametrize("T", [8, 9])
def test_curves(T, rng):
    values, times = rng.normal(size=(5, T)), np.sort(rng.random(T))
    Y = ms.Curves(values, times=times)
    F = values @ np.exp(-2j * np.pi * np.outer(np.arange(T), np.arange(T // 2 + 1)) / T)
    assert_matches(Y, values, lambda a, b: np.trapezoid((a - b) ** 2, times) ** 0.5)
    assert_matches(Y.with_metric("fourier"), F, lambda a, b: np.linalg.norm(a - b))
    assert_matches(Y.with_metric("fourier-modulus"), abs(F), distance.euclidean)
    assert_matches(Y.with_metric("frechet"), values, _discrete_frechet)


def test_frechet_uses_each_curves_own_points(rng):
    curves = [rng.normal(size=m) for m in (3, 7, 12)]
    Y = ms.Curves(curves, times=[np.sort(rng.random(len(c))) for c in curves], metric="frechet")
    assert_matches(Y, curves, _discrete_frechet)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("log-euclidean", "logeuclid"),
        ("affine-invariant", "riemann"),
        ("bures", "wasserstein"),
        ("frobenius", "euclid"),
    ],
)
def test_covariances(ours, theirs, rng):
    Y, weights = example("covariances", 8)[1].with_metric(ours), rng.dirichlet(np.ones(8))
    assert_matches(Y, Y.values, getattr(riemann_distance, f"distance_{theirs}"), 1e-9)
    mean = getattr(riemann_mean, f"mean_{theirs}")(Y.values, sample_weight=weights)
    assert_allclose(Y.means(weights[None]).values[0], mean, atol=1e-5 * mean.max())


def test_directions():
    Y = example("directions")[1]
    assert_matches(Y, Y.values, lambda a, b: np.arccos(a @ b), 1e-9)


def test_compositions():
    Y = example("compositions")[1]
    shares = Y.values / Y.values.sum(axis=1, keepdims=True)
    assert_matches(Y, shares, lambda a, b: np.sqrt(1 - np.sqrt(a * b).sum()), 1e-8)
    assert_matches(Y.with_metric("bray-curtis"), shares, distance.braycurtis)
    assert_matches(Y.with_metric("aitchison"), shares, lambda a, b: np.log(a / b).std() * 3**0.5)


@pytest.mark.parametrize("kind", ["networks", "digraphs"])
@pytest.mark.parametrize("t", [1e-6, 0.01, 1, 300])
def test_heat_kernels(kind, t):
    A = example(kind, 8)[1].values
    L = np.array([_laplacian(a) for a in A])
    kernels = heat_kernels(L, t, 10, A.sum(axis=2).max(), symmetric=kind == "networks")
    for k, kernel in enumerate(kernels, 1):
        assert_allclose(kernel, expm(-k * t * L), atol=3e-15 * k * max(10 * t, 1), rtol=0)

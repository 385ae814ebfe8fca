"""Each fast path against a naive one, at sizes that take it."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import metricsdr as ms
from metricsdr.geometry.correlation import distance_correlation
from metricsdr.geometry.features import L1Features, L2Features
from metricsdr.geometry.order import canonical_order
from metricsdr.geometry.singular_values import squared_singular_values


@pytest.mark.parametrize("columns", [1, 10, 150])
@pytest.mark.parametrize(
    ("geometry", "metric"), [(L1Features, "cityblock"), (L2Features, "euclidean")]
)
def test_products(geometry, metric, columns, rng):
    features, V = 1e9 + rng.normal(size=(700, 19)).round(1), rng.normal(size=(700, columns))
    expected = 0.5 * cdist(features, features, metric) @ V
    with threadpool_limits(2):
        product = geometry(features, 0.5).multiply(V)
    assert_allclose(product, expected, atol=1e-12 * abs(expected).max())
    with threadpool_limits(1):
        assert_array_equal(geometry(features, 0.5).multiply(V), product)


def test_counts_of_unequal_size_take_the_linear_path(rng):
    assert ms.Distributions([rng.poisson(5, m) for m in range(5, 50)]).geometry.linear_time


def test_distance_correlation(rng):
    x = rng.normal(size=(50, 2))
    y = x[:, :1] ** 2 + rng.normal(size=(50, 1))
    J = np.eye(50) - 1 / 50
    A, B = J @ cdist(x, x) @ J, J @ cdist(y, y) @ J
    expected = np.sqrt((A * B).sum() / np.linalg.norm(A) / np.linalg.norm(B))
    assert distance_correlation(L2Features(x), L1Features(y)) == pytest.approx(expected)


def test_the_canonical_order_breaks_ties_in_leverage(rng):
    Z, y = np.tile([[1.0, 1], [1, -1], [-1, 1], [-1, -1]], (30, 1)), rng.poisson(2, (120, 1)) * 1.0
    rows = np.hstack([Z, y])
    shuffled = rng.permutation(rows)
    ordered = [r[canonical_order(r[:, :2], L1Features(r[:, 2:]))] for r in (rows, shuffled)]
    assert_array_equal(*ordered)


def peak_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("metric", ["w1", "w2"])
def test_a_fit_builds_no_square_matrix(metric, rng):
    X, Y = rng.normal(size=(5000, 3)), ms.Distributions(rng.normal(size=(5000, 8)), metric=metric)
    with threadpool_limits(2):
        assert peak_memory(lambda: ms.SurrogateOLS().fit(X, Y))[1] < 5000**2 * 8 / 4


def test_a_memory_mapped_matrix_is_not_copied(tmp_path, rng):
    X = rng.normal(size=(4000, 2))
    np.save(tmp_path / "D.npy", cdist(X[:, :1], X[:, :1]))
    D = np.load(tmp_path / "D.npy", mmap_mode="r")
    model, peak = peak_memory(lambda: ms.SurrogateOLS().fit(X, ms.DistanceMatrix(D)))
    assert peak < D.nbytes / 4
    assert_allclose(model.components_, ms.SurrogateOLS().fit(X, X[:, 0]).components_)


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(ms.InputError, match=r"needs 8,000\.0 GB.*SurrogateOLS"):
        ms.Vectors(np.arange(1e6)).distances()


@pytest.mark.parametrize("k", [1, 2, 9, 24, 25])
def test_singular_values(k, rng):
    matrices = rng.normal(size=(70, k, k)) * np.logspace(-40, 40, 70)[:, None, None]
    matrices[1] *= np.logspace(0, -7, k)
    matrices[2, 0], matrices[3], matrices[4] = matrices[2, -1], np.eye(k), 0
    expected = np.linalg.svdvals(matrices)
    found = np.sort(np.sqrt(squared_singular_values(matrices)))[:, ::-1]
    assert (abs(found - expected) <= 1e-12 * expected[:, :1]).all()

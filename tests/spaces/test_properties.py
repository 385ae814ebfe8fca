"""One suite of properties, run over every metric."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms
from tests.examples import EVERY_METRIC, example

N = 24


@pytest.fixture(scope="module", params=EVERY_METRIC, ids=lambda case: f"{case[0]}-{case[1].name}")
def Y(request):
    kind, metric = request.param
    return example(kind, N)[1].with_metric(metric)


def test_it_is_a_metric(Y):
    D = Y.distances()
    assert D.shape == (N, N)
    assert_array_equal(D, D.T)
    assert_array_equal(D.diagonal(), 0)
    assert D.min() >= 0
    assert np.median(D) > 0
    assert (D[:, None, :] <= D[:, :, None] + D[None] + 1e-12 * D.max()).all()


def test_subsets_keep_their_distances(Y):
    rows = np.array([5, 1, 1, 20, 7])
    subset = Y[rows, ...]
    assert type(subset) is type(Y)
    assert subset.shape == (5,)
    assert_allclose(subset.distances(), Y.distances()[np.ix_(rows, rows)], rtol=1e-11)
    assert_allclose(subset[[4, 0]].distances()[0, 1], Y.distances()[7, 5], rtol=1e-11)


def test_equal_objects_are_at_exactly_zero(Y):
    measured_afresh = Y[[3, 8, 9, 3, 11]].with_metric(Y.metric)
    assert measured_afresh.distances()[0, 3] == 0
    assert_allclose(measured_afresh.distances()[1, 2], Y.distances()[8, 9], rtol=1e-10)


def test_blocks_and_products_agree_with_the_matrix(Y, rng):
    D, V = Y.distances(), rng.normal(size=(N, 3))
    rows, cols = rng.integers(N, size=9), rng.integers(N, size=9)
    assert_allclose(Y.geometry.block(rows, cols), D[np.ix_(rows, cols)], rtol=1e-11)
    assert_allclose(Y.geometry.between(rows, cols), D[rows, cols], rtol=1e-11)
    assert_allclose(Y.geometry.multiply(V), D @ V, atol=1e-11 * D.max())
    assert_allclose(Y.stored()[rows].geometry.multiply(V[:9]), D[np.ix_(rows, rows)] @ V[:9])


def test_it_survives_pickling_and_edits_to_its_matrix(Y):
    D = Y.distances()
    Y.distances()[:] = -1
    assert_array_equal(pickle.loads(pickle.dumps(Y)).distances(), D)


def test_a_mean_beats_every_subject(Y, rng):
    weights = rng.dirichlet(np.ones(N), 2)
    geometry = Y.joined([Y.means(weights)]).geometry
    losses = weights @ geometry.block(slice(N), slice(None)) ** 2
    assert (losses[:, N:].diagonal() <= losses.min(axis=1) * (1 + 1e-9)).all()


def test_all_the_weight_on_one_subject_gives_that_subject(Y):
    geometry = Y.joined([Y.means(np.eye(N)[[4]])]).geometry
    distances = geometry.block(np.array([N]), slice(N))[0]
    assert distances[4] <= 2e-3 * distances.mean()  # histograms' means are on a grid


@pytest.mark.parametrize(
    ("kind", "metric"), [*EVERY_METRIC, ("compositions", ms.metrics.Aitchison(pseudocount=0.5))]
)
def test_distances_to_other_subjects_keep_the_metric(kind, metric):
    Y = example(kind, n=9)[1].with_metric(metric)
    np.testing.assert_allclose(Y[:5].distances_to(Y[5:]), Y.distances()[:5, 5:], atol=1e-10)

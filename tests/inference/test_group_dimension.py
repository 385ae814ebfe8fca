import numpy as np
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms


def visits(rng, d):
    """Four visits of 40 people, who each keep their predictors and a random effect."""
    person = np.repeat(np.arange(40), 4)
    X = rng.normal(size=(40, 4))[person]
    Y = rng.normal(0, 0.5, (40, 8))[person] + rng.normal(0, 0.2, (160, 8))
    Y[:, :d] += 2 * X[:, :d]
    return X, Y, person


@pytest.mark.parametrize("d", [1, 2])
def test_what_sets_each_person_apart_is_no_direction(rng, d):
    X, Y, person = visits(rng, d)
    assert ms.MetricSDR().fit(X, Y).n_components_ > d
    model = ms.grouped_fit(ms.MetricSDR(), X, Y, person)
    assert model.n_components_ == model.dimension_scores_.argmin() + 1 == d
    assert ms.subspace_distance(model.components_, np.eye(4)[:d]) < 0.35
    assert "whole groups" in model.notes_[-1]


def test_the_bootstrap_has_that_dimension_in_any_row_order(rng):
    X, Y, person = visits(rng, 1)
    estimator, rows = ms.Adjusted(ms.MetricSDR(), [3]), rng.permutation(160)
    model = ms.grouped_fit(estimator, X, Y, person)
    result = ms.bootstrap(estimator, X[rows], Y[rows], groups=person[rows], n_resamples=5)
    assert model.n_components_ == 1
    assert_allclose(result.estimate, model.components_, atol=1e-6)


def test_a_given_dimension_is_kept(rng):
    assert ms.grouped_fit(ms.MetricSDR(3), *visits(rng, 1)).n_components_ == 3

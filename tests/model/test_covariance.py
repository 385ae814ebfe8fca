import numpy as np
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from benchmarks import studies


@pytest.mark.parametrize("name", [name for name in studies.NEIGHBOURS if name != "3,000 days"])
def test_the_operations_of_a_covariance_agree(name, rng):
    X, Y, _, keywords = studies.STUDIES[name](rng)
    covariance = ms.fit(X, Y, **keywords).model.covariance
    A, B = rng.normal(size=(2, len(X), 3))
    assert_allclose(covariance.dual(A).T @ covariance.whiten(B), A.T @ B, atol=1e-6)
    assert_allclose(covariance.transposed(A).T @ B, A.T @ covariance.whiten(B), atol=1e-6)


def test_it_whitens_a_series(rng):
    days, Z = np.arange(400), studies.series(rng, 400, 6, 0.8)
    W = ms.fit(Z[:, :1], Z[:, 1:], dates=days).model.covariance.whiten(np.eye(400))
    sizes = np.linalg.eigvalsh(W @ 0.8 ** np.abs(days[:, None] - days) @ W.T)
    assert sizes[-1] / sizes[5] < 2  # and 81 before


def test_group_means_are_shrunk_as_in_a_random_effects_regression(rng):
    person = np.arange(3000) // 3
    X, y = rng.normal(size=(3000, 1)), rng.normal(size=3000) + rng.normal(size=1000)[person]
    white = ms.fit(X, y, groups=person).model.covariance.whiten(y[:, None]).reshape(-1, 3)
    assert_allclose(np.cov(white.T), np.eye(3), atol=0.12)

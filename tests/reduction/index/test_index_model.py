import numpy as np
import pytest

from metricsdr.core.linear import nearest_orthonormal
from metricsdr.reduction.index.data import IndexData
from metricsdr.reduction.index.model import IndexModel
from metricsdr.reduction.index.newton import refined
from metricsdr.reduction.index.smoothing import Smoother
from metricsdr.reduction.index.starts import linear_rank


def data_of(Z, features):
    return IndexData(Z, features - features.mean(axis=0), np.eye(Z.shape[1]))


@pytest.mark.parametrize("quadratic", [False, True])
@pytest.mark.parametrize("d", [1, 2])
def test_a_smooth_function_and_its_slopes_are_recovered(d, quadratic, rng):
    indices = rng.uniform(-1.7, 1.7, (600, d))
    weights = rng.uniform(0.5, 1.5, 600)
    smoother = Smoother(indices, weights / weights.mean(), quadratic)
    Y = smoother.weighted(np.sin(indices).sum(axis=1, keepdims=True))
    coordinates = smoother.fit(Y, (Y**2).sum()).coordinates
    assert smoother.U @ coordinates == pytest.approx(Y, abs=0.005)
    slopes = smoother.slopes(coordinates)[0].T / smoother.roots
    assert slopes == pytest.approx(np.cos(indices), abs=0.05)


def test_deviance_is_the_gaussian_marginal_likelihood(rng):
    indices, n = rng.standard_normal((60, 1)), 60
    smoother = Smoother(indices, np.ones(n))
    y = smoother.weighted(indices**2 + rng.standard_normal((n, 1)))[:, 0]
    smooth = smoother.fit(y[:, None], y @ y)
    ratios = smooth.factors[:, 0] / (1 - smooth.factors[:, 0])
    covariance = np.eye(n) + smoother.U * ratios @ smoother.U.T
    naive = n * np.log(y @ np.linalg.solve(covariance, y) / (y @ y))
    assert smooth.deviance[0] == pytest.approx(naive + np.linalg.slogdet(covariance)[1])


def test_refinement_ends_at_a_minimum_near_the_truth(rng):
    Z, truth = rng.standard_normal((300, 5)), np.eye(5)[:, :2]
    features = np.column_stack([np.sin(Z[:, 0]), Z[:, 0] * Z[:, 1]])
    sample = data_of(Z, features + 0.1 * rng.standard_normal((300, 2)))

    def nudged(B, size):
        return IndexModel(sample, nearest_orthonormal(B + size * rng.standard_normal(B.shape)))

    model = refined(nudged(truth, 0.2), 30, 0.01)
    assert np.abs(model.B[2:]).max() < 0.03
    assert all(nudged(model.B, 0.02).deviance > model.deviance for _ in range(10))


def test_linear_rank_counts_linear_effects(rng):
    Z = rng.standard_normal((400, 8))
    features = rng.standard_normal((400, 6)) + Z[:, :6] * [1, 1, 0, 0, 0, 0]
    assert linear_rank(data_of(Z, features), strict=True) == 2

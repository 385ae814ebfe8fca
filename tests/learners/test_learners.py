import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from metricsdr.learners import chain, gaussian, splits
from metricsdr.learners import terms as t
from metricsdr.learners.base import Training
from metricsdr.learners.choices import BUILT_IN
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.ridge import Ridge
from metricsdr.learners.trees import Forest


def training(X, Y):
    inputs, Y = Inputs.of(X), Y.reshape(len(X), -1)
    return Training(inputs.apply(X), Y - Y.mean(axis=0), np.arange(len(X)), inputs, seed=0)


def test_only_skewed_predictors_are_transformed_and_constant_ones_are_left_out(rng):
    z = rng.normal(size=(300, 4))
    X = np.column_stack([z[:, 0], np.exp(z[:, 1]), z[:, 2] > 1, np.ones(300), -np.exp(z[:, 3])])
    inputs = Inputs.of(X)
    assert (list(inputs.varying), list(inputs.skewed)) == ([0, 1, 2, 4], [1, 4])
    U = inputs.apply(X)[:, inputs.symmetric]
    assert np.corrcoef(U[:, 1], z[:, 1])[0, 1] > 0.995
    assert np.isfinite(inputs.apply(-1e99 * X)).all()


def test_ridge_is_least_squares_without_noise_and_nearly_flat_without_signal(rng):
    X = rng.normal(size=(200, 6))
    Y = X @ rng.normal(size=(6, 3)) + 5 + rng.normal(0, 1e-4, (200, 3))
    assert_allclose(Ridge(X, Y).solve()[0], LinearRegression().fit(X, Y).coef_.T, atol=1e-4)
    noise = rng.normal(size=(200, 8))
    plain = LinearRegression().fit(X, noise).coef_
    assert (Ridge(X, noise).solve()[0] ** 2).sum() < 0.1 * (plain**2).sum()


def test_the_gaussian_process_has_the_gradient_of_its_loss(rng):
    Z = rng.normal(size=(120, 3))
    data = Z, np.sin(2 * Z[:, :2]) + rng.normal(0, 0.3, (120, 2)), 2.0
    at = np.array([0.5, -0.8, 0.2, 0.05])
    numerical = approx_fprime(at, lambda x: gaussian._loss(x, *data)[0], 1e-6)
    assert_allclose(gaussian._loss(at, *data)[1], numerical, atol=1e-5)


@pytest.mark.parametrize("kind", [RandomForestRegressor, ExtraTreesRegressor])
@pytest.mark.parametrize("leaf", [1, 100])
def test_exported_trees_predict_as_scikit_learn_does(kind, leaf, rng):
    U, Y, columns = rng.normal(size=(120, 5)), rng.normal(size=(60, 2)), np.array([4, 0, 2])
    ensemble = kind(5, min_samples_leaf=leaf, random_state=0)
    forest = Forest.grown(ensemble, U[:60], Y, columns, np.arange(60))
    assert_allclose(forest.predict(U), ensemble.predict(np.ceil(16 * U[:, columns])), atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "formula", "tolerance"),
    [
        (t.LINE, lambda z: -0.5 * z, 1e-12),
        (t.STEP, lambda z: z > 0, 0),
        (t.RAMP, lambda z: (z + np.hypot(z, 0.5)) / 4, 1e-12),
        (t.SIGMOID, lambda z: 1 / (1 + np.exp(-2 * z)), 0.02),
        (t.BUMP, lambda z: np.exp(-(z**2) / 2), 0.02),
        (t.WAVE, lambda z: np.cos(np.pi * z / 2), 0.02),
    ],
)
def test_the_shapes_of_the_splines(shape, formula, tolerance):
    u = np.linspace(-4, 4, 50)
    term = np.array([[[shape, 1, 0.3, -0.5], [t.LINE, 0, 1, 1], [t.ABSENT, 0, 0, 1]]], dtype=float)
    values = t.evaluate_all(term, np.array([np.full(50, 2.0), u]))[0]
    assert_allclose(values, formula((u - 0.3) / -0.5), atol=tolerance)


def test_the_search_keeps_the_exact_posterior(rng, monkeypatch):
    walk, sizes = chain.walk, []

    def checked(state, columns, roots, subjects, fewest, outputs, levels, *rest):
        walk(state, columns, roots, subjects, fewest, outputs, levels, *rest)
        sizes.append(m := state.size[0])
        basis = state.basis[:m]
        for c, y in enumerate(outputs):
            precision = basis @ basis.T + np.diag(1 / levels[state.level[c, :m]])
            assert_allclose(state.covariance[c, :m, :m], np.linalg.inv(precision), atol=1e-7)
            assert_allclose(state.mean[c, :m], np.linalg.solve(precision, basis @ y), atol=1e-6)

    monkeypatch.setattr(chain, "walk", checked)
    X = rng.normal(size=(80, 3))
    data = training(X, np.sin(2 * X) + rng.normal(0, 0.2, X.shape))
    list(chain.Chain(data, data.U, rng).run())
    assert max(sizes) > 3


@pytest.mark.parametrize(
    ("name", "truth", "most"),
    [
        ("linear", lambda x: x[0] - x[1], 0.005),
        ("splines", lambda x: (x[0] > 0.5) * 3 + x[1] * x[2], 0.03),
        ("Gaussian process", lambda x: np.sin(x[0] + x[1] ** 2 / 2), 0.1),
        ("random forest", lambda x: 1.0 * (x[0] > 0), 0.2),
        ("extra trees", lambda x: np.tanh(2 * x[0]), 0.1),
    ],
)
def test_each_learner_finds_its_kind_of_truth(name, truth, most, rng):
    X = rng.normal(size=(600, 4))
    mean = truth(X.T)
    data = training(X[:300], y := mean[:300] + rng.normal(0, 0.2, 300))
    predicted = BUILT_IN[name](data).predict(data.inputs.apply(X[300:]))[:, 0] + y.mean()
    assert np.mean((predicted - mean[300:]) ** 2) < most * mean.var()


def test_the_weights_are_near_those_of_least_error_on_the_simplex(rng):
    errors = rng.normal(size=(3000, 1)) + rng.normal(size=(3000, 4)) * [1, 1.5, 2, 1]
    errors[:, 3] += 2 * errors[:, 0]
    options = {"bounds": [(0, 1)] * 4, "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    best = minimize(lambda w: np.mean((errors @ w) ** 2), np.full(4, 0.25), **options).x
    found = splits._weights(errors[:, :, None] * errors[:, None], np.arange(3000))
    assert_allclose(found, best, atol=0.01)

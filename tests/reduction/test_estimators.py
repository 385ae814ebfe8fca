"""What every estimator promises."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.reduction.methods import METHODS, named_estimator
from tests.examples import KINDS, example

SPECTRAL = [name for name in METHODS if name not in ("auto", "metric-sdr", "sparse")]
ON_DISTANCES = [name for name in SPECTRAL if "-" in name or name in ("wire", "contour")]


@parametrize_with_checks([METHODS[name]() for name in ON_DISTANCES if "kf-" not in name])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [ms.SurrogateOLS(), ms.SurrogateSIR(n_projections=50)])
@pytest.mark.parametrize("kind", KINDS)
def test_search_clone_and_pickle_with_every_kind(kind, estimator):
    X, Y = example(kind, n=60)
    pipeline = make_pipeline(StandardScaler(), estimator)
    grid = {f"{pipeline.steps[1][0]}__n_components": [1, 2]}
    search = GridSearchCV(clone(pipeline), grid, cv=3, error_score="raise").fit(X, Y)
    assert search.best_score_ > 0.6
    scores = pickle.loads(pickle.dumps(search)).transform(X)
    assert np.corrcoef(scores[:, 0], X[:, 0])[0, 1] > 0.9


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(103, 4)) * [1, 5, 0.1, 1]
    return X, X[:, :1] + np.exp(X[:, 3:] / 2) * rng.normal(size=(103, 20))


@pytest.mark.parametrize("method", ON_DISTANCES)
def test_scores_signs_row_order_and_units(method, data, rng):
    X, samples = data
    model = named_estimator(method, 2).fit(X, ms.Distributions(samples))
    assert_allclose(np.cov(model.transform(X).T, ddof=0), np.eye(2), atol=1e-10)
    loadings = model.table(standardised=True)
    assert (loadings.max() == loadings.abs().max()).all()
    rows = rng.permutation(len(X))
    for predictors, values in ((X[rows], samples[rows]), (X, 1e-30 * samples), (X, 1e30 * samples)):
        other = clone(model).fit(predictors, ms.Distributions(values))
        assert_allclose(other.components_, model.components_, atol=1e-7)


@pytest.mark.parametrize("method", [m for m in ON_DISTANCES if m[3:] not in ("opg", "mave")])
def test_any_linear_change_of_predictors(method, data, rng):
    (X, samples), A = data, rng.normal(size=(4, 4)) * [1, 1e3, 1e-3, 1]
    Y, model = ms.Distributions(samples), named_estimator(method, 2)
    changed = clone(model).fit(X @ A + 100, Y).components_ @ A.T
    assert ms.subspace_distance(model.fit(X, Y).components_, changed) < 1e-7


@pytest.mark.parametrize("method", ["sa-sir", "kf-sir", "sir", "sa-dr", "contour"])
@pytest.mark.parametrize("n_components", [1, "auto"])
def test_ties_in_both_response_and_predictors(method, n_components, rng):
    X = rng.integers(2, size=(400, 3)) * 1.0
    y, rows = rng.poisson(0.3 + X[:, 0]) / 10, rng.permutation(400)
    model = named_estimator(method, n_components)
    assert_allclose(clone(model).fit(X[rows], y[rows]).components_, model.fit(X, y).components_)


def test_the_seed_fixes_the_projections(data):
    first, again, other = (ms.SurrogateSIR(random_state=s).fit(*data) for s in (0, 0, 1))
    assert_array_equal(first.components_, again.components_)
    assert 0 < ms.subspace_distance(first.components_, other.components_) < 0.2


@pytest.mark.parametrize("method", ["ols", "sir", "save", "dr", "phd", "opg", "mave"])
@pytest.mark.parametrize("prefix", ["", "sa-", "kf-"])
def test_symmetric_links(prefix, method, rng):
    half = rng.normal(size=(120, 5))
    X = np.vstack([half, half * [-1, 1, 1, 1, 1]])
    model = named_estimator(prefix + method, 1).fit(X, X[:, 0] ** 2 + rng.normal(0, 0.2, 240))
    error = ms.subspace_distance(model.components_, np.eye(5)[0])
    assert error > 1 if method in ("ols", "sir") else error < 0.4


@pytest.mark.parametrize("method", ["sa-ols", "sa-sir", "kf-ols", "wire"])
def test_shrinkage_with_more_predictors_than_subjects(method, rng):
    factor = rng.normal(size=(160, 1))
    X = rng.normal(size=(160, 100)) + factor * (np.arange(100) < 10)
    Y = ms.Distributions(factor + rng.normal(size=(160, 20)))
    model = METHODS[method](shrinkage="auto").fit(X[:60], Y[:60])
    assert model.transform(X[:60]).var() == pytest.approx(1)
    assert model.score(X[60:], Y[60:]) > 0.7


@pytest.mark.parametrize("method", ON_DISTANCES)
def test_slight_shrinkage_changes_little(method, data):
    plain, shrunk = (METHODS[method](shrinkage=s).fit(*data) for s in (None, 1e-9))
    assert_allclose(shrunk.components_, plain.components_, atol=1e-6)


@pytest.mark.parametrize("method", ["sa-ols", "sa-sir", "kf-ols", "wire", "sa-opg"])
@pytest.mark.parametrize("d", [1, 2])
def test_the_automatic_dimension(method, d, rng):
    X = rng.normal(size=(300, 5))
    model = named_estimator(method, "auto").fit(X, X[:, :d] + rng.normal(0, 0.5, (300, d)))
    assert model.n_components_ == d


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ms.SurrogateOLS(5), "only 4 dimensions"),
        (ms.SurrogateOLS(0), "n_components is 0"),
        (ms.SurrogateOLS(2, surrogate="response"), "only 1 directions"),
        (ms.SurrogateOLS(surrogate="gauss"), "distance, kernel, response"),
        (ms.SurrogateOLS(shrinkage=2), "shrinkage is 2"),
        (ms.SurrogateSIR(n_slices=1), "n_slices is 1"),
        (ms.SurrogateSIR(n_projections=0), "n_projections is 0"),
        (ms.SurrogateSIR(random_state=-1), "random_state is -1"),
        (ms.ContourRegression(fraction=10), "fraction is 10"),
    ],
)
def test_bad_settings(estimator, message, data):
    with pytest.raises(ms.InputError, match=message):
        estimator.fit(data[0], data[1][:, 0])


def test_subspace_distance():
    assert ms.subspace_distance([1, 0], [0, 3]) == pytest.approx(2**0.5)
    assert ms.subspace_distance([[1, 0, 0], [0, 1, 0]], [[1, 1, 0], [1, -1, 0]]) < 1e-15
    assert ms.subspace_distance([[1, 0, 0], [0, 1, 0]], [1, 0, 0]) == pytest.approx(1)
    assert ms.subspace_distance([1, 0], [1, 1e-12]) == pytest.approx(
        2**0.5 * 1e-12, rel=1e-3, abs=0
    )
    with pytest.raises(ms.InputError, match="a row for each direction"):
        ms.subspace_distance(np.eye(3)[:, :2], np.eye(3)[:, :2])


def test_a_gross_outlier_does_not_round_away_the_second_direction(data):
    def directions(outlier):
        samples = data[1] + outlier * (np.arange(103) == 0)[:, None]
        return ms.SurrogateOLS(2).fit(data[0], ms.Distributions(samples)).components_

    assert_allclose(directions(1e11), directions(1e7), atol=1e-3)

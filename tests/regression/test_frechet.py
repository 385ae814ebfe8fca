import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.regression import frechet
from tests.examples import EVERY_METRIC, KINDS, example


@parametrize_with_checks([ms.FrechetRegression(), ms.FrechetRegression(local=True, bandwidth=2.0)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_global_regression_of_vectors_is_least_squares():
    X, Y = example("vectors")
    ours, theirs = (
        ms.FrechetRegression().fit(X[:30], Y[:30]),
        LinearRegression().fit(X[:30], Y.values[:30]),
    )
    assert_allclose(ours.predict(X[30:]).values, theirs.predict(X[30:]))
    expected = r2_score(Y.values[30:], theirs.predict(X[30:]), multioutput="variance_weighted")
    assert ours.score(X[30:], Y[30:]) == pytest.approx(expected)
    cv = KFold(4, shuffle=True, random_state=0)
    predicted = ms.cross_val_predict(ours, X, Y, cv=cv)
    assert_allclose(predicted.values, cross_val_predict(theirs, X, Y.values, cv=cv))


def test_local_regression_of_numbers_is_weighted_least_squares(rng):
    x = rng.normal(size=(200, 1))
    y = np.sin(3 * x[:, 0]) + rng.normal(0, 0.1, 200)
    weights = np.exp(-(((x[:, 0] - 0.4) / (0.3 * x.std())) ** 2) / 2)
    expected = LinearRegression().fit(x, y, weights).predict([[0.4]])
    assert_allclose(ms.FrechetRegression(True, bandwidth=0.3).fit(x, y).predict([[0.4]]), expected)


def test_the_bandwidth_follows_the_curvature_and_the_groups(rng):
    x, noise = rng.normal(size=(200, 1)), rng.normal(0, 0.2, 200)
    local = ms.FrechetRegression(local=True)
    assert local.fit(x, np.sin(4 * x[:, 0]) + noise).bandwidth_ < 0.2
    assert local.fit(x, x[:, 0] + noise).bandwidth_ > 0.5
    person = np.arange(200) // 5
    x, y = x[person], x[person, 0] + noise[person]
    assert local.fit(x, y).bandwidth_ < 0.1 < local.fit(x, y, groups=person).bandwidth_


def test_a_predicted_quantile_function_never_falls():
    Y = ms.Distributions.from_quantiles([[0, 4], [1, 3], [2, 2]])
    assert_allclose(ms.FrechetRegression().fit([[0], [1], [2]], Y).predict([[3]]).values, [[2, 2]])


@pytest.mark.parametrize(("kind", "metric"), EVERY_METRIC)
def test_far_predictions_are_valid_objects(kind, metric):
    X, Y = example(kind, n=20)
    Y = Y.with_metric(metric)
    predicted = ms.FrechetRegression().fit(X, Y).predict(5 * X[:4])
    assert type(predicted) is type(Y)
    assert np.isfinite(predicted.distances()).all()
    values = predicted.values
    if isinstance(Y, ms.Distributions):
        assert np.diff(values).min() >= 0
    elif isinstance(Y, ms.Networks):
        assert values.min() >= 0
        assert Y.directed or np.array_equal(values, values.mT)
    elif isinstance(Y, ms.Covariances):
        assert np.linalg.eigvalsh(values).min() > 0
    elif isinstance(Y, ms.Directions):
        assert_allclose(np.linalg.norm(values, axis=1), 1)
    elif isinstance(Y, ms.Compositions):
        assert values.min() >= 0
        assert_allclose(values.sum(axis=1), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_subjects_after_a_reducer(kind):
    X, Y = example(kind, n=60)
    pipeline = make_pipeline(ms.SurrogateOLS(), ms.FrechetRegression(local=True))
    assert cross_val_score(pipeline, X, Y, cv=3, error_score="raise").mean() > 0.15
    assert ms.cross_val_predict(pipeline, X, Y, cv=3).shape == (60,)


@pytest.mark.parametrize("batch", [1 << 23, 80])
def test_a_distance_matrix_predicts_the_best_training_subject(batch, monkeypatch):
    monkeypatch.setattr(frechet, "_WEIGHTS_AT_ONCE", batch)
    X, Y = example("scalar")
    named = ms.DistanceMatrix(Y.distances(), ids=np.arange(100, 140))
    fitted = LinearRegression().fit(X, Y.values).predict(X[:5])
    nearest = abs(fitted - Y.values.T).argmin(axis=1)
    assert list(ms.FrechetRegression().fit(X, named).predict(X[:5]).ids) == list(100 + nearest)


def test_held_out_predictions_keep_the_ids_of_the_subjects_chosen():
    X, Y = example("matrix")
    named = ms.DistanceMatrix(Y.distances(), ids=np.arange(40))
    chosen = ms.cross_val_predict(ms.FrechetRegression(), X, named, cv=2).ids
    assert chosen[:20].min() >= 20 > chosen[20:].max()


@pytest.mark.parametrize("keyword", ["groups", "dates"])
@pytest.mark.parametrize("cv", [3, np.int64(3)])
def test_folds_and_their_fits_respect_related_rows(keyword, cv, rng):
    person = rng.permutation(180) // 6
    x = rng.normal(size=(30, 1))[person]
    y = x[:, 0] + rng.normal(0, 0.7, 30)[person]
    model = make_pipeline(ms.FrechetRegression(local=True))
    ours = ms.cross_val_predict(model, x, y, cv=cv, **{keyword: person}).values[:, 0]
    naive = ms.cross_val_predict(model, x, y, cv=cv).values[:, 0]
    assert np.mean((naive - y) ** 2) < 0.6 * np.mean((ours - y) ** 2)
    assert np.mean((ours - x[:, 0]) ** 2) < 0.15


@pytest.mark.parametrize("rare", ["text", "indicator", "array"])
def test_a_level_that_a_fold_lacks(rare):
    X, Y = example("curves")
    first = np.arange(40) == 0
    text = np.where(first, "z", np.where(X[:, 1] > 0, "a", "b"))
    table = pd.DataFrame({"x": X[:, 0], "kind": text if rare == "text" else first.astype(float)})
    model, table = ms.FrechetRegression(), table.to_numpy() if rare == "array" else table
    assert np.isfinite(ms.cross_val_predict(model, table, Y).values).all()
    if rare == "text":
        with pytest.warns(UserWarning, match="did not see z"):
            assert cross_val_score(model, table, Y, error_score="raise").min() > 0.5

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.data.study import Study
from metricsdr.regression import conformal, coordinates
from metricsdr.regression.comparison import held_out_comparison
from tests.examples import KINDS, example


@pytest.fixture
def quick(monkeypatch):
    """A linear model of the noise, for tests that are about something else."""
    monkeypatch.setattr(conformal, "_NOISE_LEARNERS", ("linear",))


@parametrize_with_checks([ms.MetricRegressor("linear")])
def test_scikit_learn_checks(estimator, check, quick):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_predicted_with_regions(kind, quick):
    X, Y = example(kind, n=130)
    model = ms.MetricRegressor(["linear", "transformed linear"]).fit(X[:70], Y[:70])
    rival = ms.FrechetRegression().fit(X[:70], Y[:70])
    assert model.score(X[70:], Y[70:]) > rival.score(X[70:], Y[70:]) - 0.05
    assert model.mean_metric_ == rival.mean_metric_
    region = model.predict_region(X[70:], level=0.8)
    assert 0.6 < region.contains(Y[70:]).mean() < 0.97
    if Y.part_nouns:
        assert 0.6 < region.band_contains(Y[70:]).mean() < 0.97
    with pytest.warns(UserWarning, match="far outside"):
        absurd = model.predict(1e60 * X[:4])
    assert type(absurd) is type(Y)
    assert np.isfinite(absurd.distances()).all()


def test_the_default_finds_an_index_and_a_step_whatever_the_order_of_rows(rng):
    X = pd.DataFrame(rng.normal(size=(400, 4)), [f"s{i}" for i in range(400)], list("abcd"))
    mean = np.column_stack([np.sin(X.a + X.b - X.c), X.d > 0])
    Y, rows = mean + rng.normal(0, 0.1, mean.shape), rng.permutation(150)
    model = ms.MetricRegressor().fit(X[:150], ms.Vectors(Y[:150]))
    predicted = model.predict(X[150:])
    assert predicted.ids.equals(X.index[150:])
    assert np.mean((predicted.values - mean[150:]) ** 2) < 0.03 * mean.var(axis=0).mean()
    assert model.weights_.idxmax() == "index"
    assert model.held_out_score_ == pytest.approx(model.score(X[150:], Y[150:]), abs=0.05)
    shuffled = ms.MetricRegressor().fit(X.iloc[rows], 1000 * Y[rows])
    assert_allclose(shuffled.predict(X[150:]) / 1000, predicted.values, atol=1e-5)


def test_useless_predictors_explain_nothing_even_of_a_distance_matrix(rng, quick):
    Y = ms.DistanceMatrix(ms.Vectors(rng.normal(size=(60, 80))).distances())
    model = ms.MetricRegressor(["linear", "extra trees"]).fit(rng.normal(size=(60, 5)), Y)
    assert model.held_out_score_ < 0.02


@pytest.mark.parametrize("keyword", ["groups", "dates", "coordinates"])
def test_related_rows_do_not_flatter_the_score(keyword, rng, quick):
    person = np.arange(180) // 6
    X = rng.normal(size=(30, 3))[person] + rng.normal(0, 0.01, (180, 3))
    y = rng.normal(size=30)[person] + rng.normal(0, 0.1, 180)
    told = {keyword: np.c_[person % 6, person // 6] if keyword == "coordinates" else person}
    model = ms.MetricRegressor("Gaussian process")
    assert model.fit(X, y).held_out_score_ > 0.8
    assert model.fit(X, y, **told).held_out_score_ < 0.15
    assert np.median(model.predict_region(X).radius) > 1


def test_regions_follow_the_noise(rng):
    def trial():
        X = rng.uniform(-1, 1, size=(2500, 2))
        Y = ms.Vectors(X + np.exp(1.5 * X[:, :1]) * rng.normal(size=X.shape))
        region = ms.MetricRegressor("linear").fit(X[:500], Y[:500]).predict_region(X[500:])
        inside, errors = region.contains(Y[500:]), region.centre.values - Y.values[500:]
        one_radius = np.quantile(np.linalg.norm(errors, axis=1), 0.9)
        return inside.mean(), inside[X[500:, 0] > 1 / 3].mean(), region.radius.mean() / one_radius

    # The level is an average over training samples, in one of which it varies by 0.02.
    overall, noisiest, size = np.mean([trial() for _ in range(4)], axis=0)
    assert 0.87 < overall < 0.93
    assert noisiest > 0.84
    assert size < 0.8


def test_bounds_are_the_conformal_ranks_where_the_tail_is_exponential():
    rows = np.arange(19)
    scores = conformal.Bounds.of(-np.log1p(-(rows[::-1] + 1) / 20), rows, rows)
    levels = np.array([0.5, 0.9, 0.95])
    assert_allclose([scores.bound(level) for level in levels], -np.log1p(-levels))
    assert scores.bound(0.96) == np.inf


def test_a_person_with_many_rows_weighs_as_one(rng):
    people = np.r_[np.arange(99), np.full(400, 99)]
    scores = np.r_[rng.uniform(size=99), rng.uniform(5, 6, 400)]
    assert conformal.Bounds.of(scores, people, people).bound(0.5) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("n", [12, 20, 60])
def test_pooled_bounds_keep_their_level(n, rng):
    rows, samples = np.arange(n), rng.chisquare(3, (300, n))
    bounds = [conformal.Bounds.of(sample, rows, rows).bound(0.9) for sample in samples]
    assert 0.885 < chi2(3).cdf(bounds).mean() < 0.93


def test_a_level_beyond_the_data_and_a_wrong_one(quick):
    X, Y = example("vectors", n=20)
    model = ms.MetricRegressor("linear").fit(X, Y)
    with pytest.warns(UserWarning, match="above 0.952"):
        assert np.isinf(model.predict_region(X, 0.99).radius).all()
    with pytest.raises(ms.InputError, match="level is 90"):
        model.predict_region(X, 90)
    with pytest.raises(ms.InputError, match="20 rows and the response has 5"):
        model.predict_region(X).contains(Y[:5])


@pytest.mark.parametrize("model", [ms.MetricRegressor("linear"), ms.FrechetRegression()])
def test_far_rows_are_marked_and_keep_to_the_support(model, rng, quick):
    x = rng.normal(size=(200, 1))
    X = np.hstack([x, x + rng.normal(0, 0.1, x.shape)])
    model.fit(X[:100], ms.Distributions(rng.beta(np.exp(1 + x[:100] / 2), 3, (100, 30))))
    assert model.outside(X[100:]).mean() <= 0.01
    assert list(model.outside([[1, 1], [1, -1], [40, 40]])) == [False, True, True]
    with pytest.warns(UserWarning, match="far outside"):
        quantiles = model.predict([[40, 40], [-40, -40]]).values
    assert (quantiles.min(), quantiles.max()) == (0, 1)


def test_a_users_own_learner_joins_the_stack(rng, quick):
    X = rng.uniform(-2, 2, size=(150, 1))
    y = np.cos(3 * X[:, 0])
    assert ms.MetricRegressor(["linear", KNeighborsRegressor()]).fit(X, y).held_out_score_ > 0.9
    with pytest.raises(ms.InputError, match="learners has 'lasso'"):
        ms.MetricRegressor("lasso").fit(X, y)


@pytest.mark.parametrize("kind", ["curves", "matrix"])
def test_landmarks_and_runs_change_little(kind, quick, monkeypatch):
    X, Y = example(kind, n=200)
    whole = ms.MetricRegressor("linear").fit(X, Y).score(X, Y)
    for name, value in {"_MOST_LANDMARKS": 60, "_MOST_AXES": 6, "_FLOATS_AT_ONCE": 600}.items():
        monkeypatch.setattr(coordinates, name, value)
    assert ms.MetricRegressor("linear").fit(X, Y).score(X, Y) == pytest.approx(whole, abs=0.02)


def test_objects_as_predictors_constant_columns_and_more_predictors_than_subjects(rng, quick):
    X, curves = example("curves", n=40)
    table = pd.DataFrame(rng.normal(size=(40, 50))).add_prefix("x").assign(same=1.0)
    predictors = ms.Predictors(table, curve=curves)
    model = ms.MetricRegressor(["linear", "index"]).fit(predictors[:30], X[:30, 0])
    assert model.score(predictors[30:], X[30:, 0]) > 0.8


def test_the_comparison_shows_what_too_few_directions_lose(rng):
    X = rng.normal(size=(400, 4))
    study = Study.of(X, X[:, :2] + rng.normal(0, 0.2, (400, 2)), groups=np.arange(400) // 2)
    result = held_out_comparison(study, ms.SurrogateOLS(1).fit(X, study.Y), most=100)
    assert result.n_subjects == 100
    assert result.all_predictors > 0.9
    assert 0.25 < result.directions < 0.6


def test_data_without_noise_are_fitted_exactly(rng, quick):
    X = rng.normal(size=(40, 3))
    assert ms.MetricRegressor(["splines", "index"]).fit(X, X[:, 0]).held_out_score_ > 0.9999


@pytest.mark.parametrize("kind", ["samples", "networks"])
def test_a_band_is_drawn_around_the_prediction(kind, quick):
    X, Y = example(kind)
    region = ms.MetricRegressor("linear").fit(X, Y).predict_region(X[:3])
    line, values = region.plot(2).lines[0], region.centre.parts().values[2]
    assert_allclose(np.sort(line.get_data()[kind == "samples"]), np.sort(values))
    assert ((region.lower.iloc[2] <= values) & (values <= region.upper.iloc[2])).all()
    plt.close("all")

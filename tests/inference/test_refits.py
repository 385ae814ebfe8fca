"""What every analysis that resamples must do."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import metricsdr as ms
from metricsdr.reduction.methods import named_estimator
from tests.examples import KINDS, example

OLS = ms.SurrogateOLS()
ANALYSES = {
    "stability": lambda *data, **options: ms.stability(OLS, *data, n_resamples=9, **options).values,
    "bootstrap": lambda *data, **options: ms.bootstrap(OLS, *data, n_resamples=9, **options).lower,
    "association": lambda *data, **options: (
        ms.association_test(*data, n_permutations=49, **options).table().to_numpy()
    ),
    "predictors": lambda *data, **options: (
        ms.predictor_tests(*data, n_permutations=49, **options).table().iloc[:, :3].to_numpy()
    ),
}
each_analysis = pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)


@each_analysis
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_row_order_labels_and_units_do_not_matter(analysis, grouped, tied, rng):
    X, Y = example("samples", n=60)
    X = (X > 0) * 1.0 if tied else X
    groups, rows = rng.integers(20, size=60), rng.permutation(60)
    first = analysis(X, Y, groups=groups if grouped else None)
    second = analysis(X[rows] + 100, Y[rows], groups=-groups[rows] if grouped else None)
    assert_allclose(first, second, atol=1e-7)


@each_analysis
def test_the_seed_decides_and_the_workers_do_not(analysis):
    X, Y = example("vectors")
    with parallel_config("threading"):
        assert_array_equal(analysis(X, Y), analysis(X, Y, n_jobs=2))
    assert not np.array_equal(analysis(X, Y), analysis(X, Y, random_state=1))


def test_worker_processes_give_the_same_results():
    X, Y = example("samples")
    for analysis in ANALYSES.values():
        assert_array_equal(analysis(X, Y), analysis(X, Y, n_jobs=2))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_response(kind):
    X, Y = example(kind)
    assert ms.association_test(X, Y, n_permutations=49).pvalue == 1 / 50
    assert ms.bootstrap(OLS, X, Y, n_resamples=20).lower[0, 0] > 0


@each_analysis
def test_each_distance_is_computed_once(analysis, rng):
    calls = []
    Y = ms.Objects(rng.normal(size=30), metric=lambda a, b: calls.append(1) or abs(a - b))
    analysis(rng.normal(size=(30, 2)), Y)
    assert len(calls) == 30 * 29 / 2


@each_analysis
def test_ids_that_differ_are_refused(analysis):
    X, Y = example("scalar")
    ids = [f"s{k}" for k in range(40)]
    with pytest.raises(ms.InputError, match="align"):
        analysis(pd.DataFrame(X, ids[::-1]), ms.Vectors(Y.values, ids=ids))


@pytest.mark.parametrize("rare", ["a", "z"], ids=["reference level", "other level"])
def test_a_level_that_resamples_miss_costs_only_its_own_loadings(rare):
    X, Y = example("samples", n=80)
    X = pd.DataFrame(X).add_prefix("x").assign(site=[rare] + ["m"] * 39 + ["n"] * 40)
    result = ms.bootstrap(OLS, X, Y, n_resamples=60)
    lost = np.isnan(result.resamples[:, 0]).sum(axis=0)
    assert list(lost[:4] > 0) == [False, False, False, rare == "a"]
    assert f"{result.names[-1]} in {lost[-1]}" in result.notes[0]
    assert list(result.lower[0] == -result.upper[0]) == list(lost > 0)
    assert "every value" in result.notes[1]
    assert result.lower[0, 0] > 0.6
    assert ms.stability(OLS, X, Y, n_resamples=30).values.max() < 0.5


def test_a_rare_level_of_a_confounder_costs_nothing():
    X, Y = example("samples", n=80)
    X = pd.DataFrame(X).add_prefix("x").assign(site=["a"] + ["m"] * 39 + ["n"] * 40)
    result = ms.bootstrap(ms.Adjusted(OLS, "site"), X, Y, n_resamples=30)
    assert result.names == ("x0", "x1", "x2")
    assert np.isfinite(result.resamples).all()


def test_a_resample_with_equal_responses_is_drawn_again_and_reported(rng):
    y = np.r_[1.0, 2.0, np.zeros(28)]
    result = ms.stability(OLS, rng.normal(size=(30, 2)), y, n_resamples=50)
    assert np.isfinite(result.values).sum() == 50
    assert "drawn again" in repr(result)


@pytest.mark.parametrize("analysis", [ms.stability, partial(ms.bootstrap, n_resamples=50)])
def test_too_few_subjects_for_any_resample(analysis, rng):
    X, y = rng.normal(size=(20, 16)), rng.normal(size=20)
    with pytest.raises(ms.InputError, match="Most resamples cannot be fitted"):
        analysis(OLS, X, y)
    assert not analysis(ms.SurrogateOLS(shrinkage=0.5), X, y, n_resamples=5).notes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(ms.stability, OLS, fraction=60), "fraction is 60"),
        (partial(ms.stability, OLS, n_resamples=0), "n_resamples is 0"),
        (partial(ms.stability, ms.SurrogateOLS), "The estimator is"),
        (partial(ms.bootstrap, OLS, level=95), "level is 95"),
        (partial(ms.association_test, n_permutations=0.5), "n_permutations is 0.5"),
        (partial(ms.predictor_tests, random_state=-1), "random_state is -1"),
    ],
)
def test_bad_options_are_refused(call, message):
    with pytest.raises(ms.InputError, match=message):
        call(*example("scalar"))


@pytest.mark.parametrize("method", ["auto", "sa-sir", "sa-opg", "wire"])
@pytest.mark.parametrize("adjusted", [False, True])
def test_other_estimators_cope_with_a_missing_level(method, adjusted):
    X, Y = example("samples", n=60)
    X = pd.DataFrame(X).add_prefix("x").assign(site=["a"] + ["m"] * 29 + ["n"] * 29 + ["z"])
    estimator = named_estimator(method, 1)
    estimator = ms.Adjusted(estimator, "x2") if adjusted else estimator
    first = ms.bootstrap(estimator, X, Y, n_resamples=6).resamples[:, 0]
    assert np.isnan(first[:, -1]).any() == (adjusted or method != "auto")  # or linearised
    assert np.median(first[:, 0]) > 0.8


class LeastSquares(BaseEstimator):
    """A user's own estimator, which knows nothing of this package."""

    def fit(self, X, y):
        self.slopes_ = np.linalg.lstsq(X - X.mean(axis=0), y.values)[0]
        return self

    def transform(self, X):
        return X @ self.slopes_


@pytest.mark.parametrize("after", [[], [ms.FrechetRegression()]], ids=["reduces", "predicts"])
def test_a_pipeline_is_resampled_whole(after):
    X, Y = example("samples")
    X, pipeline = X * [1, 50, 0.1], make_pipeline(StandardScaler(), OLS, *after)
    for analysis, field in ((ms.bootstrap, "upper"), (ms.stability, "values")):
        whole, bare = (analysis(each, X, Y, n_resamples=20) for each in (pipeline, OLS))
        assert_allclose(getattr(whole, field), getattr(bare, field), atol=1e-8)


def test_a_users_own_estimator_is_resampled(rng):
    X = rng.normal(size=(400, 2))
    y = 3 * X[:, 0] + rng.normal(size=400)
    result = ms.bootstrap(LeastSquares(), X, y, n_resamples=300)
    assert_allclose(result.upper - result.estimate, 1.96 / 20, rtol=0.25)
    assert 0 < ms.stability(LeastSquares(), X, y, n_resamples=20).mean < 0.05


def test_a_subclass_that_changes_fit_is_refitted_through_it():
    sizes = []

    class Counting(ms.SurrogateOLS):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    ms.stability(Counting(), *example("samples"), n_resamples=3)
    assert sizes == [40, 24, 24, 24]

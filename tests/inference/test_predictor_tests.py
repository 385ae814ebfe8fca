import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.model.null import step_down


@pytest.fixture
def study(rng):
    X = pd.DataFrame({"age": rng.normal(size=200), "site": rng.choice(list("abcd"), 200)})
    X["proxy"] = X["age"] + rng.normal(0, 0.5, 200)
    mean = X["age"] + (X["site"] == "c")
    return X, ms.Distributions(rng.normal(mean + rng.normal(0, 0.5, 200), 1, (20, 200)).T)


def test_a_factor_is_one_test_and_a_proxy_is_not_blamed(study):
    table = ms.predictor_tests(*study).table()
    assert list(table.index) == ["age", "site", "proxy"]
    assert list(table["adjusted"] < 0.05) == [True, True, False]
    assert (table["adjusted"] >= table["pvalue"]).all()


def test_confounders_are_held_fixed_but_not_listed(study):
    everything, some = (ms.predictor_tests(*study, confounders=c) for c in (None, ["age"]))
    assert some.names == ("site", "proxy")
    assert_allclose(some.pvalues, everything.pvalues[1:])


@pytest.mark.parametrize(
    "mean", [lambda X: X[:, 0] ** 2 + X[:, 1] ** 2, lambda X: X[:, 0] * X[:, 1]]
)
def test_symmetric_links_are_found(mean, rng):
    X = rng.normal(size=(200, 4))
    result = ms.predictor_tests(X, mean(X) + rng.normal(0, 0.3, 200))
    assert list(result.adjusted < 0.02) == [True, True, False, False]


def test_predictors_that_are_related_non_linearly_keep_the_level(rng):
    rejected = 0
    for _ in range(30):
        x, z, *noise = rng.normal(size=(5, 150))
        X = np.column_stack([x, z, x**2 + noise[0] / 2, x * z + noise[1] / 2])
        result = ms.predictor_tests(
            X, x**2 + x * z + noise[2] / 2, confounders=[0, 1], n_permutations=19
        )
        rejected += (result.pvalues <= 0.05).sum()
    assert rejected <= 7


def test_a_column_that_the_others_determine_is_reported(rng):
    x = rng.normal(size=100)
    result = ms.predictor_tests(pd.DataFrame({"x": x, "squared": x**2}), x + rng.normal(size=100))
    assert result.pvalues[1] > 0.05
    assert result.overlaps["squared"] == "x"


def test_one_subject_is_worth_its_rank(rng):
    X = pd.DataFrame({"x": rng.normal(size=60), "rare": np.arange(60) == 0})
    y = rng.normal(size=60) + 5 * X["rare"]
    assert ms.predictor_tests(X, y).pvalues[1] == pytest.approx(1 / 60, abs=0.01)


def test_step_down_by_hand():
    strengths = np.array([[3.0, 1.0], [0.0, 4.0], [2.0, 0.0], [3.5, 0.0], [0.0, 0.5]])
    # The first is beaten by two rows' largest; the second by one of its own, but cannot do better.
    assert_allclose(step_down(list(strengths.T)), [3 / 5, 3 / 5])


def test_a_few_exposed_who_miss_a_rare_outcome_are_no_finding(rng):
    X = np.column_stack([rng.normal(size=(300, 2)), np.arange(300) < 15])
    assert ms.predictor_tests(X, np.arange(300) >= 270).pvalues[2] > 0.05  # Fisher's is 0.38

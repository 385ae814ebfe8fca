import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

import metricsdr as ms
from metricsdr.reduction.methods import METHODS, named_estimator
from metricsdr.reduction.residuals import regress_out, residual_response


@pytest.fixture
def confounded(rng):
    """The site drives both b and the response; only a acts on the response."""
    site = rng.integers(3, size=150)
    X = pd.DataFrame(rng.normal(size=(150, 3)), columns=list("abc"))
    X["b"] += 2 * site
    X["site"] = np.array(["north", "south", "west"])[site]
    return X, X["a"].to_numpy() + 2 * site + rng.normal(0, 0.3, 150)


def test_classical_ols_gives_the_partial_regression_coefficients(confounded):
    X, y = confounded
    fit = ms.Adjusted(ms.SurrogateOLS(surrogate="response"), "site").fit(X, y)
    slopes = np.linalg.lstsq(pd.get_dummies(X).to_numpy(float), y)[0][:3]
    assert ms.subspace_distance(fit.components_, slopes) < 1e-10


def test_adjustment_removes_a_spurious_direction(confounded):
    X, y = confounded
    naive = ms.SurrogateOLS().fit(X.drop(columns="site"), y)
    adjusted = ms.Adjusted(ms.SurrogateOLS(), ["site"]).fit(X, y)
    assert ms.subspace_distance(adjusted.components_, [1, 0, 0]) < 0.25
    assert ms.subspace_distance(naive.components_, [1, 0, 0]) > 0.7


@pytest.mark.parametrize("method", [name for name in METHODS if not name.startswith("kf-")])
def test_every_estimator_gives_unit_scores_free_of_the_confounders(method, confounded):
    X, y = (part[:50] for part in confounded)
    fit = ms.Adjusted(named_estimator(method, 1), ["site"]).fit(X, y)
    scores = pd.Series(fit.transform(X)[:, 0])
    assert_allclose(scores.groupby(X["site"]).mean(), 0, atol=1e-10)
    assert_allclose(scores.std(ddof=0), 1)
    table = fit.table(standardised=True)["direction_1"]
    assert list(table.index) == list("abc")
    assert table.max() == table.abs().max()


def test_it_is_a_scikit_learn_transformer(confounded):
    X, y = confounded
    search = GridSearchCV(
        ms.Adjusted(ms.SurrogateOLS(), ["site"]), {"estimator__n_components": [1, 2]}, cv=2
    )
    fit = pickle.loads(pickle.dumps(search.fit(X, y).best_estimator_))
    assert list(fit.feature_names_in_) == list(X)
    assert fit.eigenvalues_.shape == (3,)
    assert_allclose(fit.transform(X[:5]), fit.transform(X)[:5])
    assert_allclose(fit.at_dimension(fit.n_components_).fit(X, y).components_, fit.components_)


def test_positions_and_no_confounders(confounded):
    X, y = confounded[0].drop(columns="site"), confounded[1]

    def loadings(data, confounders):
        return ms.Adjusted(ms.SurrogateOLS(), confounders).fit(data, y).components_

    assert_allclose(loadings(X.to_numpy(), [1]), loadings(X, "b"))
    assert_allclose(loadings(X, []), ms.SurrogateOLS().fit(X, y).components_)


@pytest.mark.parametrize(
    ("confounders", "message"),
    [
        (["Site"], "'Site' is not a column"),
        (["a", "b", "c", "site", "altitude"], "Every column"),
        (np.arange(150) % 2, "repeated values"),
        (["site"], "constant once the confounders are held fixed: altitude"),
    ],
)
def test_bad_confounders_are_refused(confounders, message, confounded):
    X, y = confounded
    X["altitude"] = X["site"].map({"north": 0.1, "south": 700, "west": 30})
    with pytest.raises(ms.InputError, match=message):
        ms.Adjusted(ms.SurrogateOLS(), confounders).fit(X, y)


def test_residual_distances_are_those_of_the_residual_vectors(rng):
    confounders = rng.normal(size=(40, 2))
    vectors = confounders @ rng.normal(size=(2, 3)) + rng.normal(size=(40, 3))
    found = residual_response(ms.Vectors(vectors), np.c_[confounders, np.full(40, 0.1)])
    expected = ms.Vectors(regress_out(vectors, confounders)[1])
    assert_allclose(found.distances(), expected.distances())


def test_a_huge_site_effect_costs_no_accuracy(confounded, rng):
    X, y = confounded
    samples = y[:, None] + rng.normal(size=(150, 20))
    first, second = (
        ms.Adjusted(ms.SurrogateSIR(), "site").fit(
            X, ms.Distributions(samples + shift * (X[["site"]] == "west").to_numpy(), metric="w2")
        )
        for shift in (0, 100)
    )
    assert_allclose(first.components_, second.components_, atol=1e-3)


def test_one_wild_response_is_not_spread_over_its_site(confounded):
    X, y = confounded
    y[0] = 1e6
    assert not ms.Adjusted(ms.SurrogateSIR(), "site").fit(X, y).adjusts_response_

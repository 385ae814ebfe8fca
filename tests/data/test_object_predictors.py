import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score, train_test_split

import metricsdr as ms
from metricsdr.data.predictors import Coding, as_table, take_rows

N = 64
IDS = pd.Index([f"s{i}" for i in range(N)], name="person")
TIMES = np.linspace(0, 1, 25)


@pytest.fixture
def latent(rng):
    return rng.normal(size=(N, 2))


@pytest.fixture
def curves(latent):
    return ms.Curves(latent @ [2 + 0 * TIMES, np.sin(6 * TIMES)], times=TIMES, ids=IDS)


@pytest.fixture
def table(rng):
    return pd.DataFrame({"age": rng.normal(size=N), "sex": ["f", "m"] * (N // 2)}, IDS)


def coded(X, new=None):
    return Coding.learn(as_table(X)).apply(as_table(X if new is None else new))


def test_vectors_are_coded_by_the_principal_components_of_the_training_rows(rng):
    values = rng.normal(size=(N, 7)) * np.arange(1, 8)
    ours = coded(ms.Vectors(values)[:40], ms.Vectors(values[40:]))
    theirs = PCA(3).fit(values[:40]).transform(values[40:])
    assert_allclose(ours * np.sign(ours[0] * theirs[0]), theirs, atol=1e-9)


def test_axes_are_few_and_none_is_negligible(rng, curves):
    assert coded(curves).shape == (N, 2)
    noise = ms.Vectors(rng.normal(size=(N, 20)))
    assert coded(noise).shape == (N, 4)
    assert coded(ms.Predictors(noise=noise, n_axes=9)).shape == (N, 9)


@pytest.mark.parametrize(
    "kind",
    [
        lambda v: ms.Distributions(v, metric="w1"),
        lambda v: ms.Curves(v, metric="fourier"),
        lambda v: ms.Networks(v.reshape(-1, 4, 4) + v.reshape(-1, 4, 4).mT, metric="diffusion"),
        lambda v: ms.Compositions(v, metric="bray-curtis"),
        lambda v: ms.Compositions(v, metric=ms.metrics.Aitchison(pseudocount=0.5)),
        lambda v: ms.Objects(list(v), metric=lambda a, b: float(np.abs(a - b).max())),
    ],
)
def test_objects_built_apart_are_placed_like_the_fitted_ones(rng, kind):
    values = rng.gamma(1, size=(30, 16))
    assert_allclose(coded(kind(values), kind(values[5:9])), coded(kind(values))[5:9], atol=1e-8)


@pytest.mark.parametrize("n", [40, 600])
def test_the_coding_ignores_the_order_of_the_rows(rng, n):
    objects, order = ms.Distributions(rng.gamma(2, size=(n, 5)), metric="w1"), rng.permutation(n)
    assert_allclose(coded(objects[order]), coded(objects)[order], atol=1e-8)


def test_objects_are_joined_by_id_and_follow_their_rows(table, curves, latent):
    expected = coded(ms.Predictors(table, day=curves))
    assert_allclose(coded(ms.Predictors(table, day=curves[::-1])), expected)
    assert_allclose(coded(ms.Predictors(table.reset_index(), day=curves[::-1])), expected)
    X = ms.Predictors(table, day=curves).sort_values("age")
    assert_allclose(coded(ms.align(X, ms.Vectors(latent, ids=IDS))[0]), expected)
    with pytest.raises(ms.InputError, match="different ids"):
        ms.SurrogateOLS().fit(curves[::-1], ms.Vectors(latent, ids=IDS))


@pytest.mark.parametrize("distances_only", [False, True])
def test_splitters_and_pickles_keep_the_objects(table, curves, latent, distances_only):
    objects = ms.DistanceMatrix(curves.distances(), ids=IDS) if distances_only else curves
    X, y = ms.Predictors(table, day=objects), latent @ [1, -2] + table["age"].to_numpy()
    assert_allclose(cross_val_score(ms.FrechetRegression(), X, y, error_score="raise"), 1)
    assert cross_val_score(ms.FrechetRegression(), objects, latent[:, 1]).min() > 0.999
    train, test = train_test_split(np.arange(N), random_state=0)
    model = pickle.loads(pickle.dumps(ms.FrechetRegression().fit(X[train], y[train])))
    assert_allclose(model.predict(X[test]), y[test], atol=1e-8)


def test_an_object_is_one_term_in_tests(rng, table, curves, latent):
    X, y = ms.Predictors(table, day=curves), latent[:, 1] + 0.3 * rng.normal(size=N)
    adjusted = ms.predictor_tests(X, y, n_permutations=199).table()["adjusted"]
    assert list(adjusted.index) == ["age", "sex", "day"]
    assert adjusted["day"] < min(0.01, adjusted["age"], adjusted["sex"])
    assert ms.association_test(X, y, confounders="day", n_permutations=199).pvalue > 0.05


def test_a_fixed_table_keeps_its_axes_in_every_part(curves):
    X, rows = as_table(curves), np.arange(10, 30)
    assert_allclose(coded(take_rows(Coding.learn(X).fixed(X), rows)), coded(X)[rows])


def test_bad_objects_are_named(table, curves):
    X = ms.Predictors(table, day=curves)
    other = ms.Predictors(table, day=ms.Vectors(curves.values))
    for call, message in [
        (lambda: ms.Predictors(table, day=curves.values), "day is a ndarray"),
        (lambda: ms.Predictors(table, age=curves), "already has a column age"),
        (lambda: ms.Predictors(table, day=curves[:9]), "day .*64 rows.* 9 subjects"),
        (lambda: coded(X.reindex([*IDS, "new"]).drop(columns="sex")), "day of subject new is nan"),
        (lambda: coded(X, other), "was Curves in the fit"),
        (lambda: coded(pd.concat([X, other])), "several responses"),
        (lambda: coded(ms.Curves(np.ones((9, 4)))), "curves is constant"),
    ]:
        with pytest.raises(ms.InputError, match=message):
            call()

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.learners import scoring, wide
from metricsdr.learners.discriminants import Precision
from metricsdr.regression import conformal
from metricsdr.regression.discrimination import _auc
from tests.examples import KINDS, example


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(wide, "_TREES", 2)
    monkeypatch.setattr(scoring, "_OF_THE_TABLE", ("linear",))
    monkeypatch.setattr(conformal, "_NOISE_LEARNERS", ("linear",))


def networks(rng, y, k=20, effect=1.2):
    edges = rng.normal(size=(len(y), k, k)) + 3 * rng.normal(size=(len(y), 1, 1))
    edges[:, :4, :4] += effect * y[:, None, None]
    return np.triu(edges, 1) + np.triu(edges, 1).mT


@parametrize_with_checks([ms.MetricClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_tells_its_class_and_is_saved_if_it_has_parts(kind, tmp_path):
    X, objects = example(kind, n=100)
    y = np.where(X[:, 0] > 0, "ill", "well")
    model = ms.MetricClassifier().fit(objects[:60], y[:60])
    assert model.score(objects[60:], y[60:]) > 0.7
    if not objects.part_nouns:
        with pytest.raises(ms.InputError, match="cannot be saved"):
            model.save(tmp_path / "model")
        return
    model.save(tmp_path / "model")
    loaded = ms.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(objects), model.predict_proba(objects))
    assert_array_equal(loaded.predict(objects), model.predict(objects))


def test_a_subnetwork_is_found_whatever_the_order_of_rows_and_nodes(rng):
    y = np.arange(400) % 2
    values, rows, nodes = networks(rng, y), rng.permutation(80), rng.permutation(20)
    model = ms.MetricClassifier().fit(ms.Networks(values[:80]), y[:80])
    probabilities = model.predict_proba(ms.Networks(values[80:]))
    assert roc_auc_score(y[80:], probabilities[:, 1]) > 0.93
    shuffled = ms.MetricClassifier().fit(ms.Networks(1000 * values[rows]), y[rows])
    new = ms.Networks(1000 * values[80:, nodes][:, :, nodes]).labelled(nodes=nodes)
    assert_allclose(shuffled.predict_proba(new), probabilities, atol=1e-4)
    assert model.outside(new).all()
    assert not shuffled.outside(new).any()


def test_probabilities_are_those_of_a_logistic_truth(rng):
    X = rng.normal(size=(3000, 3))
    chances = expit(-2.5 + X @ [1, -1, 0])
    model = ms.MetricClassifier().fit(X, rng.random(3000) < chances)
    assert np.abs(model.predict_proba(X)[:, 1] - chances).mean() < 0.015


def test_people_are_not_recognised_by_their_other_rows(rng):
    person = np.arange(240) // 6
    objects = ms.Vectors(rng.normal(size=(40, 50))[person] + rng.normal(0, 0.3, (240, 50)))
    y, strangers = person % 2, ms.Vectors(rng.normal(size=(200, 50)))
    assert ms.MetricClassifier().fit(objects, y).predict_proba(strangers).std() > 0.3
    assert ms.MetricClassifier().fit(objects, y, person).predict_proba(strangers).std() < 0.15
    result = ms.held_out_auc(objects, y, groups=person)
    assert result.interval[0] < 0.5 < result.interval[1]


def test_what_an_object_adds(rng):
    y = np.arange(150) % 2
    table = pd.DataFrame({"age": rng.normal(y), "sex": rng.choice(["f", "m"], 150)})
    useful, useless = (ms.Networks(networks(rng, y, effect=size)) for size in (1.2, 0))
    result = ms.held_out_auc(ms.Predictors(table, brain=useful), y)
    assert result.without_objects == pytest.approx(roc_auc_score(y, table["age"]), abs=0.05)
    assert result.added_interval[0] > 0
    assert f"The objects add {result.auc - result.without_objects:.2f}" in repr(result)
    low, high = ms.held_out_auc(ms.Predictors(table, brain=useless), y).added_interval
    assert low < 0 < high


def test_the_auc_and_its_influences_against_all_pairs(rng):
    scores, y = rng.integers(8, size=30) / 8, np.arange(30) % 3 == 0
    auc, influences = _auc(1 * y, np.c_[1 - scores, scores], np.zeros(30, dtype=int))
    pairs = (np.sign(scores[y, None] - scores[~y]) + 1) / 2
    assert auc == pytest.approx(roc_auc_score(y, scores))
    delong = pairs.mean(axis=1).var() / 10 + pairs.mean(axis=0).var() / 20
    assert (influences**2).sum() == pytest.approx(delong)


@pytest.mark.parametrize("q", [5, 40])
def test_the_precision_against_its_inverse(q, rng):
    Z = rng.normal(size=(12, q))
    inverse, precision = np.linalg.inv(Z.T @ Z + 3 * np.eye(q)), Precision.of(Z)
    assert_allclose(precision.times(np.eye(q), 3), inverse, atol=1e-12)
    expected = inverse.diagonal(), (inverse @ Z.T @ Z @ inverse).diagonal()
    assert_allclose(precision.diagonals(3), expected)


def test_new_objects_are_matched_by_their_parts(rng):
    y, names = np.arange(60) % 3, list("abcdef")
    table = pd.DataFrame(rng.gamma(2 + 5 * np.eye(6)[y]), columns=names)
    model = ms.MetricClassifier().fit(ms.Compositions(table), y)
    expected = model.predict_proba(ms.Compositions(table))
    assert_allclose(model.predict_proba(ms.Compositions(table[names[::-1]][:1])), expected[:1])
    with pytest.raises(ms.InputError, match="lacks a"):
        model.predict(ms.Compositions(table[names[1:]]))
    with pytest.raises(ms.InputError, match="was Compositions"):
        model.predict(ms.Predictors(compositions=ms.Vectors(table)))

    lines = rng.normal(y, size=(2, 60)).T
    curves = lambda times: ms.Curves(lines @ [np.ones(len(times)), times], times=times)  # noqa: E731
    model = ms.MetricClassifier().fit(curves(np.arange(5.0)), y)
    finer = model.predict_proba(curves(np.linspace(-1, 4, 8)))
    assert_allclose(finer, model.predict_proba(curves(np.arange(5.0))))
    with pytest.raises(ms.InputError, match="runs from 0 to 3"):
        model.predict(curves(np.arange(4.0)))


def test_a_saved_classifier_keeps_no_rare_class_or_part(rng, tmp_path):
    table = pd.DataFrame(rng.gamma(2, size=(40, 3)), columns=list("abc"))
    objects, rows = ms.Compositions(table.assign(mine=1.0 * (table.index < 4))), np.arange(40)
    model = ms.MetricClassifier().fit(objects, rows < 4)
    assert model.parts_["compositions"].layout.names == ("a", "b", "c")
    with pytest.raises(ms.InputError, match=r"in y, under 5 subjects have True \(4\)"):
        model.save(tmp_path / "model")


def test_bad_labels_and_groups(rng):
    X, y = pd.DataFrame({"a": rng.normal(size=12)}, list("abcdefghijkl")), np.arange(12) % 2
    for labels, groups, message in [
        (pd.Series(y, X.index).where(X.index != "c"), None, "subject c is missing"),
        (pd.Series(y, X.index[::-1]), None, "ids|order"),
        (np.ones(12), None, "only 1 class"),
        (X["a"], None, "continuous"),
        (y[:9], None, "12 rows"),
        (y, np.zeros(12), "group"),
        (y, y, "Each class is one"),
    ]:
        with pytest.raises(ms.InputError, match=message):
            ms.MetricClassifier().fit(X, labels, groups)
    with pytest.raises(ms.InputError, match="Class True is in too few"):
        ms.held_out_auc(X, np.arange(12) == 0)


@pytest.mark.parametrize("sizes", [np.eye(60)[50], np.arange(60) >= 20], ids=["one", "many"])
def test_a_regressor_keeps_what_minor_parts_know(sizes, rng):
    values = rng.normal(size=(500, 60)) * np.where(np.arange(60) < 20, 5, 1)
    table = pd.DataFrame({"age": rng.normal(size=500)})
    y = values @ sizes / np.linalg.norm(sizes) + table["age"] + rng.normal(0, 0.2, 500)
    whole, cut = (ms.Predictors(table, v=ms.Vectors(values), n_axes=n) for n in (None, 6))
    model = ms.MetricRegressor("linear").fit(whole[:200], y[:200])
    assert model.score(whole[200:], y[200:]) > 0.95
    assert 0.8 < model.predict_region(whole[200:]).contains(y[200:]).mean() < 0.98
    assert model.fit(cut[:200], y[:200]).score(cut[200:], y[200:]) < 0.6

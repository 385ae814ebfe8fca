import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.stats import f as fisher
from sklearn.utils.estimator_checks import parametrize_with_checks

import metricsdr as ms
from metricsdr.core.resampling import Units
from metricsdr.data.study import Study
from metricsdr.reduction.index.sparse_evidence import _between_units, _log_tail
from metricsdr.reduction.index.sparse_search import Choice

pytestmark = pytest.mark.filterwarnings("ignore:There is no evidence")

LINKS = {
    "linear": (1, lambda X, e: X[:, :4].sum(axis=1) + e[:, 0]),
    "two-index": (
        2,
        lambda X, e: np.c_[X[:, 0] + X[:, 1], np.tanh(X[:, 2] - X[:, 3]) * 2] + e[:, :2] / 3,
    ),
    "symmetric": (1, lambda X, e: X[:, :4].sum(axis=1) ** 2 + e[:, 0] / 2),
    "spread-only": (1, lambda X, e: np.exp(X[:, :4].sum(axis=1, keepdims=True) / 3) * e),
}


@parametrize_with_checks([ms.SparseSDR()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("link", LINKS)
def test_it_finds_each_kind_of_link_and_is_metric_sdr_on_its_choice(rng, link):
    d, draw = LINKS[link]
    X = rng.normal(size=(200, 300))
    y = draw(X, rng.normal(size=(200, 6)))
    model = ms.SparseSDR().fit(X, y)
    support = model.get_support()
    assert support[:4].all()
    assert support.sum() <= 5
    assert (model.n_components_, model.associated_) == (d, True)
    assert not model.components_[:, ~support].any()
    assert_allclose(model.transform(X), ms.MetricSDR().fit_transform(X[:, support], y), atol=1e-8)


def test_rows_order_and_units_change_nothing(rng):
    sample, order = ms.simulate("distribution-3", n=120, p=150), rng.permutation(120)
    X = sample.X * rng.lognormal(0, 4, 150)
    scores = ms.SparseSDR().fit_transform(sample.X, sample.Y)
    assert_allclose(ms.SparseSDR().fit(X[order], sample.Y[order]).transform(X), scores, atol=1e-5)


def test_under_independence_it_chooses_nothing_and_warns(rng):
    X, y = rng.normal(size=(80, 200)), rng.normal(size=(10, 80))
    with pytest.warns(UserWarning, match="no evidence"):
        fits = [ms.SparseSDR().fit(X, each) for each in y]
    empty = [fit for fit in fits if not fit.associated_]
    assert len(empty) >= 9
    assert empty[0].selected_ == ()
    assert not empty[0].transform(X).any()
    asked = ms.SparseSDR(2).fit(X, y[fits.index(empty[0])])
    assert (np.linalg.matrix_rank(asked.components_), asked.associated_) == (2, False)


def test_null_pvalues_are_valid_given_a_link_that_is_not_smooth(rng):
    X = rng.standard_t(4, size=(150, 2000))
    study = Study.of(X, np.floor(2 * X[:, 0]) % 3 + X[:, 0] * rng.normal(size=150))
    pvalues = np.exp(Choice.empty(study, np.arange(2000)).refitted((0,)).ranked()[1])
    assert 0.01 < np.mean(pvalues < 0.05) < 0.065
    assert np.mean(pvalues < 0.005) < 0.01


def test_the_test_between_units_is_hotellings(rng):
    target, X, codes = (
        rng.normal(size=(90, 2)) + 1,
        rng.normal(0.3, size=(90, 1)),
        np.arange(90) % 30,
    )
    sums = pd.DataFrame(target * X).groupby(codes).sum()
    square = 30 * sums.mean() @ np.linalg.solve(sums.cov(), sums.mean())
    ours = _log_tail(_between_units(target, X, Units(codes, 30)), 2)
    assert_allclose(ours, fisher.logsf(square * 28 / (2 * 29), 2, 28), rtol=1e-6)


def test_factors_and_objects_are_chosen_whole(rng):
    table = pd.DataFrame(rng.normal(size=(150, 160))).add_prefix("x")
    table = table.assign(site=rng.choice(list("abcd"), 150), arm=rng.choice(list("xyz"), 150))
    values = rng.normal(size=(150, 3)) * [3, 2, 1]
    X = ms.Predictors(table, day=ms.Vectors(values), night=ms.Vectors(values[::-1]))
    y = 2 * (table["site"] == "c") + values[:, 2] + table["x5"] + rng.normal(size=150) / 2
    model = ms.SparseSDR().fit(X, y)
    assert model.selected_ == ("x5", "site", "day")
    assert list(X.columns[model.get_support()]) == ["x5", "site", "day"]
    assert np.count_nonzero(model.components_[0]) == 1 + 3 + 3
    assert ms.Adjusted(ms.SparseSDR(), "x5").fit(X, y).selected_ == ("site", "day")


def test_copies_and_constants_do_no_harm(rng):
    X = rng.normal(size=(100, 6))
    y = X[:, 0] - X[:, 1] + rng.normal(size=100) / 4
    model = ms.SparseSDR().fit(np.c_[X, 2 * X[:, 0], np.full(100, 0.1)], y)
    assert model.get_support()[[0, 6]].sum() == 1
    assert "constant, so cannot be chosen: x7" in model.notes_[0]
    assert np.corrcoef(model.transform(np.c_[X, 2 * X[:, 0], y])[:, 0], y)[0, 1] ** 2 > 0.9


@pytest.mark.parametrize("link", [lambda u: u / 2, np.square])
def test_an_effect_spread_over_all_predictors_keeps_them_all(rng, link):
    X = rng.normal(size=(400, 25))
    model = ms.SparseSDR().fit(X, link(X.sum(axis=1) / 5) + rng.normal(size=400) * 0.7)
    assert model.get_support().all()


@pytest.mark.parametrize("kind", ["groups", "dates"])
def test_dependence_does_not_make_it_choose_noise(rng, kind):
    if kind == "groups":
        labels = np.arange(200) // 5
        Z = rng.normal(size=(40, 101))[labels] + rng.normal(size=(200, 101)) / 3
    else:
        labels, Z = np.arange(200), lfilter([0.3], [1, -0.95], rng.normal(size=(200, 101)), axis=0)
    X, noise = Z[:, 1:], Z[:, 0]
    undeclared = Choice.empty(Study.of(X, noise), np.arange(100))
    assert undeclared.ranked()[1][0] < undeclared.bar
    assert ms.SparseSDR().fit(X, noise, **{kind: labels}).selected_ == ()
    assert ms.SparseSDR().fit(X, noise + X[:, 3], **{kind: labels}).selected_ == ("x3",)


def test_a_rare_predictor_that_meets_a_rare_outcome_is_no_evidence(rng):
    X = np.eye(100)[:, rng.permutation(100)]
    assert ms.SparseSDR().fit(X, X[:, 5]).selected_ == ()


def test_repeated_subjects_are_not_evidence(rng):
    X, Y, rows = rng.normal(size=(60, 200)), ms.Vectors(rng.normal(size=60)), np.arange(180) // 3
    assert ms.SparseSDR().fit(X[rows], Y[rows]).selected_ == ()


def test_frequencies_part_the_active_from_the_rest():
    sample = ms.simulate("distribution-1", n=100, p=120)
    shares = ms.SparseSDR().selection_frequencies(sample.X, sample.Y, n_resamples=5)
    assert list(shares[:2]) == [1, 1]
    assert shares[2:].max() < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [({"terms": ["a"]}, "label for each of the 3"), ({"n_components": 4}, "only 3 dimensions")],
)
def test_bad_options_are_named(rng, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.SparseSDR(**options).fit(rng.normal(size=(40, 3)), rng.normal(size=40))

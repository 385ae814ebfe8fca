import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

import metricsdr as ms
from metricsdr.inference.screening.screen import _holm
from metricsdr.inference.screening.tails import QuadraticForm


def form_of(F):
    F = F - F.mean(axis=0)
    F = F @ np.linalg.eigh(F.T @ F)[1]
    return QuadraticForm.of(F, [F], np.array([len(F) - 1.0]))


def unit(X):
    X = X - X.mean(axis=0)
    return X / np.linalg.norm(X, axis=0)


def rate(result, level):
    return np.mean(result.pvalues <= level) / level


def test_one_normal_axis_gives_the_t_test(rng):
    y = stats.norm.ppf((np.arange(200) + 0.5) / 200)[:, None]
    X = unit(rng.normal(size=(200, 40)) + y * np.linspace(0, 0.5, 40))
    expected = stats.pearsonr(X, y, axis=0).pvalue
    assert expected.min() < 1e-9
    assert_allclose(form_of(y).test(X, [X]), np.log(expected), rtol=0.03, atol=0.12)


def test_the_cumulants_are_those_of_permutations(rng):
    form = form_of(rng.exponential(size=(300, 4)) * [3, 2, 1, 1])
    x = unit(1.0 * (np.arange(300) < 6)[:, None])
    Q = ((rng.permuted(np.tile(x.T, (30_000, 1)), axis=1) @ form.F) ** 2).sum(axis=1)
    cumulants = form._cumulants(np.ones((1, 1))) + form._excess(x)
    assert_allclose(cumulants[:2, 0], [Q.mean(), Q.var()], rtol=0.07)
    assert_allclose(cumulants[2], stats.moment(Q, 3), rtol=0.2)


def test_rare_variants_keep_their_tail_on_a_skewed_response(rng):
    X = rng.random((200, 30_000), dtype=np.float32) < 0.03
    result = ms.screen(X, rng.lognormal(size=(200, 3)))
    assert 0.85 < rate(result, 0.05) < 1.15
    assert 0.4 < rate(result, 0.001) < 1.8


@pytest.mark.parametrize("tie", ["confounder", "groups", "slopes", "dates"])
def test_what_both_sides_share_is_no_finding(rng, tie):
    person, age = np.arange(240) // 8, rng.normal(size=240)

    def draw(k):
        own = rng.normal(size=(30, k))[person]
        return {
            "confounder": age[:, None] ** 2 + rng.normal(size=(240, k)),
            "groups": own,
            "slopes": own * (np.arange(240) % 8)[:, None],
            "dates": lfilter([1], [1, -0.9], rng.normal(size=(240, k)), axis=0),
        }[tie]

    X, Y = pd.DataFrame(draw(2000)).assign(age=age), draw(3) + rng.normal(size=(240, 3))
    declared = {"confounder": {"confounders": "age"}, "dates": {"dates": np.arange(240)}}
    assert rate(ms.screen(X, Y), 0.01) > 10
    assert 0.3 < rate(ms.screen(X, Y, **declared.get(tie, {"groups": person})), 0.05) < 1.5


@pytest.fixture
def study(rng):
    X = pd.DataFrame(rng.normal(size=(150, 30))).add_prefix("x")
    X["site"], X["flat"] = rng.choice(list("abc"), 150), 1
    Y = rng.normal(size=(150, 10)) * np.r_[5, 5, np.ones(8)]
    Y[:, [0, 8, 9]] += np.c_[5 * X.x0**2, X.x1, 2 * (X.site == "b")]
    return X, Y


def test_it_finds_a_bend_a_minor_axis_and_a_level(study):
    table = (result := ms.screen(*study)).table()
    assert list(table.query("adjusted < 0.01").index) == ["x0", "x1", "site"]
    assert table.loc["flat"].tolist() == [1, 1, 1, 0]
    assert "flat" in result.notes[0]


def test_a_share_is_the_marginal_permanovas(study):
    X, Y = study
    shares = ms.screen(X, Y, confounders="x1").table()["share"]
    for name in ("x0", "site"):
        expected = ms.effects(X[[name, "x1"]], Y, linear=True).table()["unique"][name]
        assert_allclose(shares[name], expected)


@pytest.mark.parametrize("ties", ["groups", "dates"])
def test_order_units_and_the_reference_level_change_nothing(study, rng, ties):
    (X, Y), order, labels = study, rng.permutation(150), np.arange(150) // 3
    other = X.assign(x1=1e-9 * X.x1, site=pd.Categorical(X.site, list("cab"))).iloc[order]
    shuffled = ms.screen(other.reset_index(drop=True), 7 * Y[order], **{ties: labels[order]})
    assert_allclose(shuffled.pvalues, ms.screen(X, Y, **{ties: labels}).pvalues, rtol=1e-3)


def test_blocks_of_columns_change_nothing(study, monkeypatch):
    whole = ms.screen(*study).table()
    monkeypatch.setattr("metricsdr.model.constants.FLOATS_AT_ONCE", 1500)
    assert_allclose(ms.screen(*study).table(), whole, rtol=1e-6)


def test_unequal_sizes_are_no_finding(rng):
    sizes = np.rint(np.exp(rng.uniform(1.5, 5, 200))).astype(int)
    Y = ms.Distributions([rng.normal(size=size) for size in sizes])
    X = np.log(sizes)[:, None] + rng.normal(size=(200, 1000))
    assert rate(ms.screen(X, Y.without_sizes()), 0.05) > 5
    assert rate(ms.screen(X, Y), 0.05) < 1.6


def test_holm():
    # R: p.adjust(c(0.01, 0.04, 0.03, 0.005), "holm")
    assert_allclose(_holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])


def test_bad_input_is_named(study):
    X, Y = study
    with pytest.raises(ms.InputError, match=r"Predictor x3 of .* is missing"):
        ms.screen(X.assign(x3=X.x3.mask(X.index == 4)), Y)
    with pytest.raises(ms.InputError, match="several columns named x0"):
        ms.screen(X.rename(columns={"x1": "x0"}), Y)
    with pytest.raises(ms.InputError, match="149 subjects"):
        ms.screen(X, Y[1:])

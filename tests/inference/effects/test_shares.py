from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ncx2, norm

import metricsdr as ms
from benchmarks import effect_designs as designs
from metricsdr.inference.effects import shapley, variation
from metricsdr.inference.effects.share_intervals import _normal_score


def quickly(X, Y, linear=False, **keywords):
    return ms.effects(X, Y, linear=linear, n_permutations=39, **keywords)


def naive_r2(X, Y, columns):
    n = len(X)
    J = np.eye(n) - 1 / n
    G = -J @ Y.distances() ** 2 @ J / 2
    Z = J @ pd.get_dummies(X[list(columns)], dtype=float).to_numpy() if columns else J[:, :0]
    return np.trace(Z @ np.linalg.pinv(Z, 1e-10) @ G) / np.trace(G)


@pytest.fixture
def meadows(rng):
    Z = rng.normal(size=(40, 3)) @ [[1, 0.6, 0], [0, 1, 0.5], [0, 0, 1]]
    X = pd.DataFrame(Z, columns=["a", "b", "c"]).assign(soil=rng.choice(list("xyz"), 40))
    counts = np.exp(Z @ rng.normal(size=(3, 12)) / 2 + rng.normal(size=(40, 12)))
    return X, ms.Compositions(counts, metric="bray-curtis")


@pytest.mark.parametrize("fixed", [[], ["c"]])
def test_linear_shares_are_the_mean_gain_over_all_orders(meadows, fixed):
    X, Y = meadows
    names, result = (
        [c for c in X if c not in fixed],
        ms.effects(X, Y, linear=True, confounders=fixed),
    )
    gains = {name: [] for name in names}
    for order in permutations(names):
        steps = np.diff([naive_r2(X, Y, [*fixed, *order[:k]]) for k in range(len(names) + 1)])
        for name, step in zip(order, steps, strict=True):
            gains[name].append(step)
    whole, base = naive_r2(X, Y, list(X)), naive_r2(X, Y, fixed)
    assert_allclose(result.shares, [np.mean(gains[name]) for name in names])
    assert_allclose(result.unique, [whole - naive_r2(X, Y, [*X.drop(columns=c)]) for c in names])
    assert_allclose(result.alone, [naive_r2(X, Y, [*fixed, c]) - base for c in names])
    assert_allclose([result.r2, result.confounded], [whole - base, base])
    if not fixed:
        assert result.adjusted_r2 == pytest.approx(1 - (1 - whole) * 39 / 34)


def test_vegan_on_the_dune_meadows(data_dir):
    X, cover = (
        pd.read_csv(data_dir / "dune_meadows" / f"{name}.csv", index_col=0)
        for name in ("sites", "species")
    )
    Y = ms.Compositions(cover, metric="bray-curtis")
    result = ms.effects(X[["A1", "Management"]], Y, linear=True)
    vegan = [0.102562498010, 0.283774065442, 0.554092250013]
    assert_allclose([*result.unique, 1 - result.r2], vegan, rtol=0, atol=1e-8)


def test_wri_on_the_stroke_densities(data_dir):
    X, heights = (
        pd.read_csv(data_dir / "stroke_densities" / f"{name}.csv", index_col=0)
        for name in ("patients", "densities")
    )
    Y = ms.Distributions.from_densities(heights, metric="w2")
    assert round(quickly(X, Y, linear=True).r2, 3) == 0.224


def test_sampled_shares_are_near_the_exact_ones_and_have_their_sum(rng, monkeypatch):
    X = rng.normal(size=(150, 8)) + rng.normal(size=(150, 1))
    Y = X[:, :3] + rng.normal(size=(150, 3))
    exact = quickly(X, Y, linear=True)
    monkeypatch.setattr(shapley, "_MOST_EXACT", 0)
    sampled = quickly(X, Y, linear=True)
    assert "random orders" in sampled.method
    assert sampled.r2 == pytest.approx(exact.r2)
    assert_allclose(sampled.shares, exact.shares, atol=0.01)


@pytest.mark.parametrize("metric", ["w1", "w2"])
def test_landmarks_give_nearly_the_shares_of_all_pairs(rng, monkeypatch, metric):
    X, Y, _ = designs.sample(designs.distributions, designs.independent(rng, 600)[0])
    Y = Y.with_metric(metric).stored()
    exact = quickly(X, Y, linear=True)
    monkeypatch.setattr(variation, "_MOST_EXACT", 100)
    monkeypatch.setattr(variation, "_LANDMARKS", 150)
    near = quickly(X, Y, linear=True)
    assert "landmark" in near.notes[0]
    assert_allclose(near.shares, exact.shares, atol=0.004 if metric == "w1" else 1e-8)


def test_curves_and_products_count_by_default(rng):
    X = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list("abcd"))
    y = X.a**2 + 2 * X.b * X.c + np.sqrt(2) * rng.normal(size=3000)
    assert_allclose(quickly(X, y).shares, [0.25, 0.25, 0.25, 0], atol=0.035)
    assert quickly(X, y, linear=True).r2 < 0.02


def test_many_columns_of_noise_earn_nothing(rng):
    X = pd.DataFrame(rng.normal(size=(80, 15))).assign(site=pd.Categorical(np.arange(80) % 16))
    Y = rng.normal(size=(80, 20))
    result = quickly(X, Y)
    assert quickly(X, Y, linear=True).r2 > 0.3
    assert result.r2 < 0.04
    assert result.shares.min() >= 0
    assert result.shares.sum() == pytest.approx(result.r2)


def test_a_predictor_of_few_people_earns_nothing_from_their_many_rows(rng):
    person, shares = np.arange(240) // 20, []
    for _ in range(20):
        X, Y = rng.normal(size=(12, 2))[person], rng.normal(size=(12, 8))[person]
        Y = Y + rng.normal(size=(240, 8))
        shares.append([quickly(X, Y, groups=given).adjusted_r2 for given in (person, None)])
    declared, ignored = np.mean(shares, axis=0)
    assert abs(declared) < ignored / 3


def test_intervals_cover_a_known_share_and_a_null_one(rng):
    covered, widths = [], []
    for _ in range(100):
        X = rng.normal(size=(100, 2))
        result = quickly(X, X[:, :1] + rng.normal(size=(100, 3)) * [1, 2, 2])
        covered.append((result.lower <= [0.25, 0]) & (result.upper >= [0.25, 0]))
        widths.append(result.upper - result.lower)
    assert (np.mean(covered, axis=0) >= 0.9).all()
    assert (np.mean(widths, axis=0) < [0.25, 0.06]).all()


@pytest.mark.parametrize(("freedom", "shift"), [(1, 0), (1, 30), (5, 3), (200, 50)])
def test_sankarans_approximation(freedom, shift):
    x = ncx2.ppf(0.975, freedom, shift)
    assert _normal_score(x, freedom, shift) == pytest.approx(norm.ppf(0.975), abs=0.05)


def test_the_pvalues_are_those_of_the_tests(meadows):
    for linear in (False, True):
        tests, result = (f(*meadows, linear=linear) for f in (ms.predictor_tests, ms.effects))
        columns = ["pvalue", "adjusted"]
        pd.testing.assert_frame_equal(result.table()[columns], tests.table()[columns])


def test_an_exact_fit(rng):
    X = rng.normal(size=(30, 2))
    result = ms.effects(X, X @ [[1, 2], [0, 1]])
    assert result.r2 == pytest.approx(1)
    assert np.isfinite(result.table().to_numpy()).all()


def test_too_few_subjects(rng):
    with pytest.raises(ms.InputError, match="at least 7 subjects"):
        ms.effects(rng.normal(size=(6, 4)), rng.normal(size=6))

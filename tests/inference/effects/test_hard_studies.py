"""Wild subjects, predictors that overlap, small levels and interactions. Simulated data."""

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.inference.effects.share_intervals import Subjects
from metricsdr.inference.effects.shares import _self_fit


def test_self_fit_is_that_of_real_deletions(rng):
    Z, Y = (V - V.mean(axis=0) for V in (rng.normal(size=(25, 3)), rng.normal(size=(25, 4))))
    design, own = np.c_[np.ones(25), Z], []
    for i in range(25):
        slopes = np.linalg.lstsq(np.delete(design, i, 0), np.delete(Y, i, 0))[0]
        own.append(Y[i] @ (Y[i] - design[i] @ slopes))
    found = _self_fit(Subjects(Z, Y @ (Y.T @ Z), np.vecdot(Y, Y)), None)
    assert np.allclose(found, Z.T * (own - np.mean(own)) @ Z)


def test_one_wild_subject_with_odd_predictors_makes_no_share(rng):
    X, Y = rng.normal(size=(150, 3)), rng.normal(size=(150, 4))
    X[0], Y[0] = [9, 5, 0], 12
    assert ms.effects(X, Y, linear=True).r2 > 0.15
    result = ms.effects(X, Y)
    assert result.r2 < 0.06
    assert "products" not in result.method


def test_no_share_or_limit_passes_the_whole(rng):
    X = pd.DataFrame({"a": np.repeat(list("wxyz"), 8), "b": np.tile(list("fm"), 16)})
    Y = 3 * pd.get_dummies(X["a"]).to_numpy() + rng.normal(size=(32, 4))
    result = ms.effects(X, Y, formula="a * b")
    assert result.unique.max() <= result.r2
    held = ms.effects(X, Y, confounders=["a"])
    assert held.r2_interval[1] <= 1 - held.confounded


def smokers(rng):
    smokes = np.arange(80) % 2
    X = pd.DataFrame({"smokes": smokes, "age": rng.normal(size=80)})
    return X.assign(packs=smokes * rng.gamma(20, size=80)), smokes[:, None] + rng.normal(
        size=(80, 3)
    )


def test_a_predictor_hidden_by_another_is_named_with_it(rng):
    X, Y = smokers(rng)
    assert ms.predictor_tests(X, Y).overlaps["smokes"] == "packs"
    assert not ms.predictor_tests(X[["smokes", "age"]], Y).overlaps
    finding = ms.analyze(X, Y, method="sa-ols", dims=1, skip=["prediction"]).summary()["finding"]
    assert any("smokes (above all by packs)" in caution for caution in finding["cautions"])


def test_a_level_that_a_covariate_separates_gets_a_band_that_holds_the_truth(rng):
    strain = np.repeat(["a", "b", "c"], 40)
    X = pd.DataFrame({"strain": strain, "volume": np.r_[rng.random(80), 1 + rng.gamma(1, size=40)]})
    Y = (strain == "b")[:, None] + rng.normal(size=(120, 3))
    result = ms.part_effects(X, Y, "strain")
    assert ((result.lower < [[1], [0]]) & (result.upper > [[1], [0]])).all()


def test_two_scattered_subjects_stay_in_their_levels_dispersion(rng):
    X = pd.DataFrame({"arm": np.tile(["a", "b"], 30), "age": np.arange(60.0), "x": rng.random(60)})
    Y = rng.normal(size=(60, 3))
    Y[[57, 59]] += [9, 0, 0]
    default, straight = (ms.contrasts(X, Y, "arm", linear=it).table() for it in (False, True))
    assert default["dispersion_ratio"].item() > 0.9 * straight["dispersion_ratio"].item() > 1


def test_the_band_of_a_small_level_among_sparse_parts_is_of_use(rng):
    arm, covered = np.repeat(list("abcd"), 8), []
    for _ in range(20):
        sparse = (arm == "a")[:, None] * rng.integers(2, size=(32, 400))
        values = np.c_[100 + rng.normal(size=32), sparse]
        fitted = ms.fitted_objects(pd.DataFrame({"arm": arm}), values, "arm", n_permutations=199)
        assert (fitted.lower[:, 0] > 94).all()
        covered.append(((fitted.lower[:, 0] < 100) & (fitted.upper[:, 0] > 100)).all())
    assert sum(covered) >= 17


def test_fitted_quantiles_and_their_bands_rise(rng):
    x = rng.normal(size=(40, 1))
    Y = ms.Distributions(np.exp(x) * rng.standard_t(2, (40, 30)))
    fitted = ms.fitted_objects(x, Y, 0, [-3, 0])
    region = ms.MetricRegressor(["linear"]).fit(x, Y).predict_region(x[:3], 0.8)
    for rows in (fitted.lower, fitted.fitted, fitted.upper, region.lower, region.upper):
        assert (np.diff(rows, axis=1) >= -1e-9).all()


def test_an_interaction_is_a_difference_of_differences(rng):
    X = pd.DataFrame({"strain": np.repeat(list("abc"), 20), "sex": np.tile(["f", "m"], 30)})
    Y = rng.normal(size=(60, 5))
    Y[:, 0] += 4 * ((X["strain"] == "c") & (X["sex"] == "m"))
    means = pd.DataFrame(Y).groupby([X["strain"], X["sex"]]).mean()
    gaps = (means.xs("m", level="sex") - means.xs("f", level="sex")).to_numpy()
    result = ms.part_effects(X, Y, "strain:sex")
    assert result.levels == ("b × m", "c × m")
    assert np.allclose(result.effect, gaps[1:] - gaps[0])
    assert np.argwhere(result.found).tolist() == [[1, 0]]
    report = ms.analyze(X, Y, formula="strain * sex", method="sa-ols", dims=1, skip=["prediction"])
    assert "interaction of strain (c against a) and sex (m against f), 1 of" in report.text()
    with pytest.raises(ms.InputError, match="every combination"):
        ms.part_effects(X[:-19], Y[:-19], "strain:sex")


def test_a_bend_does_not_pass_for_an_interaction(rng):
    x = rng.normal(size=200)
    X = pd.DataFrame({"x": x, "z": x + rng.normal(size=200)})
    Y = np.sqrt(1 + x**2)[:, None] + rng.normal(0, 0.3, (200, 3))
    assert not ms.part_effects(X, Y, "x:z").found.any()


def test_resampling_takes_confounders_as_the_tests_do(rng):
    X = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    Y = X[["a"]].to_numpy() + X[["c"]].to_numpy() + rng.normal(size=(80, 2))
    plain, held = ms.SurrogateOLS(), ms.Adjusted(ms.SurrogateOLS(), ["c"])
    for function in (ms.bootstrap, ms.stability, ms.without_influential):
        options = {} if function is ms.without_influential else {"n_resamples": 20}
        named = function(plain, X, Y, confounders=["c"], **options)
        assert named.table().equals(function(held, X, Y, **options).table())
    fits = ms.sensitivity(X, Y, estimators="sa-ols", confounders=["c"]).fits
    assert {tuple(fit.predictor_names_) for fit in fits.values()} == {("a", "b")}
    assert np.allclose(
        ms.cooks_distance(X, Y, confounders="c").values, ms.cooks_distance(X, Y).values
    )


def test_values_beyond_the_data_are_called_extrapolations(rng):
    X, Y = 10 + rng.random((30, 1)), rng.normal(size=(30, 2))
    assert "at 0.1 are extrapolations" in ms.part_effects(X, Y, 0, values=(0.1, 10.5)).notes[0]
    assert "at 300 are extrapolations" in ms.fitted_objects(X, Y, 0, [10.5, 300]).notes[0]
    assert not ms.part_effects(X, Y, 0, linear=True).notes

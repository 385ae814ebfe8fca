import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import softmax

import metricsdr as ms
from metricsdr.data import imputation
from metricsdr.model.pooling import pooled_draws, rubin

N = 90
OPTIONS = {"missing": "impute", "n_permutations": 99}


@pytest.fixture(autouse=True)
def few_imputations(monkeypatch):
    monkeypatch.setattr(imputation, "N_IMPUTATIONS", 4)


@pytest.fixture
def study(rng):
    X = pd.DataFrame({"dose": rng.lognormal(0, 0.4, N), "site": rng.choice(list("abc"), N)})
    X["kids"] = rng.integers(4, size=N)
    Y = np.outer(X["dose"], [3, 1, 0]) + np.outer(X["site"] == "c", [0, 2, 0])
    return X.mask(rng.uniform(size=X.shape) < 0.15), Y + rng.normal(size=Y.shape)


def test_rubins_rules_agree_with_mitools():
    # MIcombine(as.list(c(1, 1.4, 0.7, 1.2)), as.list(c(0.3, 0.35, 0.28, 0.33)^2)): coef, SE, df
    each = [np.array([b, se, 0]) for b, se in [(1, 0.3), (1.4, 0.35), (0.7, 0.28), (1.2, 0.33)]]
    estimate, error, doubt = rubin(each)
    assert_allclose([estimate, error, 1 / doubt], [1.07500000, 0.45979162, 10.79295510], rtol=1e-6)


@pytest.mark.parametrize("k", [1, 10])
def test_pooled_statistics_keep_the_level_that_single_tables_lose(rng, k):
    draws, odds = stats.chi2.ppf((np.arange(999) + 0.5) / 999, k), 0.3 / 0.7
    estimates = rng.normal(0, np.sqrt(1 + odds), (1000, 1, k))
    seen = ((estimates + rng.normal(0, np.sqrt(odds), (1000, 20, k))) ** 2).sum(axis=2)
    pooled = np.array([pooled_draws([np.r_[it, draws] for it in row])[0] for row in seen])
    bar = stats.chi2.isf(0.05, k)
    assert 0.025 < (pooled > bar).mean() < 0.075 < (np.median(seen, axis=1) > bar).mean()


def test_imputations_keep_what_was_seen_and_take_values_that_occur(study):
    X, Y = study
    X = X.astype({"kids": "Int64", "site": pd.CategoricalDtype(list("cab"))})
    tables = ms.fit(X, Y, "log(dose) + site + kids", **OPTIONS).model.study.imputations
    for table in tables:
        pd.testing.assert_frame_equal(table.mask(X.isna()), X)
        assert all(table[name].isin(X[name].dropna()).all() for name in X)
    assert not tables[0].equals(tables[1])


def test_imputations_follow_the_response(rng):
    x = rng.normal(size=200)
    X = pd.DataFrame({"x": np.where(np.arange(200) < 60, np.nan, x), "z": rng.normal(size=200)})
    fit = ms.fit(X, x + 0.2 * rng.normal(size=200), **OPTIONS)
    assert np.corrcoef(fit.model.study.table["x"][:60], x[:60])[0, 1] > 0.9


def test_a_persons_trait_is_imputed_once_for_the_person(rng):
    person = np.arange(N) // 3
    X = pd.DataFrame({"age": rng.normal(size=N)[person], "dose": rng.normal(size=N)})
    gaps = X.mask(np.c_[(person < 6) | (np.arange(N) == 30), np.arange(N) % 7 == 0])
    fit = ms.fit(gaps, 2 * X["dose"] + rng.normal(size=N), groups=person, **OPTIONS)
    for table in fit.model.study.imputations:
        assert table.groupby(person)["age"].nunique().max() == 1
        assert table["age"][30] == X["age"][30]
    assert fit.effects().table()["adjusted"]["dose"] <= 0.05


def test_effects_are_rubins_of_the_completed_tables(study):
    fit = ms.fit(*study, linear=True, **OPTIONS)
    fits = [
        ms.fit(it, study[1], linear=True, n_permutations=99) for it in fit.model.study.imputations
    ]
    each, pooled = [it.part_effects("site") for it in fits], fit.part_effects("site")
    effects, errors = np.array([[it.effect, it.se] for it in each]).swapaxes(0, 1)
    assert_allclose(pooled.effect, effects.mean(axis=0))
    assert_allclose(pooled.se**2, (errors**2).mean(axis=0) + 1.25 * effects.var(axis=0, ddof=1))
    means = fit.fitted_objects("site")
    assert_allclose(means.fitted[1:] - means.fitted[0], pooled.effect)
    assert_allclose(means.weights @ study[1], means.fitted)
    assert_allclose(fit.effects().shares, np.mean([it.effects().shares for it in fits], axis=0))
    cooks = np.mean([it.cooks_distance().values for it in fits], axis=0)
    assert_allclose(fit.cooks_distance().values, cooks)


def test_results_agree_with_one_another_in_any_order_of_the_rows(study, rng):
    (X, Y), order = study, rng.permutation(N)
    fit = ms.fit(X, Y, **OPTIONS)
    other = ms.fit(X.iloc[order].reset_index(drop=True), Y[order], **OPTIONS)
    tests = fit.predictor_tests().table()
    assert list(tests.index[tests["adjusted"] <= 0.05]) == ["dose", "site"]
    for name in X:
        effects = fit.part_effects(name)
        assert (effects.found == (effects.lower * effects.upper > 0)).all()
        assert effects.found.any() == (tests["pvalue"][name] <= 0.05)
    for ask in (
        lambda it: it.association_test(),
        lambda it: it.effects(),
        lambda it: it.part_effects("dose", by="site"),
        lambda it: it.contrasts("kids"),
        lambda it: it.check_fit(),
    ):
        pd.testing.assert_frame_equal(ask(fit).table(), ask(other).table(), atol=1e-5)


def test_a_survey_is_imputed_as_its_population(rng):
    """The slope is 0 in the half that was oversampled, and 2 in the other."""
    rare, x = np.arange(600) % 2, rng.normal(size=600)
    design = {"sample_weight": 1 + 19 * rare, "groups": np.arange(600) // 10, "linear": True}
    X, y = pd.DataFrame({"x": x}), 2 * x * rare + rng.normal(size=600)
    whole = ms.part_effects(X, y, "x", **design)
    pooled = ms.part_effects(X.mask(rng.uniform(size=X.shape) < 0.4), y, "x", **design, **OPTIONS)
    assert_allclose(pooled.effect, whole.effect, atol=0.15)


def test_clusters_rest_on_the_pooled_statistics(study, rng):
    X, Y = study
    curves = ms.Curves(Y.repeat(4, axis=1) + rng.normal(0, 0.3, (N, 12)))
    effects = ms.part_effects(X, curves, "site", **OPTIONS)
    assert effects.clustered[1, 4:8].all()
    assert ((effects.effect / effects.se)[effects.cluster_of > 0] ** 2 > 3.8).all()


def test_taxa_are_pooled(rng):
    X = pd.DataFrame({"arm": np.array(["a", "b"])[np.arange(N) % 2]})
    logs = rng.normal(0, 0.5, (N, 10)) + np.outer(X["arm"] == "b", 2 * np.eye(10)[0])
    Y = ms.Compositions(rng.multinomial(5000, softmax(logs, axis=1)))
    fit = ms.fit(X.mask(rng.uniform(size=X.shape) < 0.3), Y, **OPTIONS)
    each = [ms.part_effects(it, Y, "arm", n_permutations=99) for it in fit.model.study.imputations]
    pooled = fit.part_effects("arm")
    assert_allclose(pooled.effect, np.mean([it.effect for it in each], axis=0), atol=1e-6)
    assert (pooled.se > np.mean([it.se for it in each], axis=0)).all()
    assert np.flatnonzero(pooled.found).tolist() == [0]


def test_nothing_changes_if_nothing_is_missing(study):
    X, Y = study[0].dropna(), study[1][study[0].notna().all(axis=1)]
    plain = ms.effects(X, Y, n_permutations=99)
    pd.testing.assert_frame_equal(ms.effects(X, Y, **OPTIONS).table(), plain.table())


def test_what_cannot_be_imputed_is_refused(study):
    X, Y = study
    with pytest.raises(ms.InputError, match="missing='impute'"):
        ms.fit(X, Y)
    with pytest.raises(ms.InputError, match="choose one of raise, impute"):
        ms.fit(X, Y, missing="mean")
    with pytest.raises(ms.InputError, match="dose has 0 different values"):
        ms.fit(X.assign(dose=np.nan), Y, **OPTIONS)
    with pytest.raises(ms.InputError, match=r"dose is known for \d subjects"):
        ms.fit(X.assign(dose=X["dose"][:4]), Y, **OPTIONS)

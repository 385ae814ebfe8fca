import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from benchmarks import unequal_data as designs
from tests.spaces.test_completion import GLS_EFFECTS, GLS_ERRORS, trial

FEW = {"n_permutations": 99}


@pytest.mark.parametrize("linear", [True, False])
def test_effects_and_errors_under_dropout_are_those_of_gls(linear):
    effects = ms.part_effects(*trial(), "arm", linear=linear)
    assert_allclose(effects.effect[0], GLS_EFFECTS, atol=0.005 if linear else 0.05)
    assert_allclose(effects.se[0], GLS_ERRORS, rtol=0.06)


def test_nothing_is_said_of_times_at_which_a_level_has_no_data(rng, tmp_path):
    X, Y = designs.curves(designs.schedules)(rng, 1)
    fit = ms.fit(X, Y, **FEW)
    effects = fit.part_effects("arm")
    assert list(effects.table()["effect"].dropna().index) == [0, 1]
    assert list(Y.times[effects.found[0]]) == [0, 1]
    assert len(effects.plot().collections[1].get_segments()) == 2
    fitted = fit.fitted_objects("arm").table().dropna()
    assert list(fitted.query("value == 1").index) == [0, 0.25, 0.5, 0.75, 1]


def test_arms_that_are_never_seen_at_one_time_show_nothing(rng):
    arm = np.arange(40) % 2
    times = np.arange(0, 6, 2) + arm[:, None]
    fit = ms.fit(pd.DataFrame({"arm": arm}), ms.Curves(rng.normal(times**2), times=times), **FEW)
    assert fit.predictor_tests().pvalues[0] > 0.05
    assert np.isnan(fit.part_effects("arm").effect).all()


def test_an_effect_is_found_along_which_subjects_do_not_vary(rng):
    arm, times = np.arange(80) % 2, np.sort(rng.uniform(size=(80, 6)), axis=1)
    values = rng.normal(size=(80, 1)) + rng.normal(0.3 * arm[:, None] * np.cos(6 * times), 0.3)
    assert ms.predictor_tests(arm[:, None], ms.Curves(values, times=times)).pvalues[0] < 0.01


def test_an_arm_that_leaves_early_differs_in_no_way():
    """Its curves are mostly filled in, and so lie close to their mean."""
    arm, found = np.arange(90) % 3, []
    for rng in map(np.random.default_rng, range(20)):
        values = rng.normal(np.arange(5), size=(90, 5))
        values[(arm == 2) & (np.arange(90) > 15), 1:] = np.nan
        fit = ms.fit(
            pd.DataFrame({"arm": arm.astype(str)}), ms.Curves(values, drop_missing=True), **FEW
        )
        tests = fit.predictor_tests().table().iloc[0]
        found.append([tests["pvalue"], tests["spread_pvalue"], fit.contrasts("arm").pvalues[-1]])
    assert ((np.array(found) <= 0.05).sum(axis=0) <= 3).all()


def test_a_difference_in_scatter_is_still_found(rng):
    arm = np.arange(100) % 2
    values = rng.normal(size=(100, 5)).cumsum(axis=1) * (1 + arm[:, None])
    values[::3, 3:] = np.nan
    tests = ms.predictor_tests(arm[:, None], ms.Curves(values, drop_missing=True), **FEW)
    assert tests.table()["spread_pvalue"].iloc[0] <= 0.02


def test_long_scans_keep_their_precision(rng):
    X, Y = designs.scans(rng, 0)
    ours, whole = (ms.fit(X, each, **FEW) for each in (Y, Y.without_sizes()))
    p, naive = (fit.predictor_tests().table()[["pvalue", "spread_pvalue"]] for fit in (ours, whole))
    assert naive.min(axis=None) <= 0.05 < p.min(axis=None)
    # One subsample would raise the errors by a quarter.
    assert np.mean(ours.part_effects("arm").se / whole.part_effects("arm").se) < 1.05


@pytest.mark.parametrize("tiny", [[8], [8, 9], [8, 9, 10, 11]])
def test_a_rare_level_is_not_found_for_its_tiny_samples(tiny):
    found = []
    for rng in map(np.random.default_rng, range(8)):
        sizes = np.r_[tiny, rng.integers(80, 200, 60 - len(tiny))]
        shares = rng.dirichlet(40 / np.arange(1, 21), 60)
        X, Y = (np.arange(60) < len(tiny))[:, None], ms.Compositions(rng.multinomial(sizes, shares))
        found.append(ms.predictor_tests(X, Y, **FEW).table()[["pvalue", "spread_pvalue"]] <= 0.05)
    assert (np.sum(found, axis=0) <= 2).all()

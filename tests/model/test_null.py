import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.model.null import pvalues_of, step_down, tail


def test_under_a_pareto_law_the_continued_tail_is_exact():
    rng = np.random.default_rng(0)
    seen = np.geomspace(10, 1e7, 1000)  # whose tail is 1/seen
    pvalues = (pvalues_of(np.r_[np.inf, 1 / rng.uniform(size=999)], seen) for _ in range(3000))
    chances = [(1 / seen[each <= 2e-4]).max(initial=0) for each in pvalues]
    assert np.mean(chances) == pytest.approx(2e-4, rel=0.1)


def test_within_the_draws_or_with_few_of_them_it_only_counts():
    values = np.random.default_rng(0).chisquare(3, 1000)
    assert_allclose(pvalues_of(values, values[1:]), tail(values, values[1:]))
    assert pvalues_of(np.r_[1e3, values[:199]], 1e3) == 1 / 200


def test_ties_do_not_pass_for_a_thin_tail():
    values = np.r_[4.0, np.repeat([1.0, 2, 3], [900, 95, 4])]
    assert pvalues_of(values, 4.0) == pytest.approx(
        1e-3 / (1 + np.log(4 / 3) / np.log(1.5**5)) ** 4
    )
    assert pvalues_of(np.r_[4.0, np.ones(999)], 4.0) == 1e-3


def test_a_term_with_wild_draws_costs_the_others_no_more_than_bonferroni():
    rng = np.random.default_rng(0)
    for seen in (2.0, 3, 4, 8):
        plain = np.r_[seen, rng.normal(size=999)]
        wild = [np.r_[0, rng.exponential(3, size=999)] for _ in range(3)]
        own = pvalues_of(plain, seen)
        assert own <= step_down([plain, *wild])[0] <= 4 * own


def test_more_terms_than_draws_can_tell_apart_still_allow_a_finding():
    strengths = np.random.default_rng(0).normal(size=(100, 200))
    strengths[7, 0] = 6
    assert np.flatnonzero(step_down(list(strengths)) <= 0.05).tolist() == [7]


def test_stronger_effects_get_smaller_pvalues_in_every_result():
    rng = np.random.default_rng(0)
    X, noise = pd.DataFrame({"arm": ["a", "b", "c"] * 100}), rng.normal(size=(300, 12))
    found = []
    for size in (0.4, 1.5):
        fit = ms.fit(X, ms.Curves(noise + size * (X[["arm"]] == "b").to_numpy()))
        parts = fit.part_effects("arm")
        tests = [fit.association_test().pvalue, fit.predictor_tests().adjusted[0]]
        tests += [fit.contrasts("arm").adjusted.min(), parts.clusters["pvalue"].min()]
        found.append([*tests, parts.adjusted.min(), parts.beside["joint_adjusted"].min()])
        assert (parts.adjusted >= parts.pvalues).all()
    assert (np.array(found[1]) < np.minimum(found[0], 1e-4)).all()

"""Each view finds its kind of effect, and none takes uneven scatter for a change in the mean."""

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.model.evidence import evidence
from metricsdr.model.null import tail
from metricsdr.model.shape import shape_axes

ARM = np.arange(60) % 2
X = pd.DataFrame({"arm": ARM})


def own_pvalues(Y, draws=199, **keywords):
    views = evidence(ms.fit(X, Y, n_permutations=draws, **keywords).model, ["arm"]).views
    return {view: tail(it, it[0]) for (link, view), it in views.items() if link == "trend"}


def with_shared_axes(rng, q=200):
    return 3 * rng.normal(size=(60, 3)) @ rng.normal(size=(3, q)) + rng.normal(size=(60, q))


def test_a_few_parts_show_beneath_what_all_share(rng):
    values = with_shared_axes(rng)
    values[:, :2] += 1.6 * ARM[:, None]
    pvalues, test = own_pvalues(values), ms.association_test(X, values)
    assert min(pvalues["metric"], pvalues["all parts"], pvalues["one part"]) > 0.01
    assert (test.view, test.pvalue <= 0.01) == ("a few parts", True)
    assert "a few parts" in repr(test)


def test_a_weak_change_over_a_window_shows_as_a_cluster(rng):
    values = rng.normal(size=(60, 1000))
    values[:, 500:512] += 0.75 * ARM[:, None]
    others = X.assign(age=rng.normal(size=60))
    assert ms.association_test(others, ms.Curves(values)).pvalue <= 0.01
    assert own_pvalues(ms.Curves(values), 999)["cluster"] <= 0.001
    assert "cluster" not in own_pvalues(values)


def test_bare_distances_gain_from_their_minor_axes(rng):
    points = rng.normal(size=(60, 5)) * [10, 8, 6, 4, 0.5]
    points[:, -1] += 0.9 * ARM
    Y = ms.DistanceMatrix(ms.Vectors(points).distances())
    test = ms.association_test(X, Y)
    assert own_pvalues(Y)["metric"] > 0.05
    assert (test.view, test.pvalue <= 0.01) == ("minor axes", True)


def test_taxa_are_also_seen_by_their_presence(rng):
    shares = rng.lognormal(size=(60, 80)) * (rng.random((60, 80)) < 0.6)
    shares[:, :2] = 0.01 * (rng.random((60, 2)) < 0.15 + 0.65 * ARM[:, None])
    pvalues = own_pvalues(ms.Compositions(shares / shares.sum(axis=1, keepdims=True)))
    assert pvalues["presence"] == 0.005
    assert pvalues["metric"] > 0.05


def test_an_added_metric_sees_what_the_first_cannot(rng):
    """The phases are random, so both arms have the same mean curve."""
    t = 2 * np.pi * np.arange(40) / 40
    waves = np.sin(3 * t + 2 * np.pi * rng.random((60, 1))) * (1 - ARM[:, None])
    waves += np.sin(5 * t + 2 * np.pi * rng.random((60, 1))) * ARM[:, None]
    Y = ms.Curves(waves + rng.normal(0, 0.3, waves.shape))
    tests = ms.predictor_tests(X, Y, metrics=["fourier-modulus"])
    assert tests.views == ("fourier-modulus metric",)
    assert tests.pvalues[0] < 0.001
    with pytest.raises(ms.InputError, match="no metric 'jaccard'"):
        ms.fit(X, Y, metrics="jaccard")


def test_a_more_scattered_and_skewed_arm_is_no_finding(rng):
    """It needs the axes of rows of one length, and the correction for skewness."""
    samples = (np.exp(0.8 * rng.normal(size=(60, 200))) - np.exp(0.32) for _ in range(60))
    rates = (
        pd.DataFrame(own_pvalues(it * (1 + ARM[:, None]), 99) for it in samples) <= 0.05
    ).mean()
    assert rates["scatter"] == 1
    assert rates.drop(["scatter", "all parts"]).max() < 0.2


def test_strong_evidence_is_not_lost_among_the_views_rare_draws(rng):
    """Parts that move together have no cluster in most draws, and a huge one in the rest."""
    values = rng.normal(size=(60, 1)) + 0.05 * rng.normal(size=(60, 50))
    strengths = evidence(ms.fit(X, ms.Curves(values)).model, ["arm"]).strengths()
    assert max(np.quantile(it, 0.99) for it in strengths.values()) < 3.2


def test_no_row_dominates_the_shape_of_two_columns(rng):
    for _ in range(20):
        points = rng.normal(size=(60, 2)) * [10, 1]
        variances, _, regressors = shape_axes(points - points.mean(axis=0), np.ones(60), 2)
        assert 30 < variances[0] / variances[1] < 300
        assert np.abs(regressors[:, 1]).max() < 0.2


@pytest.mark.parametrize("has_parts", [True, False])
def test_in_a_curved_metric_more_scatter_is_no_change_of_the_mean(has_parts):
    X, found = pd.DataFrame({"arm": np.arange(200) % 2}), []
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=(2, 200, 1)) * (1 + 1.5 * X.to_numpy())
        Y = ms.Distributions(noise[0] + np.linspace(-2, 2, 30) * (10 + noise[1]), metric="w1")
        Y = Y if has_parts else ms.DistanceMatrix(Y.distances())
        tests = ms.predictor_tests(X, Y, n_permutations=99)
        found.append([tests.pvalues[0] <= 0.05, tests.spread_pvalues[0] <= 0.05])
    in_mean, in_scatter = np.sum(found, axis=0)
    assert in_mean <= 2
    assert in_scatter == 10

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from scipy.stats import f_oneway, ks_2samp, zscore

import metricsdr as ms
from metricsdr.data.sampling_noise import balanced_sizes, without_size_effects

N = 120
ARM = np.arange(N) % 2


def predictors(rng):
    return np.column_stack([ARM, rng.normal(size=(N, 2))])


def balanced(sizes, X):
    smaller = balanced_sizes(sizes := np.asarray(sizes).astype(int), X)
    assert (smaller <= sizes).all()
    return smaller


def _series(rng, size):
    return lfilter([1], [1, -0.6], rng.normal(size=size + 50))[50:]


def _scans(rng, sizes, estimate=np.cov):
    return [estimate(rng.normal(size=(4, m)) + rng.normal(size=m)) for m in sizes]


KINDS = {
    "samples": lambda rng, sizes: ms.Distributions([rng.normal(size=m) for m in sizes]),
    "weighted": lambda rng, sizes: ms.Distributions(
        [rng.normal(size=m) for m in sizes], weights=[rng.uniform(1, 2, m) for m in sizes]
    ),
    "histograms": lambda rng, sizes: ms.Distributions.from_histograms(
        rng.multinomial(sizes, [0.1] * 10), range(11)
    ),
    "atoms": lambda rng, sizes: ms.Distributions.from_histograms(
        rng.multinomial(sizes, [0.1] * 10), support=range(10), metric="w2"
    ),
    "reads": lambda rng, sizes: ms.Compositions(rng.multinomial(5 * sizes, [0.02] * 50)),
    "reads plus 1": lambda rng, sizes: ms.Compositions(
        rng.multinomial(sizes, [0.5] + [0.01] * 50) + 1, metric="aitchison"
    ),
    "clouds": lambda rng, sizes: ms.PointClouds(
        [rng.normal(size=(m, 2)) for m in sizes], metric=ms.metrics.SlicedWasserstein(1, 4)
    ),
    "series": lambda rng, sizes: ms.Distributions([_series(rng, m) for m in sizes]),
    "covariances": lambda rng, sizes: ms.Covariances(_scans(rng, sizes)).with_sizes(sizes),
    "connectomes": lambda rng, sizes: ms.Networks(_scans(rng, sizes, np.corrcoef)).with_sizes(
        sizes
    ),
}


def arms_differ(Y):
    """The p-value for a difference between the arms in the distances of disjoint pairs."""
    left = np.flatnonzero(np.arange(N) % 4 < 2)
    distances = Y.geometry.between(left, left + 2)
    return ks_2samp(distances[::2], distances[1::2]).pvalue


@pytest.mark.parametrize("kind", KINDS)
def test_arms_that_differ_only_in_size_become_alike(rng, kind):
    X, Y = predictors(rng), KINDS[kind](rng, 8 + 72 * ARM).with_ids(range(100, 100 + N))
    alike = without_size_effects(Y, X)
    assert arms_differ(Y) < 1e-3 < arms_differ(alike)
    assert alike.ids.equals(Y.ids)
    assert alike.metric == Y.metric
    assert_allclose(alike[::2].distances(), Y[::2].distances(), atol=1e-12)
    assert "60 of the 120" in (added := alike.notes[len(Y.notes) :])[0]
    assert ("one stretch" in added[-1]) == (kind == "series")
    assert without_size_effects(alike, X) is alike
    if Y.part_nouns:
        assert alike.parts().labels.equals(Y.parts().labels)


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_of_the_rows_does_not_matter(rng, kind):
    X, Y, order = predictors(rng), KINDS[kind](rng, 8 + 20 * ARM), rng.permutation(N)
    expected = without_size_effects(Y, X)[order].distances()
    assert_allclose(without_size_effects(Y[order], X[order]).distances(), expected, atol=1e-12)


def test_the_order_of_the_taxa_does_not_matter(rng):
    X, table = predictors(rng), pd.DataFrame(rng.multinomial(50 + 50 * ARM, [0.2] * 5))
    ours, theirs = (
        without_size_effects(ms.Compositions(t), X) for t in (table, table.iloc[:, ::-1])
    )
    assert_array_equal(ours.values, theirs.values[:, ::-1])


def test_a_true_effect_of_the_arm_that_sets_the_size_remains(rng):
    Y = ms.Distributions([rng.normal(0.3 * arm, 1, 50 + 450 * arm) for arm in ARM])
    means = without_size_effects(Y, predictors(rng)).summaries()["Mean"]
    assert means[1::2].mean() - means[::2].mean() == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("failed", [[1], [0], [1, 2, 7], [1, 2, 3, 5, 7, 9]])
def test_failed_samples_do_not_pull_the_others_down(rng, failed):
    sizes = 50 + 50 * ARM
    sizes[failed] = 2
    for _ in range(10):
        assert set(np.delete(balanced(sizes, predictors(rng)), failed)) <= {49, 50, 51}


def test_unrelated_sizes_are_seldom_cut_and_then_little(rng):
    kept = []
    for _ in range(100):
        sizes = rng.lognormal(5, 0.8, N).astype(int)
        kept.append(balanced(sizes, predictors(rng)).sum() / sizes.sum())
    assert np.median(kept) == 1
    assert np.mean(kept) > 0.9


def test_only_the_explained_part_of_the_sizes_goes(rng):
    sizes = rng.lognormal(5 + 2 * ARM, 0.7)
    logs = np.log(balanced(sizes, predictors(rng)))
    assert f_oneway(logs[::2], logs[1::2]).pvalue > 0.3
    assert logs.mean() == pytest.approx(5, abs=0.3)


def test_sizes_that_differ_in_spread_or_by_a_curve_are_evened(rng):
    X = predictors(rng)
    logs = np.log(balanced(rng.lognormal(5, ARM), X))
    assert 1 <= (logs < logs.max()).sum() <= 5
    logs = np.log(balanced(rng.lognormal(4 + np.abs(X[:, 1]), 0.3), X))
    assert abs(np.corrcoef(logs, np.abs(X[:, 1]))[0, 1]) < 0.2


def test_slight_differences_among_many_levels_add_up(rng):
    level = np.arange(600) % 30
    noise = zscore(rng.normal(size=(20, 30)), axis=0).ravel()
    sizes = np.exp(6 + 0.4 * noise + 0.15 * (level % 2 * 2 - 1))
    logs = np.log(balanced(sizes, np.eye(30)[level, 1:]))
    assert f_oneway(*np.log(sizes).reshape(20, 30).T).pvalue < 1e-3
    assert f_oneway(*logs.reshape(20, 30).T).pvalue > 0.5


def test_a_rare_level_with_a_tiny_sample_costs_the_others_nothing(rng):
    sizes, level = rng.lognormal(4.8, 0.4, 70), np.r_[0, 0, np.arange(68) % 3 + 1]
    sizes[:2] = 8, 60
    assert balanced(sizes, np.eye(4)[level, 1:]).sum() > 0.9 * sizes.sum()


@pytest.mark.parametrize("metric", ["frechet", "fourier-modulus"])
@pytest.mark.parametrize("sparse", [np.arange(0, 21, 4), np.arange(6)])
def test_curves_are_cut_to_the_others_visits_where_completing_is_not_enough(rng, sparse, metric):
    times = [np.arange(21) if arm else sparse for arm in ARM]
    X, Y = predictors(rng), ms.Curves([rng.normal(size=len(own)) for own in times], times=times)
    assert without_size_effects(Y, X) is Y
    for own, _ in without_size_effects(Y.with_metric(metric), X).observations():
        assert_array_equal(own, sparse)


def test_a_series_is_cut_to_a_block_unless_it_was_sorted(rng):
    series = [_series(rng, 300 + k) for k in range(20)]
    for cut, whole in zip(ms.Distributions(series).subsampled(30, rng).values, series, strict=True):
        assert np.ptp(np.flatnonzero(np.isin(whole, cut))) == 29
    mixed = ms.Distributions([*series, np.arange(300.0)])
    assert np.ptp(mixed.subsampled(30, rng).values[-1]) > 200


@pytest.mark.parametrize(("k", "fewer"), [(3, 6), (12, 5)])
def test_a_shortened_scan_is_distributed_as_a_short_one(rng, k, fewer):
    scans = rng.normal(size=(k, k)) @ rng.normal(size=(2, 1500, k, 10))
    long = ms.Covariances([np.cov(scan) for scan in scans[0]], metric="frobenius")
    ours = long.with_sizes(10).subsampled(fewer, rng).values
    real = np.array([np.cov(scan[:, :fewer]) for scan in scans[1]])
    for summary in (lambda S: S[:, 0, 1], lambda S: np.linalg.eigvalsh(S)[:, -3]):
        assert ks_2samp(summary(ours), summary(real)).pvalue > 0.001
        assert ks_2samp(summary(long.values), summary(real)).pvalue < 0.05


def test_fishers_z_is_shortened_as_its_correlations_are(rng):
    r = np.array(_scans(rng, [9] * 20, np.corrcoef)) * (1 - np.eye(4))
    plain, z = (
        ms.Networks(weights).with_sizes(9).subsampled(6, np.random.default_rng(1)).values
        for weights in (r, np.arctanh(r))
    )
    assert_allclose(np.tanh(z), plain, atol=1e-9)


def test_the_sizes_of_scans_follow_their_ids_and_are_checked(rng):
    Y = ms.Covariances(_scans(rng, [9] * 3), ids=list("abc"))
    assert list(Y[1:].with_sizes({"c": 30, "b": 20}).sizes) == [20, 30]
    assert list(Y.with_sizes(pd.Series([7, 8, 9], list("cab")))[::2].sizes) == [8, 7]
    for sizes, fault in [
        ([9, 9], "2 sizes for 3"),
        ([9, np.nan, 9], "subject b is nan"),
        ([9, 9, 3], "subject c is no covariance or correlation matrix of 3"),
        ({"a": 9, "b": 9, "d": 9}, "d"),
    ]:
        with pytest.raises(ms.InputError, match=fault):
            Y.with_sizes(sizes)


def test_subsampling_that_leaves_zeros_adds_a_pseudocount(rng):
    Y = ms.Compositions([[900, 5] if arm else [12, 8] for arm in ARM], metric="aitchison")
    alike = without_size_effects(Y, predictors(rng))
    assert alike.metric == ms.metrics.Aitchison(0.5)
    assert "half a count" in alike.notes[-1]


def test_what_is_no_count_has_no_size():
    classes = [[2, 0, 9], [1, 1, 0]]
    assert list(ms.Compositions(classes, counts=True).sizes) == [11, 2]
    for Y in (
        ms.Compositions(classes),
        ms.Compositions([[20, 30], [50, 70]], counts=False),
        ms.Compositions([[20.5, 30], [50, 70]]),
        ms.Distributions([[1, 2], [1, 2, 3]], weights=[[0.5, 0.5], [0.2, 0.3, 0.5]]),
        ms.Distributions.from_histograms([[0.5, 2.2], [0, 7.1]], support=[0, 1]),
        ms.Distributions.from_densities([[1, 1], [3, 3]], [0, 1]),
        ms.Distributions.from_quantiles(classes[:1] * np.array([0, 0, 1])),
        ms.Distributions([[1], [2, 3]]).means(np.eye(2)),
    ):
        assert Y.sizes is None
    with pytest.raises(ms.InputError, match="whole numbers"):
        ms.Compositions([[0.3, 0.7]], counts=True)

"""Effects on a response's summaries. All the data are simulated."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from tests.examples import KINDS, example


def summaries(Y):
    parts = Y.parts("summary")
    return pd.DataFrame(parts.values, columns=parts.labels)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_effects_on_its_summaries(kind):
    X, Y = example(kind, n=30)
    fit = ms.fit(np.asarray(X)[:, :1], Y, linear=True, n_permutations=39)
    table = fit.part_effects(0, parts="summary").table()
    assert np.isfinite(table[["effect", "se", "pvalue", "pointwise_lower"]]).all(axis=None)
    assert (table["se"] > 0).any()


@pytest.mark.parametrize("sizes", [(40, 40), (40, 23)])
def test_a_samples_summaries_are_numpys_and_a_range_holds_its_ends(rng, sizes):
    samples = [rng.integers(0, 9, size) for size in sizes]
    table = summaries(ms.Distributions(samples).labelled(ranges=[(2, 5), (7, np.inf)]))
    for name, statistic in {
        "In range 2 to 5": lambda x: 100 * np.mean((x >= 2) & (x <= 5)),
        "Below 2": lambda x: 100 * np.mean(x < 2),
        "Above 5": lambda x: 100 * np.mean(x > 5),
        "In range 7 to inf": lambda x: 100 * np.mean(x >= 7),
        "Mean": np.mean,
        "Standard deviation": np.std,
        "Lower quartile": lambda x: np.quantile(x, 0.25, method="averaged_inverted_cdf"),
    }.items():
        assert_allclose(table[name], list(map(statistic, samples)))


def test_a_histograms_mass_is_even_within_a_bin():
    Y = ms.Distributions.from_histograms([[1, 1]], [0, 4, 8]).labelled(ranges=(1, 6))
    assert_allclose(summaries(Y).iloc[0, :5], [62.5, 12.5, 25, 4, 8 / 12**0.5])


def test_a_range_is_declared_and_checked():
    Y = ms.Distributions([[70, 100], [150, 200]])
    assert not summaries(Y).columns.str.contains("range").any()
    for bad in [(180, 70), (70,), (-np.inf, np.inf), (np.nan, 1)]:
        with pytest.raises(ms.InputError, match="a low and a higher end"):
            Y.labelled(ranges=bad)
    with pytest.raises(ms.InputError, match="is for distributions"):
        ms.Vectors([1, 2]).labelled(ranges=(0, 1))


def test_a_curves_and_a_networks_summaries_by_hand():
    assert_allclose(summaries(ms.Curves([[0, 4, 0]], times=[10, 11, 14])), [[2, 8, 4, 11]])
    graph = nx.gnp_random_graph(12, 0.3, seed=1)
    expected = [nx.density(graph), 2 * graph.size() / 12, nx.global_efficiency(graph)]
    assert_allclose(summaries(ms.Networks([graph])), [expected])


def test_the_effect_on_a_summary_is_its_difference_of_means(rng):
    X = pd.DataFrame({"arm": ["a", "b"] * 20})
    Y = ms.Distributions(rng.normal(size=(40, 50)) + rng.normal(size=(40, 1)))
    table = ms.part_effects(X, Y, "arm", parts="summary", linear=True).table()
    assert_allclose(table["effect"], summaries(Y).groupby(X.arm).mean().diff().loc["b"])


def test_the_mean_level_of_sparse_curves_is_not_shrunk_towards_no_effect(rng):
    X = pd.DataFrame({"arm": ["a", "b"] * 150})
    times = np.sort(rng.uniform(0, 1, (300, 2)))
    values = (X[["arm"]] == "b").to_numpy() + rng.normal(0, 0.3, (300, 1))
    Y = ms.Curves(values + rng.normal(size=(300, 2)), times=list(times))
    row = ms.part_effects(X, Y, "arm", parts="summary").table().loc["Mean level"]
    assert row["pointwise_lower"] < 1 < row["pointwise_upper"]
    assert row["se"] == pytest.approx(((0.3**2 + 1 / 2) * 4 / 300) ** 0.5, rel=0.25)


def test_an_interactions_fitted_objects_are_the_cells_means(rng):
    X = pd.DataFrame({"arm": ["a", "b"] * 18, "visit": ["u", "v", "w"] * 12})
    y = pd.Series(rng.normal(size=36))
    fitted = ms.fit(X, y.to_numpy(), "arm * visit", linear=True).fitted_objects("arm:visit")
    assert fitted.names[:2] == ["a × u", "a × v"]
    assert_allclose(fitted.fitted[:, 0], y.groupby([X.arm, X.visit]).mean())

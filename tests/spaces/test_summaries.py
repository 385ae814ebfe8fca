import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

import metricsdr as ms


def test_distribution_summaries_are_those_of_the_samples(rng):
    samples = [rng.gamma(3, size=size) for size in (40, 51, 30)]
    table = ms.Distributions(samples, ids=list("abc")).summaries()
    assert list(table.index) == list("abc")
    for column, statistic in [
        ("Mean", np.mean),
        ("Median", np.median),
        ("Standard deviation", np.std),
    ]:
        np.testing.assert_allclose(table[column], [statistic(sample) for sample in samples])


def test_the_mode_is_the_higher_peak_or_the_only_value(rng):
    two_peaks = np.concatenate([rng.normal(0, 1, 600), rng.normal(10, 1, 1400)])
    modes = ms.Distributions([two_peaks, [3.0, 3.0]]).summaries()["Mode"]
    np.testing.assert_allclose(modes, [10, 3], atol=0.3)


def test_network_summaries_match_networkx():
    graphs = [nx.gnp_random_graph(15, p, seed=1) for p in (0.2, 0.6)]
    table = ms.Networks(graphs).summaries()
    for (_, row), graph in zip(table.iterrows(), graphs, strict=True):
        authority = np.array(list(nx.hits(graph)[1].values()))
        expected = [
            graph.size(),
            nx.density(graph),
            nx.transitivity(graph),
            nx.global_efficiency(graph),
        ]
        np.testing.assert_allclose(row, [*expected, authority.mean() / authority.max()], rtol=1e-6)


def test_a_network_without_edges_has_finite_summaries():
    table = ms.Networks(np.array([np.zeros((3, 3)), np.ones((3, 3))])).summaries()
    np.testing.assert_allclose(table, [[0, 0, 0, 0, 1], [3, 1, 1, 1, 1]])


def test_curve_summaries_weigh_uneven_times():
    table = ms.Curves([[0, 4, 0], [1, 1, 2]], times=[10, 11, 14]).summaries()
    np.testing.assert_allclose(table.iloc[0, :3], [2, 4, 1])


def test_covariance_and_composition_summaries_by_hand():
    matrices = ms.Covariances(np.array([[[4, 1], [1, 1]], [[3, 0], [0, 1]]]))
    table = matrices.summaries()
    np.testing.assert_allclose(table["Mean correlation"], [0.5, 0])
    np.testing.assert_allclose(table.iloc[1], [4, 0, 0.75])
    diversity = ms.Compositions([[5, 5], [7, 0]]).summaries()["Shannon diversity"]
    np.testing.assert_allclose(diversity, [np.log(2), 0])


@pytest.mark.parametrize("n", [30, 700])
def test_principal_coordinates_give_back_distances_in_the_plane(rng, n):
    distances = pdist(rng.normal(size=(n, 2)))
    table = ms.DistanceMatrix(distances).summaries()
    np.testing.assert_allclose(pdist(table), distances, atol=1e-8)

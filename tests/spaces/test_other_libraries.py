"""Input from other libraries, and input on which a library's own tolerances would mislead."""

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import metricsdr as ms
from metricsdr.spaces.graph_statistics import CENTRALITIES


@pytest.mark.parametrize(("k", "weight"), [(5, 1), (29, 1), (120, 1), (29, 1e-3)])
def test_eigenvector_centrality_gathers_at_the_end_of_a_path(k, weight):
    path = np.eye(k, k=1) * weight
    path[0, 1] = 1
    assert_allclose(CENTRALITIES["eigenvector"](path[None])[0], np.eye(k)[-1], atol=1e-3)


def test_a_light_cycle_outgrows_a_long_path():
    network = np.eye(62, k=1)
    network[59, 60], network[60, 61], network[61, 60] = 0, 0.01, 0.01
    assert_allclose(CENTRALITIES["eigenvector"](network[None])[0, 60:], 0.5**0.5)


def test_betweenness_with_a_tiny_weight():
    network = np.zeros((4, 4))
    network[[0, 1, 2, 1], [1, 2, 3, 3]] = 1e-11, 1, 1, 0.1
    assert_allclose(
        CENTRALITIES["betweenness"]((network + network.T)[None]), [[0, 2 / 3, 2 / 3, 0]]
    )
    network[0, 1] = 1e-17
    with pytest.raises(ms.InputError, match="from 1e-17 to 1"):
        ms.Networks([network], metric="betweenness")


def test_betweenness_shares_paths_that_tie_but_for_rounding():
    network = np.zeros((1, 3, 3))
    network[0, [0, 1, 0], [1, 2, 2]] = 1 / 0.1, 1 / 0.2, 1 / 0.3
    assert_allclose(CENTRALITIES["betweenness"](network), [[0, 0.25, 0]])


@pytest.mark.parametrize(("far", "order"), [(1e4, 4), (1e9, 2), (1e4, 60)])
def test_exact_transport_ignores_a_shared_far_point(rng, far, order):
    few, many = rng.normal(size=(20, 2)), rng.normal(size=(40, 2))
    cost = cdist(few[1:].repeat(2, axis=0), many[2:]) ** order
    expected = (cost[linear_sum_assignment(cost)].sum() / 40) ** (1 / order)
    few[:1] = many[:2] = far
    for first in (few, few.repeat(2, axis=0)):
        Y = ms.PointClouds([first, many], metric=f"w{order}")
        assert Y.distances()[0, 1] == pytest.approx(expected)


def graph(ends, **attributes):
    return nx.Graph([(*pair, attributes) for pair in ends])


def test_equal_nodes_are_one_node():
    graphs = [graph([(1, 2), (2, (0, 3))]), graph([(1.0, np.int64(2)), (2.0, (0.0, 3))])]
    assert ms.Networks(graphs).distances()[0, 1] == 0
    with pytest.raises(ms.InputError, match="several nodes that read 1"):
        ms.Networks([graph([(1, "1")])])


def test_the_weights_of_graphs_are_found_or_asked_for():
    assert ms.Networks([graph([(0, 1)], Weight=3, length=8)]).values.max() == 3
    fibres = [graph([(0, 1)], fibres=5, colour="red")]
    with pytest.raises(ms.InputError, match="weight='fibres'"):
        ms.Networks(fibres)
    assert [ms.Networks(fibres, weight=name).values.max() for name in ("fibres", False)] == [5, 1]
    with pytest.raises(ms.InputError, match="have no 'fibers'"):
        ms.Networks(fibres, weight="fibers")


def test_laplacians_stand_for_their_networks():
    graphs = [nx.path_graph(5), nx.star_graph(4), nx.empty_graph(5)]
    Y = ms.Networks([nx.laplacian_matrix(one) for one in graphs])
    assert_allclose(Y.values, ms.Networks(graphs).values)
    assert "Laplacians" in Y.notes[0]
    with pytest.raises(ms.InputError, match="normalised Laplacians"):
        ms.Networks([nx.normalized_laplacian_matrix(one) for one in graphs])


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_compositions(form):
    assert_allclose(ms.Compositions(form([[1, 0, 3], [0, 2, 0]])).shares[0], [0.25, 0, 0.75])


WIDE = {"0": [1.0, 2, 4], "1": [2.0, 2, 5], "7": [3.0, 9, 6], "9": [4.0, 9, 7]}
LONG = {"id": list("aabb"), "time": [0, 2, 0, 2], "value": [1.0, 2, 4, 8]}
EDGES = {"id": list("aab"), "source": list("xyx"), "target": list("yzz"), "Weight": [1, 2, 3]}
SQUARE = {"u": [2.0, 1], "v": [1.0, 3]}


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "build",
    [
        lambda frame: ms.Vectors(frame(WIDE), ids=frame({"id": list("abc")})["id"]),
        lambda frame: ms.Vectors(frame(WIDE)["7"]),
        lambda frame: ms.Compositions(frame(WIDE)),
        lambda frame: ms.Curves(frame(WIDE)),
        lambda frame: ms.Curves.from_long(frame(LONG)),
        lambda frame: ms.Distributions(frame(WIDE), weights=frame(dict(reversed(WIDE.items())))),
        lambda frame: ms.Distributions(frame({"sample": [[1, 2], [3, 4, 8]]})["sample"]),
        lambda frame: ms.Distributions.from_long(frame(LONG)),
        lambda frame: ms.Distributions.from_histograms(frame(WIDE), [0, 1, 2, 4, 8]),
        lambda frame: ms.Distributions.from_quantiles(frame(WIDE)),
        lambda frame: ms.Distributions.from_densities(frame(WIDE)),
        lambda frame: ms.Networks.from_edges(frame(EDGES)),
        lambda frame: ms.Covariances([frame(SQUARE), frame({"v": [3.0, 0], "u": [0.0, 2]})]),
        lambda frame: ms.PointClouds({"a": frame(SQUARE), "b": frame({"v": [0], "u": [5]})}),
        lambda frame: ms.DistanceMatrix(frame({"u": [0, 3], "v": [3, 0]})),
    ],
)
def test_other_frames_read_as_pandas_ones_do(frame, build):
    ours, expected = build(frame), build(pd.DataFrame)
    assert_allclose(ours.distances(), expected.distances())
    assert ours.ids is expected.ids or list(ours.ids) == list(expected.ids)
    if expected.part_nouns:
        assert list(ours.parts().labels) == list(expected.parts().labels)

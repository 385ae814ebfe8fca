import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import metricsdr as ms
from tests.examples import example

AT_ONE = ms.metrics.Diffusion(t=1.0)
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def distance(Y, metric="laplacian"):
    return Y.with_metric(metric).distances()[0, 1]


def edge_table(*rows):
    return pd.DataFrame(rows, columns=["id", "source", "target", "weight"][: len(rows[0])])


def test_nodes_are_matched_by_label():
    frame = pd.DataFrame(PATH, list("abc"), list("abc"))
    assert distance(ms.Networks([frame, frame.loc[list("bac"), list("cab")]])) == 0
    assert distance(ms.Networks([nx.path_graph("abc"), nx.Graph(["cb", "ba"])])) == 0
    table = edge_table((1, "a", "b"), (1, "b", "c"), (2, "c", "b"), (2, "b", "a"))
    assert distance(ms.Networks.from_edges(table)) == 0


def test_a_node_that_a_subject_lacks_is_isolated():
    Y = ms.Networks.from_edges(
        edge_table((1, "a", "b"), (1, "b", "c"), (2, "a", "b"), (3, None, None))
    )
    assert distance(Y, "degree") == 2
    assert distance(Y, AT_ONE) == pytest.approx(0.737846, abs=1e-6)
    assert not Y.values[2].any()


def test_weights():
    Y = ms.Networks.from_edges(edge_table((1, "a", "b", 1), (2, "a", "b", 2)))
    assert (distance(Y, "degree"), distance(Y, "strength")) == (0, 2)
    assert distance(Y, AT_ONE) == pytest.approx(0.117020, abs=1e-6)


@pytest.mark.parametrize("kind", ["networks", "digraphs"])
def test_every_form_gives_the_same_networks(kind):
    A = example(kind, 6)[1].values
    graph = nx.DiGraph if kind == "digraphs" else nx.Graph
    graphs = [nx.from_numpy_array(a, create_using=graph) for a in A]
    table = edge_table(*((i, a, b, A[i, a, b]) for i, a, b in np.argwhere(A)))
    listed = ms.Networks.from_edges(table, directed=kind == "digraphs")
    for Y in (ms.Networks(graphs), ms.Networks(list(map(sparse.csr_array, A))), listed):
        assert_array_equal(Y.values, A)


@pytest.mark.parametrize("blank", [0, np.nan])
@pytest.mark.parametrize("triangle", [np.triu, np.tril])
def test_one_triangle_is_read_as_undirected(triangle, blank):
    A = example("networks", 5)[1].values
    Y = ms.Networks(np.where(triangle(np.ones_like(A)), A, blank))
    assert_array_equal(Y.values, A)
    assert "one triangle" in Y.notes[0]
    assert_array_equal(ms.Networks(triangle(A), directed=True).values, triangle(A))


@pytest.mark.parametrize("diagonal", [1, np.inf])
def test_the_diagonal_is_ignored(diagonal):
    assert distance(ms.Networks([PATH, PATH + np.diag([diagonal] * 3)]), "diffusion") == 0


def test_collapsed_diffusion_is_refused_and_its_remedy_works(rng):
    A = rng.uniform(1000, 9000, (6, 8, 8))
    with pytest.raises(ms.InputError, match=r"same to rounding.*divide them by"):
        ms.Networks(A + A.mT, metric="diffusion")
    assert distance(ms.Networks(A + A.mT), "scaled-diffusion") > 0.01


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda N: N([pd.DataFrame(PATH, list(s), list(s)) for s in ("ABC", "ABD")]),
            r"\[D\].*\[C\]",
        ),
        (lambda N: N([PATH, -PATH], ids=["x", "y"], metric="diffusion"), "subject y.*laplacian"),
        (lambda N: N([PATH, np.eye(2)]), "row 1 has 2 rows"),
        (lambda N: N(PATH), "square matrix for each subject"),
        (lambda N: N([PATH, PATH * np.nan]), "edge 0-1 of row 1 is missing"),
        (lambda N: N([PATH, PATH * [1, 2, 3]], directed=False), "2 one way and 1 the other"),
        (lambda N: N.from_edges(edge_table((1, "a", "b"), (1, "a", "b"))), "more than once"),
        (
            lambda N: N.from_edges(edge_table((1, "a", "b"), (1, "b", "a"), (1, "b", "c"))),
            "directed=True or directed=False",
        ),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ms.InputError, match=message):
        build(ms.Networks)


def test_diffusion_on_the_asymmetric_skoch_connectomes(data_dir):
    A = np.load(data_dir / "skoch_connectomes" / "connectomes.npz")["adjacency"]
    Y = ms.Networks(A, metric="diffusion")
    assert Y.directed
    at_each_time = [
        distance(ms.Networks(A[:2]), ms.metrics.Diffusion(t=t / 10)) for t in range(1, 11)
    ]
    assert_allclose(Y.distances()[0, 1], max(at_each_time))


def test_diffusion_on_raw_streamline_counts_is_refused(data_dir):
    A = np.load(data_dir / "mouse_connectomes" / "connectomes.npz")["adjacency"]
    with pytest.raises(ms.InputError, match="same to rounding"):
        ms.Networks(A[:6], metric="diffusion")


def test_an_edge_list_s_weights_are_never_dropped_unasked():
    table = edge_table((1, "a", "b"), (2, "a", "b")).assign(tissue="cortex")
    assert distance(ms.Networks.from_edges(table)) == 0
    assert distance(ms.Networks.from_edges(table.assign(Weight=[1, 2], age=3)), "strength") == 2
    counted = table.assign(count=[1, 2])
    with pytest.raises(ms.InputError, match="weight='count', or else give weight=False"):
        ms.Networks.from_edges(counted)
    assert distance(ms.Networks.from_edges(counted, weight=False)) == 0


def test_a_weight_needs_both_ends():
    edge = (1, "a", "b", 1)
    Y = ms.Networks.from_edges(edge_table(edge, (1, "c", None, None), (2, None, None, None)))
    assert (len(Y), Y.nodes) == (2, ["a", "b", "c"])
    with pytest.raises(ms.InputError, match=r"b-\? of subject 1 has weight 4"):
        ms.Networks.from_edges(edge_table(edge, (1, "b", None, 4)))

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import metricsdr as ms
from tests.examples import example


def distance(Y):
    return Y.distances()[0, 1]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, bool, np.float32])
@pytest.mark.parametrize("kind", [ms.Vectors, ms.Distributions, ms.Curves, ms.Compositions])
def test_small_types_give_the_float64_answer(kind, dtype):
    values = np.array([[100, 1, 3], [0, 127, 1], [7, 0, 90]]).astype(dtype)
    assert_array_equal(kind(values).distances(), kind(values.astype(float)).distances())


@pytest.mark.parametrize(
    "kind", [ms.Vectors, ms.Distributions, ms.Curves, ms.Networks, ms.Covariances]
)
def test_the_callers_array_is_neither_changed_nor_shared(kind, rng):
    values = example("covariances", 5)[1].values.copy()
    values = values if kind in (ms.Networks, ms.Covariances) else values[:, 0].copy()
    before, Y = values.copy(), kind(values)
    D = Y.distances()
    assert_array_equal(values, before)
    values *= 2
    assert_array_equal(Y.with_metric(Y.metric).distances(), D)


def test_large_offsets_do_not_cancel():
    values = np.array([[1e9, 5], [1e9 + 1, 5], [0, 0], [-3, 1], [1, 7]])
    for metric in ("euclidean", "manhattan"):
        assert distance(ms.Vectors(values, metric=metric)) == 1
    assert distance(ms.Distributions(values[:, [0, 0]], metric="w2")) == pytest.approx(1, abs=1e-15)


def test_a_subset_keeps_the_mahalanobis_covariance():
    Y = example("vectors")[1].with_metric("mahalanobis")
    assert_allclose(Y[:6].distances(), Y.distances()[:6, :6])


def test_curves_are_integrated_over_their_times():
    assert distance(ms.Curves([[0] * 4, [1] * 4], times=[0, 0.1, 0.2, 1])) == pytest.approx(1)
    shuffled = ms.Curves(np.array([[0, 0, 0], [0, 2, 0]]), times=[2, 0, 1])
    assert distance(shuffled) == pytest.approx(2**0.5)
    own_grids = ms.Curves([[0, 1], [1, 1.3, 2]], times=[[0, 1], [0, 0.3, 1]])
    assert distance(own_grids) == pytest.approx(1, abs=0.01)
    assert "completed" in own_grids.notes[0]


def test_dates_count_in_days():
    days = pd.to_datetime(["2020-01-05", "2020-01-01"] * 2)
    Y = ms.Curves.from_long(pd.DataFrame({"id": list("aabb"), "time": days, "value": [0, 0, 1, 1]}))
    assert distance(Y) == pytest.approx(2)
    assert Y.dated


def test_curves_on_their_own_dates_need_a_common_clock():
    days = ["2023-01-01 07:10", "2023-03-05 09:35", "2023-09-09"]
    times = [pd.date_range(day, periods=289, freq="5min") for day in days]
    values = np.arange(3)[:, None] * np.ones(289)
    unaligned = ms.Curves(values, times=times, metric="frechet")
    for metric in ("l2", "fourier"):
        with pytest.raises(ms.InputError, match=r"covers only 0\.4% .* from_start=True"):
            unaligned.with_metric(metric)
    assert len(unaligned.means(np.eye(3))) == 3
    Y = ms.Curves(values, times=times, from_start=True)
    assert (len(Y.times), Y.dated, distance(Y)) == (289, False, pytest.approx(1))


@pytest.mark.parametrize(
    "ranges", [[(0, 1), (0, 2), (0, 2), (0, 10)], [(0, 4), (2, 6), (3, 7), (3, 7), (6, 10)]]
)
def test_dropout_and_staggered_entry_are_accepted(ranges):
    assert distance(ms.Curves([[k, k] for k in range(len(ranges))], times=ranges)) > 0


def test_the_affine_invariant_mean():
    Y = ms.Covariances([np.eye(2), np.diag([9, 4])], metric="affine-invariant")
    assert_allclose(Y.means(np.array([[0.5, 0.5]])).values[0], np.diag([3, 2]), atol=1e-12)


def test_bures_takes_singular_and_nearly_equal_matrices():
    assert distance(ms.Covariances([np.diag([1, 0]), np.diag([0, 1])], metric="bures")) == 2**0.5
    near = ms.Covariances([np.eye(2), np.diag([(1 + 1e-9) ** 2, 1])], metric="bures")
    assert distance(near) == pytest.approx(1e-9, rel=1e-5)


def test_a_distance_matrix_in_any_form():
    D = example("matrix", 4)[1].distances()
    frame = pd.DataFrame(D, list("abcd"), list("abcd"))
    for data in (D, squareform(D), frame, frame[list("dbca")]):
        assert_array_equal(ms.DistanceMatrix(data).distances(), D)
    assert list(ms.DistanceMatrix(frame).ids) == list("abcd")
    assert distance(ms.DistanceMatrix([[0, 0.3], [0.1 + 0.2, 0]])) == pytest.approx(0.3)


def test_broken_triangles_are_accepted_and_reported():
    rows = np.array([[1, 0], [1, 1], [0, 1], [2, 1], [1, 3], [0, 2]])
    influence = ms.cooks_distance(
        np.arange(6)[:, None], ms.DistanceMatrix(pdist(rows, "braycurtis"))
    )
    J = np.eye(6) - 1 / 6
    values = np.linalg.eigvalsh(-J @ squareform(pdist(rows, "braycurtis")) ** 2 @ J)
    assert influence.negative_share == pytest.approx(-values[values < 0].sum() / abs(values).sum())
    assert "negative MDS eigenvalues" in repr(influence)


def test_a_users_metric_sees_each_pair_once():
    calls = []
    Y = ms.Objects(range(90), metric=lambda a, b: calls.append((a, b)) or abs(a - b) ** 0.5)
    X = np.random.default_rng(0).normal(size=(90, 2))
    ms.SurrogateOLS().fit(X[:50], Y[:50])
    ms.cooks_distance(X, Y)
    assert len(calls) == len(set(calls)) == 90 * 89 / 2


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ms.Vectors([]), "empty"),
        (lambda: ms.Vectors([1, 2], ids=["a", "b"])[["a"]], "Y.ids.isin"),
        (lambda: ms.Vectors([[1, 2], [3]]), "differ in length"),
        (lambda: ms.Vectors([1, np.nan], ids=["a", "b"]), "subject b is missing"),
        (lambda: ms.Vectors([1, 1e200]), "change the units"),
        (lambda: ms.Vectors([1, 2], ids=["a", "a"]), "repeated in the response: a"),
        (lambda: ms.Vectors([1, 2], ids=["a"]), "1 ids for the 2"),
        (lambda: ms.Vectors([[1, 2], [2, 4], [3, 6]], metric="mahalanobis"), "no inverse"),
        (lambda: ms.DistanceMatrix([[0, 0.3], [0.4, 0]]), r"row 0 to row 1 is 0.3, but 0.4"),
        (lambda: ms.DistanceMatrix([[0, np.nan], [1, 0]]), "row 0 to row 1 is missing"),
        (lambda: ms.DistanceMatrix([[1, 0.5], [0.5, 1]]), "similarities"),
        (lambda: ms.DistanceMatrix([[0, -1], [-1, 0]]), "negative"),
        (lambda: ms.DistanceMatrix([1, 2]), "condensed"),
        (
            lambda: ms.DistanceMatrix(pd.DataFrame(0, list("ab"), list("ac"))),
            "rows b but columns c",
        ),
        (lambda: ms.Objects([1, 2], metric=lambda a, b: a - b).distances(), "gave -1 for row 0"),
        (lambda: ms.Objects([1, 2], metric="euclidean"), "takes a function"),
        (lambda: ms.Curves([[1, np.nan, 2], [1, 2, 3]]), r"row 0 is missing \(NaN\) at time 1"),
        (lambda: ms.Curves([[1, 2], [1, 2, 3]]), "list of times"),
        (lambda: ms.Curves([[1], [2]], times=[[0], [1]]), "some need 2"),
        (lambda: ms.Curves([[1, 2], [np.nan] * 2], drop_missing=True), "row 1 has no values"),
        (lambda: ms.Curves([[1, 2], [1, 2]], times=[3, 3]), "several values at time 3"),
        (lambda: ms.Curves([[1, 2], [1, 2]], times=[1, 2, 3]), "2 values but 3 times"),
        (lambda: ms.Covariances([np.eye(2), np.ones((2, 2))]), "row 1 has rank 1 of 2"),
        (lambda: ms.Covariances([np.eye(2), [[1, 2], [2, 1]]]), "negative eigenvalue -1"),
        (lambda: ms.Covariances([np.eye(2), [[1, 0.5], [0, 1]]]), "mirror image is 0"),
        (lambda: ms.Directions([[1, 0], [0, 2]]), "row 1 has length 2"),
        (lambda: ms.Compositions([[1, 2], [0, 0]], ids=["a", "b"]), "subject b is all zero"),
        (lambda: ms.Compositions([[1, 2], [3, -1]]), "is -1"),
        (lambda: ms.Compositions([[1, 2], [3, 0]], metric="aitchison"), "pseudocount"),
        (lambda: ms.PointClouds([np.ones((3, 2)), np.ones((3, 3))]), "row 1 have shape"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ms.InputError, match=message):
        build()

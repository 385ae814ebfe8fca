"""Labelled inputs are matched by label, whatever their order."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import metricsdr as ms

VALUES = pd.DataFrame([[0, 10], [0, 10]], ["a", "b"], ["u", "v"])
WEIGHTS = pd.DataFrame([[9, 1], [2, 8]], ["a", "b"], ["u", "v"])


def medians(Y):
    return list(Y.quantiles([0.5]).ravel())


def test_weights_follow_their_subjects_and_cells():
    series = {id: row[::-1] for id, row in WEIGHTS[::-1].iterrows()}
    for Y in (
        ms.Distributions(VALUES, weights=WEIGHTS.iloc[::-1, ::-1]),
        ms.Distributions(VALUES.to_numpy(), weights=WEIGHTS[::-1], ids=["a", "b"]),
        ms.Distributions(dict(VALUES.iterrows()), weights=series),
        ms.Distributions(VALUES, weights=WEIGHTS.reset_index(drop=True)),
        ms.Distributions.from_histograms(WEIGHTS, support=VALUES[::-1]),
        ms.Distributions.from_histograms(WEIGHTS, support=pd.Series({"v": 10, "u": 0})),
    ):
        assert medians(Y) == [0, 10]


def test_times_and_edges_follow_their_keys():
    Y = ms.Curves({"a": [0, 1, 2], "b": [0, 1, 2]}, times={"b": [0, 1, 10], "a": [0, 9, 10]})
    assert [times[1] for times, _ in Y.observations()] == [9, 1]
    Y = ms.Distributions.from_histograms({0: [1], 1: [1]}, {1: [100, 101], 0: [0, 1]})
    assert medians(Y) == [0.5, 100.5]


def test_parts_and_coordinates_are_matched():
    Y = ms.Compositions([pd.Series(list(text)).value_counts() for text in ("xxxy", "yyyx", "z")])
    assert Y.columns == ["x", "y", "z"]
    assert_array_equal(Y.values, [[3, 1, 0], [1, 3, 0], [0, 0, 1]])
    assert ms.PointClouds([VALUES, VALUES[["v", "u"]]]).distances()[0, 1] == 0


def test_pieces_of_a_long_table_are_matched_by_position():
    long = pd.Series([1, 2, 3, 4])
    assert_array_equal(ms.Vectors([long[:2], long[2:]]).values, [[1, 2], [3, 4]])


@pytest.mark.parametrize("kind", [ms.Vectors, ms.Compositions, ms.Directions])
def test_a_dictionary_s_keys_are_ids(kind):
    for data in ({"a": [1, 0], "b": [0, 1]}, {"a": {"u": 1, "v": 0}, "b": {"v": 1, "u": 0}}):
        assert list(kind(data).ids) == ["a", "b"]
        assert_array_equal(kind(data).values, [[1, 0], [0, 1]])
    assert list(ms.align(VALUES[::-1], {"a": 1, "b": 2})[0].index) == ["a", "b"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ms.Distributions(VALUES, weights=WEIGHTS.rename({"b": "c"})), "row 1 is c"),
        (lambda: ms.PointClouds([VALUES, VALUES.rename(columns={"v": "w"})]), "row 0 lack w"),
        (lambda: ms.Vectors([{"u": 1, "v": 2}, {"u": 1}]), "row 1 lack v"),
        (
            lambda: ms.Distributions.from_histograms(
                [WEIGHTS.loc["a"], WEIGHTS.loc["b"][::-1]], [0, 1, 2]
            ),
            "share the edges",
        ),
    ],
)
def test_labels_that_cannot_be_matched(build, message):
    with pytest.raises(ms.InputError, match=message):
        build()


@pytest.mark.parametrize(
    "times",
    [
        [0, 1, 24],
        ["0", "1", "24"],
        pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-25"]),
        pd.PeriodIndex(["2024-01-01", "2024-01-02", "2024-01-25"], freq="D"),
    ],
)
def test_a_curve_s_labels_are_its_times(times):
    long = pd.DataFrame({"id": list("aaabbb"), "time": [*times] * 2, "value": [0, 0, 0, 1, 1, 1]})
    wide = long.pivot(index="id", columns="time")
    for data in (wide, wide["value"], dict(wide["value"].iterrows())):
        assert ms.Curves(data).distances()[0, 1] == pytest.approx(24**0.5)
    assert list(ms.Curves(wide, times=[0, 1, 2]).times) == [0, 1, 2]
    assert list(ms.Curves(VALUES).times) == [0, 1]

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.data.annotations import as_points, checked_coordinates, group_codes

IDS = pd.Index(["a", "b", "c"])


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical, pd.DataFrame])
def test_codes_point_to_the_labels(form):
    codes, labels = group_codes(form(["y", "x", "y"]), IDS, 3)
    assert list(labels[codes]) == ["y", "x", "y"]
    assert len(labels) == 2


def test_unused_categories_are_no_groups():
    assert len(group_codes(pd.Categorical(list("xyx"), categories=list("wxyz")), None, 3)[1]) == 2


def test_a_filtered_series_is_paired_by_position():
    assert list(group_codes(pd.Series([7, 7, 8], [0, 4, 9]), IDS, 3)[0]) == [0, 0, 1]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "2 labels for 3 rows"),
        ([1, None, 2], "missing at rows 1"),
        ([1, 1, 1], "1 in every row"),
        ("person", "one label for each row"),
        (np.ones((3, 2)), "one label for each row"),
        (pd.Series([1, 1, 2], list("acb")), "row 1 is c in groups and b"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(ms.InputError, match=message):
        group_codes(groups, IDS, 3)


def test_groups_left_unsorted_beside_sorted_data_are_refused(rng):
    table = pd.DataFrame({"x": rng.normal(size=20), "person": np.arange(20) // 2})
    X = table[["x"]].sort_values("x")
    with pytest.raises(ms.InputError, match="groups and the data have the same index labels"):
        ms.association_test(X, rng.normal(size=20), groups=table["person"])


@pytest.mark.parametrize("names", [("lon", "lat"), ("Long", "LAT"), ("decimalLongitude", "lat_dd")])
def test_degrees_are_known_in_any_spelling_and_order(names):
    table = pd.DataFrame([[179.0, -15], [-179, -16]], columns=names)
    for given in (table, table.iloc[:, ::-1]):
        places = checked_coordinates(given, table.index)
        assert places.to_dict("list") == {"longitude": [179, -179], "latitude": [-15, -16]}


def test_places_that_a_plane_would_tear_apart_are_asked_about():
    table = pd.DataFrame({"x": [179.0, -179, 178], "y": [-15, -16, -14]})
    with pytest.raises(ms.InputError, match="longitude=x,latitude=y"):
        checked_coordinates(table, table.index)
    for plane in (table.set_axis(["easting", "northing"], axis=1), table.abs(), 10 * table):
        assert (as_points(checked_coordinates(plane, table.index)) == plane.to_numpy()).all()

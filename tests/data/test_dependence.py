import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms
from benchmarks import studies
from metricsdr.data.annotations import as_points, checked_coordinates
from metricsdr.data.neighbourhoods import cells
from metricsdr.data.study import Study

SMALL = [name for name in studies.NEIGHBOURS if name != "3,000 days"]
each_study = pytest.mark.parametrize("name", SMALL)


def drawn(name, rng):
    X, Y, _, keywords = studies.STUDIES[name](rng)
    return Study.of(X, Y, **keywords)


@each_study
def test_folds_test_each_row_once_and_share_no_group_or_day(name, rng):
    dependence = drawn(name, rng).dependence
    folds = dependence.folds(5)
    assert_array_equal(
        np.sort(np.concatenate([test for _, test in folds])), np.arange(len(dependence.order))
    )
    for train, test in folds:
        for labels in (dependence.groups, dependence.dates):
            assert labels is None or not np.isin(labels[test], labels[train]).any()


def test_cells_are_runs_of_dates_and_keep_ties_together():
    assert list(cells(np.array([[9.0], [1], [2], [9], [5], [3], [7]]), 3)) == [2, 0, 0, 2, 1, 1, 2]


@pytest.mark.parametrize(
    "spell",
    [lambda d: d, lambda d: d.strftime("%d/%m/%Y"), lambda d: d.date, lambda d: d.to_period("D")],
)
def test_ids_that_are_dates_count_unasked(spell, rng):
    X = pd.DataFrame(rng.normal(size=(30, 2)), spell(pd.date_range("2021-01-01", periods=30)))
    y = rng.normal(size=30)
    assert_array_equal(np.diff(Study.of(X, y).dependence.dates), 1)
    assert Study.of(X, y, dates=False).dependence.independent
    assert Study.of(X.set_axis(range(20210101, 20210131)), y).dependence.independent


def test_longitudes_wrap_around_the_globe():
    table = pd.DataFrame({"Latitude": [0, 0, 0], "Longitude": [179.5, -179.5, 178.5]})
    points = as_points(checked_coordinates(table, pd.RangeIndex(3)))
    assert_allclose(np.linalg.norm(points[1:] - points[0], axis=1), np.radians(1), rtol=1e-4)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"dates": [1, 2]}, "2 labels for 6 rows"),
        ({"dates": [1, 2, None, 4, 5, 6]}, "missing at rows 2"),
        ({"dates": list("abcdef")}, "not numbers"),
        ({"dates": "day"}, "one label for each row"),
        ({"coordinates": np.ones((6, 3))}, "give two columns"),
        (
            {"coordinates": pd.DataFrame({"longitude": [30] * 6, "latitude": -99})},
            "not on the globe",
        ),
    ],
)
def test_bad_dates_and_places_are_refused(keywords, message, rng):
    with pytest.raises(ms.InputError, match=message):
        ms.association_test(rng.normal(size=(6, 1)), rng.normal(size=6), **keywords)


@pytest.mark.parametrize("name", ["gaps and ties", "smooth fields", "people over days"])
def test_row_order_does_not_matter(name, rng):
    X, Y, _, keywords = studies.STUDIES[name](rng)
    rows = rng.permutation(len(X))
    moved = {key: value[rows] for key, value in keywords.items()}
    first = ms.predictor_tests(X, Y, n_permutations=99, **keywords)
    second = ms.predictor_tests(X.to_numpy()[rows], Y[rows], n_permutations=99, **moved)
    assert_allclose(first.statistics, second.statistics, atol=1e-4)


@pytest.mark.parametrize("keywords", [{"dates": np.zeros(40)}, {"coordinates": np.ones((40, 2))}])
def test_one_date_or_place_for_all_ties_nobody_together(keywords):
    X, Y, *_ = studies.plain_numbers(np.random.default_rng(0))
    assert_allclose(ms.predictor_tests(X, Y, **keywords).pvalues, ms.predictor_tests(X, Y).pvalues)
    assert np.isfinite(ms.stability(ms.SurrogateOLS(), X, Y, n_resamples=3, **keywords).mean)

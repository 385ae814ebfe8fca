import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, cross_val_score

import metricsdr as ms
from tests.examples import example

NUMBERS = np.arange(48001, 48041)


@pytest.mark.parametrize("ids", [NUMBERS, NUMBERS.astype(str), pd.date_range("2020", periods=40)])
def test_unaligned_ids_are_an_error_until_aligned(ids, rng):
    X, Y = example("samples")
    Y, shuffled = (
        ms.Distributions(Y.values, ids=ids),
        pd.DataFrame(X, ids).iloc[rng.permutation(40)],
    )
    for analysis in (ms.SurrogateOLS().fit, ms.cooks_distance):
        with pytest.raises(ms.InputError, match=r"ms\.align"):
            analysis(shuffled, Y)
    assert_allclose(ms.align(shuffled, Y)[0], X)


def test_ids_are_compared_as_text_and_found_in_a_column():
    table = pd.DataFrame({"fips": [48301, 1001], "x": [1, 2]})
    Y = ms.Vectors([5, 6], ids=pd.Index(["1001", "48301"], name="fips"))
    assert list(ms.align(table, Y)[0]["x"]) == [2, 1]
    assert list(ms.align(table.rename(columns={"fips": "f"}), Y, id="f")[0].columns) == ["x"]


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (["01001", "b", "d"], "only in the predictors: d; 1 only in the response: c"),
        (["01001", "b", "b"], "repeated in the predictors: b"),
        (None, "only the default index"),
    ],
)
def test_align_lists_what_is_wrong(index, message):
    with pytest.raises(ms.InputError, match=message):
        ms.align(
            pd.DataFrame({"x": [1, 2, 3]}, index), ms.Vectors([1, 2, 3], ids=["01001", "b", "c"])
        )


@pytest.mark.parametrize(
    "ids", [np.arange(1, 41), np.arange(40)[::-1], [f"s{i}" for i in range(40)]]
)
def test_a_default_index_is_no_id_even_after_a_split(ids):
    X, Y = example("scalar")
    cv = KFold(3, shuffle=True, random_state=0)
    named = ms.Vectors(Y.values, ids=ids)
    scores = cross_val_score(ms.SurrogateOLS(), pd.DataFrame(X), named, cv=cv, error_score="raise")
    assert_allclose(scores, cross_val_score(ms.SurrogateOLS(), X, Y, cv=cv))


def test_a_splitter_cuts_a_distance_matrix_on_both_axes():
    X, Y = example("matrix", n=6, p=1)
    seen = []

    class Spy(ms.SurrogateOLS):
        def fit(self, X, y):
            seen.append(y.distances())
            return super().fit(X, y)

    cross_val_score(Spy(), X, Y, cv=3, error_score="raise")
    assert_allclose(seen[0], Y.distances()[2:, 2:])


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        (example("matrix")[1].distances(), "DistanceMatrix"),
        (np.ones(40), "All 40 responses are equal"),
        (np.tile([0.3, 0.1 + 0.2], 20), "All 40 responses are equal"),
        (ms.Compositions(np.outer(np.arange(1, 41) / 7, [1, 2, 4])), "All 40 responses are equal"),
        (ms.DistanceMatrix(np.zeros((40, 40))), "All 40 responses are equal"),
        (np.arange(39), "40 rows and the response has 39"),
    ],
)
def test_unusable_responses(Y, message):
    with pytest.raises(ms.InputError, match=message):
        ms.SurrogateSIR().fit(example("scalar")[0], Y)


def test_an_index_of_several_levels_gives_tuples_as_ids():
    X, Y = example("scalar")
    table = pd.DataFrame(X, pd.MultiIndex.from_product([["a", "b"], range(20)]))
    assert ms.cooks_distance(table, Y).table().index[21] == ("b", 1)


def test_a_sorted_frame_is_not_paired_with_an_unsorted_one():
    X, Y = example("scalar")
    X, y = pd.DataFrame(X), pd.Series(Y.values[:, 0])
    fit, moved = ms.SurrogateOLS().fit, X.sort_values(0)
    for table, response in ((moved, y), (X, y.sort_values()), (moved, ms.Vectors(y))):
        with pytest.raises(ms.InputError, match="same index labels in different orders"):
            fit(table, response)
    expected, rows = fit(X, y).components_, moved.index
    for table, response in (
        (moved.loc[y.index], y),
        (moved, y[rows]),
        (moved, y[rows].to_numpy()),
        (moved, ms.Vectors(y)[rows]),
        (moved.reset_index(drop=True), ms.Vectors(y)[rows]),
    ):
        assert_allclose(fit(table, response).components_, expected)
    cv = KFold(3, shuffle=True, random_state=0)
    for response in (y, ms.Vectors(y)):
        cross_val_score(ms.SurrogateOLS(), X, response, cv=cv, error_score="raise")
        with pytest.raises(ms.InputError, match="different"):
            cross_val_score(ms.SurrogateOLS(), moved, response, cv=3, error_score="raise")

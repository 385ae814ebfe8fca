import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms

NAN = np.nan


def distance(Y):
    return Y.distances()[0, 1]


def test_values_worked_by_hand():
    Y = ms.Distributions([[0, 4], [0, 1, 5]])
    assert distance(Y) == pytest.approx(1)
    assert distance(Y.with_metric("w2")) == pytest.approx(2**0.5)
    assert distance(ms.Distributions([[10, 0], [0]], weights=[[1, 3], [1]])) == pytest.approx(2.5)
    masses = [[0.7, 0.3, 0], [0, 0.3, 0.7]]
    atoms = ms.Distributions.from_histograms(masses, support=[70, 120, 200])
    assert distance(atoms) == pytest.approx(91)


def test_a_high_order_does_not_overflow():
    Y = ms.Distributions([[0, 0], [0, 1e20]], metric="w100")
    assert distance(Y) == pytest.approx(1e20 * 0.5**0.01)


def test_tokens_are_counted():
    table = pd.DataFrame([["1", "suppressed", "Low"], ["suppressed", "High", "3"]])
    with pytest.raises(ms.InputError, match=r"'suppressed' \(2×\), 'Low' \(1×\), 'High' \(1×\)"):
        ms.Distributions(table)


def test_thousands_are_read_only_where_they_are_sure():
    assert distance(ms.Distributions([["1,204.5"], ["4.5"]])) == 1200
    with pytest.raises(ms.InputError, match="'1,204'"):
        ms.Distributions([["1,204"], ["4.5"]])


def test_short_rows_of_a_table_are_smaller_samples():
    assert distance(ms.Distributions(np.array([[0, 4, NAN], [0, 1, 5]]))) == pytest.approx(1)
    assert distance(ms.Distributions([[0, 4, NAN], [0, 1, 5]])) == pytest.approx(1)


def test_other_gaps_are_dropped_only_on_request():
    table = np.array([[0, NAN, 4], [0, 1, 5]])
    with pytest.raises(ms.InputError, match="subject a has 1 missing"):
        ms.Distributions(table, ids=["a", "b"])
    Y = ms.Distributions(table, drop_missing=True)
    assert distance(Y) == pytest.approx(1)
    assert Y.notes == ("1 missing values were left out of the samples.",)


def test_long_tables():
    table = pd.DataFrame({"who": list("babaa"), "mg": [4, 5, 0, 0, 1], "n": [1, 1, 0, 0, 0]})
    Y = ms.Distributions.from_long(table, "who", "mg")
    assert list(Y.ids) == ["b", "a"]
    assert distance(Y) == pytest.approx(1)
    assert (
        distance(ms.Distributions.from_long(table, "who", "mg", weight="n").with_metric("w2")) == 1
    )
    with pytest.raises(ms.InputError, match="subject b has 1 missing"):
        ms.Distributions.from_long(table.replace({"mg": {0: NAN}}), "who", "mg")


def test_quantiles_weigh_by_their_levels():
    Y = ms.Distributions.from_quantiles([[0, 0, 0], [0, 0, 1]], [0.1, 0.5, 0.7])
    assert distance(Y) == pytest.approx(0.4)
    assert_allclose(Y.quantiles([0, 0.6, 0.61, 1]), [[0, 0, 0, 0], [0, 0, 1, 1]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda D: D([[1, 2], []], ids=["a", "b"]), "subject b is empty"),
        (lambda D: D(np.array([[1, 2], [NAN, NAN]])), "row 1 is empty"),
        (lambda D: D([[1, np.inf], [1, 2]]), "row 0 is inf"),
        (lambda D: D([1, 2, 3]), "Use Vectors"),
        (lambda D: D([[1, 2], [3]], weights=[[1, -1], [1]]), "row 0 include -1"),
        (lambda D: D([[1, 2], [3]], weights=[[1, 1], [0]]), "row 1 are all 0"),
        (lambda D: D([[1, 2], [3]], weights=[[1], [1]]), "2 values but 1 weights"),
        (lambda D: D([[1], [2]], metric="w0.5"), "at least 1"),
        (lambda D: D([[1], [2]], metric="l2"), "choose from w1, w2"),
        (lambda D: D.from_histograms([[1, 1], [1, 2]], [0, 1]), "2 bins but 2 edges"),
        (lambda D: D.from_histograms([[1, 1], [1, 2]], [0, 2, 1]), "fall from 2 to 1"),
        (lambda D: D.from_histograms([[1, 1], [1, 2]], [0, 1, np.inf]), "edge 2 of row 0 is inf"),
        (lambda D: D.from_histograms([[1, 1], [1, 2]]), "either edges"),
        (lambda D: D.from_quantiles([[0, 1], [3, 2]]), "row 1 fall from 3 to 2"),
        (lambda D: D.from_quantiles([[0, 1], [2, 3]], [25, 75]), "probabilities"),
        (lambda D: D.from_long(pd.DataFrame({"id": [1], "v": [2]})), "no column value"),
    ],
)
def test_bad_input(build, message):
    with pytest.raises(ms.InputError, match=message):
        build(ms.Distributions)

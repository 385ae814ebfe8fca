"""Keeping some rows, and pooling a subject's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import metricsdr as ms
from metricsdr.data.object_columns import objects_of
from metricsdr.data.predictors import as_frame
from metricsdr.io.objects import ObjectFile
from metricsdr.io.study import read_study

read = ms.read_response
VISITS = "id,visit,sex,v1,v2\na,1,f,1,2\na,2,f,3,6\nb,1,m,5,5\nc,2,f,7,9\n"
MEASURED = {"columns": ["v1", "v2"]}


def test_rows_are_kept_by_a_column_s_value(save, remedied):
    arguments = save(VISITS), "vector", "id"
    Y = remedied(read, *arguments, follow="where", answer={"Visit": 2}, **MEASURED)
    assert (list(Y.ids), Y.values.tolist()) == (["a", "c"], [[3, 6], [7, 9]])
    X = ms.read_predictors(arguments[0], "id", where={"visit": ["1.0"], "sex": ["F", "m"]})
    assert list(X.index) == ["a", "b"]
    with pytest.raises(ms.InputError, match="No visit is '3', only 1, 2"):
        read(*arguments, where={"visit": 3})
    with pytest.raises(ms.InputError, match="no column vist to choose rows by"):
        read(*arguments, where={"vist": 1}, pool=True, **MEASURED)


def test_the_column_that_chose_the_rows_is_no_measurement_or_predictor(save):
    path = save(VISITS)
    assert read(path, "vector", "id", where={"visit": 1}, exclude="sex").columns == ["v1", "v2"]
    assert list(ms.read_predictors(path, "id", where={"visit": 1})) == ["sex", "v1", "v2"]


@pytest.mark.parametrize(
    ("kind", "first"),
    [
        ("vector", [2, 4]),
        ("curve", [2, 4]),
        ("composition", [4, 8]),
        ("distribution", [1, 2, 3, 6]),
    ],
)
def test_wide_and_long_tables_pool_alike(save, remedied, kind, first):
    Y = remedied(read, save(VISITS), kind, "id", follow="pool", **MEASURED)
    rows = "id,p,v\na,1,1\na,2,2\na,1,3\na,2,6\nb,1,5\nb,2,5\nc,1,7\nc,2,9\n"
    key = "time" if kind in ("curve", "distribution") else "part"
    long = read(save(rows), kind, "id", value="v", pool=True, **{key: "p"})
    assert_array_equal(Y.values[0], first)
    assert_array_equal(Y.values, long.values)


def test_a_missing_value_is_not_pooled_away(save):
    with pytest.raises(ms.InputError, match="missing"):
        read(save(VISITS.replace("3,6", ",6")), "composition", "id", pool=True, **MEASURED)


def test_edges_are_added_and_matrices_averaged(save, remedied, tmp_path):
    path = save("id,from,to,weight\n1,a,b,2\n1,a,b,3\n2,a,b,1\n")
    assert read(path, "network", "id", pool=True).values[:, 0, 1].tolist() == [5, 1]
    for name, weight in (("sub-1_run-1", 2), ("sub-1_run-2", 4), ("sub-2_run-1", 1)):
        save(f"0,{weight}\n{weight},0\n", f"nets/{name}_fc.csv")
    for follow, weights in (("pool", [3, 1]), ("where", [2, 1])):
        Y = remedied(read, tmp_path / "nets", "network", follow=follow)
        assert Y.values[:, 0, 1].tolist() == weights


def test_one_long_table_may_hold_the_whole_study(save):
    path = save(VISITS)
    study = read_study(path, path, "id", {"kind": "distribution", "value": "v1", "pool": True})
    assert study.X.to_dict("list") == {"sex": ["f", "m", "f"]}
    assert study.Y.quantiles(1).ravel().tolist() == [3, 5, 7]
    assert any("visit changes within a subject" in note for note in study.notes)


def test_subjects_that_were_not_chosen_are_listed_and_are_no_mismatch(save):
    x, y = save("id,sex,age\na,f,1\nb,m,2\nc,f,4\n", "x.csv"), save("id,v\na,1\nb,2\nc,3\n")
    study = read_study(x, y, "id", {"kind": "vector", "where": {"sex": "f"}})
    assert (list(study.X.index), study.left_out) == (["a", "c"], {"b": "not in the rows chosen"})


AGES = "id,age,seen,site\na,69,2020-01-31,x\nb,70,2020-02-01 09:00,y\nc,,,\nd,100,2021-01-01,x\n"


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"age>=": 70}, "bd"),
        ({"age>": 69, "age<": 100}, "b"),
        ({"seen<=": "2020-02-01"}, "ab"),
        ({"site!=": "x"}, "b"),
    ],
)
def test_rows_are_kept_by_a_comparison_that_no_missing_value_passes(save, where, ids):
    assert list(read(save(AGES), "vector", "id", columns=["age"], where=where).ids) == list(ids)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"age>": 100}, "No row is left whose age is above 100"),
        ({"site>": 1}, "no number to compare"),
        ({"seen>": "01/02/2020"}, "a date written as 2020-01-31"),
        ({"agee>": 1}, "no column agee to choose rows by"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(save, where, message):
    with pytest.raises(ms.InputError, match=message):
        read(save(AGES.replace("c,,,", "")), "vector", "id", columns=["age"], where=where)


def test_repeated_ids_that_are_declared_as_groups_are_visits(save):
    path = save(VISITS)
    columns = {"groups": ["id"], "columns": ["visit"], "response_columns": ["v1", "v2"]}
    study = read_study(path, path, "id", {"kind": "vector"}, **columns)
    assert study.Y.values.tolist() == [[1, 2], [3, 6], [5, 5], [7, 9]]
    assert study.X["visit"].tolist() == [1, 2, 1, 2]
    assert np.ravel(study.about["groups"]).tolist() == list("aabc")


def test_edges_that_are_named_by_their_nodes_are_the_response_of_a_lone_file(save):
    path = save("id,age,A.B,A.C,B.C\np,7,1,2,3\nq,9,4,5,6\nr,8,0,1,0\n")
    study = read_study(path, path, "id", {"kind": "network"})
    assert (list(study.X), study.Y.values[1, 0].tolist()) == (["age"], [0, 4, 5])


def test_an_object_may_come_from_a_long_table(save):
    x, y = save("id,age\na,1\nb,2\nc,4\n", "x.csv"), save("id,v\na,1\nb,2\nc,3\n")
    long = save("id,day,cm\nc,1,5\nc,2,6\na,2,2\na,1,1\nb,1,3\nb,2,9\n", "long.csv")
    file = ObjectFile.of(f"curve:{long}:value=cm,time=day")
    study = read_study(x, y, "id", {"kind": "vector"}, objects={"height": file})
    assert objects_of(as_frame(study.X)["height"]).values.tolist() == [[1, 2], [3, 9], [5, 6]]


@pytest.mark.parametrize("dates", [("13/01/2020", "01/03/2020"), ("Jan 13, 2020", "Mar 1, 2020")])
def test_dates_are_compared_however_the_file_spells_them(save, dates):
    path = save('id,seen,v\na,"{}",1\nb,"{}",2\n'.format(*dates))
    Y = read(path, "vector", "id", columns=["v"], where={"seen>": "2020-02-01"})
    assert list(Y.ids) == ["b"]

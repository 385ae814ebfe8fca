"""Responses in wide tables, long tables and edge lists."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import metricsdr as ms
from metricsdr.io import text


def distance(Y):
    return Y.distances()[0, 1]


def test_shorter_rows_are_smaller_samples(save):
    Y = ms.read_response(save("id,a,b,c\n01,0,4,\n02,0,1,5\n"), "distribution", "id", metric="w2")
    assert list(Y.ids) == ["01", "02"]
    assert distance(Y) == pytest.approx(2**0.5)


def test_long_and_wide_and_transposed_and_folder_agree(save, tmp_path):
    wide = save("id,name,t0,t1,t3\na,Ann,1,2,3\nb,Bo,4,6,9\n", "wide.csv")
    long = save("ID;T;V\nb;3;9\na;0;1,0\nb;0;4\na;3;3\na;1;2\nb;1;6\n", "long.csv")
    transposed = save("t,a,b\n0,1,4\n1,2,6\n3,3,9\n", "transposed.csv")
    save("t,v\n0,1\n1,2\n3,3\n", "each/a.csv")
    save("v\tt\n4\t0\n6\t1\n9\t3\n", "each/b.tsv")
    for kind, expected in (("curve", (12.5 + 52) ** 0.5), ("distribution", 13 / 3)):
        for Y in (
            ms.read_response(wide, kind, "id"),
            ms.read_response(long, kind, "id", value="v", time="t"),
            ms.read_response(transposed, kind, transposed="t"),
            ms.read_response(tmp_path / "each", kind, value="v", time="t"),
        ):
            assert sorted(Y.ids) == ["a", "b"]
            assert distance(Y) == pytest.approx(expected)


def test_tokens_stop_the_run_until_they_have_a_meaning(save):
    path = save('id,a,b,c\nx,suppressed,"1,204.5",Low\ny,suppressed,2,3\nz,1,2,3\n')
    with pytest.raises(ms.InputError, match=r"'suppressed' \(2×\), 'Low' \(1×\)"):
        ms.read_response(path, "distribution", "id")
    Y = ms.read_response(path, "distribution", "id", tokens={"suppressed": 5, "low": "missing"})
    assert_array_equal(Y.quantiles([0, 1]), [[5, 1204.5], [2, 5], [1, 3]])
    assert "table.csv: 'suppressed' was read as 5 in 2 cells." in Y.notes


def test_a_column_of_nothing_but_one_token_is_not_taken_for_names(save):
    with pytest.raises(ms.InputError, match="suppressed"):
        ms.read_response(save("id,a,b,c\nx,suppressed,1,2\ny,suppressed,2,3\n"), "vector", "id")


def test_weighted_values(save):
    path = save("id,v,w\na,10,1\na,0,3\nb,0,1\n")
    assert distance(ms.read_response(path, "distribution", "id", value="v", weight="w")) == 2.5


def test_a_part_without_a_row_is_zero(save):
    path = save("id,taxon,n\na,x,0.3\nb,y,1\nb,x,1\n")
    Y = ms.read_response(path, "composition", "id", value="n", part="taxon")
    assert_array_equal(Y.values, [[0.3, 0], [1, 1]])


def test_edge_lists(save):
    path = save("id,From,To\n1,a,b\n1,b,c\n2,b,a\n")
    Y = ms.read_response(path, "network", "id", metric="diffusion:t=1")
    assert distance(Y) == pytest.approx(0.737846, abs=1e-6)
    path = save("id,u,v,n\n1,01,1,1\n2,01,1,2\n")
    Y = ms.read_response(path, "network", "id", edges=["u", "v"], value="n", metric="strength")
    assert (distance(Y), len(Y.nodes)) == (2, 2)


@pytest.mark.parametrize(
    ("content", "kind", "options", "message"),
    [
        ("id,v\na,1\na,2\n", "distribution", {}, "value='COLUMN'"),
        ("id,v\na,1\na,2\n", "curve", {"value": "v"}, "time='COLUMN'"),
        ("id,v\na,1\na,2\n", "vector", {"value": "v"}, "part='COLUMN'"),
        ("id,v\na,1\n", "vector", {"bins": "v"}, "bins has no meaning"),
        ("id,v\na,1\n", "vectors", {}, "choose one of vector, "),
        ("id,v\na,1\n", "composition", {"metric": "aitchison:t=1"}, "pseudocount=NUMBER"),
        ("id,t,v\na,early,1\na,late,2\n", "curve", {"value": "v", "time": "t"}, "no one clear"),
        ("id,b,n\na,0,1\na,0,2\n", "distribution", {"bins": "b", "value": "n"}, "several rows"),
        ("id,from,to,n\n1,a,b,5\n", "network", {}, "n may hold the weights"),
    ],
)
def test_a_refusal_names_its_cause(save, content, kind, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.read_response(save(content), kind, "id", **options)


@pytest.mark.parametrize(
    "ids", [["a", "b ", "b", "c"], ["a", "01", "1", "1.0"], ["01", "1", "2", "3"]]
)
def test_a_large_file_reads_like_a_small_one(save, monkeypatch, rng, ids):
    frame = pd.DataFrame({"id": np.repeat(ids, 300), "v": rng.normal(size=1200).round(6)})
    path = save("A title\n" + frame.to_csv(index=False) + "\n\n")
    monkeypatch.setattr(text, "_HEAD_CHARACTERS", 5000)
    Y = ms.read_response(path, "distribution", "id", value="v")
    expected = ms.Distributions.from_long(frame.assign(id=frame["id"].str.strip()), value="v")
    assert list(Y.ids) == list(expected.ids)
    assert_array_equal(Y.distances(), expected.distances())


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_file_that_was_cut_off_is_refused(save, end):
    whole = "id,a,b,c\nx,1,2,3\ny,4,5,\nz,7,8"
    with pytest.raises(ms.InputError, match="3 of 4 cells, as if the file were cut off"):
        ms.read_response(save(whole + end), "distribution", "id")
    assert len(ms.read_response(save(f"{whole},{end}"), "distribution", "id")) == 3


@pytest.mark.parametrize(
    "content",
    [
        "id,a,b,c\nx,1,2,3\ny,4,5,6\nSource: the survey of 2020",
        "Wave 1, 2020, by day, week, month, year\nid,a,b,c\nx,1,2,3\ny,4,5,6",
        "id,a,b,c\nw,1,2\nx,1,2,3\ny,4,5\n",
    ],
)
def test_other_short_lines_are_no_sign_of_a_cut(save, content):
    assert ms.read_response(save(content), "distribution", "id").ids[-1] == "y"


@pytest.mark.parametrize("last", ['12"', "12"])
def test_a_loose_quote_between_tabs_swallows_no_rows(save, last):
    path = save(f'id\tnote\tv\na\t"big\t1\nb\tok\t2\nc\t{last}\t3\nd\tok\t4\n', "y.tsv")
    assert ms.read_response(path, "vector", "id", value="v").values.ravel().tolist() == [1, 2, 3, 4]


def test_quoted_cells_between_tabs_keep_their_meaning(save):
    path = save('"id"\t"note"\t"v"\n"a"\t"two\nlines"\t1\n"b"\t""\t2\n', "y.tsv")
    assert list(ms.read_response(path, "vector", "id", value="v").ids) == ["a", "b"]


def test_subjects_in_columns(save, remedied):
    path = save("taxon,a,b\noak,1,2\nash,3,4\n")
    for Y in (
        ms.read_response(path, "composition", "id", subjects=["b", "a"]),
        remedied(ms.read_response, path, "composition", "id", follow="transposed"),
    ):
        assert (list(Y.ids), Y.values.tolist()) == (["a", "b"], [[1, 3], [2, 4]])


def test_units_may_differ_only_between_a_vector_s_columns(save, remedied):
    path = save("id,a,b\nx,12%,0.15\ny,14%,0.25\n")
    assert ms.read_response(path, "vector", "id").values[0].tolist() == [12, 0.15]
    Y = remedied(ms.read_response, path, "distribution", "id", follow="strip")
    assert Y.values[0].tolist() == [0.15, 12]


def test_a_folder_of_edge_lists_keeps_its_weights(save):
    folder = save("u,v,Weight\na,b,5\n", "each/one.csv").parent
    assert ms.read_response(folder, "network", edges=["u", "v"]).values[0, 0, 1] == 5


def test_an_edge_list_s_weights_are_declared(save, remedied):
    path = save("id,u,v,n\n1,a,b,5\n")
    options = {"edges": ["u", "v"]}
    for follow, weight in (("value", 5), ("exclude", 1)):
        Y = remedied(ms.read_response, path, "network", "id", follow=follow, **options)
        assert Y.values[0, 0, 1] == weight
    Y = remedied(
        ms.read_response, path, "network", "id", follow="edges", answer=["u", "v"], value="n"
    )
    assert Y.nodes == ["a", "b"]

"""Responses in wide tables, long tables and edge lists."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms
from metricsdr.io import sheets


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


@pytest.mark.parametrize(
    ("names", "gaps"),
    [
        ("2021-07-31|2021-08-01|2021-08-15", [1, 14]),
        ("31/07/2021|01/08/2021|15/08/2021", [1, 14]),
        ("7/31/21|8/1/21|8/15/21", [1, 14]),
        ("31.07.2021|1.8.2021|15.08.2021", [1, 14]),
        ("X2021.07.31|X2021.08.01|X2021.08.15", [1, 14]),
        ("31 Jul 2021|1 Aug 2021|15 Aug 2021", [1, 14]),
        ("20210731|20210801|20210815", [1, 14]),
        ("2021-01|2021-02|2021-03", [31, 28]),
        ("2021-03-14T00:00-05:00|2021-03-14T07:00-04:00|2021-03-15T05:00Z", [0.25, 0.75]),
        ("Dec-21|Jan-22|Feb-22", [31, 31]),
        ("Jan-21|Feb-21|Mar-21", [31, 28]),
        pytest.param(
            "1521-01-01|1521-01-02|1521-01-04",
            [1, 2],
            marks=pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 starts at 1677"),
        ),
        ("9:00|9:30|12:00", [0.5, 2.5]),
        ("22:00|23:30|01:00", [1.5, 1.5]),
        ("22:00|24:00|2:00", [2, 2]),
        ("11:00 PM|12:00 AM|1:30 AM", [1, 1.5]),
        ("8:00 AM|12:00 PM|1:00 PM", [4, 1]),
        ("06:00|22:00|23:00", [16, 1]),
        ("00:00|08:00|16:00", [8, 8]),
        ("0:00|1:00|24:00", [1, 23]),
        ("h00|h01|h12", [1, 11]),
        ("day-1|day-2|day-7", [1, 5]),
        ("-2|0|0.5", [2, 0.5]),
        ("-300ms|-200ms|-50ms", [100, 150]),
        ("−300ms|0ms|+50ms", [300, 50]),
        ("day -7|day -2|day -1", [5, 1]),
        ("day-2|day0|day1", [2, 1]),
    ],
)
def test_times_in_a_header_and_in_a_column(save, names, gaps):
    names = names.split("|")
    wide = save(f"id,{','.join(names)}\na,1,2,3\nb,4,5,7\n", "wide.csv")
    long = save("id,t,v\n" + "".join(f"a,{name},{k + 1}\n" for k, name in enumerate(names)))
    for Y in (
        ms.read_response(wide, "curve", "id"),
        ms.read_response(long, "curve", "id", value="v", time="t"),
    ):
        assert_allclose(np.diff(Y.times), gaps)
        assert_array_equal(Y.values[0], [1, 2, 3])
        assert Y.dated == ("21" in names[0])


def clock_rows(**times):
    rows = (f"{id},{hour}:00,{hour}\n" for id, own in times.items() for hour in own)
    return "id,t,v\n" + "".join(rows)


def test_a_night_is_found_in_any_order_of_rows(save):
    path = save(clock_rows(a=[0, 1, 22, 23], b=[23, 1, 0, 22]))
    Y = ms.read_response(path, "curve", "id", value="v", time="t")
    assert_array_equal(Y.times, [22, 23, 24, 25])
    assert_array_equal(Y.values, [[22, 23, 0, 1]] * 2)
    assert "starting at 22:00" in Y.notes[0]


@pytest.mark.parametrize(
    ("header", "hours"),
    [
        ("08:00,16:00,00:00,07:00", [8, 16, 24, 31]),
        ("00:00,01:00,22:00,23:00", [22, 23, 24, 25]),
        ("10:00,11:00,8:00,9:00", [8, 9, 10, 11]),
    ],
)
def test_a_header_s_order_counts_unless_it_is_sorted(save, header, hours):
    assert_array_equal(
        ms.read_response(save(f"id,{header}\na,1,2,3,4\n"), "curve", "id").times, hours
    )


@pytest.mark.parametrize(
    "content",
    [
        "id,11:00,12:00,1:00\na,1,2,3\n",
        "id,14:00,22:00,8:00\na,1,2,3\n",
        "id,22:00,02:00,23:00\na,1,2,3\n",
        clock_rows(a=[18, 0, 6]),
        clock_rows(a=[22, 0, 2, 4], b=range(6, 22, 2)),
    ],
)
def test_clock_times_of_an_unclear_day_are_refused(save, content):
    options = {"value": "v", "time": "t"} if content.startswith("id,t,v") else {}
    with pytest.raises(ms.InputError, match="full timestamps"):
        ms.read_response(save(content), "curve", "id", **options)


def test_the_order_of_day_and_month_is_never_guessed(save):
    path = save("id,01/02/2024,01/03/2024\na,1,2\n")
    with pytest.raises(ms.InputError, match="01/02/2024 may have the day or the month first"):
        ms.read_response(path, "curve", "id")
    for order, days in (("dmy", 29), ("mdy", 1)):
        assert np.ptp(ms.read_response(path, "curve", "id", date_order=order).times) == days


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,0-4,5-9\na,1,0\nb,0,2\n", {"bins": "header"}),
        ('id,"[5,10)","[0,5)"\na,0,1\nb,2,0\n', {"bins": "header"}),
        ("id,age_0,age_5\na,1,0\nb,0,2\n", {"bins": "header"}),
        ("id,age-0,age-5\na,1,0\nb,0,2\n", {"bins": "header"}),
        ("id,age,n\na,0,1\na,5,0\nb,5,2\n", {"bins": "age", "value": "n"}),
        ("id,age,n\na,0 to 4,1\nb,5+,2\n", {"bins": "age", "value": "n"}),
    ],
)
def test_histograms(save, content, options):
    Y = ms.read_response(save(content), "distribution", "id", **options)
    assert_allclose(Y.quantiles([0.2, 1]), [[1, 5], [6, 10]])


@pytest.mark.parametrize(
    ("names", "ends"),
    [
        ("0-4,5-9,20-24,25-29", [5, 10, 25, 30]),
        ("0-5,5-10,20-25,40+", [5, 10, 25, 45]),
        ("0-5,5-10,11-15,16-20", [5, 11, 16, 21]),
        ("0-4,20-24", [5, 25]),
        ("0-10,20-30", [10, 30]),
        ("0-0.9,1-1.9,5-5.9", [1, 2, 6]),
        ("0,1-4,10-14", [1, 5, 15]),
    ],
)
def test_a_range_ends_at_its_own_upper_edge(save, names, ends):
    table = pd.DataFrame(np.eye(len(ends)), columns=names.split(",")).rename_axis("id")
    wide = save(table.to_csv(), "wide.csv")
    long = save(table.melt(ignore_index=False).to_csv())
    for Y in (
        ms.read_response(wide, "distribution", "id", bins="header"),
        ms.read_response(long, "distribution", "id", bins="variable", value="value"),
    ):
        assert_allclose(Y.quantiles([1]).ravel(), ends)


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
        ("id,h1,h2,h3,peak\na,1,2,3,6\n", "curve", {}, "but not 'peak'"),
        ("id,t,v\na,early,1\na,late,2\n", "curve", {"value": "v", "time": "t"}, "not times"),
        ("id,2021-02-28,2021-02-30\na,1,2\n", "curve", {}, "not valid dates: '2021-02-30'"),
        (
            "id,30 Dec,31 Dec,1 Jan\na,1,2,3\n",
            "curve",
            {},
            "'30 Dec'( has no clear year|,.* Write them as 2024)",
        ),
        (
            "id,Jan-30,Jan-31,Feb-01\na,1,2,3\n",
            "curve",
            {},
            "'Jan-30'( has no clear year|,.* Write them as 2024)",
        ),
        ("id,0-4,5-9,0-9\na,1,2,3\n", "distribution", {"bins": "header"}, "overlap at 0"),
        ("id,0-4,5-Sep\na,1,2\n", "distribution", {"bins": "header"}, "'5-Sep' has no clear"),
        ("id,2 days,3 weeks\na,1,2\n", "distribution", {"bins": "header"}, "mix units"),
        ("id,<1,1-4\na,1,2\n", "distribution", {"bins": "header"}, "'<1' has no clear lower"),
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
    monkeypatch.setattr(sheets, "_HEAD_BYTES", 1000)
    Y = ms.read_response(path, "distribution", "id", value="v")
    expected = ms.Distributions.from_long(frame.assign(id=frame["id"].str.strip()), value="v")
    assert list(Y.ids) == list(expected.ids)
    assert_array_equal(Y.distances(), expected.distances())


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("0800,0830,0900,0930", [0.5, 0.5, 0.5]),
        ("2300,2330,0000,0030", [0.5, 0.5, 0.5]),
        ("202011,202012,202101,202102", [30, 31, 31]),
        ("0,50,100,150", [50, 50, 50]),
        ("0,30,120,240", [30, 90, 120]),
    ],
)
def test_times_without_punctuation(save, names, steps):
    rows = "".join(f"a,{name},{k}\n" for k, name in enumerate(names.split(",")))
    wide = ms.read_response(save(f"id,{names}\na,0,1,2,3\n"), "curve", "id")
    long = ms.read_response(save(f"id,t,y\n{rows}"), "curve", "id", value="y", time="t")
    for Y in (wide, long):
        assert (list(np.diff(Y.times)), list(Y.values[0])) == (steps, [0, 1, 2, 3])


@pytest.mark.parametrize("kind", ["composition", "distribution", "vector", "curve"])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,A,B,Total\na,90,10,100\nb,10,80,90\n", {}),
        ("id,Mean,A,B,total_reads\na,50.0,90,10,100.3\nb,45.1,10,80,90.2\n", {}),
        ("id,A,B,All\na,90,10,100\nb,10,80,90\nAll,100,90,190\n", {}),
        ("id,a,b,Total\nSum,100,90,190\nA,90,10,100\nB,10,80,90\n", {"transposed": "id"}),
    ],
)
def test_totals_and_means_are_left_out(save, kind, content, options):
    Y = ms.read_response(save(content), kind, "id", **options)
    plain = ms.read_response(save("id,A,B\na,90,10\nb,10,80\n"), kind, "id")
    assert_array_equal(Y.values, plain.values)
    assert "sum or mean of the other values" in Y.notes[0]


def test_a_total_of_something_else_is_data_only_in_a_vector(save):
    path = save("id,A,B,Total\na,90,10,150\nb,10,80,90\n")
    assert ms.read_response(path, "vector", "id").columns == ["A", "B", "Total"]
    with pytest.raises(ms.InputError, match="exclude='Total'"):
        ms.read_response(path, "composition", "id")
    assert ms.read_response(path, "composition", "id", exclude=["Total"]).columns == ["A", "B"]

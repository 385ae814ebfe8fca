"""Files written here by each format's own library, or by hand to its specification."""

import json
from datetime import date, timedelta
from zipfile import ZipFile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import metricsdr as ms

read = ms.read_response
D = np.array([[0, 1.5, 2, 4], [1.5, 0, 3, 5], [2, 3, 0, 6], [4, 5, 6, 0]])
COUNTS = np.array([[1, 0, 3], [0, 5, 2]])  # two features in three samples


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, formats=(), merged=(), hidden_first=False):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("data") if hidden_first else book.active
        if hidden_first:
            book.worksheets[0].append(["id", "old"])
            book.worksheets[0].sheet_state, book.active = "hidden", 1
        for row in rows:
            sheet.append(row)
        for cell, form in dict(formats).items():
            sheet[cell].number_format = form
        for cells in merged:
            sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_workbook_s_cells_are_as_it_shows_them(workbook):
    rows = [["Survey"], ["id", "share", "site"], [1001, 0.12, "north"], [date(2011, 1, 2), 0.12345]]
    formats = {"A3": "00000", "B3": "0%", "B4": "0.0%"}
    path = workbook(rows, formats, merged=["A1:C1", "C3:C4"], hidden_first=True)
    assert ms.read_predictors(path, "id").to_dict("index") == {
        "01001": {"share": 12, "site": "north"},
        "2011-01-02": {"share": 12.345, "site": "north"},
    }


def test_a_number_typed_as_text_has_the_declared_mark(workbook, remedied):
    path = workbook([["id", "x"], ["a", "1,234"], ["b", 2.345]])
    for answer, first in (("comma", 1.234), (None, 1234)):
        X = remedied(ms.read_predictors, path, "id", follow="decimal", answer=answer)
        assert X["x"].tolist() == [first, 2.345]


def test_durations_in_a_workbook(workbook):
    times = [timedelta(hours=hours) for hours in (0.5, 12, 36)]
    assert read(workbook([["id", *times], ["a", 1, 2, 3]]), "curve", "id").times[-1] == 36
    path = workbook([["id", "t", "v"], *(["a", time, 1] for time in times)])
    assert read(path, "curve", "id", time="t", value="v").times.tolist() == [0.5, 12, 36]


def test_a_workbook_s_lines_count_from_its_top(workbook):
    path = workbook([[None], [None], [None, "id", "x"], [None, "a", 1], [None, "a", 2]])
    with pytest.raises(ms.InputError, match="lines 4, 5"):
        ms.read_predictors(path, "id")


@pytest.mark.parametrize(
    "nodes",
    [
        pd.Index(list("abcd")),
        pd.Index([3, 1, 2, 7]),
        pd.MultiIndex.from_product([["L", "R"], ["x", "y"]]),
    ],
)
def test_parquet_keeps_a_matrix_s_labels(tmp_path, nodes):
    matrix = pd.DataFrame(D, nodes, nodes)
    matrix.to_parquet(tmp_path / "one.parquet")
    matrix.iloc[::-1, [1, 0, 3, 2]].to_parquet(tmp_path / "two.parquet")
    Y = read(tmp_path, "network")
    assert (list(Y.ids), Y.distances()[0, 1]) == (["one", "two"], 0)


def test_parquet_keeps_an_index_and_declared_levels(tmp_path):
    dose = pd.Categorical(["high", "low", "high"], ["low", "unused", "high"], ordered=True)
    frame = pd.DataFrame({"dose": dose, "site": pd.Categorical(["2", "1", "1"])}, list("abc"))
    frame.to_parquet(tmp_path / "unnamed.parquet")
    frame.rename_axis("id").set_index("site", append=True).to_parquet(tmp_path / "levels.parquet")
    for name in ("unnamed", "levels"):
        X = ms.read_predictors(tmp_path / f"{name}.parquet", "id")
        assert list(X.index) == list("abc")
        assert [list(X[it].cat.categories) for it in frame] == [["low", "high"], ["1", "2"]]


def test_lists_in_parquet_s_cells_are_no_numbers(tmp_path):
    pd.DataFrame({"id": ["a", "b"], "v": [[1, 2], [3]]}).to_parquet(tmp_path / "y.parquet")
    with pytest.raises(ms.InputError, match="not numbers"):
        read(tmp_path / "y.parquet", "distribution", "id")


def test_a_parquet_dataset_is_one_table(tmp_path):
    frame = pd.DataFrame({"id": list("aabb"), "half": list("xyxy"), "v": [1.0, 2, 4, 7]})
    frame.to_parquet(tmp_path / "by_half", partition_cols=["half"])
    (tmp_path / "parts").mkdir()
    for k in range(2):
        frame[k::2].to_parquet(tmp_path / f"parts/part-{k}.parquet", index=False)
    for name in ("by_half", "parts"):
        Y = read(tmp_path / name, "distribution", "id", value="v")
        assert (list(Y.ids), Y.distances()[0, 1]) == (["a", "b"], 4)


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_and_missing_codes(tmp_path, remedied, suffix):
    path, is_stata = tmp_path / f"x.{suffix}", suffix == "dta"
    frame = pd.DataFrame({"id": list("abcd"), "dose": [2, 1, 2, 1], "age": [30, 40, 50, 98]})
    frame["bmi"] = [20.5, "a" if is_stata else -1, 25.0, 30.0]
    missing = (
        {"missing_user_values": {"bmi": ["a"]}} if is_stata else {"missing_ranges": {"bmi": [-1]}}
    )
    labels = {"dose": {1: "low", 2: "high"}, "age": {98: "Refused"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels, **missing)
    X = remedied(ms.read_predictors, path, "id", follow="tokens", answer={"Refused": None})
    assert list(X["dose"].cat.categories) == ["low", "high"]
    assert_array_equal(X[["age", "bmi"]].T, [[30, 40, 50, np.nan], [20.5, np.nan, 25, 30]])


def test_sas_s_transport_format(tmp_path):
    pyreadstat.write_xport(
        pd.DataFrame({"SEQN": [7.0, 8], "BMI": [20.5, None]}), tmp_path / "x.XPT"
    )
    assert ms.read_predictors(tmp_path / "x.XPT", "seqn")["BMI"].dropna().to_dict() == {"7": 20.5}


def test_r_s_factors_and_missing_values(tmp_path):
    dose = pd.Categorical(["high", "low", "low"], ["low", "high"])
    people = pd.DataFrame({"dose": dose, "n": pd.array([1, None, 3], "Int32")})
    people.index = pd.Index(list("abc"), dtype=object)
    rdata.write_rda(tmp_path / "x.RData", {"people": people, "other": people[:1]})
    with pytest.raises(ms.InputError, match=r"x\.RData#people"):
        ms.read_predictors(tmp_path / "x.RData", "id")
    X = ms.read_predictors(tmp_path / "x.RData#people", "id")
    assert (list(X.index), list(X["dose"].cat.categories)) == (list("abc"), ["low", "high"])
    assert X.isna().to_numpy().tolist() == [[False, False], [False, True], [False, False]]


def test_r_s_matrices(tmp_path):
    rdata.write_rds(tmp_path / "d.rds", D)
    assert_array_equal(read(tmp_path / "d.rds", "distances").distances(), D)
    rdata.write_rds(tmp_path / "list.rds", {"a": D, "b": 2 * D})
    rdata.write_rds(tmp_path / "stack.rds", np.dstack([D, 2 * D]))
    for name in ("list", "stack"):
        Y = read(tmp_path / f"{name}.rds", "network", subjects=["a", "b"])
        assert_array_equal(Y.values, [D, 2 * D])


def test_r_s_dist_objects(save):
    """dist(), with its attributes, as saveRDS(ascii = TRUE, version = 2) writes it."""
    labels = "1026 1 262153 6 Labels 16 3 262153 1 a 262153 1 b 262153 1 c"
    words = (
        f"A 2 262914 131840 782 3 1.5 2 3 {labels} 1026 1 262153 5 class 16 1 262153 4 dist 254 "
    )
    Y = read(save(words.replace(" ", "\n"), "d.rds"), "distances")
    assert (list(Y.ids), Y.distances().tolist()) == (list("abc"), D[:3, :3].tolist())


def test_matlab_7_3(tmp_path):
    path, stack = tmp_path / "a.mat", np.array([np.triu(D) + 2 * np.tril(D), 3 * D])
    with h5py.File(path, "w", userblock_size=512) as file:

        def store(name, values, kind):
            file[name] = np.transpose(values)
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[name].ref

        store("C", stack.transpose(1, 2, 0), "double")
        ids = [
            store(f"#refs#/{id}", np.uint16([list(map(ord, id))]), "char") for id in ("s1", "Zö")
        ]
        store("ids", np.array([ids], h5py.ref_dtype), "cell")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    Y = read(path, "network")
    assert list(Y.ids) == ["s1", "Zö"]
    assert_array_equal(Y.values, stack)


def test_biom_in_json_in_hdf5_and_in_an_artifact(save, tmp_path):
    rows, columns = [{"id": it} for it in "xy"], [{"id": it} for it in "abc"]
    entries = [[i, j, int(COUNTS[i, j])] for i, j in np.argwhere(COUNTS).tolist()]
    for form, data in (("sparse", entries), ("dense", COUNTS.tolist())):
        table = {"rows": rows, "columns": columns, "shape": [2, 3], "matrix_type": form}
        save(json.dumps(table | {"data": data}), f"{form}.biom")
    with h5py.File(tmp_path / "hdf5.biom", "w") as file:
        file["observation/ids"], file["sample/ids"] = list("xy"), list("abc")
        for name in ("data", "indices", "indptr"):
            file[f"observation/matrix/{name}"] = getattr(sparse.csr_array(COUNTS), name)
    with ZipFile(tmp_path / "table.qza", "w") as archive:
        archive.writestr("uuid/metadata.yaml", "type: FeatureTable[Frequency]")
        archive.write(tmp_path / "hdf5.biom", "uuid/data/feature-table.biom")
    for name in ("sparse.biom", "dense.biom", "hdf5.biom", "table.qza"):
        Y = read(tmp_path / name, "composition", "sample-id")
        assert (list(Y.ids), Y.columns) == (list("abc"), list("xy"))
        assert_array_equal(Y.values, COUNTS.T)


def test_qiime_s_comments_and_its_other_names_for_the_id(save):
    path = save("# made today\n#SampleID\tph\n#a remark\t\n01\t7\n02\t6.5\n", "metadata.tsv")
    assert ms.read_predictors(path, "sample-id")["ph"].to_dict() == {"01": 7, "02": 6.5}


def test_metaphlan_s_unresolved_shares_are_kept(save):
    rows = "UNCLASSIFIED\t-1\t10\nk__A\t2\t90\nk__A|p__B\t2|3\t60\nk__A|p__C\t2|4\t30\n"
    path = save(f"clade_name\tNCBI_tax_id\ts1\n{rows}k__A|p__B|c__D\t2|3|5\t60\n", "merged.txt")
    Y = read(path, "composition")
    assert Y.columns == ["UNCLASSIFIED", "k__A|p__C", "k__A|p__B|c__D"]
    assert read(path, "composition", where={"rank": "kingdom"}).values.tolist() == [[10, 90]]


def test_mothur_s_cutoff_is_chosen(save, remedied):
    rows = "0.01\ta\t3\t1\t2\t3\n0.01\tb\t3\t4\t5\t6\n0.03\ta\t2\t3\t3\n0.03\tb\t2\t9\t6\n"
    path = save("label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\n" + rows, "x.shared")
    assert remedied(read, path, "composition", follow="where").values.shape == (2, 3)
    assert read(path, "composition", where={"label": 0.03}).values.tolist() == [[3, 3], [9, 6]]


@pytest.mark.parametrize(
    "content",
    [
        "   3\na  1.5 2\nb  3\nc\n",
        "3\na 0\nb 1.5 0\nc 2 3 0\n",
        "3\na 0 1.5\n 2\nb 1.5 0\n 3\nc 2 3\n 0\n",
        "b a 1.5\nc a 2\nc b 3\n",
        "Var1,Var2,value\n"
        + "".join(f"{a},{b},{D[i, j]}\n" for i, a in enumerate("abc") for j, b in enumerate("abc")),
    ],
)
def test_triangles_and_lists_of_pairs(save, content):
    Y = read(save(content, "d.dist"), "distances")
    assert_array_equal(Y[Y.ids.argsort()].distances(), D[:3, :3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3\na\nb 1\nc 2\n", "no square or triangle"),
        ("b a 1\nc a 2\n", "missing"),
        ("b a 1\nb a 2\n", "repeats a pair"),
    ],
)
def test_incomplete_distances_are_refused(save, content, message):
    with pytest.raises(ms.InputError, match=message):
        read(save(content, "d.dist"), "distances")


@pytest.mark.parametrize(
    ("order", "row"),
    [
        ("lower", [1.5, 2, 3, 4, 5, 6]),
        ("upper", [1.5, 2, 4, 3, 5, 6]),
        ("lower-diagonal", [0, 1.5, 0, 2, 3, 0, 4, 5, 6, 0]),
        ("upper-diagonal", [0, 1.5, 2, 4, 0, 3, 5, 0, 6, 0]),
    ],
)
def test_each_order_of_edges(save, remedied, order, row):
    table = pd.DataFrame([row], pd.Index(["a"], name="id")).add_prefix("edge")
    for content in (table.to_csv(), table.to_csv(header=False, index=False)):
        Y = remedied(read, save(content), "network", "id", follow="edge_order", answer=order)
        assert_allclose(Y.values[0], D)


def test_a_bids_tree_of_sessions_and_other_files(save, remedied, tmp_path):
    for k, visit in enumerate(["sub-1/ses-a", "sub-1/ses-b", "sub-2/ses-a"], 1):
        for atlas in ("big", "small"):
            name = f"{visit}/func/{visit.replace('/', '_')}_seg-{atlas}_relmat.tsv"
            save(f"0\t{k}\n{k}\t0\n", name)
    save("session_id\nses-a\n", "sub-1/sub-1_sessions.tsv")
    visits = ["sub-1_ses-a", "sub-1_ses-b", "sub-2_ses-a"]
    Y = remedied(read, tmp_path, "network", follow="where", subjects=visits)
    assert (list(Y.ids), Y.values[:, 0, 1].tolist()) == (visits, [1, 2, 3])
    Y = read(tmp_path, "network", where={"seg": "big", "ses": "a"}, subjects=["1", "2"])
    assert (list(Y.ids), Y.values[:, 0, 1].tolist()) == (["1", "2"], [1, 3])


@pytest.mark.parametrize("suffix", ["biom", "qza", "dta", "sav", "rds", "mat", "xlsx", "parquet"])
def test_a_damaged_file_is_named_as_such(save, suffix):
    with pytest.raises(ms.InputError, match="Cannot read it as"):
        read(save("id,a\nx,1\n", f"y.{suffix}"), "vector", "id")

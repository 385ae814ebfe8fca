"""Invented files that their libraries, or a glance at their names, would read wrongly."""

import gzip
import shutil
from pathlib import Path
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat

import metricsdr as ms
from metricsdr.io.study import read_study

CASES = Path(__file__).with_name("cases")
R = CASES / "r-objects"  # written by make.R there
COUNTS = [[5, 0, 0, 1], [0, 5, 2, 0], [1, 1, 1, 1]]
PATH = np.array([[0, 2, 0], [2, 0, 3], [0, 3, 0]])
read = ms.read_response


def predictors(name, id="id", **options):
    return ms.read_predictors(CASES / name, id, **options)


@pytest.mark.parametrize(
    ("name", "kind", "place"),
    [
        ("matrix", "vector", "V3 of subject 2"),
        ("list", "network", "s03"),
        ("logical", "network", "s03"),
    ],
)
def test_r_s_na_is_missing(name, kind, place):
    with pytest.raises(ms.InputError, match=f"{place} is missing"):
        read(CASES / f"r-integer-na/{name}.rds", kind)


@pytest.mark.parametrize("name", ["named", "unnamed"])
def test_a_list_s_matrices_are_matched_by_label(name):
    Y = read(CASES / f"r-unnamed-list/{name}.rds", "network")
    assert (Y.distances().max(), sorted(Y.nodes), Y.ids is None) == (
        0,
        list("abcd"),
        name != "named",
    )


def test_r_s_classes_give_their_own_values():
    assert predictors("r-classes/i64.rds")["reads"].iloc[0] == 3_100_000_000
    assert list(predictors("r-classes/haven.rds")["g"][:3]) == ["north", "south", "east"]
    Y = read(CASES / "r-classes/berlin.rds", "curve", "id", value="v", time="t")
    assert Y.parts().labels[0] == pd.Timestamp("2024-06-01")
    X = ms.read_predictors(R / "missing.rds", "id")
    assert X.loc["q"].isna().all()
    assert (list(X.loc["r"]), list(X["arm"].cat.categories)) == (
        ["a", "Zürich", "some"],
        ["b", "a"],
    )


def test_r_s_matrix_columns_and_functions():
    assert predictors("r-scale-column/scaled.rds")["z"].iloc[0] == pytest.approx(0.639888927)
    assert predictors("r-function/work.RData")["x"].iloc[0] == pytest.approx(0.494795767)
    Y = read(R / "matrix-column.rds", "curve", "id", columns="spectrum*")
    assert Y.values.tolist() == [[1, 3, 5], [2, 4, 6]]


def test_r_s_sparse_matrices_and_arrays():
    assert read(R / "sparse.rds", "composition").values.tolist() == COUNTS
    for name in ("symmetric", "array"):
        Y = read(R / f"{name}.rds", "network")
        assert_array_equal(Y.values, [PATH, 2 * PATH])
        assert list(Y.ids) == ["p", "q"]


@pytest.mark.parametrize("name", ["phyloseq.rds", "phyloseq.RData"])
def test_a_phyloseq_object_is_a_whole_study(name):
    options = {"kind": "composition", "tree": R / name, "metric": "unweighted-unifrac"}
    study = read_study(R / name, R / name, "sample", options, columns=["site"])
    assert (list(study.X["site"]), study.Y.values.tolist()) == (["gut", "skin", "gut"], COUNTS)
    assert study.Y.distances()[0, 1] == pytest.approx(4 / 9)  # four tips, of them and the middle


def test_matlab_s_narrow_integers_are_pooled_as_numbers():
    assert read(CASES / "mat-pool-overflow/sc", "network", pool=True).values[0, 0, 1] == 200


def test_matlab_s_structs(tmp_path):
    assert len(read(CASES / "mat-struct/study.mat", "network")) == 6
    people = np.array([("p", PATH), ("q", 2 * PATH)], [("id", object), ("fc", object)])
    nested = {"fc": np.dstack([PATH, 2 * PATH]), "about": {"id": np.array(["p", "q"], object)}}
    for name, study in (("array", people), ("nested", nested)):
        savemat(path := tmp_path / f"{name}.mat", {"study": study})
        for member in ("", "#study", "#study.fc"):
            Y = read(f"{path}{member}", "network")
            assert (list(Y.ids), Y.values[:, 0, 1].tolist()) == (["p", "q"], [2, 4])


def test_matlab_7_3_s_structs(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["study/fc"] = [PATH, 2 * PATH]
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_array_equal(read(path, "network").values, [PATH, 2 * PATH])


def test_qiime_s_declarations_hold_for_the_rows_chosen():
    X = predictors("q2-types-where/md.tsv", "sample-id", where={"site": "gut"})
    assert (list(X["plate"].cat.categories), len(X)) == (["1", "2", "3"], 9)
    smoker = predictors("q2-missing/md.tsv", "sample-id")["smoker"]
    assert (list(smoker.cat.categories), smoker.isna().sum()) == (["no", "yes"], 4)


def test_an_id_may_start_with_a_hash():
    assert list(predictors("hash-ids/people.csv", "Sample ID").index[2:6]) == ["2", "#3", "#4", "5"]


@pytest.mark.parametrize("name", ["e.csv", "e.xlsx"])
def test_a_spreadsheet_s_error_is_no_empty_cell(name):
    with pytest.raises(ms.InputError, match="#DIV/0!"):
        read(CASES / "xlsx-error-cell" / name, "distribution", "id")


def test_opendocument_s_merged_cells_and_errors(tmp_path):
    pd.testing.assert_frame_equal(predictors("ods-merged/m.ods"), predictors("ods-merged/m.xls"))
    number = b'office:value-type="float" office:value="1.5"><text:p>1.5'
    error = (
        b'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0" '
        b'office:value-type="string" office:string-value="" calcext:value-type="error">'
        b"<text:p>#REF!"
    )
    with ZipFile(CASES / "ods-merged/m.ods") as old, ZipFile(tmp_path / "e.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(number, error))
    with pytest.raises(ms.InputError, match="#REF!"):
        ms.read_predictors(tmp_path / "e.ods", "id")


def test_the_encoding_reaches_stata_s_and_sas_s_reader(remedied):
    assert predictors("stat-encoding/ru.dta", encoding="cp1251")["town"].iloc[0] == "Москва"
    assert (
        remedied(predictors, "stat-encoding/l.xpt", follow="encoding")["town"].iloc[0] == "Zürich"
    )
    assert predictors("stat-encoding/l.xpt", encoding="latin-1")["town"].iloc[0] == "Zürich"


@pytest.mark.parametrize("codes", [(".d", ".r"), ("#VALUE!", "#DIV/0!")])
def test_a_program_s_codes_are_no_levels(save, remedied, codes):
    cells = ["yes", "no"] * 4 + list(codes)
    path = save("id,smokes\n" + "".join(f"s{k},{cell}\n" for k, cell in enumerate(cells)))
    smokes = remedied(ms.read_predictors, path, "id", follow="tokens")["smokes"]
    assert (list(smokes.cat.categories), smokes.count()) == (["no", "yes"], 8)


def test_a_format_is_known_by_its_contents(save, tmp_path):
    table = pd.DataFrame({"x": np.arange(30) / 7, "y": 1.5}, pd.Index(range(30), name="id"))
    table.to_excel(tmp_path / "book.xlsx")
    table.to_parquet(tmp_path / "table.data")
    shutil.move(tmp_path / "book.xlsx", tmp_path / "book.csv")
    save(table.to_csv(sep="\t"), "text.xls")
    save(gzip.compress(table.to_csv().encode()), "packed.csv")
    for name in ("book.csv", "table.data", "text.xls", "packed.csv"):
        assert_allclose(ms.read_predictors(tmp_path / name, "id"), table)


@pytest.mark.parametrize("name", ["metaphlan-gtdb", "metaphlan2"])
def test_one_rank_is_read(save, name):
    path = CASES / name / "merged.txt"
    Y = read(path, "composition")
    assert Y.values.tolist() == [[80, 20], [20, 80], [50, 50]]
    assert len(read(path, "composition", where={"rank": "phylum"}).columns[0].split("__")) == 3


LINEAGES = pd.DataFrame(
    {"A": [10, 20], "A|x": [6, 5], "A|y": [3, 15], "B": [7, 1], "B|z": [7, 1]},
    pd.Index(["p", "q"], name="id"),
)


def test_ranks_are_known_by_their_sums_in_any_layout(save):
    long = save(LINEAGES.melt(ignore_index=False).to_csv(), "long.csv")
    for Y in (
        read(save(LINEAGES.to_csv()), "composition", "id"),
        read(save(LINEAGES.T.to_csv()), "composition"),
        read(long, "composition", "id", value="value", part="variable"),
    ):
        assert (Y.columns, Y.values[0].tolist()) == (["A", "A|x", "A|y", "B|z"], [1, 6, 3, 7])
    assert read(
        long, "composition", "id", value="value", part="variable", where={"rank": 1}
    ).columns == ["A", "B"]


def test_a_shorter_lineage_may_hold_only_the_unresolved_reads(save, remedied):
    table = LINEAGES.assign(A=[1, 0], B=[2, 0])
    assert_array_equal(read(save(table.to_csv()), "composition", "id").values, table)
    arguments = save(LINEAGES.assign(A=[10, 4]).to_csv()), "composition", "id"
    assert len(remedied(read, *arguments, follow="where", answer={"rank": "all"}).columns) == 5


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("transposed", [None, "id"])
def test_subtotals_under_plain_names_are_refused(save, remedied, rng, step, transposed):
    leaves = pd.DataFrame(rng.integers(1, 900, (12, 4)), columns=["oak", "ash", "fir", "yew"])
    sums = {"broad": leaves.oak + leaves.ash, "needle": leaves.fir + leaves.yew}
    order = ["trees", "broad", "oak", "ash", "needle", "fir", "yew", "moss"][::step]
    table = leaves.assign(**sums, trees=leaves.sum(axis=1), moss=rng.integers(1, 900, 12))[order]
    path = save((table.T if transposed else table).to_csv(index_label="id"))
    Y = remedied(read, path, "composition", "id", follow="exclude", transposed=transposed)
    assert set(Y.columns) == {*leaves, "moss"}


def test_a_taxon_may_stay_at_the_least_count(save, rng):
    table = pd.DataFrame(rng.integers(0, 60, (8, 3)), columns=["oak", "ash", "elm"]).assign(yew=1)
    assert_array_equal(
        read(save(table.to_csv(index_label="id")), "composition", "id").values, table
    )


def test_columns_in_another_unit_are_named(remedied):
    folder = CASES / "freesurfer-thickness"
    arguments = folder / "lh_thickness.tsv", "vector", "lh.aparc.thickness"
    X = ms.read_predictors(folder / "x.csv", "id")
    Y = remedied(read, *arguments, follow="exclude")
    shares = ms.effects(X, Y, random_state=0).table()["share"]
    assert (len(Y.columns), shares.idxmax()) == (13, "diagnosis")
    assert remedied(read, *arguments, follow="metric").metric.name == "mahalanobis"
    assert "BrainSegVolNotVent, eTIV" in read(*arguments, metric="euclidean").notes[0]


def test_ids_are_found_inside_the_names_of_columns(remedied):
    X = predictors("bracken-combined/x.csv")
    Y = remedied(
        read,
        CASES / "bracken-combined/combined.tsv",
        "composition",
        "id",
        follow="columns",
        subjects=X,
    )
    assert (list(Y.ids), Y.values[0, :2].tolist()) == (list(X.index), [893, 485])


def test_a_value_given_once_holds_for_a_subject_s_other_rows(save):
    where = {"redcap_event_name": "month_6_arm_1"}
    X = predictors("redcap-events/export.csv", "record_id", where=where, columns=["age", "score1"])
    assert X.iloc[0].tolist() == [54, 10.74]
    export, options = CASES / "redcap-events/export.csv", {"kind": "vector", "where": where}
    study = read_study(export, export, "record_id", options, response_columns=["score*"])
    assert (list(study.X), study.left_out) == (["age", "treated"], {})
    path = save("id,visit,kg\na,1,70\na,2,\nb,1,80\nb,2,85\n")  # which is measured at each visit
    assert ms.read_predictors(path, "id", where={"visit": 2})["kg"].count() == 1


@pytest.mark.parametrize("numbered", [["1", "2", "3"], ["V1", "V2", "V3"], ["0", "1", "2"]])
def test_a_matrix_may_have_names_on_one_axis_only(save, numbered):
    matrix = pd.DataFrame(PATH + 1 - np.eye(3), numbered, list("abc"))
    for frame in (matrix, matrix.T):
        Y = read(save(frame.to_csv()), "distances")
        assert (list(Y.ids), Y.distances()[1, 2]) == (list("abc"), 4)


@pytest.mark.parametrize("form", ["{}.{}", "{} to {}", "fc_{}_{}", "{}-{}_z", "r({}, {})"])
@pytest.mark.parametrize("nodes", ["a b c d", "lh_1 lh_2 rh_1 rh_12", "L.x R.x L.y R.y"])
def test_edges_that_name_their_nodes_need_no_order(save, rng, form, nodes):
    nodes = nodes.split()
    pairs = rng.permutation(np.transpose(np.triu_indices(4, 1)))
    row = {form.format(nodes[i], nodes[j]): 10 * i + j for i, j in pairs}
    path = save(pd.DataFrame([row]).to_csv(index_label="id"))
    for order in (None, "upper", "lower"):
        Y = read(path, "network", "id", edge_order=order)
        matrix = pd.DataFrame(Y.values[0], Y.nodes, Y.nodes).loc[nodes, nodes].to_numpy()
        assert matrix[np.triu_indices(4, 1)].tolist() == [1, 2, 3, 12, 13, 23]


def test_real_edges_and_a_constant_taxon(data_dir):
    path = data_dir / "frontal_connectomes/study.csv"
    parts, table = read(path, "network", "id", edge_order="upper").parts(), pd.read_csv(path)
    assert_array_equal(parts.values, table[parts.labels.str.replace(" – ", ".")])
    assert read(data_dir / "diet_swap/counts.csv", "composition", "id").values.shape == (222, 130)


def test_a_column_of_remarks_is_no_measurement(save):
    path = save(
        "id,a,b,c,remarks\n" + "".join(f"s{k},{k * k},{k % 2},2,checked\n" for k in range(6))
    )
    assert read(path, "vector", "id", metric="euclidean").columns == list("abc")


def test_edges_in_an_r_data_frame(tmp_path):
    rows = pd.DataFrame(
        {"a.b": [1.0, 4], "b.c": [3.0, 6], "a.c": [2.0, 5]}, pd.Index(["p", "q"], object)
    )
    rdata.write_rds(tmp_path / "edges.rds", rows)
    Y = read(tmp_path / "edges.rds", "network")
    assert (list(Y.ids), Y.parts().values.tolist()) == (["p", "q"], [[1, 2, 3], [4, 5, 6]])


def test_scipy_s_sparse_files(tmp_path):
    for form in (sparse.csr_array, sparse.csc_array):
        sparse.save_npz(tmp_path / "y.npz", form(np.array(COUNTS)))
        assert read(tmp_path / "y.npz", "composition").values.tolist() == COUNTS


def test_a_weight_for_each_subject_is_a_survey_s():
    with pytest.raises(ms.InputError, match="sample_weight='WTMEC2YR'"):
        read(
            CASES / "survey-weights/minutes.csv",
            "distribution",
            "id",
            value="mims",
            weight="WTMEC2YR",
        )

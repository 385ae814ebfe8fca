"""Matrices in text files, folders and array files."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import metricsdr as ms

D = np.array([[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]])
LABELLED = {
    "R write.csv": '"","01","b-1","c"\n"01",0,1.5,2\n"b-1",1.5,0,3\n"c",2,3,0\n',
    "R write.table": '"01" "b-1" "c"\n"01" 0 1.5 2\n"b-1" 1.5 0 3\n"c" 2 3 0\n',
    "R data.frame": ",X01,b.1,c\n01,0,1.5,2\nb-1,1.5,0,3\nc,2,3,0\n",
    "R write.csv2": '"";"01";"b-1";"c"\n"01";0;1,5;2\n"b-1";1,5;0;3\n"c";2;3;0\n',
    "QIIME": "\t01\tb-1\tc\n01\t0.0\t1.5\t2.0\nb-1\t1.5\t0.0\t3.0\nc\t2.0\t3.0\t0.0\n",
    "title, other order": "Distances\n\nid,C,01,b-1\n01,2,0,1.5\n\nb-1,3,1.5,0\nc,0,2,3\n,,,\n",
    "header only": "01,b-1,c\n0,1.5,2\n1.5,0,3\n2,3,0\n",
    "row labels only": "01,0,1.5,2\nb-1,1.5,0,3\nc,2,3,0\n",
    "lower triangle": ",01,b-1,c\n01,,,\nb-1,1.5,,\nc,2,3,\n",
}
BARE = {
    "R write.csv": '"","V1","V2","V3"\n"1",0,1.5,2\n"2",1.5,0,3\n"3",2,3,0\n',
    "R write.table": '"V1" "V2" "V3"\n"1" 0 1.5 2\n"2" 1.5 0 3\n"3" 2 3 0\n',
    "commas": "0,1.5,2\n1.5,0,3\n2,3,0",
    "MATLAB ascii": "   0.0e+00   1.5e+00   2.0e+00\n   1.5e+00   0.0e+00   3.0e+00\n   2 3 0\n",
    "comment": "# made by a tool\n0 1.5 2\n1.5 0 3\n2 3 0\n",
    "trailing tabs": "0\t1.5\t2\t\n1.5\t0\t3\t\n2\t3\t0\t\n",
    "lower triangle": "0\n1.5,0\n2,3,0\n",
}


@pytest.mark.parametrize("content", LABELLED.values(), ids=LABELLED)
def test_labelled_distances(save, content):
    Y = ms.read_response(save(content), "distances")
    assert list(Y.ids) == ["01", "b-1", "c"]
    assert_array_equal(Y.distances(), D)


@pytest.mark.parametrize("content", BARE.values(), ids=BARE)
def test_bare_distances_take_the_predictors_order(save, content):
    Y = ms.read_response(save(content), "distances", subjects=["x", "y", "z"])
    assert list(Y.ids) == ["x", "y", "z"]
    assert "order of the predictors" in Y.notes[-1]
    assert_array_equal(Y.distances(), D)


@pytest.mark.parametrize("ids", [[1, 2, 3], [0, 1, 2], [1.1, 1.2, 2.1]])
def test_labels_that_are_numbers(save, ids):
    Y = ms.read_response(save(pd.DataFrame(D, ids, ids).to_csv()), "distances")
    assert list(Y.ids) == list(map(str, ids))
    assert_array_equal(Y.distances(), D)


def test_a_row_of_totals_is_refused(save):
    with pytest.raises(ms.InputError, match="4 rows and 3 columns"):
        ms.read_response(save(LABELLED["R write.csv"] + "Total,3.5,4.5,5\n"), "distances")


def test_a_folder_is_matched_by_node_and_by_id(save, tmp_path):
    frame = pd.DataFrame(D, list("abc"), list("abc"))
    save(frame.to_csv(), "nets/sub-1_dwi.csv")
    save(frame.iloc[::-1, ::-1].to_csv(sep="\t"), "nets/sub-10_dwi.TSV")
    save("About these", "nets/README.txt")
    save(b"\0", "nets/.DS_Store")
    Y = ms.read_response(tmp_path / "nets", "network", subjects=["sub-1", "sub-10", "1"])
    assert sorted(Y.ids) == ["sub-1", "sub-10"]
    assert Y.distances()[0, 1] == 0
    assert_array_equal(Y.values[0], frame.loc[Y.nodes, Y.nodes])
    assert Y.notes == ("nets: These were not read: README.txt.",)
    save(frame.to_csv(), "nets/sub-1_rest.csv")
    with pytest.raises(ms.InputError, match="several files, with suffix dwi, rest"):
        ms.read_response(tmp_path / "nets", "network", subjects=["sub-1"])


@pytest.mark.parametrize("n", [2, 3, 5])
def test_stacks_in_every_format(tmp_path, n):
    stack, ids = np.array([D * k + 9 * k * np.eye(3) for k in range(1, n + 1)]), list("vwxyz"[:n])
    np.save(tmp_path / "a.npy", stack)
    np.savez(tmp_path / "a.npz", matrices=stack, subject=ids, region=list("abc"))
    np.savez(tmp_path / "each.npz", **dict(zip(ids, stack, strict=True)))
    savemat(tmp_path / "a.mat", {"C": stack.transpose(1, 2, 0), "ids": np.array(ids, object)})
    cells = np.fromiter(stack, object)
    savemat(tmp_path / "cells.mat", {"C": cells, "other": 2 * cells, "ids": ids})
    for name in ("a.npy", "a.npz", "each.npz", "a.mat", "cells.mat#C"):
        Y = ms.read_response(tmp_path / name, "covariance", "subject" if "npz" in name else "ids")
        assert_array_equal(Y.values, stack)
        assert Y.ids is None if name == "a.npy" else list(Y.ids) == ids
    assert ms.read_response(tmp_path / "a.npz", "network", "subject").nodes == list("abc")
    with pytest.raises(ms.InputError, match=r"cells\.mat#C"):
        ms.read_response(tmp_path / "cells.mat", "covariance")
    with pytest.raises(ms.InputError, match=f"{n} subjects and no ids"):
        ms.read_response(tmp_path / "a.npy", "covariance", subjects=["v"])


def test_nothing_is_unpickled(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return (tmp_path / "unpickled").mkdir, ()

    objects = np.array([MakesAFolder()])
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", objects)
    (tmp_path / "b.npy").write_bytes(pickle.dumps(objects))
    for name in ("a.npy", "a.npz", "b.npy"):
        with pytest.raises(ms.InputError, match="never loaded"):
            ms.read_response(tmp_path / name, "network")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("stems", "expected"),
    [
        ("sub-01_ses-01 sub-02_ses-01 sub-03_ses-02", "01 02 03"),
        ("sub-02_run-01 sub-99_run-01", "02 sub-99"),
        ("sub-98_run-01 sub-99_run-02", "sub-98 sub-99"),
        ("fc_02_01 fc_03_01 fc_99_01", "02 03 fc_99_01"),
        ("sub-1_v1_fc sub-1_v2_fc", "sub-1_v1 sub-1_v2"),
        ("Bonn_sub-01 New_York_sub-02", "01 02"),
    ],
)
def test_ids_stand_at_one_place_in_the_file_names(save, tmp_path, stems, expected):
    for stem in stems.split():
        save(BARE["commas"], f"nets/{stem}.csv")
    subjects = ["01", "02", "03", "sub-1_v1", "sub-1_v2"]
    Y = ms.read_response(tmp_path / "nets", "network", subjects=subjects)
    assert list(Y.ids) == expected.split()


def test_unclear_folders_are_read_by_a_pattern(save, remedied, tmp_path):
    save(BARE["commas"], "nets/1_2.csv")
    save(BARE["commas"], "nets/2_1.csv")
    Y = remedied(
        ms.read_response, tmp_path / "nets", "network", follow="files", subjects=["1", "2"]
    )
    assert list(Y.ids) == ["1", "2"]
    save(BARE["commas"], "tree/a/fc.csv")
    save(BARE["commas"], "tree/b/fc.csv")
    Y = remedied(ms.read_response, tmp_path / "tree", "network", follow="files")
    assert list(Y.ids) == ["a", "b"]
    for name in ("a_dwi", "a_rest", "b_dwi", "b_rest"):
        save(BARE["commas"], f"two/{name}.csv")
    Y = remedied(ms.read_response, tmp_path / "two", "network", follow="files", subjects=["a", "b"])
    assert list(Y.ids) == ["a", "b"]


@pytest.mark.parametrize(
    ("lists", "subjects"),
    [
        ({"id": [[104], [102]]}, None),
        ({"who": ["104", "102"], "age": [30, 40]}, None),
        ({"who": [104.0, 102.0], "age": [30, 40]}, ["102", "104"]),
        ({"who": ["104", "102"], "scan": ["a", "b"]}, ["102", "104"]),
    ],
)
def test_a_stack_s_ids_are_known_by_name_or_by_value(tmp_path, lists, subjects):
    np.savez(tmp_path / "a.npz", C=[D, 2 * D], **lists)
    Y = ms.read_response(tmp_path / "a.npz", "network", "id", subjects=subjects)
    assert list(Y.ids) == ["104", "102"]


def test_unclear_ids_of_a_stack_are_refused(tmp_path, remedied):
    path = tmp_path / "a.npz"
    np.savez(path, C=[D, 2 * D], ids=[1, 2, 3, 4])
    with pytest.raises(ms.InputError, match="ids has 4 ids for 2 subjects"):
        ms.read_response(path, "network", subjects=["1", "2"])
    np.savez(path, C=[D, 2 * D], u=["a", "b"], v=["b", "a"])
    assert list(remedied(ms.read_response, path, "network", follow="id").ids) == ["a", "b"]
    assert list(ms.read_response(path, "network", "v").ids) == ["b", "a"]
    np.savez(path, C=[D, 2 * D], subID=[104, 102])
    assert list(remedied(ms.read_response, path, "network", follow="id").ids) == ["104", "102"]
    assert remedied(ms.read_response, path, "network", follow="id", answer="").ids is None


def test_ids_are_found_inside_a_matrix_s_labels(save):
    names = ["sub-2_dwi", "sub-10_dwi", "sub-1_dwi"]
    path = save(pd.DataFrame(D, names, names).to_csv())
    Y = ms.read_response(path, "distances", subjects=["sub-1", "sub-2", "sub-10"])
    assert list(Y.ids) == ["sub-2", "sub-10", "sub-1"]
    assert "sub-2 in sub-2_dwi" in Y.notes[0]
    names = ["s1", "s1_blank", "s2"]
    path = save(pd.DataFrame(D, names, names).to_csv())
    assert list(ms.read_response(path, "distances", subjects=["s1", "s2"]).ids) == names

import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import metricsdr as ms
from metricsdr.io.results import CHECKSUMS, LOCK, require_ours, spreadsheet_text, write_together
from metricsdr.io.saved_distances import save_distances


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\tx", "\r=1", "＝1"])
def test_a_formula_is_guarded(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["", "007", "a=b", "-12", "+1.5e-3", "2013-01-01", "東京"])
def test_other_text_is_unchanged(text):
    assert spreadsheet_text(text) == text


NAMES = "summary.json", "scores.csv", "loadings.csv"
RELEASED = Path(__file__).parent / "saved-by-0.1.0"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name[0] != "."}


def test_only_the_named_files_are_replaced(tmp_path):
    (tmp_path / "mine.csv").write_text("kept")
    write_together(tmp_path, {"scores.csv": "old"})
    write_together(tmp_path, dict.fromkeys(NAMES, "new"))
    assert contents(tmp_path) == dict.fromkeys(NAMES, b"new") | {"mine.csv": b"kept"}


@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_step", range(7))
def test_a_failure_at_any_step_leaves_the_earlier_files(tmp_path, monkeypatch, fault, failing_step):
    write_together(tmp_path, dict.fromkeys(NAMES[:2], "old"))
    steps, replace = iter(range(100)), os.replace

    def unreliable(source, target):
        assert len(set(contents(tmp_path).values())) <= 1  # were it killed here
        if next(steps) == failing_step:
            raise fault
        replace(source, target)

    monkeypatch.setattr(os, "replace", unreliable)
    with pytest.raises(fault):
        write_together(tmp_path, dict.fromkeys(NAMES, "new"))
    assert contents(tmp_path) == dict.fromkeys(NAMES[:2], b"old")
    require_ours(tmp_path)


@pytest.mark.parametrize("text", ["team,score\n", "id,direction_1\r\n"])
def test_a_users_file_is_refused_and_the_folder_untouched(tmp_path, text):
    (tmp_path / "scores.csv").write_bytes(text.encode())
    with pytest.raises(ms.InputError, match=r"scores\.csv\. Move or rename"):
        write_together(tmp_path, dict.fromkeys(NAMES, "new"))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [text.encode()]


def test_a_file_of_ours_that_was_edited_is_the_users(tmp_path):
    write_together(tmp_path, dict.fromkeys(NAMES, "old"))
    (tmp_path / "scores.csv").write_text("old, with a remark")
    with pytest.raises(ms.InputError, match=r"since: scores\.csv\."):
        require_ours(tmp_path)


def test_a_folder_in_the_way_is_not_deleted(tmp_path):
    (tmp_path / "scores.csv").mkdir()
    with pytest.raises(ms.InputError, match=r"scores\.csv"):
        write_together(tmp_path, {"scores.csv": "new"})


def test_a_folder_of_the_first_release_is_ours_but_for_a_file_put_there(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "report")
    require_ours(folder)
    (folder / "influence.csv").write_text("id,followers\n")
    with pytest.raises(ms.InputError, match=r"since: influence\.csv\."):
        require_ours(folder)
    (folder / "influence.csv").unlink()
    write_together(folder, {"scores.csv": "new"})
    assert contents(folder)["scores.csv"] == b"new"


def write_often(folder, text):
    for _ in range(40):
        write_together(folder, dict.fromkeys(NAMES, text))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="starting afresh would be slow")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_runs_at_once_take_turns(tmp_path):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        list(pool.map(write_often, [tmp_path] * 2, "ab"))
    assert len(set(contents(tmp_path).values())) == 1
    assert {path.name for path in tmp_path.iterdir()} == {*NAMES, CHECKSUMS, LOCK}
    require_ours(tmp_path)


@pytest.mark.parametrize("ids", [None, ["a", "=b", "c,d"]])
def test_saved_distances_replace_only_saved_distances(tmp_path, ids):
    Y, path = ms.Vectors([1, 2, 4], ids=ids), tmp_path / "d.csv"
    save_distances(Y[:2], path)
    save_distances(Y, path)
    assert "3.0" in path.read_text()
    for text in ("", "id,age\nage,31\n", "id,a,b\n", "0.0,1.5\n2.5,7.0\n"):
        path.write_text(text)
        with pytest.raises(ms.InputError, match="not a distance matrix that metricsdr wrote"):
            save_distances(Y, path)
        assert path.read_text() == text

import os

import pytest

import metricsdr as ms
from metricsdr.io.results import spreadsheet_text, write_together


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\tx", "\r=1", "＝1"])
def test_a_formula_is_guarded(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["", "007", "a=b", "-12", "+1.5e-3", "2013-01-01", "東京"])
def test_other_text_is_unchanged(text):
    assert spreadsheet_text(text) == text


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_only_the_named_files_are_replaced(tmp_path):
    write_together(tmp_path, {"a": "old", "mine": "kept"})
    write_together(tmp_path, {"a": "new", "b": "new"})
    assert contents(tmp_path) == {"a": "new", "b": "new", "mine": "kept"}


@pytest.mark.parametrize("fault", [PermissionError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_step", range(3))
def test_a_failure_at_any_step_leaves_the_earlier_files(tmp_path, monkeypatch, fault, failing_step):
    write_together(tmp_path, {"a": "old", "c": "old"})
    steps, replace = iter(range(100)), os.replace

    def unreliable(source, target):
        if next(steps) == failing_step:
            raise fault
        replace(source, target)

    monkeypatch.setattr(os, "replace", unreliable)
    with pytest.raises(fault):
        write_together(tmp_path, dict.fromkeys("abc", "new"))
    assert contents(tmp_path) == {"a": "old", "c": "old"}


def test_a_folder_in_the_way_is_not_deleted(tmp_path):
    write_together(tmp_path / "a", {"mine": "kept"})
    with pytest.raises(ms.InputError, match="is a folder"):
        write_together(tmp_path, {"a": "new"})
    assert contents(tmp_path / "a") == {"mine": "kept"}

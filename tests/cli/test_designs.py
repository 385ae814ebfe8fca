"""Advice on designs, followed to a right result. In both studies the treatment does nothing."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import metricsdr as ms

CASES = Path(__file__).parent.parent / "io/cases"
QUICK = "--method sa-ols --dims 1 --skip prediction,intervals,figures,masking,fit_check"
LINE = f"analyze x.csv y.csv --kind vector --id id --out out {QUICK}"


def pvalue(run, options, predictor):
    done = run(f"{LINE} {options}")
    assert (done.code, done.err) == (0, "")
    return pd.read_csv("out/effects.csv", index_col=0).loc[predictor, "pvalue"]


def test_feed_that_goes_by_sow_names_the_sow(run, tmp_path):
    shutil.copytree(CASES / "pigs-within-sows", tmp_path, dirs_exist_ok=True)
    for options in (
        "",
        "--columns feed,age",
        "--columns feed,age --groups pig",
        "--formula feed+(1|pig)",
    ):
        assert "Give --groups sow,pig;" in run(f"{LINE} {options}").err
    assert pvalue(run, "--groups sow,pig", "feed") > 0.05
    assert pvalue(run, "--formula feed+age+(1|sow/pig)", "feed") > 0.05


def test_a_cage_among_the_predictors_is_to_be_the_group(run, tmp_path):
    shutil.copytree(CASES / "cage-in-formula", tmp_path, dirs_exist_ok=True)
    for options in ("", "--formula time+diet+cage"):
        assert "give --groups cage." in run(f"{LINE} {options}").err
    assert pvalue(run, "--formula time+diet --groups cage", "diet") > 0.05
    X, Y = pd.read_csv("x.csv", index_col=0), pd.read_csv("y.csv", index_col=0)
    with pytest.raises(ms.InputError, match=r"groups=X\['cage'\]"):
        ms.fit(X, Y, "time + diet + cage")
    assert "diet:cage" in ms.fit(X, Y, "diet / cage").predictor_tests().table().index

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metricsdr.data import imputation

LINE = "analyze x.csv y.csv --id id --kind distribution --out out --method sa-ols --skip figures"


@pytest.fixture
def gaps(run, study, monkeypatch):
    """The ten highest responses lack b, and one of them the site's code too."""
    monkeypatch.setattr(imputation, "N_IMPUTATIONS", 3)
    X = study[0].assign(site=np.arange(40) % 3 + 1.0)
    X.loc[X["a"].nlargest(10).index, "b"] = X.loc[X["a"].idxmax(), "site"] = np.nan
    X.to_csv("x.csv")


def test_the_methods_say_whether_those_left_out_differ(run, gaps):
    done = run(LINE, "--adjust", "site")
    page = Path("out/report.html").read_text("utf-8")
    assert "left out 10 subjects (9 missing b and 1 missing b, site)" in page
    assert "differed from the rest (p" in page
    assert "Give --impute" in done.out


def test_imputing_keeps_every_subject(run, gaps):
    done = run(LINE, "--adjust", "site", "--impute", "--save-model", "model.npz")
    assert (done.code, done.err) == (0, "")
    summary = json.loads(Path("out/summary.json").read_text("utf-8"))
    assert (summary["left_out"], summary["not_computed"]) == ([], {})
    assert len(pd.read_csv("out/scores.csv")) == 40
    assert "factor of 3 levels" in done.out
    assert "b (10) and site (1) were imputed 3 times" in Path("out/report.html").read_text("utf-8")

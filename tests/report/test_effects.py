"""The report's shares, changes and checks. All the data are simulated."""

import re

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.reduction.base import Reducer
from metricsdr.report import figures

QUICK = {"method": "sa-ols", "dims": 1, "skip": ["prediction", "intervals", "influence"]}


@pytest.fixture(autouse=True)
def _figures_are_built_but_not_rendered(monkeypatch):
    monkeypatch.setattr(figures.Figure, "savefig", lambda *_, **__: None)


def saved(analysis, folder):
    page = analysis.save(folder).read_text("utf-8")
    assert analysis.not_computed == {}
    assert "could not be" not in page
    return " ".join(page.split())


def test_the_tables_of_effects_hold_what_the_library_computes(study, folder):
    shares = pd.read_csv(folder / "effects.csv", index_col=0)
    expected = ms.effects(*study).table().sort_values("share", ascending=False)
    np.testing.assert_allclose(shares[expected.columns].iloc[0], expected.iloc[0])
    np.testing.assert_allclose(shares["share"], expected["share"])
    parts = pd.read_csv(folder / "part_effects.csv", index_col=0).loc["dose"]
    expected = ms.part_effects(*study, "dose").table()
    np.testing.assert_allclose(parts[expected.columns], expected)
    np.testing.assert_allclose(parts["part"], expected.index)


def test_predictors_are_ranked_by_share_and_not_by_their_tests(rng):
    """Two twins explain most, but each hides the other from its test."""
    twin, small = rng.normal(size=(2, 150))
    X = pd.DataFrame({"small": small, "big": twin, "twin": twin + rng.normal(0, 0.25, 150)})
    analysis = ms.analyze(X, 3 * twin + 1.5 * small + rng.normal(size=150), linear=True, **QUICK)
    assert analysis.tests.table()["statistic"].idxmax() == "small"
    assert analysis.summary()["finding"]["headline"].endswith("most clearly with big and small.")


def test_a_curves_change_is_told_in_the_users_units(rng, tmp_path):
    X = pd.DataFrame({"arm": ["drug", "placebo"] * 30, "age": rng.normal(size=60)})
    values = rng.normal(0, 0.2, (60, 6)) - np.outer(X.arm == "drug", [0, 0, 0, 2, 5, 0])
    names = {"name": "glucose", "unit": "mmol/L", "axis": "hour", "reference": {"arm": "placebo"}}
    page = saved(ms.analyze(X, ms.Curves(values, times=range(6)), **names, **QUICK), tmp_path)
    assert (
        "Where arm is drug rather than placebo, the curves of glucose are lower at hour 3-4 (p"
        in page
    )
    assert any(f"at hour 4: -{start}" in page for start in ("4.9", "5.0"))
    assert "mmol/L (" in page
    (pair,) = pd.read_csv(tmp_path / "contrasts.csv").itertuples()
    assert (pair.factor, pair.first, pair.second) == ("arm", "placebo", "drug")
    assert pair.adjusted < 0.002


def test_the_edge_that_changes_is_named_and_drawn(rng, tmp_path):
    X = pd.DataFrame({"strain": list("abc") * 15})
    weights = np.triu(rng.normal(10, 0.3, (45, 5, 5)), 1)
    weights[:, 1, 3] -= 4 * (X.strain == "c").to_numpy()
    Y = ms.Networks(weights + weights.mT)
    analysis = ms.analyze(X, Y, nodes=list("VWXYZ"), **QUICK)
    page = saved(analysis, tmp_path)
    assert "Where strain is c rather than a, 1 of the 10 edges is clearly lower" in page
    assert "at edge W – Y" in page
    assert "Total weight against strain" in page
    table = pd.read_csv(tmp_path / "part_effects.csv").query("adjusted < 0.01")
    assert set(zip(table.kind, table.part, strict=True)) == {
        ("edge", "W – Y"),
        ("node", "W"),
        ("node", "Y"),
    }


def test_a_formula_gives_the_terms_and_leaves_out_other_columns(rng, tmp_path):
    X = pd.DataFrame(rng.normal(size=(100, 3)), columns=["a", "b", "unused"])
    y = X.a * X.b + rng.normal(0, 0.3, 100)
    analysis = ms.analyze(X, y, formula="a * b", **QUICK)
    assert "most of all with a:b" in saved(analysis, tmp_path)
    assert analysis.summary()["data"]["predictors"] == ["a", "b"]
    assert "The formula leaves out unused." in analysis.text()
    with pytest.raises(ms.InputError, match="weight"):
        ms.analyze(X, y, formula="a + weight")


def test_a_missed_curve_is_a_caution_only_under_the_option_that_missed_it(rng):
    X = pd.DataFrame({"a": rng.uniform(-2, 2, 150), "b": rng.normal(size=150)})
    y = X.a + X.a**2 + rng.normal(0, 0.5, 150)
    (caution,) = ms.analyze(X, y, linear=True, **QUICK).summary()["finding"]["cautions"]
    assert caution.startswith("A curve in a")
    assert "linear" in caution
    assert ms.analyze(X, y, **QUICK).summary()["finding"]["cautions"] == []


def test_an_object_can_be_a_predictor(rng, tmp_path):
    level = rng.normal(size=60)
    heat = ms.Curves(np.outer(level, np.arange(5)) + rng.normal(0, 0.3, (60, 5)))
    X = ms.Predictors(pd.DataFrame({"age": rng.normal(size=60)}), heat=heat)
    Y = ms.Curves(np.outer(level, [1, 2, 0]) + rng.normal(0, 0.3, (60, 3)))
    page = saved(ms.analyze(X, Y, method="sa-ols", dims=1), tmp_path)
    assert "most of all with heat" in page
    assert "Direction 1 draws on heat" in page
    assert "How heat differs" in page
    assert "Along axis 1 of heat" in page


def test_where_no_predictor_stands_out_the_direction_tells_what_changes(rng, tmp_path):
    hidden = rng.normal(size=100)
    X = hidden[:, None] + rng.normal(0, 0.02, (100, 3))
    Y = ms.Curves(np.outer(hidden, [0, 1, 4]) + rng.normal(size=(100, 3)), times=[1, 2, 3])
    analysis = ms.analyze(X, Y, **QUICK)
    assert analysis.clear_predictors == []
    lowest = Y.values[np.argsort(analysis.scores[:, 0])[:20], 2].mean()
    assert f"the largest change is at time 3: from {lowest:.2f} to" in saved(analysis, tmp_path)


class Squares(Reducer):
    n_components = 1

    def _fit(self, study):
        self.n_components_ = 1

    def _reduce(self, X):
        return X[:, :1] ** 2


def test_a_reducer_without_loadings_gets_a_report(rng, tmp_path):
    X = rng.normal(size=(60, 2))
    analysis = ms.analyze(X, X[:, 0] ** 2 + rng.normal(0, 0.2, 60), method=Squares())
    assert "1 direction, a smooth function of the predictors" in saved(analysis, tmp_path)
    assert analysis.summary()["loadings"] == []
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scores.csv")["direction_1"], X[:, 0] ** 2)


def test_a_small_pvalue_stays_whole_in_the_finding(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert re.search(r'class="headline">[^<]*p = <span class="word">\de-\d+</span>', page)

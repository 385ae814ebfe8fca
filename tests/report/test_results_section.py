"""The table, the first picture and the words that a paper needs. All the data are simulated."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import metricsdr as ms
from metricsdr.report.figures import Picture

QUICK = {"method": "sa-ols", "dims": 1, "skip": ["prediction", "intervals", "influence"]}


@pytest.fixture
def first_picture(monkeypatch, tmp_path):
    """The page's first caption, and the axes of its picture."""
    shown = {}
    monkeypatch.setattr(Picture, "svg", property(lambda it: shown.update({it.caption: it}) or b"-"))

    def first(analysis):
        page = analysis.save(tmp_path).read_text("utf-8")
        assert analysis.not_computed == {}
        caption = unescape(re.search("<figcaption>(.*?)<", page)[1])
        shown[caption].draw(ax=(ax := Figure().add_subplot()))
        return caption, ax

    return first


@pytest.mark.parametrize("trend", [0, 8])
def test_a_null_trial_has_its_estimates_and_no_finding(rng, first_picture, tmp_path, trend):
    person, visit = np.divmod(np.arange(90), 3)
    X = pd.DataFrame({"arm": np.where(person % 2, "b", "a"), "person": person})
    X["visit"] = np.array(["v0", "v1", "v2"])[visit]
    levels = rng.normal(130, 10, 30)[person] + rng.normal(0, 5, 90) + trend * visit
    Y = ms.Distributions(rng.normal(levels[:, None], 30, (90, 60)))
    formula = "arm * visit + (1 | person)"
    analysis = ms.analyze(X, Y, formula=formula, ranges=(70, 180), **QUICK)
    assert analysis.findings == ["visit"] * bool(trend)
    caption, ax = first_picture(analysis)
    assert "by arm over visit" in caption
    assert [line.get_label().strip() for line in ax.lines] == ["a", "b"]

    table = pd.read_csv(tmp_path / "summary_effects.csv", index_col=["predictor", "summary"])
    row = table.sort_index().loc[("arm:visit", "In range 70 to 180")].iloc[-1]
    in_range = pd.Series(100 * ((Y.values >= 70) & (Y.values <= 180)).mean(axis=1))
    cells = in_range.groupby([X.arm, X.visit]).mean().unstack()
    assert row["effect"] == pytest.approx((cells.v2 - cells.v0).diff().loc["b"])
    page, text = (tmp_path / "report.html").read_text("utf-8"), " ".join(analysis.text().split())
    for told in (page, text):
        assert "No clear effect of arm:visit was found." in told
        assert f"(95% interval {row['pointwise_lower']:.3g}" in told
        assert "90 rows in 30 groups by person" in told
    assert "distributions ~ arm + visit + arm:visit + (1 | person)" in page
    assert "visit varied within groups, and arm differed only between groups" in page
    assert "a (45 rows from 15 groups)" in page


def test_curves_are_drawn_by_arm_with_the_clusters_window_shaded(rng, first_picture):
    X = pd.DataFrame({"arm": ["a", "b"] * 20})
    bump = np.outer(X.arm == "b", np.isin(range(20), range(8, 13)))
    _, ax = first_picture(ms.analyze(X, ms.Curves(bump + rng.normal(0, 0.2, (40, 20))), **QUICK))
    (window,) = ax.patches
    assert len(ax.lines) == 2
    assert (window.get_x(), window.get_width()) == (8, 4)


def test_a_component_is_drawn_on_the_nodes_own_positions(rng, first_picture):
    X = pd.DataFrame({"arm": ["a", "b"] * 20})
    weights = np.triu(rng.normal(10, 0.3, (40, 4, 4)), 1)
    weights[:, 1, 3] -= 4 * (X.arm == "b").to_numpy()
    places = pd.DataFrame({"x": [5, 0, 2, 9], "y": [1, 7, 3, 4]}, list("DCBA"))
    Y = ms.Networks(weights + weights.mT)
    _, ax = first_picture(ms.analyze(X, Y, nodes=list("ABCD"), positions=places, **QUICK))
    assert ax.collections[0].get_segments()[0].tolist() == [[2, 3], [5, 1]]
    with pytest.raises(ms.InputError, match="node E is not in the positions"):
        Y.labelled(nodes=list("ABCE"), positions=places)


@pytest.mark.parametrize(
    ("second", "label"), [(1, "Principal coordinate 2"), (0.05, "Principal coordinate 1")]
)
def test_an_ordination_has_no_empty_axis(rng, second, label):
    Y = ms.Vectors(rng.normal(size=(40, 2)) * [1, second])
    ax = ms.plots.ordination(Y, ["a", "b"] * 20, ax=Figure().add_subplot())
    assert ax.get_ylabel().startswith(label)


def test_a_named_predictor_has_its_own_test_whatever_the_overall_one_says(rng):
    X = pd.DataFrame({"arm": ["a", "b"] * 20, "age": rng.normal(size=40)})
    analysis = ms.analyze(X, 3.0 * (X.arm == "b") + rng.normal(size=40), focus="arm", **QUICK)
    null = replace(analysis, association=replace(analysis.association, pvalue=0.2))
    assert "You named arm beforehand" in null.text()
    assert replace(null, request=replace(null.request, focus=())).findings == []


def test_a_curve_is_drawn_only_over_its_own_times():
    Y = ms.Curves([[0, 1, 4], [2, 3, 6], [1, 2]], times=[[0, 1, 2], [0, 1, 2], [0, 1]])
    lines = ms.plots.curves(Y, ax=Figure().add_subplot()).collections[0].get_segments()
    assert sorted(map(len, lines)) == [2, 3, 3]


def test_the_largest_change_is_not_the_clearest_trifle(rng):
    X = pd.DataFrame({"arm": ["a", "b"] * 20})
    noise = np.repeat(rng.normal(size=(20, 30)), 2, axis=0)  # the same in both arms
    sizes = np.r_[np.full(29, 0.01), 10]
    effect = np.r_[np.full(29, 0.03), 7.5]
    Y = ms.Curves(noise * sizes + np.outer(X.arm == "b", effect))
    analysis = ms.analyze(X, Y, **QUICK)
    assert analysis.part_effects["arm"].found[0].tolist() == [True] * 29 + [False]
    assert "The largest change is at time 29: 7.50" in " ".join(analysis.text().split())

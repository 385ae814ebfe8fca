import json
from dataclasses import replace
from functools import partial

import matplotlib
import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.inference.bootstrap import bootstrap_in
from metricsdr.io.results import OUTPUT_FILES
from metricsdr.report import figures
from tests.examples import example


def read(folder, name):
    return pd.read_csv(folder / name, index_col=0, dtype={"id": str})


def page_of(analysis, folder):
    return analysis.save(folder).read_text(encoding="utf-8")


@pytest.fixture
def quickly(monkeypatch):
    """Few resamples, and figures that are built but not rendered."""
    monkeypatch.setattr("metricsdr.analysis.bootstrap_in", partial(bootstrap_in, n_resamples=20))
    monkeypatch.setattr(figures.Figure, "savefig", lambda *_, **__: None)


def test_the_tables_hold_what_the_library_computes(study, folder):
    assert {path.name for path in folder.iterdir()} == set(OUTPUT_FILES)
    X, Y = study
    model = ms.SurrogateOLS(n_components=1).fit(X, Y)
    loadings, scores, influence = (read(folder, name) for name in OUTPUT_FILES[2:])
    assert [loadings.index.name, *loadings] == ["predictor", "direction_1"]
    np.testing.assert_allclose(loadings, model.components_.T)
    np.testing.assert_allclose(scores, model.transform(X))
    assert [influence.index.name, *influence][:3] == [
        "id",
        "cooks_distance",
        "cooks_distance_first_axis",
    ]
    np.testing.assert_allclose(influence.iloc[:, 0], ms.cooks_distance(X, Y).values)
    np.testing.assert_allclose(influence.iloc[:, 1], ms.cooks_distance(X, Y, n_axes=1).values)


def test_names_are_guarded_in_the_tables_and_exact_in_the_summary(folder):
    assert list(read(folder, "scores.csv").index[[0, 3]]) == ["'=1+1", "007"]
    assert read(folder, "influence.csv").index[0] == "'=1+1"
    assert read(folder, "loadings.csv").index[1].startswith("'@age")
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["format_version"] == 1
    assert summary["influence"]["flagged"][0] == "=1+1"


def test_the_finding_names_the_true_predictor_only(study, analysis):
    summary = analysis.summary()
    assert summary["finding"]["headline"].endswith("(p = 0.001), most clearly with dose.")
    assert "Direction 1 rises with dose. " in summary["finding"]["details"][2]
    dose = summary["loadings"][0]
    assert dose["standardised_lower"] == pytest.approx(dose["lower"] * study[0]["dose"].std(ddof=0))
    assert {(row["method"], row["metric"]) for row in summary["sensitivity"]} == {
        ("sa-sir", "w1"),
        ("sa-ols", "w2"),
        ("sa-sir", "w2"),
    }


def test_the_text_has_each_part_and_no_control_codes(analysis):
    text = analysis.text()
    for part in (
        "Cook's distance: =1+1",
        "<s61> (dose is missing)",
        "東京",
    ):
        assert part in text
    assert "\x1b" not in text


def test_the_output_is_repeatable_and_ignores_the_callers_style(analysis, folder, tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        analysis.save(tmp_path)
        assert matplotlib.rcParams["axes.facecolor"] == "black"
    for name in OUTPUT_FILES:
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.usefixtures("quickly")
def test_noise_is_not_presented_as_directions(rng, tmp_path):
    analysis = ms.analyze(rng.normal(size=(50, 3)), ms.Distributions(rng.normal(size=(50, 9))))
    assert analysis.text().startswith("No association was found")
    assert "loadings" not in analysis.text()
    page = page_of(analysis, tmp_path)
    assert "Direction 1" not in page
    assert "should not be interpreted" in page


@pytest.mark.usefixtures("quickly")
@pytest.mark.parametrize(
    "kind",
    [
        "scalar",
        "histograms",
        "clouds",
        "digraphs",
        "ragged-curves",
        "covariances",
        "directions",
        "compositions",
        "matrix",
        "objects",
    ],
)
def test_every_kind_of_response_gets_every_part(kind, tmp_path):
    analysis = ms.analyze(*example(kind), method="sa-ols", dims=1)
    assert analysis.status == "found"
    assert analysis.not_computed == {}
    assert page_of(analysis, tmp_path).count("<figure>") >= 5


@pytest.mark.usefixtures("quickly")
def test_groups_are_the_unit_and_confounders_have_no_loading(study, tmp_path):
    people = [f"p{k // 2}" for k in range(60)]
    analysis = ms.analyze(*study, method="sa-sir", dims=2, groups=people, confounders=["site"])
    page = page_of(analysis, tmp_path)
    assert "with site held fixed" in page
    assert "was set, not estimated" in page
    assert "30 groups were the units" in page
    assert list(read(tmp_path, "influence.csv").index) == people[::2]
    assert len(read(tmp_path, "scores.csv")) == 60
    assert not read(tmp_path, "loadings.csv").index.str.startswith("site").any()


@pytest.mark.usefixtures("quickly")
def test_a_part_that_cannot_be_computed_is_explained(tmp_path):
    analysis = ms.analyze(*example("samples", n=6, p=4), method="sa-ols", dims=1)
    page = page_of(analysis, tmp_path)
    assert "needs at least 7 subjects" in page
    assert "needs at least 7 subjects" in " ".join(analysis.text().split())
    assert read(tmp_path, "influence.csv").isna().all(axis=None)


@pytest.mark.usefixtures("quickly")
def test_a_level_with_one_subject_has_no_interval_and_no_cooks_distance(study, tmp_path):
    X, Y = study
    rare = X.assign(site=["west", *X["site"][1:]])
    analysis = ms.analyze(rare, Y, method="sa-ols", dims=1)
    page = page_of(analysis, tmp_path)
    assert "(unbounded)" in page
    assert "undefined for =1+1" in page
    assert analysis.summary()["loadings"][-1]["lower"] is None


@pytest.mark.usefixtures("quickly")
def test_subjects_that_mask_one_another_are_a_caution(data_dir):
    table = pd.read_csv(data_dir / "classic_influence" / "hbk.csv")
    analysis = ms.analyze(table[["X1", "X2", "X3"]], table["Y"], method="sa-ols", dims=1)
    assert "0, 1, 2, 3, 4 and 5 more are influential together" in analysis.text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 2]}, "2 labels"),
        ({"confounders": ["sex"]}, "'sex'"),
        ({"random_state": -1}, "random_state"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"method": "pca"}, "choose one of"),
        ({"dims": 9}, "only 3"),
    ],
)
def test_a_bad_argument_raises(study, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.analyze(*study, **{"method": "sa-ols"} | options)


@pytest.mark.usefixtures("quickly")
def test_sensitivity_on_a_subset_says_so_and_compares_like_with_like(monkeypatch):
    for module in ("analysis", "report.sections.sensitivity"):
        monkeypatch.setattr(f"metricsdr.{module}.MOST_COMPARED", 20)
    # For numbers, the three metrics of vectors are the same up to scale.
    summary = ms.analyze(*example("scalar"), method="sa-ols", dims=1).summary()
    assert any("20 of the 40 subjects" in note["text"] for note in summary["notes"])
    deltas = [row["delta"] for row in summary["sensitivity"] if row["method"] == "sa-ols"]
    np.testing.assert_allclose(deltas, [0, 0], atol=1e-6)


def test_a_level_of_one_subject_is_shown_as_unbounded(study, tmp_path):
    X, Y = study
    X = X[["dose"]].assign(twin=np.where(np.arange(len(X)) == 9, "yes", "no"))
    analysis = ms.analyze(X, Y, method="sa-ols", dims=1)
    page = analysis.save(tmp_path).read_text("utf-8")
    facts = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    assert analysis.intervals.upper[0, 1] == np.inf
    assert (facts["loadings"][1]["lower"], facts["loadings"][1]["upper"]) == (None, None)
    assert "(unbounded)" in page
    assert "A dotted one is unbounded" in page
    assert "[unbounded]" in analysis.text()


def test_a_test_with_nothing_to_go_on_has_no_statistic(analysis, tmp_path):
    tests, site = analysis.tests, np.array([False, False, True])
    untestable = {"statistics": -np.inf, "pvalues": 1, "adjusted": 1}
    changes = {name: np.where(site, new, getattr(tests, name)) for name, new in untestable.items()}
    analysis = replace(analysis, tests=replace(tests, **changes))
    page = analysis.save(tmp_path).read_text("utf-8")
    tests = json.loads((tmp_path / "summary.json").read_text("utf-8"))["predictor_tests"]
    assert (tests[2]["statistic"], tests[2]["pvalue"]) == (None, 1)
    assert '<th scope="row">site</th><td>1.000</td>' in page


@pytest.mark.usefixtures("quickly")
def test_groups_too_few_to_reject_leave_the_link_untested():
    X, Y = example("samples", n=60)
    analysis = ms.analyze(X, Y, method="sa-ols", dims=1, groups=np.arange(60) % 5)
    assert analysis.status == "untested"
    assert "no p-value can be below 0.062" in analysis.not_computed["association"]


@pytest.mark.usefixtures("quickly")
def test_trends_hold_the_confounders_fixed(rng):
    site = rng.integers(2, size=100)
    X = pd.DataFrame({"site": site, "dose": site + rng.normal(size=100)})
    y = X["dose"] - 200 * site + rng.normal(0, 0.1, 100)
    (trend,) = ms.analyze(X, y, method="sa-ols", dims=1, confounders=["site"]).summary()["trends"]
    assert trend["rank_correlation"] > 0.98
    assert trend["highest_fifth"] - trend["lowest_fifth"] == pytest.approx(2.6, abs=0.6)

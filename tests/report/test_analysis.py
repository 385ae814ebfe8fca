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
from metricsdr.report.words import OPTIONAL_STEPS
from tests.conftest import ROOT
from tests.examples import example


def read(folder, name):
    return pd.read_csv(folder / name, index_col=0, dtype={"id": str})


def page_of(analysis, folder):
    return analysis.save(folder).read_text(encoding="utf-8")


@pytest.fixture
def quickly(monkeypatch):
    """Few resamples, and figures that are built but not rendered."""
    monkeypatch.setattr(
        "metricsdr.report.steps.bootstrap_in", partial(bootstrap_in, n_resamples=20)
    )
    monkeypatch.setattr(figures.Figure, "savefig", lambda *_, **__: None)


def test_the_tables_hold_what_the_library_computes(study, folder):
    assert {path.name for path in folder.glob("[!.]*")} == set(OUTPUT_FILES)
    X, Y = study
    model = ms.SurrogateOLS(n_components=1).fit(X, Y)
    loadings, scores, influence = (read(folder, name) for name in OUTPUT_FILES[2:5])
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
    assert summary["finding"]["headline"].endswith("), most of all with dose.")
    assert "Direction 1 rises with dose." in analysis.text()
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
    assert "could not be" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.usefixtures("quickly")
def test_groups_are_the_unit_and_confounders_have_no_loading(study, tmp_path):
    people = [f"p{k // 2}" for k in range(60)]
    analysis = ms.analyze(*study, method="sa-sir", dims=2, groups=people, confounders=["site"])
    page = page_of(analysis, tmp_path)
    assert "with site held fixed" in page
    assert "was set, not estimated" in page
    assert "correlation within each of 30 groups" in page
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
def test_a_level_with_one_subject_has_no_useful_interval_and_no_cooks_distance(study, tmp_path):
    X, Y = study
    page = page_of(
        ms.analyze(X.assign(site=["west", *X["site"][1:]]), Y, method="sa-ols"), tmp_path
    )
    assert "every value that a loading can have" in page
    assert "undefined for =1+1" in page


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
        ({"skip": ["boot"]}, "skip has 'boot'; choose from association"),
        ({"focus": "weight"}, "focus has 'weight'"),
        ({"reference": {"site": "east"}}, "choose one of north, south"),
        ({"reference": {"place": "north"}}, "reference has 'place'"),
        ({"labels": ["a", "b"]}, "2 labels for 60"),
        ({"labels": {"x": "a"}}, "labels is for x"),
        ({"nodes": ["a"]}, "have no nodes"),
    ],
)
def test_a_bad_argument_raises(study, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.analyze(*study, **{"method": "sa-ols"} | options)


@pytest.mark.usefixtures("quickly")
def test_sensitivity_on_a_subset_says_so_and_compares_like_with_like(monkeypatch):
    for module in ("report.steps", "report.sections.sensitivity"):
        monkeypatch.setattr(f"metricsdr.{module}.MOST_COMPARED", 20)
    # For numbers, the three metrics of vectors are the same up to scale.
    summary = ms.analyze(*example("scalar"), method="sa-ols", dims=1, sensitivity=True).summary()
    assert any("20 of the 40 subjects" in note["text"] for note in summary["notes"])
    deltas = [row["delta"] for row in summary["sensitivity"] if row["method"] == "sa-ols"]
    np.testing.assert_allclose(deltas, [0, 0], atol=1e-6)


def test_a_test_with_nothing_to_go_on_has_no_statistic(analysis, tmp_path):
    tests, site = analysis.tests, np.array([False, False, True])
    untestable = {"statistics": -np.inf, "pvalues": 1, "adjusted": 1}
    changes = {name: np.where(site, new, getattr(tests, name)) for name, new in untestable.items()}
    analysis = replace(analysis, tests=replace(tests, **changes), effects=None)
    page = analysis.save(tmp_path).read_text("utf-8")
    tests = json.loads((tmp_path / "summary.json").read_text("utf-8"))["predictor_tests"]
    assert (tests[2]["statistic"], tests[2]["pvalue"]) == (None, 1)
    assert "<td>1.000</td>" in page


@pytest.mark.usefixtures("quickly")
def test_groups_too_few_to_reject_leave_the_link_untested():
    _, Y = example("samples", n=60)
    site = np.arange(60) % 4
    analysis = ms.analyze(1.0 * (site[:, None] < 2), Y, method="sa-ols", dims=1, groups=site)
    assert analysis.status == "untested"
    assert "no p-value can be below" in analysis.not_computed["association"]


@pytest.mark.usefixtures("quickly")
def test_trends_hold_the_confounders_fixed(rng):
    site = rng.integers(2, size=100)
    X = pd.DataFrame({"site": site, "dose": site + rng.normal(size=100)})
    y = X["dose"] - 200 * site + rng.normal(0, 0.1, 100)
    (trend,) = ms.analyze(X, y, method="sa-ols", dims=1, confounders=["site"]).summary()["trends"]
    assert trend["rank_correlation"] > 0.98
    assert trend["highest_fifth"] - trend["lowest_fifth"] == pytest.approx(2.6, abs=0.6)


def all_but(*steps):
    return [step for step in OPTIONAL_STEPS if step not in steps]


def test_every_step_can_be_left_out(study, tmp_path):
    analysis = ms.analyze(*study, method="sa-ols", skip=OPTIONAL_STEPS)
    results = "association tests effects fit_check prediction intervals influence sensitivity"
    assert [getattr(analysis, name) for name in results.split()] == [None] * 8
    page = page_of(analysis, tmp_path)
    assert analysis.not_computed == {}
    assert "left out, as asked" in page
    assert "<img" not in page
    assert "could not be" not in page


def test_the_users_names_reach_the_page_and_the_tables(study, tmp_path):
    X, Y = study
    labels = pd.Series([f"Town {k}" for k in range(60)], X.index)[::-1]
    analysis = ms.analyze(
        X,
        Y,
        method="sa-ols",
        labels=labels,
        reference={"site": "south"},
        name="glucose",
        unit="mmol/L",
        skip=all_but("association", "influence"),
    )
    assert analysis.text().startswith("The distributions of glucose vary")
    assert "Cook's distance: Town 0 (" in analysis.text()
    assert "Levels of site are compared with south" in page_of(analysis, tmp_path)
    assert read(tmp_path, "loadings.csv").index[-1] == "site[north]"
    assert read(tmp_path, "scores.csv").loc["007", "label"] == "Town 3"
    assert analysis.summary()["influence"]["flagged"][0] == "=1+1"


def wander(rng, n):
    return rng.normal(size=n).cumsum()


def test_undeclared_dependence_leads_the_finding_with_the_option_as_it_is_spelled(rng, tmp_path):
    X, y = pd.DataFrame({"heat": wander(rng, 200), "rain": wander(rng, 200)}), wander(rng, 200)
    options = {"method": "sa-ols", "skip": all_but("association")}
    finding = ms.analyze(X, y, spell=lambda option: f"--{option.name}", **options).summary()[
        "finding"
    ]
    assert finding["headline"].startswith("Each row resembles the one before it")
    assert "--dates" in finding["headline"]
    dated = ms.analyze(X, y, dates=np.arange(200), **options)
    assert dated.summary()["undeclared_dependence"] is None
    assert "correlation at nearby dates" in page_of(dated, tmp_path)


@pytest.mark.parametrize("fault", [IndexError("index 3"), MemoryError()])
def test_any_failure_of_a_step_leaves_the_rest(study, tmp_path, monkeypatch, fault):
    def broken(*_, **__):
        raise fault

    monkeypatch.setattr("metricsdr.inference.fit.predictor_tests_in", broken)
    analysis = ms.analyze(*study, method="sa-ols", skip=all_but("association", "predictor_tests"))
    assert list(analysis.not_computed) == ["predictor_tests"]
    page = page_of(analysis, tmp_path)
    assert "The tests of each predictor could not be computed" in page
    assert "The overall test gives <strong>p" in page


@pytest.mark.usefixtures("quickly")
@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("metricsdr.plots.loadings", "A figure could not be drawn"),
        ("metricsdr.report.sections.along.observed", "The section on along could not be written"),
        ("metricsdr.report.sections.along.spearmanr", "text or tables could not be computed"),
    ],
)
def test_any_failure_in_the_report_leaves_the_rest(analysis, tmp_path, monkeypatch, target, words):
    monkeypatch.setattr(target, lambda *_, **__: 1 / 0)
    page = page_of(replace(analysis, not_computed={}), tmp_path)
    assert words in page
    assert "ZeroDivisionError" in page
    assert "Metric Cook&#39;s distance: how far" in page


def test_a_users_file_stops_the_saving(analysis, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(ms.InputError, match=r"scores\.csv"):
        analysis.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_summary_keeps_every_key_of_the_first_release(analysis):
    def keys(value, path=()):
        if isinstance(value, list):
            return keys(value[0], path) if value else set()
        items = value.items() if isinstance(value, dict) else ()
        return {path}.union(*(keys(item, (*path, key)) for key, item in items))

    released = json.loads((ROOT / "tests/io/saved-by-0.1.0/summary.json").read_text())
    released["not_computed"] = {}  # its keys depend on the data
    assert keys(released) <= keys(analysis.summary())


@pytest.mark.usefixtures("quickly")
def test_a_direction_that_does_nothing_is_not_drawn(study, tmp_path):
    page = page_of(ms.analyze(*study, method="sa-ols", dims=2, skip=["prediction"]), tmp_path)
    assert "along direction 1" in page
    assert "along direction 2" not in page
    assert "Not drawn" in page


@pytest.mark.usefixtures("quickly")
def test_many_predictors_are_screened_on_all_the_subjects(rng, tmp_path):
    X = pd.DataFrame(rng.normal(size=(100, 350))).add_prefix("gene")
    Y = ms.Distributions(rng.normal(X[["gene7"]] + rng.normal(0, 0.4, (100, 1)), size=(100, 20)))
    analysis = ms.analyze(X, Y, skip=["prediction"])
    summary, page = analysis.summary(), page_of(analysis, tmp_path)
    assert analysis.not_computed == {}
    assert (summary["fit"]["method"], summary["fit"]["selected"]) == ("sparse", ["gene7"])
    assert summary["finding"]["headline"].endswith("most of all with gene7.")
    assert (summary["data"]["n_tested"], list(analysis.part_effects)) == (100, ["gene7"])
    expected = ms.screen(X, Y).strongest(350)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "screen.csv", index_col=0), expected)
    np.testing.assert_allclose(analysis.influence.values, ms.cooks_distance(X[["gene7"]], Y).values)
    assert "could not be" not in page


def test_a_21st_predictor_is_fitted_like_the_others(rng):
    X = rng.normal(size=(100, 21))
    y = 0.6 * X[:, 0] + rng.normal(size=100)
    analysis = ms.analyze(X, y, skip=all_but("predictor_tests"))
    assert analysis.screen is None
    assert (analysis.tested.X.shape, analysis.clear_predictors) == ((100, 21), ["x0"])


@pytest.mark.usefixtures("quickly")
def test_many_predictors_that_cannot_matter_give_no_finding(rng, tmp_path):
    analysis = ms.analyze(rng.normal(size=(60, 100)), ms.Distributions(rng.normal(size=(60, 9))))
    assert (analysis.status, analysis.not_computed) == ("none", {})
    assert "could not be" not in page_of(analysis, tmp_path)


def test_the_held_out_score_shows_what_too_few_directions_lose(rng):
    X = rng.normal(size=(80, 3))
    Y = X[:, :2] + rng.normal(0, 0.1, (80, 2))
    scores = ms.analyze(X, Y, method="sa-ols", dims=1, skip=all_but("prediction")).summary()
    assert scores["prediction"]["held_out_r2"] > 0.95
    assert 0.3 < scores["prediction"]["held_out_r2_of_directions"] < 0.65


def test_the_model_is_saved_only_when_asked_for(study, analysis, folder, tmp_path):
    assert not list(folder.glob("*.npz"))
    assert ms.load(analysis.save_model(tmp_path / "model.npz")).score(*study) > 0.3


@pytest.mark.parametrize("ties", ["ids", "dates", "coordinates", "groups"])
def test_every_section_is_written_for_dependent_subjects(rng, tmp_path, ties):
    X = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    Y = X[["a"]].to_numpy() + rng.normal(size=(60, 3))
    given = {"dates": range(60), "coordinates": rng.random((60, 2)), "groups": np.arange(60) // 3}
    X.index = pd.date_range("2020", periods=60) if ties == "ids" else X.index
    options = {ties: given[ties]} if ties in given else {}
    analysis = ms.analyze(X, Y, method="sa-ols", dims=1, skip=["prediction"], **options)
    page = page_of(analysis, tmp_path)
    assert not analysis.not_computed
    assert "fault of metricsdr" not in page
    assert ("The dates are the ids" in page) == (ties == "ids")


def test_a_section_that_fails_is_reported_outside_the_page_too(analysis, tmp_path, monkeypatch):
    monkeypatch.setattr("metricsdr.report.sections.along.observed", lambda *_: 1 / 0)
    (failing := replace(analysis, not_computed={})).save(tmp_path)
    assert "ZeroDivisionError" in (tmp_path / "summary.json").read_text()
    assert "ZeroDivisionError" in failing.text()

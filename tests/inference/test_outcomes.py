import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import metricsdr as ms
from metricsdr.cli.main import app
from metricsdr.inference.outcomes.concordance import concordance
from metricsdr.inference.outcomes.likelihood import Likelihood

K = np.arange(120)
X = pd.DataFrame({"age": 40.0 + K * 37 % 41, "dose": 1.0 + K * 11 % 13})
X["arm"] = np.array(["a", "b", "c"])[K * K % 7 % 3]
TIME = (1 + (K * 53 % 29 + (80 - X["age"]) // 2 + 4 * (X["arm"] == "b")) // 4).to_numpy()
EVENT = 1 * (K * 17 % 23 + X["age"].to_numpy() / 3 > 33)
LABELS, SURVIVAL = ms.Labels(EVENT), ms.Survival(TIME, EVENT)


def ratios(*data, **options):
    return ms.effects(*data, **options).table()


def test_odds_ratios_and_cooks_distances_are_those_of_glm():
    # m <- glm(event ~ age + dose + arm, binomial); exp(cbind(coef(m), confint.default(m)))
    expected = [
        [1.076248953, 1.037565549, 1.11637458],
        [0.966521177, 0.868875713, 1.07514017],
        [1.359225138, 0.415183966, 4.44981774],
        [1.067947834, 0.289975985, 3.93312769],
    ]
    assert_allclose(ratios(X, LABELS)[["ratio", "lower", "upper"]], expected, 1e-6)
    distances = ms.cooks_distance(X, LABELS).table()["cooks_distance"]
    assert_allclose(distances[:3], [0.00191522208, 0.00590627705, 0.00477619865], 1e-5)


def test_hazard_ratios_with_ties_are_those_of_coxph():
    # m <- coxph(Surv(time, event) ~ age + dose + arm); exp(cbind(coef(m), confint(m))); resid(m)
    expected = [
        [1.103472560, 1.069005612, 1.13905079],
        [0.967210133, 0.896498698, 1.04349894],
        [0.744760124, 0.301000220, 1.84274830],
        [1.432537684, 0.538994543, 3.80739331],
    ]
    assert_allclose(ratios(X, SURVIVAL)[["ratio", "lower", "upper"]], expected, 1e-6)
    residuals = Likelihood.of(
        pd.get_dummies(X, drop_first=True).to_numpy(float), SURVIVAL
    ).residuals
    assert_allclose(residuals[:3], [-0.0258617052, -0.2597579170, 0.4426666067], 1e-5)
    # sqrt(diag(vcov(update(m, cluster = k %/% 4))))
    robust = [0.0122367140, 0.0484135196, 0.4436817765, 0.4553692063]
    assert_allclose(ratios(X, SURVIVAL, groups=K // 4)["se"], robust, 1e-6)


@pytest.mark.parametrize(
    ("Y", "logs", "errors"),
    [
        (
            LABELS,  # svyglm(event ~ age + dose + arm, s, family = quasibinomial)
            [0.0944501627, -0.0843679336, 0.2211550803, 0.4765311686],
            [0.0179240085, 0.0805607205, 0.7089211521, 0.6734964015],
        ),
        (
            SURVIVAL,  # svycoxph(Surv(time, event) ~ age + dose + arm, s)
            [0.1012165322, -0.0616987271, -0.5360119480, 0.2602058799],
            [0.0124351440, 0.0547523923, 0.4821373711, 0.5152951031],
        ),
    ],
)
def test_a_surveys_subgroup_has_the_ratios_of_survey(Y, logs, errors):
    # s <- subset(svydesign(~unit, strata = ~stratum, weights = ~w), k > 5)
    weights = (1 + K % 5 + 3 * EVENT * (X["age"].to_numpy() > 60)) * (K > 5)
    design = {"sample_weight": weights, "strata": K // 20, "groups": K // 4}
    result = ms.analyze(X, Y, skip=["prediction"], **design)
    table = result.ratios.table()
    assert_allclose([np.log(table["ratio"]), table["se"]], [logs, errors], 1e-5)
    assert result.tests.table().query("adjusted <= 0.05").index.tolist() == ["age"]
    assert not result.summary()["not_computed"]


def test_a_formulas_interactions_and_transformations():
    # exp(coef(coxph(Surv(time, event) ~ age * arm + log(dose))))
    table = ratios(X, SURVIVAL, formula="age * arm + log(dose)")
    assert_allclose(table.loc["age:arm", "ratio"], [0.952228001, 0.972151877], 1e-6)
    assert table.loc["dose", "comparison"] == "12 against 2"
    assert table.loc["dose", "ratio"] == pytest.approx(0.863181752 ** np.log(6))


def test_concordance_is_that_of_survival():
    # concordance(Surv(time, event) ~ age, reverse = TRUE)
    share, influences = concordance(SURVIVAL, X[["age"]].to_numpy(), 0 * K)
    assert_allclose([share, influences @ influences], [0.780507132, 0.00116048688], 1e-7)


@pytest.mark.parametrize("Y", [LABELS, SURVIVAL])
def test_score_tests_find_only_what_matters_in_any_order_of_the_rows(Y):
    table = ms.predictor_tests(X, Y).table()
    assert table.query("adjusted <= 0.05").index.tolist() == ["age"]
    X_own, order = X.assign(age=X["age"] + K / 1000), np.random.default_rng(0).permutation(K)
    both = (ms.predictor_tests(X_own.iloc[rows], Y[rows]).table() for rows in (K, order))
    assert_allclose(*(each["pvalue"] for each in both))


def test_repeating_each_row_within_its_group_adds_no_evidence():
    rows = np.repeat(K, 4)
    once = ms.predictor_tests(X, LABELS).table()["pvalue"]
    repeated = ms.predictor_tests(X.iloc[rows], LABELS[rows], groups=rows).table()["pvalue"]
    assert_allclose(repeated, once, atol=0.1)


def test_few_groups_are_held_fixed():
    fixed = ratios(X.assign(site=pd.Categorical(K % 3)), LABELS).drop("site")
    assert_allclose(ratios(X, LABELS, groups=K % 3)["upper"], fixed["upper"], 1e-6)


@pytest.mark.parametrize("Y", [LABELS, SURVIVAL])
@pytest.mark.parametrize("weights", [None, 1 + K % 5])
def test_a_level_without_events_has_a_test_and_no_ratio(Y, weights):
    fit = ms.fit(X.assign(spared=(EVENT == 0) & (K % 2 == 0)), Y, sample_weight=weights)
    assert fit.effects().table()["ratio"].isna().tolist() == [False] * 4 + [True]
    assert "spared has no finite estimate" in str(fit.effects())
    assert fit.predictor_tests().table().loc["spared", "pvalue"] < 0.01


def curves_with_one_telling_time():
    values = np.random.default_rng(0).normal(size=(120, 30)) * np.linspace(5, 0.2, 30)
    values[:, -1] += 0.3 * EVENT
    return ms.Curves(values)


@pytest.mark.parametrize("Y", [LABELS, SURVIVAL])
def test_an_object_keeps_what_its_least_part_knows(Y):
    fit = ms.fit(ms.Predictors(X, curve=curves_with_one_telling_time()), Y)
    assert fit.predictor_tests().table().loc["curve", "adjusted"] <= 0.01
    assert np.flatnonzero(fit.part_effects("curve").found).tolist() == [29]


def test_alone_an_objects_effect_is_the_difference_of_the_classes_means():
    curves = curves_with_one_telling_time()
    effect = ms.part_effects(ms.Predictors(curve=curves), LABELS, "curve").effect[0]
    values = curves.parts().values
    assert_allclose(effect, values[EVENT == 1].mean(0) - values[EVENT == 0].mean(0), atol=1e-6)


def test_rare_events_are_not_flagged_but_a_wrong_record_is():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 3))
    y = x[:, 0] + rng.logistic(size=1000) > 3.3
    assert not ms.cooks_distance(x, ms.Labels(y)).flagged.any()
    x[wrong := np.flatnonzero(y)[0], 0] = -9
    assert ms.cooks_distance(x, ms.Labels(y)).influential == [wrong]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ms.Labels(["a", "b", "c"]), "needs two classes"),
        (lambda: ms.Labels(["a", None, "b"]), "is missing"),
        (lambda: ms.Labels(["a", "b"], event="c"), "No label is 'c'"),
        (lambda: ms.Survival(EVENT, TIME), "Give the times, then 1 or 0"),
        (lambda: ms.Survival(-TIME, EVENT), "start of follow-up"),
        (lambda: ms.Survival(pd.Series(TIME), pd.Series(EVENT)[::-1]), "same order"),
        (lambda: ms.fit(X, ms.Labels(K < 3)), "only 3 subjects"),
        (lambda: ms.fit(X.mask(X == 40), LABELS, missing="impute"), "cannot be imputed"),
        (lambda: ms.screen(X, SURVIVAL), "Censored times"),
        (lambda: ms.check_fit(X, LABELS), "use effects"),
        (lambda: ms.analyze(X, LABELS, method="sa-ols"), "no meaning"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ms.InputError, match=message):
        call()


def test_analyze_takes_zeros_and_ones_as_labels():
    summary = ms.analyze(X, pd.DataFrame({"ill": EVENT}), skip=["prediction"]).summary()
    assert summary["finding"]["headline"].startswith("The chance of ill being 1 varies")
    assert summary["ratios"][0]["ratio"] == pytest.approx(1.076248953)
    assert not summary["not_computed"]


def run(folder, *options):
    table = X.assign(months=TIME, died=EVENT, state=np.where(EVENT, "ill", "fit"))
    table.loc[0, "months"] = np.nan
    table.to_csv(file := folder / "people.csv", index_label="id")
    given = file, file, "--id", "id", "--columns", "age,arm", "--out", folder / "out", *options
    result = CliRunner().invoke(app, ["analyze", *map(str, given)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads((folder / "out/summary.json").read_text())


def test_the_command_reports_survival_and_serves_its_model(tmp_path):
    options = "--kind", "survival", "--time", "months", "--value", "died", "--drop-missing"
    summary = run(tmp_path, *options, "--save-model", model := tmp_path / "model")
    assert summary["left_out"] == [{"id": "0", "reason": "no months or died"}]
    assert summary["held_out"]["measure"] == "concordance"
    assert summary["held_out"]["interval"][0] > 0.6
    page = (tmp_path / "out/report.html").read_text()
    assert "Hazard ratio of the event (died)" in page
    assert page.count("<img") == 1

    (new := tmp_path / "new.csv").write_text("id,age,arm\nyoung,42,a\nold,78,a\n")
    line = ["predict", str(model), str(new), "--id", "id", "--out", str(tmp_path / "new")]
    assert CliRunner().invoke(app, [*line, "--times", "4,8"]).exit_code == 0
    risks = pd.read_csv(tmp_path / "new/predictions.csv", index_col="id")
    assert (risks["risk by 4"] < risks["risk by 8"]).all()
    assert risks.loc["young", "hazard ratio"] < 1 < risks.loc["old", "hazard ratio"]
    assert CliRunner().invoke(app, [*line, "--times", "400"]).exit_code


def test_the_command_saves_a_classifier_of_labels(tmp_path):
    options = "--kind", "label", "--value", "state", "--skip", "prediction,figures"
    run(tmp_path, *options, "--save-model", tmp_path / "model")
    new = pd.DataFrame({"age": [42.0, 78.0], "arm": "b"})
    assert ms.load(tmp_path / "model").predict(new).tolist() == ["fit", "ill"]


def test_a_bent_confounder_does_not_give_a_ratio_that_its_test_denies():
    rng = np.random.default_rng(0)
    age = rng.normal(size=400)
    table = pd.DataFrame({"age": age, "dose": age**2 + rng.normal(size=400)})
    ill = ms.Labels(1.5 * (age**2 - 1) + rng.logistic(size=400) > 0)
    row = ratios(table, ill).loc["dose"]
    assert np.log(row["ratio"]) > 4 * row["se"]  # Wald's interval would miss 1 by far
    assert row["lower"] < 1 < row["upper"]


def test_the_check_of_proportional_hazards_is_that_of_cox_zph():
    # cox.zph(m, "rank", terms = FALSE), of whose two levels of arm the lesser is doubled
    pvalues = ms.check_fit(X, SURVIVAL).table()["pvalue"]
    assert_allclose(pvalues, [0.868356363, 0.109154040, 2 * 0.148744156], 1e-6)


@pytest.mark.parametrize(
    "design", [{}, {"groups": np.arange(400) // 5}, {"sample_weight": K % 3 + 1}]
)
def test_crossing_hazards_are_a_caution(design):
    rng = np.random.default_rng(0)
    n = len(next(iter(design.values()), range(400)))
    table = pd.DataFrame({"arm": np.arange(n) % 2, "age": rng.normal(size=n)})
    Y = ms.Survival(rng.weibull(0.6 + 2 * table["arm"].to_numpy()), np.ones(n))
    text = ms.analyze(table, Y, skip=["prediction"], **design).text()
    assert "not proportional for arm, so" in text


def test_the_event_is_later_in_the_alphabet_whatever_its_case():
    assert ms.Labels(["CRC", "control"]).classes == ("control", "CRC")


def test_a_rare_exposure_without_events_is_no_finding_if_few_were_expected():
    exposed = pd.DataFrame({"exposed": np.arange(600) < 50})
    ill = ms.Labels((np.arange(600) >= 50) & (np.arange(600) % 22 == 0))
    assert 0.05 < ms.predictor_tests(exposed, ill).table()["pvalue"].item() < 0.3  # Fisher's: 0.25


def test_a_factors_levels_keep_walds_intervals_whatever_its_joint_test_says():
    level = np.arange(600) % 12
    ill = np.arange(600) // 12 < np.where(level == 5, 26, 15)
    fit = ms.fit(pd.DataFrame({"site": np.array(list("abcdefghijkl"))[level]}), ms.Labels(ill))
    assert fit.predictor_tests().table()["pvalue"]["site"] > 0.05
    row = fit.effects().table().set_index("comparison").loc["f against a"]
    error = np.sqrt(1 / 26 + 1 / 24 + 1 / 15 + 1 / 35)  # Woolf's
    assert row["lower"] == pytest.approx(26 / 24 * 35 / 15 * np.exp(-1.959964 * error))
    assert row["lower"] > 1


@pytest.mark.parametrize("Y", [LABELS, SURVIVAL])
def test_a_summary_has_the_ratio_that_it_would_have_as_a_predictor(Y, tmp_path):
    curves = curves_with_one_telling_time()
    analysis = ms.analyze(ms.Predictors(X, curve=curves), Y, skip=["prediction", "figures"])
    page = analysis.save(tmp_path).read_text("utf-8")
    row = pd.read_csv(tmp_path / "summary_effects.csv", index_col="summary").loc["Peak"]
    peaks = curves.values.max(axis=1)
    plain = ms.fit(X.assign(peak=peaks / peaks.std()), Y).effects().table().loc["peak"]
    assert_allclose([row["ratio"], row["se"]], [plain["ratio"], plain["se"]], 1e-5)
    assert row["comparison"] == f"1 SD ({peaks.std():.3g})"
    assert "curve: Peak" in page
    assert f"<td>120</td><td>{120 - EVENT.sum()}</td><td>{EVENT.sum()}</td>" in page

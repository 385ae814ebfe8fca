"""Groups, dates and effects that turn: on simulated studies, and on public data."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from benchmarks import ordinary_studies as ordinary
from benchmarks import random_studies


def read(folder, *names):
    return (pd.read_csv(folder / f"{name}.csv", index_col=0) for name in names)


def test_a_slice_of_the_random_studies():
    rows = pd.DataFrame(map(random_studies.measured, range(900_000, 900_020)))
    assert rows["false finding"].sum() <= 4
    assert rows["found"].sum() >= 0.7 * rows["found by the right test"].sum()
    assert not rows["contradictions"].any()


@pytest.mark.parametrize(
    "name",
    ["formula_with_a_confounder", "weekdays", "yearly_cycles", "dropout", "slopes_of_mean_zero"],
)
def test_an_idle_predictor_is_seldom_found(name, rng):
    studies = (getattr(ordinary, name)(rng) for _ in range(15))
    tests = (ms.predictor_tests(X, Y, n_permutations=99, **keywords) for X, Y, keywords in studies)
    assert sum(each.pvalues[0] <= 0.05 for each in tests) <= 3


@pytest.mark.parametrize(
    "name", ["replicated_settings", "rare_exposure", "strong_covariates", "square_with_a_proxy"]
)
def test_a_real_effect_is_found(name, rng):
    studies = (getattr(ordinary, name)(rng) for _ in range(5))
    tests = (ms.predictor_tests(X, Y, confounders=X.columns[1:]) for X, Y, _ in studies)
    assert sum(each.pvalues[0] <= 0.05 for each in tests) >= 4


def test_scatter_is_no_change_of_the_mean(rng):
    X, Y, _ = ordinary.spread_alone(rng)
    row = ms.predictor_tests(X, Y).table().loc["x"]
    assert row["spread_pvalue"] < 0.05 < row["pvalue"]


def test_effects_within_and_between_persons_are_two_rows(rng):
    person = np.arange(400) // 5
    X = pd.DataFrame({"salt": rng.normal(size=80)[person] + rng.normal(size=400)})
    usual = X.groupby(person)["salt"].transform("mean")
    y = (X["salt"] - usual) - 2 * usual + rng.normal(size=80)[person] + rng.normal(size=400)
    fit = ms.fit(X, y, groups=person)
    for name, slope in {"salt": 1, "between(salt)": -2}.items():
        effect = fit.part_effects(name, values=(0, 1))
        assert effect.lower.item() < slope < effect.upper.item() < effect.lower.item() + 0.8
    assert fit.effects().table()["within"].tolist() == pytest.approx([0.5, 0], abs=0.08)


def test_a_treatment_of_whole_sites_is_judged_between_them(rng):
    X = pd.DataFrame({"site": np.arange(240) // 20, "person": np.arange(240) // 4 % 5})
    X = X.assign(arm=X["site"] % 2, age=rng.normal(size=60)[np.arange(240) // 4])
    fit = ms.fit(X, rng.normal(size=240), "arm + age + (1 | site/person)")
    assert fit.predictor_tests().method.endswith(
        "of site and permutations of the levels of site:person"
    )


def test_the_report_names_an_interaction_that_no_one_wrote(rng):
    X, Y, keywords = ordinary.treatment_by_time(rng, people=80)
    analysis = ms.analyze(X, Y, method="sa-ols", dims=1, skip=["prediction"], **keywords)
    assert "The effect of x depends on visit." in analysis.text()
    assert analysis.part_effects["x:visit"].found.any()


def test_an_effect_that_turns_back_is_shown_at_its_turn(rng):
    x = rng.uniform(-2, 2, (300, 1))
    result = ms.part_effects(x, ms.Curves(x**2 * [0, 1] + 0.5 * rng.normal(size=(300, 2))), 0)
    assert abs(result.compared[1]) < 0.5
    assert result.found.tolist() == [[False, True], [False, False]]


def test_a_fit_can_be_pickled(rng):
    X, Y, keywords = ordinary.dropout(rng)
    fit = ms.fit(X, Y, "poly(x, 2)", **keywords)
    assert repr(fit) == repr(pickle.loads(pickle.dumps(fit)))


def test_time_keeps_its_share_beside_an_idle_diet_of_whole_cages():
    X, Y = read(Path(__file__).parents[1] / "io" / "cases" / "cage-share", "x", "y")
    row = ms.effects(X, Y, formula="time + diet + (1 | cage)").table().loc["time"]
    assert row["pvalue"] < 0.05
    assert row["share"] == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_demo_has_one_answer_on_rain(seed):
    fit = ms.fit(*ms.datasets.flights(), random_state=seed)
    assert fit.predictor_tests().table()["adjusted"]["precipitation"] <= 0.05
    assert fit.part_effects("precipitation").table()["lower"][0.9] > 10


@pytest.mark.parametrize("seed", [0, 1])
def test_the_evoked_potentials(data_dir, seed):
    X, signal = read(data_dir / "attention_erp", "design", "signal")
    fit = ms.fit(X, ms.Curves(signal), "visibility * direction + (1 | id)", random_state=seed)
    row = fit.effects().table().loc["visibility"]
    assert [row["share"], row["within"]] == pytest.approx([0.04, 0.29], abs=0.01)
    assert 0.2 < fit.part_effects("visibility:direction").adjusted.min() < 0.5


@pytest.mark.parametrize("dated", [False, True])
def test_twelve_ditches_are_permuted_whole(data_dir, dated):
    X, counts = read(data_dir / "pyrifos_ditches", "samples", "abundances")
    fit = ms.fit(
        X, ms.Compositions(counts), "dose * week + (1 | ditch)", dates=X["week"] if dated else None
    )
    assert (fit.predictor_tests().pvalues <= 0.05).all()
    assert fit.part_effects("dose").found.any()

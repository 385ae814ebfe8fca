"""Quick versions of benchmarks.conclusions. Each bound lies between a right and a wrong rate."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f

import metricsdr as ms
from benchmarks import studies


def rejections(study, rng, count, name="x1", **changed):
    found = 0
    for _ in range(count):
        X, Y, _, keywords = study(rng)
        others = X.columns.drop(name)
        tests = ms.predictor_tests(
            X, Y, confounders=others, n_permutations=99, **keywords | changed
        )
        found += tests.pvalues[0] <= 0.05
    return found


def test_neighbouring_days_are_no_finding(rng):
    def study(rng):
        return studies.consecutive_days(rng, correlation=0.95, n=150)

    assert rejections(study, rng, 40) <= 6
    assert rejections(study, rng, 20, dates=False) >= 6


def test_neighbouring_places_are_no_finding(rng):
    study = studies.STUDIES["smooth fields"]
    assert rejections(study, rng, 20) <= 3
    assert rejections(study, rng, 20, coordinates=None) >= 6


@pytest.mark.parametrize("name", ["skewed predictor", "shared threshold"])
def test_logarithms_and_steps_are_held_fixed(name, rng):
    assert rejections(studies.STUDIES[name], rng, 12) <= 2
    assert rejections(studies.STUDIES[name], rng, 3, linear=True) == 3


def test_the_size_of_a_sample_is_no_finding(rng):
    assert rejections(studies.unequal_sample_sizes, rng, 10, "x0") <= 2
    assert "subsampled" in ms.association_test(*studies.unequal_depths(rng)[:2]).notes[0]


def test_looking_for_curves_costs_a_trend_little(rng):
    """Without the handicaps, these p-values would be three times the F test's."""
    ratios = []
    for _ in range(40):
        X, noise = rng.normal(size=(100, 3)), rng.normal(size=100)
        Q = np.linalg.qr(np.c_[np.ones(100), X]).Q
        noise -= Q @ (Q.T @ noise)
        y = noise + Q[:, -1] * np.sqrt(f.isf(0.04, 1, 96) * noise @ noise / 96)
        ratios.append(ms.predictor_tests(X, y, confounders=[0, 1]).pvalues[0] / 0.04)
    assert 0.8 < np.median(ratios) < 1.5


def test_a_within_person_effect_is_not_lost_among_the_people(rng):
    """Without the whitening, the people's own levels would be most of the noise."""
    person = np.arange(120) // 4
    x = rng.normal(size=120) + rng.normal(size=30)[person]
    y = 0.5 * x + 4 * rng.normal(size=30)[person] + rng.normal(size=120)
    assert ms.predictor_tests(x[:, None], y, groups=person).pvalues[0] < 0.01


def test_linear_tests_are_the_classical_f_tests(rng):
    X = pd.DataFrame({"x": rng.normal(size=50), "site": rng.choice(list("abc"), 50)})
    y = 0.3 * X.x + rng.normal(size=50)
    tests = ms.predictor_tests(X, y, linear=True, n_permutations=4999)

    def unexplained(columns):
        design = np.c_[np.ones(50), pd.get_dummies(X[columns], drop_first=True, dtype=float)]
        return np.linalg.lstsq(design, y)[1][0]

    full, freedom = unexplained(["x", "site"]), np.array([1, 2])
    F = (np.array([unexplained(["site"]), unexplained(["x"])]) - full) / freedom / (full / 46)
    assert_allclose(tests.statistics, F)
    assert_allclose(tests.pvalues, f.sf(F, freedom, 46), rtol=0.2, atol=0.005)  # they are robust


def test_linear_tests_are_vegans_on_the_dunes(data_dir):
    X, counts = (
        pd.read_csv(data_dir / "dune_meadows" / f"{n}.csv", index_col=0)
        for n in ("sites", "species")
    )
    data = X[["A1", "Management"]], ms.Compositions(counts, metric="bray-curtis")
    shares = np.array([0.102562498010, 0.283774065442 / 3])
    assert_allclose(
        ms.predictor_tests(*data, linear=True).statistics, shares / (0.554092250013 / 15)
    )
    assert (ms.predictor_tests(*data, linear=True).pvalues < [0.05, 0.02]).all()


def test_rows_that_resemble_their_neighbours_get_a_caution(rng):
    X, Y, *_ = studies.consecutive_days(rng)
    assert ms.association_test(X, Y).caution is None
    assert repr(ms.predictor_tests(X, Y, dates=False)).startswith("Each row resembles")


def test_a_file_sorted_by_a_predictor_gets_none(rng):
    x = np.sort(rng.normal(size=300))
    assert ms.association_test(x[:, None], x**2 + rng.normal(size=300)).caution is None


@pytest.mark.filterwarnings("ignore:There is no evidence")
@pytest.mark.parametrize("confounders", [None, ["x2"]])
def test_the_estimator_and_the_test_have_one_verdict(confounders, rng):
    estimator = ms.Adjusted(ms.MetricSDR(1), confounders) if confounders else ms.MetricSDR(1)
    verdicts = set()
    for effect in np.linspace(0, 0.7, 8):
        X, Y, *_ = studies.consecutive_days(rng, effect, n=100)
        verdicts.add(verdict := estimator.fit(X, Y).associated_)
        assert verdict == (ms.association_test(X, Y, confounders=confounders).pvalue <= 0.05)
    assert verdicts == {True, False}


def test_neighbours_widen_the_intervals_by_their_design_effect(rng):
    X, Y, *_ = studies.consecutive_days(rng, effect=1)
    dated, plain = (ms.bootstrap(ms.SurrogateOLS(), X, Y, dates=dates) for dates in (None, False))
    ratios = ((dated.upper - dated.lower) / (plain.upper - plain.lower))[0, 1:]
    assert ratios.mean() == pytest.approx(np.sqrt(1.49 / 0.51), rel=0.25)


def test_no_interval_passes_what_a_loading_can_be(rng):
    X = pd.DataFrame(rng.normal(size=(24, 3))).add_prefix("x").assign(rare=np.arange(24) < 2)
    table = ms.bootstrap(ms.SurrogateOLS(), X, X.x0 + rng.normal(size=24)).table(standardised=True)
    largest = np.sqrt(np.linalg.inv(X.corr()).diagonal())
    assert (table[["lower", "upper"]].abs().max(axis=1) <= largest + 1e-9).all()


def test_few_resamples_cannot_give_a_high_level(rng):
    with pytest.raises(ms.InputError, match="n_resamples=999"):
        ms.bootstrap(
            ms.SurrogateOLS(), *studies.plain_numbers(rng)[:2], level=0.999, n_resamples=20
        )


@pytest.mark.parametrize("scale", [lambda X: np.abs(X[:, 0]), lambda X: X[:, 0] * X[:, 1]])
def test_a_bent_effect_on_the_spread_alone_is_found_there(scale, rng):
    X = rng.normal(size=(200, 3))
    tests = ms.predictor_tests(X, np.exp(scale(X) / 2)[:, None] * rng.normal(size=(200, 10)))
    assert tests.spread_pvalues[0] < 0.01 < tests.pvalues[0]


@pytest.mark.parametrize("name", ["skewed predictor", "shared threshold"])
def test_a_stand_in_for_a_sharp_bend_gets_no_sure_loading(name, rng):
    for _ in range(2):
        X, Y, *_ = studies.STUDIES[name](rng)
        table = ms.bootstrap(ms.MetricSDR(1), X, Y).table(standardised=True)
        assert table["lower"][1] <= 0 <= table["upper"][1]
        assert table["upper"][0] >= 0.999


@pytest.mark.parametrize("keyword", ["groups", "dates"])
def test_predictors_of_the_person_or_day_admit_no_needless_terms(keyword, rng):
    """Counted row by row, chance terms would look clear, and use up the 30 real values."""
    level = np.arange(240) // 8
    X = rng.normal(size=(30, 3))[level]
    y = X[:, 0] + rng.normal(0, 0.7, 30)[level] + rng.normal(0, 0.3, 240)
    assert ms.predictor_tests(X, y, **{keyword: level}).pvalues[0] < 0.01


def test_a_predictor_in_tiny_units_is_tested_and_held_fixed(rng):
    X, Y, *_ = studies.plain_numbers(rng)
    assert_allclose(
        ms.predictor_tests(X * 1e-10, Y).statistics, ms.predictor_tests(X, Y).statistics
    )

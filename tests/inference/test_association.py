from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.data.study import Study
from metricsdr.model.outcome import Outcome

VALUES = np.array([0.1, 0.2, 0.3, 1.1, 1.2, 1.3])
ARM = np.repeat([0.0, 1.0], 3)


@pytest.mark.parametrize(("x", "y"), [(ARM, VALUES), (VALUES, ARM)])
def test_every_permutation_is_made_and_ties_count(x, y):
    result = ms.association_test(x[:, None], y)
    assert result.pvalue == pytest.approx(0.1)
    assert "all 720 permutations" in repr(result)


def test_the_test_is_exact_over_all_arrangements(rng):
    X, y = rng.normal(size=(4, 2)), rng.normal(size=4)
    pvalues = [ms.association_test(X, y[list(rows)]).pvalue for rows in permutations(range(4))]
    ranks = np.sum(np.less_equal.outer(pvalues, pvalues), axis=0)  # ties count
    assert pvalues == pytest.approx(ranks / 24)
    assert min(pvalues) == pytest.approx(1 / 24)


@pytest.mark.parametrize(
    ("link", "mean"),
    [
        ("trend", lambda X: X[:, 0]),
        ("curve", lambda X: X[:, 0] ** 2),
        ("curve", lambda X: 2 * np.cos(4 * X[:, 0])),
        ("interaction", lambda X: X[:, 0] * X[:, 1]),
    ],
)
def test_each_kind_of_link_is_found_and_named(link, mean, rng):
    X = rng.normal(size=(300, 5))
    result = ms.association_test(X, mean(X) + rng.normal(0, 0.5, 300), n_permutations=199)
    assert result.pvalue == 1 / 200
    assert result.table()["statistic"].idxmax() == link


def test_a_link_through_the_spread_alone(rng):
    X = rng.normal(size=(200, 3))
    assert ms.association_test(X, np.exp(X[:, 0]) * rng.normal(size=200)).pvalue < 0.01


def test_groups_of_unequal_size_keep_the_level(rng):
    rejected = np.zeros(2)
    for _ in range(40):
        person = np.repeat(np.arange(25), rng.integers(1, 7, 25))
        X, y = rng.normal(size=(25, 3))[person], rng.normal(size=25)[person]
        y += rng.normal(0, 0.01, len(y))  # exact copies would be refused
        for k, groups in enumerate([None, person]):
            rejected[k] += (
                ms.association_test(X, y, groups=groups, n_permutations=39).pvalue <= 0.05
            )
    assert rejected[0] > 30
    assert rejected[1] <= 5


def test_few_groups_give_no_small_pvalue(rng):
    person = np.repeat(np.arange(4), 10)
    x = 1.0 * person
    result = ms.association_test(x[:, None], x, groups=person)
    assert result.method == "999 permutations of the levels of group"
    assert result.pvalue >= result.least_pvalue > 0.06  # 2 of the 24 orders


def test_a_confounder_explains_the_link_away(rng):
    age = rng.normal(size=200)
    X = pd.DataFrame({"age": age, "dose": age**2 + rng.normal(0, 0.5, 200)})
    y = age**2 + rng.normal(0, 0.5, 200)
    assert ms.association_test(X[["dose"]], y).pvalue < 0.001
    assert ms.association_test(X, y, confounders="age").pvalue > 0.05
    assert ms.association_test(X, y + X["dose"], confounders="age").pvalue < 0.001


def test_more_predictors_than_subjects(rng):
    shared = rng.normal(size=30)
    X = shared[:, None] + rng.normal(size=(30, 100))
    assert ms.association_test(X, shared).pvalue < 0.001
    assert ms.association_test(X, rng.normal(size=30)).pvalue > 0.05


def test_landmarks_change_little(rng):
    X = rng.normal(size=(300, 3))
    study = Study.of(X, ms.Distributions(X[:, :1] + rng.normal(size=(300, 20))))
    exact, approximate = (Outcome(study, False, most).coordinates[:, 0] for most in (300, 100))
    assert abs(np.corrcoef(exact, approximate)[0, 1]) > 0.999
    assert not ms.association_test(X, study.Y).notes
    many = ms.Distributions(rng.normal(size=(600, 5)))
    assert "500 landmark" in ms.association_test(np.r_[X, X + 1], many).notes[0]


def test_texas(data_dir):
    X = pd.read_csv(data_dir / "texas_covid" / "counties.csv", index_col=0).iloc[:, 2:10]
    rates = pd.read_csv(data_dir / "texas_covid" / "rates_7day_per100k.csv", index_col=0)
    assert ms.association_test(*ms.align(X, ms.Distributions(rates))).pvalue < 0.001

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.data.study import Study
from metricsdr.inference.selection import are_many


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(120, 200))).add_prefix("x")


def test_the_choice_never_sees_the_responses_that_are_tested(rng, X):
    y = X["x3"] + X["x7"] ** 2 + rng.normal(size=120) / 2
    half = ms.split_selection(X, y)
    assert {"x3", "x7"} <= set(half.chosen)
    assert half.X.shape == (60, len(half.chosen))
    y[half.X.index] = 5 * X.loc[half.X.index, "x9"]
    assert ms.split_selection(X, y).chosen == half.chosen


def test_row_order_changes_nothing(rng, X):
    y, order = X["x3"] + rng.normal(size=120), rng.permutation(120)
    first, second = ms.split_selection(X, y), ms.split_selection(X.iloc[order], y.iloc[order])
    pd.testing.assert_frame_equal(first.X, second.X.sort_index())


def test_the_halves_share_no_person_or_period_and_keep_the_confounders(rng, X):
    y, person = rng.normal(size=120), np.arange(120) // 4
    half = ms.split_selection(X, y, groups=person, confounders="x0")
    assert set(np.bincount(person[half.X.index])) == {0, 4}
    names = ms.predictor_tests(half.X, half.Y, **half.keywords).names
    assert tuple(name for name in names if not name.startswith("between")) == half.chosen
    assert list(half.X) == ["x0", *half.chosen]
    days = ms.split_selection(X, y, dates=np.arange(120)).keywords["dates"]
    assert np.ptp(days) == len(days) - 1


def test_tests_after_selection_hold_their_level(rng, X):
    halves = [ms.split_selection(X, rng.normal(size=120)) for _ in range(12)]
    pvalues = [ms.association_test(half.X, half.Y, n_permutations=99).pvalue for half in halves]
    assert np.median(pvalues) > 0.2


def test_a_choice_that_the_other_half_cannot_test_is_reported(rng, X):
    tested = ms.split_selection(X, rng.normal(size=120), dates=np.arange(120)).X.index
    X["x1"] = X["x1"].mask(X.index.isin(tested), 0)
    half = ms.split_selection(X, 3 * X["x1"] + rng.normal(size=120), dates=np.arange(120))
    assert "x1" not in half.chosen
    assert half.notes[1].endswith("in that half: x1.")


def test_too_few_subjects_are_refused(X):
    with pytest.raises(ms.InputError, match="parts of 7 and 8"):
        ms.split_selection(X[:15], np.arange(15.0))


@pytest.mark.parametrize(
    ("n", "p", "many"), [(136, 310, True), (100, 21, True), (60, 20, False), (500, 90, False)]
)
def test_the_rule_for_many(rng, n, p, many):
    assert are_many(Study.of(rng.normal(size=(n, p)), rng.normal(size=n))) == many

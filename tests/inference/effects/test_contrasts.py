import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms

LEVELS = np.repeat(["a", "b", "c"], [8, 16, 24])
X = pd.DataFrame({"site": LEVELS})


def test_distances_between_centres_come_from_the_squared_distances(rng):
    Y = ms.Compositions(
        rng.gamma(1, size=(48, 9)) + 3 * np.eye(9)[np.arange(48) // 8], metric="bray-curtis"
    )
    squares, table = Y.distances() ** 2, ms.contrasts(X, Y, "site").table()
    for (first, second), distance in table["distance"].items():
        step = [(level == LEVELS) / (level == LEVELS).sum() for level in (first, second)]
        assert distance**2 == pytest.approx(
            -(step[0] - step[1]) @ squares @ (step[0] - step[1]) / 2
        )


def test_a_shift_is_one_of_location_alone(rng):
    Y = rng.normal(size=(48, 10)) + (LEVELS == "c")[:, None]
    table = ms.contrasts(X, Y, "site").table()
    assert (table["adjusted"] < 0.05).tolist() == [False, True, True]
    assert (table["dispersion_adjusted"] > 0.05).all()


@pytest.mark.parametrize("axes", [5, 200])
def test_a_small_scattered_level_does_not_pass_for_a_shifted_one(rng, axes):
    sizes = np.where(LEVELS == "a", 3, 1)[:, None]
    pairs = pd.DataFrame(
        ms.contrasts(X, sizes * rng.normal(size=(48, axes)), "site").table().loc["a", "c"]
        for _ in range(40)
    )
    assert (pairs["pvalue"] <= 0.05).sum() <= 5
    assert (pairs["dispersion_pvalue"] <= 0.05).mean() > 0.9
    assert_allclose(pairs["dispersion_ratio"].mean(), 1 / 3, rtol=0.1)


def test_other_predictors_are_held_fixed(rng):
    depth = 2.0 * (LEVELS == "c") + rng.normal(size=48)
    Y = depth[:, None] + 0.3 * rng.normal(size=(48, 4))
    assert ms.contrasts(X, Y, "site").adjusted.min() < 0.05
    assert ms.contrasts(X.assign(depth=depth), Y, "site").adjusted.min() > 0.05


def test_a_level_of_one_subject_shows_nothing(rng):
    result = ms.contrasts(pd.DataFrame({"dose": [5] + [0, 1] * 10}), rng.normal(size=(21, 3)), 0)
    table = result.table().xs("5", level="second")
    assert (table["pvalue"] > 0.05).all()
    assert (table["dispersion_pvalue"] == 1).all()
    assert "dose 5" in result.notes[0]


def test_a_measurement_is_no_factor(rng):
    with pytest.raises(ms.InputError, match="not a factor"):
        ms.contrasts(rng.normal(size=(30, 1)), rng.normal(size=30), 0)


def test_dispersions_hold_the_other_predictors_fixed_as_their_test_does():
    rng = np.random.default_rng(0)
    old = np.arange(600) < 300
    X = pd.DataFrame(
        {"old": old * 1.0, "arm": np.where(rng.random(600) < 0.2 + 0.6 * old, "b", "a")}
    )
    Y = rng.normal(size=(600, 8)) * (1 + 2 * old[:, None])
    ratios = [
        ms.contrasts(x, Y, "arm").table()["dispersion_ratio"].iloc[0] for x in (X, X[["arm"]])
    ]
    assert ratios[0] == pytest.approx(1, abs=0.08)
    assert ratios[1] > 1.6

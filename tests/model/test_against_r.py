"""R 4.2's numbers for the simulated tests/reference/grouped.csv."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms

DATA = pd.read_csv(Path(__file__).parents[1] / "reference" / "grouped.csv")
X, Y = DATA.drop(columns="y"), DATA["y"]
# Of x and arm: lmer(y ~ ..., d)'s estimates and errors, and clubSandwich::vcovCR(type = "CR2").
LME4 = {
    "x + arm + (1 | id)": ([0.517124, 0.579250], [0.10000, 0.38926], [0.12920, 0.38462]),
    "x + arm + (1 | site/person)": ([0.517552, 0.580623], [0.09999, 0.38903], [0.11820, 0.49694]),
    "x + arm + (1 | id) + (1 | item)": ([0.433180, 0.555269], [0.08793, 0.37404], [np.nan, np.nan]),
    "x + arm + (x | id)": ([0.454297, 0.703842], [0.13039, 0.36859], [0.13046, 0.35961]),
    "x + arm + (x || id)": ([0.465277, 0.575567], [0.13317, 0.37551], [0.13190, 0.36582]),
    "x + arm + (x | id) + (1 | site) + (1 | item)": (
        [0.388640, 0.774370],
        [0.11198, 0.35408],
        [np.nan, np.nan],
    ),
}
# summary(lm(y ~ ..., d))$r.squared
LM = {
    "ns(x, 3)": 0.0879931771,
    "bs(x, 5)": 0.0968299889,
    "poly(x, 3) * arm": 0.1444078100,
    "arm / x": 0.1161550540,
    "(x + arm + item)^3": 0.1316627240,
    "factor(item) + x %in% arm": 0.2810071923,
}


@pytest.mark.parametrize("formula", LME4)
def test_estimates_are_lme4s_and_errors_a_sandwichs(formula):
    fit, (estimates, errors, sandwich) = ms.fit(X, Y, formula, linear=True), LME4[formula]
    effects = [fit.part_effects(name) for name in ("x", "arm")]
    assert_allclose([each.effect.item() for each in effects], estimates, atol=1e-4)
    ours = np.array([each.se.item() for each in effects])
    if formula.endswith("id)"):
        assert_allclose(ours, sandwich, rtol=0.005)
    assert ours[1] == pytest.approx(errors[1], rel=0.03)
    if "(x |" in formula:  # without it, lme4's error ignores the slopes that these data have
        assert ours[0] == pytest.approx(errors[0], rel=0.05)


@pytest.mark.parametrize("formula", LM)
def test_formulas_span_what_they_do_in_r(formula):
    assert ms.effects(X, Y, formula=formula, linear=True).r2 == pytest.approx(LM[formula])


def test_a_keyword_and_a_formula_say_the_same_of_groups():
    written = ms.fit(X, Y, "x + arm + (1 | id) + (1 | item)")
    given = ms.fit(X[["x", "arm"]], Y, "x + arm", groups=X[["id", "item"]])
    pd.testing.assert_frame_equal(written.effects().table(), given.effects().table())

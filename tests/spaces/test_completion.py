from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import metricsdr as ms
from metricsdr.spaces.mixed_model import GLS, Precisions

WEEKS = np.array([0.0, 1, 2, 4, 8])


def trial():
    """Simulated: 120 people, who leave sooner after a high value, and more so in one arm."""
    rng = np.random.RandomState(1)  # a stream that NumPy never changes
    X = pd.DataFrame({"arm": np.arange(120) % 2, "age": rng.normal(50, 10, 120)})
    values = rng.normal(size=(120, 5)).cumsum(axis=1) + rng.normal(size=(120, 1))
    leaves = rng.uniform(size=(120, 4)) < (0.1 + 0.1 * X[["arm"]].to_numpy()) * (
        1 + np.tanh(values[:, :4])
    )
    values += np.outer(X["arm"], WEEKS / 4) + np.outer(X["age"] / 20, np.ones(5)) + np.sqrt(WEEKS)
    values[:, 1:][leaves.cumsum(axis=1) > 0] = np.nan
    return X, ms.Curves(values, times=WEEKS, drop_missing=True)


# gls(y ~ 0 + f + f:arm + f:age, corSymm(form = ~ visit | id), weights = varIdent(form = ~ 1 | f))
GLS_EFFECTS = [-0.10563, 0.19955, 0.56583, 0.84280, 2.03037]
GLS_ERRORS = [0.25690, 0.35622, 0.42166, 0.48081, 0.48885]


def own_times(rng, n=60):
    times = [np.sort(rng.uniform(0, 1, rng.integers(1, 9))) for _ in range(n)]
    values = [
        np.sin(4 * t) + rng.normal() + rng.normal() * t + rng.normal(0, 0.2, len(t)) for t in times
    ]
    return ms.Curves(values, times=times)


def gappy(rng, n=40):
    """Dense and on one grid, with a mean that no few splines follow."""
    values = np.sin(np.arange(50) * 2) + rng.normal(size=(n, 1)) + rng.normal(0, 0.2, (n, 50))
    for row in values[::2]:
        row[(start := rng.integers(30)) : start + 20] = np.nan
    return ms.Curves(values, drop_missing=True)


def least_squares(columns, values):
    """The first column's row weights, and the residuals."""
    design = np.column_stack([columns, np.ones(len(columns))])
    inverse = np.linalg.pinv(design)
    return inverse[0], values - design @ (inverse @ values)


def test_least_squares_on_completed_curves_is_nlmes_gls():
    X, Y = trial()
    completion = Y.completed(X.to_numpy())
    weights, residuals = least_squares(X, completion.values)
    assert "unstructured" in Y.notes[-1]
    assert_allclose(weights @ completion.values, GLS_EFFECTS, atol=0.005)
    influences = weights[:, None] * residuals + completion.carried(weights)
    assert_allclose(np.linalg.norm(influences, axis=0), GLS_ERRORS, rtol=0.03)
    assert np.linalg.norm(weights * residuals[:, -1]) < 0.9 * GLS_ERRORS[-1]


@pytest.mark.parametrize("make", [own_times, gappy, lambda rng: trial()[1]])
def test_an_influence_is_the_change_that_a_subject_makes(rng, make):
    """Against the derivative, at a fixed covariance, in the scale of the subject's residuals."""
    Y = make(rng)
    columns = np.column_stack([np.arange(len(Y)) % 2, rng.normal(size=len(Y))])
    before = Y.completed(columns)
    weights, residuals = least_squares(columns, before.values)
    influences = weights[:, None] * residuals + before.carried(weights)
    changes, basis = [], before.basis
    for row in range(8):
        observed = Y.observations()
        times, values = observed[row]
        mean = np.interp(times, Y.times, before.values[row] - residuals[row])
        observed[row] = times, values + 1e-3 * (values - mean)
        fit = GLS(Precisions(basis.products(observed), before.variances), before.fit.design)
        after = replace(before, fit=fit, known=basis.known(observed))
        changes.append(weights @ (after.values - before.values) / 1e-3)
    naive = weights[:8, None] * residuals[:8]
    assert np.linalg.norm(changes - influences[:8]) < 0.4 * np.linalg.norm(changes - naive)


def test_what_was_observed_on_a_shared_grid_is_kept(rng):
    for Y in (gappy(rng), trial()[1]):
        for completed, (times, values) in zip(Y.values, Y.observations(), strict=True):
            assert_array_equal(completed[np.isin(Y.times, times)], values)


def test_gaps_get_the_detail_of_the_mean(rng):
    Y = gappy(rng)
    assert (Y.values - np.sin(np.arange(50) * 2)).std(axis=1).max() < 0.3


def test_dense_curves_on_their_own_times_keep_their_detail(rng):
    times = [np.arange(400) + rng.uniform() for _ in range(10)]
    Y = ms.Curves([k * np.sin(t / 4) for k, t in enumerate(times)], times=times)
    assert_allclose(Y.values[:, 1:-1], np.outer(range(10), np.sin(Y.times[1:-1] / 4)), atol=0.1)


def test_one_visit_is_enough_and_nothing_is_carried_forward(rng):
    levels = rng.normal(size=50)
    times = [np.sort(rng.uniform(0, 1, 1 if row < 10 else 6)) for row in range(50)]
    values = [a + 9 * t + rng.normal(0, 0.05, len(t)) for a, t in zip(levels, times, strict=True)]
    Y = ms.Curves(values, times=times)
    assert_allclose(Y.values, levels[:, None] + 9 * Y.times, atol=0.25)


def test_a_contrast_is_supported_where_each_level_has_data(rng):
    arm = np.arange(40) % 2
    weights = least_squares(arm, arm)[0]
    visits = [[0, 1, 3] if treated else [0, 2, 3] for treated in arm]
    Y = ms.Curves(rng.normal(size=(40, 3)), times=visits)
    assert list(Y.completed(arm[:, None]).supported(weights)) == [True, False, False, True]
    times = np.sort(rng.uniform(size=(40, 4)), axis=1) / (1 + arm[:, None])
    Y = ms.Curves(rng.normal(size=(40, 4)), times=times)
    both = (Y.times >= times[::2].min()) & (Y.times >= times[1::2].min())
    completion = Y.completed(arm[:, None])
    assert_array_equal(completion.supported(weights), both & (Y.times <= times[1::2].max()))
    assert completion.supported((1 - arm) / 20)[-1]


@pytest.mark.parametrize("make", [own_times, gappy])
def test_order_and_units_do_not_matter(rng, make):
    Y = make(rng)
    order = rng.permutation(len(Y))
    times, values = zip(*Y[order].observations(), strict=True)
    other = ms.Curves([1e6 + y / 100 for y in values], times=[7 * t - 3 for t in times])
    assert_allclose((other.values - 1e6) * 100, Y.values[order], atol=1e-5)


@pytest.mark.parametrize("make", [own_times, gappy])
def test_a_new_curve_is_completed_as_the_known_ones_were(rng, make):
    Y = make(rng)
    row = max(range(0, 10, 2), key=lambda row: len(Y.observations()[row][0]))
    times, values = Y.observations()[row]
    alone = ms.Curves([values], times=times)
    assert_allclose(Y.distances_to(alone)[:, 0], Y.distances()[row], atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_few_constant_or_exact_curves_are_completed(seed):
    rng = np.random.default_rng(seed)
    times = [
        np.sort(rng.choice(9, rng.integers(2, 7), replace=False)) for _ in range(2 + seed // 2)
    ]
    slope = seed % 2
    Y = ms.Curves([5.0 + slope * t for t in times], times=times)
    assert_allclose(Y.values, np.tile(5 + slope * Y.times, (len(Y), 1)), atol=0.05)
    assert np.isfinite(Y.completed(rng.normal(size=(len(Y), 3))).values).all()


# lme(height ~ sex * ns(day, df = 6), random = ~ t + I(t^2) | id), with t = day / 700
BOYS = [49.27, 58.71, 64.52, 68.46, 71.57, 74.42, 77.08, 79.58, 81.97, 84.28, 86.54]


def test_the_boys_of_lima_go_on_growing(data_dir):
    visits, infants = (
        pd.read_csv(data_dir / "infant_growth" / f"{name}.csv") for name in ("visits", "infants")
    )
    Y = ms.Curves.from_long(visits, time="day", value="height")
    boy = (infants.set_index("id")["sex"][Y.ids] == "boy").to_numpy(float)
    completion = Y.completed(boy[:, None])
    heights = np.interp(range(0, 701, 70), Y.times, boy @ completion.values / boy.sum())
    assert_allclose(heights, BOYS, atol=1)
    assert 630 < Y.times[completion.supported(least_squares(boy, boy)[0])].max() <= 641

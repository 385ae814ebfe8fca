import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import metricsdr as ms
from tests.examples import example


def test_a_null_loading_has_the_classical_interval(rng):
    X = rng.normal(size=(400, 3))
    y = X[:, 0] + rng.normal(0, 0.5, 400)
    result = ms.bootstrap(ms.SurrogateOLS(surrogate="response"), X, y, n_resamples=600)
    assert_allclose((result.upper - result.estimate)[0, 1:], 1.96 * 0.5 / 20, rtol=0.2)


def test_signs_are_aligned_where_the_sign_rule_is_on_a_knife_edge(rng):
    X = rng.normal(size=(200, 3))
    X /= X.std(axis=0)
    result = ms.bootstrap(ms.SurrogateOLS(), X, X[:, 0] - X[:, 1], n_resamples=50)
    assert (result.lower * result.upper > 0)[0, :2].all()


def test_rotations_are_aligned_where_two_directions_tie(rng):
    X = rng.normal(size=(200, 4))
    Y = X[:, :2] + rng.normal(0, 0.3, (200, 2))
    result = ms.bootstrap(ms.SurrogateOLS(2), X, Y, n_resamples=50)
    assert (result.upper - result.lower).max() < 0.35


def test_the_dimension_is_held():
    X, Y = example("samples", n=60)
    fit = ms.SurrogateOLS("auto").fit(X, Y)
    result = ms.bootstrap(ms.SurrogateOLS("auto"), X, Y, n_resamples=10)
    assert result.resamples.shape == (10, fit.n_components_, 3)
    assert_allclose(result.estimate, fit.components_)


def test_copies_of_a_person_do_not_narrow_the_intervals():
    X, Y = example("samples")
    person = np.repeat(np.arange(40), 3)
    once = ms.bootstrap(ms.SurrogateOLS(), X, Y, n_resamples=30)
    thrice = ms.bootstrap(ms.SurrogateOLS(), X[person], Y[person], n_resamples=30, groups=person)
    assert_allclose(thrice.lower, once.lower)


def test_a_lower_level_is_narrower():
    X, Y = example("samples")
    wide, narrow = (ms.bootstrap(ms.SurrogateOLS(), X, Y, level=level) for level in (0.95, 0.5))
    assert (wide.lower < narrow.lower).all()


def test_the_table_and_the_plot_follow_the_units():
    X, Y = example("vectors")
    plain, scaled = (
        ms.bootstrap(ms.SurrogateOLS(2), pd.DataFrame(X * unit, columns=list("abc")), Y)
        for unit in (1, [1, 100, 0.01])
    )
    pd.testing.assert_frame_equal(plain.table(standardised=True), scaled.table(standardised=True))
    row = scaled.table().set_index(["predictor", "direction"]).loc["b", 2]
    assert row["upper"] == pytest.approx(plain.upper[1, 1] / 100)
    ax = scaled.plot(Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == list("abc")


def test_metric_sdr_refits_move_as_far_as_new_samples_would(rng):
    """With slight noise and many subjects, least squares on the means gives the true spread."""
    X = rng.standard_normal((2000, 10))
    Y = ms.Distributions(X[:, :1] + X[:, 1:2] + rng.standard_normal((2000, 100)))
    result = ms.bootstrap(ms.MetricSDR(1), X, Y, n_resamples=30)
    spread = result.resamples[:, 0, 2:].std(axis=0, ddof=1).mean()
    assert spread == pytest.approx(0.1 / np.sqrt(2 * 2000), rel=0.15)


def test_metric_sdr_intervals_are_free_of_its_lean_among_near_twins(rng):
    X = rng.standard_normal((100, 4))
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    design = np.column_stack([np.ones(100), X])
    noise = rng.standard_normal(100)
    noise -= design @ np.linalg.lstsq(design, noise)[0]  # least squares gives the twin exactly 0
    result = ms.bootstrap(ms.MetricSDR(1), X, X[:, 0] + noise, n_resamples=40)
    assert result.lower[0, 1] < 0 < 0.2 < result.estimate[0, 1] < result.upper[0, 1]

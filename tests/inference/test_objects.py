"""An object among the predictors keeps what its minor axes and single parts know."""

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms

N = 120


@pytest.fixture
def values(rng):
    """The last time varies least, so no leading axis has it."""
    return rng.normal(size=(N, 30)) * np.linspace(5, 0.2, 30)


def pvalues(table, values, Y, n_axes=None, **options):
    X = ms.Predictors(pd.DataFrame(table), curve=ms.Curves(values), n_axes=n_axes)
    return ms.predictor_tests(X, Y, n_permutations=199, **options).table()["adjusted"]


@pytest.mark.parametrize("rows", [np.arange(N), np.arange(N) // 2], ids=["rows", "people"])
def test_its_least_part_is_found_unless_it_is_cut_to_axes(rng, values, rows):
    table, Y = {"age": rng.normal(size=N)}, rng.normal(size=(N, 2)) + 5 * values[rows, -1:]
    assert pvalues(table, values[rows], Y, groups=rows)["curve"] <= 0.02
    assert pvalues(table, values[rows], Y, 5, groups=rows)["curve"] > 0.05


@pytest.mark.parametrize("confounders", [None, ["curve"]])
@pytest.mark.parametrize("kind", [ms.Vectors, lambda y: ms.Labels(y > 0)])
def test_its_least_part_is_held_fixed(rng, values, confounders, kind):
    pairs = 7 * values[:, -1] + rng.normal(size=(3, 2, N))
    samples = [({"dose": dose}, values, kind(y)) for dose, y in pairs]
    assert np.median([pvalues(*it, confounders=confounders)["dose"] for it in samples]) > 0.05
    assert pvalues(*samples[0], 5, confounders=confounders)["dose"] <= 0.02


def test_its_least_part_puts_it_on_the_shortlist(rng, values):
    X = ms.Predictors(pd.DataFrame(rng.normal(size=(N, 100))), curve=ms.Curves(values))
    half = ms.split_selection(X, 7 * values[:, -1] + rng.normal(size=N))
    assert half.chosen.count("curve") == 1
    assert half.study.coding.axes["curve"].count == 5  # what was chosen stays in the first half


def test_its_least_part_predicts(rng, values):
    model = ms.MetricRegressor("linear").fit(
        ms.Curves(values), 7 * values[:, -1] + rng.normal(size=N)
    )
    assert model.held_out_score_ > 0.5

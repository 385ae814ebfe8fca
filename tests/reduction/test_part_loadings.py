import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms


def test_with_every_axis_they_are_the_columns_own_loadings(rng):
    values = rng.normal(size=(100, 3)) * [1, 2, 3]
    y = values @ [1, 0, -0.5] + rng.normal(size=100)
    model, plain = ms.SurrogateOLS(1).fit(ms.Vectors(values), y), ms.SurrogateOLS(1).fit(values, y)
    ours = ms.part_loadings(model, ms.Vectors.noun, kind="weights").values
    assert_allclose(ours * np.sign(ours[0, 0] * plain.components_[0, 0]), plain.components_)


def test_the_pattern_is_each_parts_slope_on_the_standardised_score(rng):
    X = ms.Predictors(diet=ms.Vectors(values := rng.normal(size=(100, 9)) + 5))
    model = ms.SurrogateOLS(1).fit(X, values[:, 0])
    slopes = np.polyfit(model.transform(X)[:, 0], values, 1)[:1]
    assert_allclose(ms.part_loadings(model, "diet").values, slopes)


def test_a_curves_weights_are_its_coefficient_function(rng):
    times = np.linspace(0, 1, 101)
    waves = np.sin(np.pi * np.outer([1, 2, 3], times))
    values, table = rng.normal(size=(120, 3)) @ waves, pd.DataFrame({"age": rng.normal(size=120)})
    beta = waves[1] - waves[2] / 2
    y = np.tanh(3 * np.trapezoid(values * beta, times)) + table["age"] / 5
    X = ms.Predictors(table, day=ms.Curves(values, times=times))
    found = ms.part_loadings(ms.Adjusted(ms.MetricSDR(1), "age").fit(X, y), "day", kind="weights")
    assert abs(np.corrcoef(found.table()["direction_1"], beta)[0, 1]) > 0.99
    assert_allclose(found.plot().lines[0].get_ydata(), found.values[0])


def test_a_predictor_without_parts_is_refused(rng):
    values = rng.normal(size=(40, 2))
    X = ms.Predictors(values, kin=ms.DistanceMatrix(ms.Vectors(values**2).distances()))
    model = ms.SurrogateOLS().fit(X, values[:, 0])
    with pytest.raises(ms.InputError, match="only distances"):
        ms.part_loadings(model, "kin")
    with pytest.raises(ms.InputError, match=r"'x0' is not an object predictor.* has kin"):
        ms.part_loadings(model, "x0")

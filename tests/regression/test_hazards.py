import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.duration.hazard_regression import PHReg

import metricsdr as ms
from metricsdr.learners import scoring, wide
from metricsdr.learners.targets import Times
from metricsdr.regression.hazards import HazardModel


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(scoring, "_OF_THE_TABLE", ("linear",))
    monkeypatch.setattr(wide, "_TREES", 3)


def sample(rng, n):
    age, hours = rng.normal(size=n), rng.normal(size=(n, 8))
    hazards = np.exp(0.7 * age + 0.7 * hours[:, 3])
    time, end = rng.exponential(1 / hazards), rng.uniform(0, 3, n)
    X = ms.Predictors(pd.DataFrame({"age": age}), day=ms.Curves(hours))
    return X, ms.Survival(np.minimum(time, end), time <= end), hazards


def test_the_partial_likelihood_is_that_of_statsmodels(rng):
    x, times, events = rng.normal(size=(50, 1)), rng.integers(1, 9, 50), rng.random(50) < 0.6
    value, gradient = Times(times, 1.0 * events).likelihood(0.4 * x)
    theirs, slope = PHReg(times, x, events), np.array([0.4])
    assert_allclose([value, np.vdot(x, gradient)], [theirs.loglike(slope), *theirs.score(slope)])


def test_new_subjects_get_their_true_risks_from_a_saved_model(rng, tmp_path):
    (model := HazardModel().fit(*sample(rng, 800)[:2])).save(tmp_path / "model")
    new, _, hazards = sample(rng, 200)
    risks = ms.load(tmp_path / "model").predict_risk(new, [0, 0.3, 1])
    assert_array_equal(risks, model.predict_risk(new, [0, 0.3, 1]))
    assert np.abs(risks + np.expm1(-np.outer(hazards, [0, 0.3, 1]))).mean() < 0.03
    with pytest.raises(ms.InputError, match="known from 0 to"):
        model.predict_risk(new, 5)


def test_the_baseline_tells_only_means_of_five_peoples_times(rng):
    X, Y, _ = sample(rng, 100)
    model, times = HazardModel().fit(X, Y), np.sort(Y.times[Y.events > 0])
    assert_allclose(model.times_, times[len(times) % 5 :].reshape(-1, 5).mean(axis=1))
    rows = np.repeat(np.arange(100), 5)  # five rows of one person are not five people
    assert not np.isin(
        HazardModel().fit(X[rows], Y[rows], rows).times_.round(9), times.round(9)
    ).any()


def test_four_events_are_not_saved(rng, tmp_path):
    X, Y, _ = sample(rng, 60)
    with pytest.raises(ms.InputError, match=r"under 5 subjects have an event \(4\)"):
        HazardModel().fit(X, ms.Survival(Y.times, np.arange(60) < 4)).save(tmp_path / "model")

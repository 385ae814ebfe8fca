"""Nothing in a saved model describes fewer than five subjects."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import metricsdr as ms
from metricsdr.learners import pooling
from metricsdr.learners import terms as t
from metricsdr.learners.base import Training
from metricsdr.learners.choices import BUILT_IN
from metricsdr.learners.inputs import Inputs
from metricsdr.regression import conformal


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(conformal, "_NOISE_LEARNERS", ("linear",))


@pytest.fixture(params=[1, 6], ids=["rows", "people"])
def training(request, rng):
    """Each person's rows are alike, and one person stands out."""
    people = np.arange(180) // request.param
    X = rng.normal(size=(180, 3))[people] + rng.normal(0, 0.05, (180, 3))
    y = np.sin(2 * X[:, :1]) + 5 * (people == X[:, 1].argmax() // request.param)[:, None]
    inputs = Inputs.of(X, people)
    return Training(inputs.apply(X), y - y.mean(), people, inputs, seed=0)


def test_pools_by_hand():
    values, people = np.arange(13.0), np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10])
    assert_allclose(pooling.pooled(values, people), [3, (12 + 9 + 8 + 7 + 6) / 5])
    assert_allclose(pooling.highest(np.c_[values, -values], people), [8.4, -2])


@pytest.mark.parametrize("name", ["random forest", "extra trees"])
def test_every_leaf_has_five_subjects_and_thresholds_are_round(name, training):
    forest = BUILT_IN[name](training)
    marking = replace(forest, leaves=np.eye(len(forest.leaves), dtype=np.float32))
    reached = marking.predict(training.U).T > 0
    assert min(len(set(training.subjects[rows])) for rows in reached) >= 5
    assert len(forest.leaves) > 3 * len(forest.roots)
    assert not (forest.thresholds * 16 % 1).any()


def test_no_centre_is_a_subject(training):
    process = BUILT_IN["Gaussian process"](training)
    assert cdist(process.centres / process.scales, training.U[:, process.columns]).min() > 1e-3


def test_every_curved_term_has_five_subjects(training):
    terms = BUILT_IN["splines"](training).terms
    values = t.evaluate_all(terms, np.ascontiguousarray(training.U.T))
    marked = np.abs(values - np.median(values, axis=1)[:, None]) > 1e-9
    assert min(len(set(training.subjects[rows])) for rows in marked) >= 5


def unpooled(X, y):
    model = ms.MetricRegressor("linear").fit(X, y)
    return np.r_[model.extent_.low + model.extent_.high, model.stack_.inputs.origin]


def test_ranges_tell_only_the_mean_of_the_highest_five(rng):
    x = np.sort(np.exp(rng.normal(size=60))) + 3
    moved = x + np.r_[np.zeros(58), -0.001, 0.001]
    y = rng.normal(size=60)
    assert_allclose(unpooled(x[:, None], y), unpooled(moved[:, None], y), rtol=1e-12)


def test_a_taxon_or_a_shape_that_one_subject_has_is_not_kept(rng):
    X, values = rng.normal(size=(60, 2)), rng.gamma(9, size=(60, 40))
    values[:, 0] *= np.arange(60) == 7
    model = ms.MetricRegressor("linear").fit(X, ms.Compositions(values))
    assert not model.decoder_.centre[0]
    assert_allclose(model.decoder_.axes[:, 0], 0, atol=1e-12)
    values[:, :3] = np.arange(60)[:, None] // 2 == [0, 1, 2]
    centre = ms.MetricRegressor("linear").fit(X, ms.Compositions(values)).decoder_.centre
    assert_allclose(centre[:3], np.sqrt(ms.Compositions(values).shares[:, :3] / 2).mean())

    values = X[:, :1] * rng.normal(size=400) + rng.normal(size=(60, 400))
    values[7] += (shape := 30 * rng.normal(size=400))
    axes = ms.MetricRegressor("linear").fit(X, values).decoder_.axes
    assert np.linalg.norm(np.linalg.qr(axes.T)[0].T @ shape) < 0.3 * np.linalg.norm(shape)


def test_a_bound_that_two_subjects_reach_is_not_kept(rng):
    values = rng.gamma(5, size=(40, 10))
    for count, bound in (2, np.inf), (5, 33.3):
        values[:count, 0] = 33.3
        model = ms.MetricRegressor("linear").fit(rng.normal(size=(40, 2)), ms.Distributions(values))
        assert model.decoder_.bounds == (0, bound)


def test_what_cannot_be_pooled_is_refused(rng, tmp_path):
    X, y, rows = pd.DataFrame({"a": rng.normal(size=40)}), rng.normal(size=40), np.arange(40)
    times = [np.r_[0, 0.5, 1 + (row == 0)] for row in rows]
    for table, Y, groups, message in [
        (X.assign(b=np.where(rows < 3, "rare", "usual")), y, None, r"b, under 5 .* rare \(3\)"),
        (X.assign(b=rows * (rows < 5)), y, None, "b has one value in all but 4"),
        (X.assign(b=rows < 8), y, rows // 4, "all but 2 subjects.*groups_are_sites"),
        (X[:9], y[:9], None, "only 9 rows"),
        (X, 1.0 + (rows < 2), None, "under 5 responses differ"),
        (X, 1.0 * (rows < 2), None, "under 5 responses differ"),
        (X, y, rows // 10, "only 4 subjects"),
        (X, ms.Curves(list(rng.normal(size=(40, 3))), times=times), None, "of the curves' times"),
    ]:
        with pytest.raises(ms.InputError, match=message):
            ms.MetricRegressor("linear").fit(table, Y, groups).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    model = ms.MetricRegressor("linear").fit(X, y, rows // 10)
    model.save(tmp_path / "model", groups_are_sites=True)
    assert_array_equal(ms.load(tmp_path / "model").predict(X), model.predict(X))


def test_a_model_of_version_1_is_not_saved_again(tmp_path):
    with pytest.raises(ms.InputError, match="Fit it afresh"):
        ms.load(Path(__file__).parent / "saved" / "vectors.npz").save(tmp_path / "model")

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

import metricsdr as ms
from metricsdr.data.study import Study
from metricsdr.regression import archive, conformal
from metricsdr.regression.saved import require_savable
from tests.examples import example

FIXTURES = Path(__file__).parent / "saved"
NEW = pd.DataFrame({"dose": [0.4, 2.5], "age": [-1.0, 0.5], "site": ["north", "west"]})


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(conformal, "_NOISE_LEARNERS", ("linear",))


def outcome(model, X):
    region = model.predict_region(X)
    return np.c_[region.centre.values.reshape(len(X), -1), region.radius, region.upper]


@pytest.fixture
def path(tmp_path):
    ms.MetricRegressor("linear").fit(*example("vectors")).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("kind", "metric"),
    [
        *[("vectors", "mahalanobis"), ("histograms", "w1"), ("ragged-curves", "l2")],
        *[("digraphs", "laplacian"), ("covariances", "bures"), ("directions", "geodesic")],
        ("compositions", "aitchison"),
    ],
)
def test_a_loaded_model_predicts_the_same_and_holds_no_ids(kind, metric, tmp_path):
    X, Y = example(kind)
    Y = Y.with_metric(metric).with_ids([f"patient-{i}" for i in range(40)])
    model = ms.MetricRegressor("linear").fit(X, Y)
    model.save(tmp_path / "model.npz")
    loaded = ms.load(tmp_path / "model.npz")
    assert_array_equal(outcome(loaded, X), outcome(model, X))
    assert loaded.score(X, Y) == model.score(X, Y)
    assert loaded.weights_.equals(model.weights_)
    with np.load(tmp_path / "model.npz", allow_pickle=False) as file:
        assert b"patient" not in file["model.json"]
        assert {file[name].dtype.kind for name in file if name != "model.json"} <= {"i", "f"}


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*.npz")), ids=lambda file: file.stem)
def test_files_of_version_1_still_predict_the_same(file):
    expected = json.loads((FIXTURES / "expected.json").read_text())[file.stem]
    assert_allclose(outcome(ms.load(file), NEW), expected, rtol=1e-7, atol=1e-9)


def test_a_classifier_of_version_2_still_predicts_the_same():
    model, objects = ms.load(FIXTURES / "version-2" / "classifier.npz"), example("networks", 2)[1]
    X = ms.Predictors(NEW, brain=objects, gut=example("compositions", 2)[1])
    assert_allclose(model.predict_proba(X)[:, 1], [0.417454399, 0.345529374], rtol=1e-6)


def test_a_new_process_predicts_the_same(path):
    code = "import sys, metricsdr as ms; model = ms.load(sys.argv[1]); "
    code += "print(model.predict([[1, 2, 0]]).values.tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code, path])
    assert json.loads(printed) == ms.load(path).predict([[1, 2, 0]]).values.tolist()


def test_what_cannot_be_saved(tmp_path):
    (X, curves), clouds = example("curves"), example("clouds")[1]
    cases = [
        (LinearRegression(), X, curves, "your own learners"),
        ("linear", X, clouds, "PointClouds cannot be saved"),
        ("linear", curves, X, "objects as predictors"),
    ]
    for learners, predictors, Y, message in cases:
        with pytest.raises(ms.InputError, match=message):
            ms.MetricRegressor(learners).fit(predictors, Y).save(tmp_path / "model")
    with pytest.raises(ms.InputError, match="PointClouds cannot be saved"):
        require_savable(Study.of(X, clouds))
    assert not list(tmp_path.iterdir())


def test_only_a_saved_model_is_replaced(path):
    model, before = ms.load(path), path.read_bytes()
    model.save(path)
    assert path.read_bytes() == before
    path.write_text("id,age\n")
    with pytest.raises(ms.InputError, match="not a saved model"):
        model.save(path)
    assert path.read_text() == "id,age\n"


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as file:
        members = {member: file.read(member) for member in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for member, data in members.items():
            file.writestr(member, change(data) if member == name else data)
    return path


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("model.json", b'"version": 2', b'"version": 3', "newer release"),
        ("model.json", b'"record": "linear"', b'"record": "Popen"', "damaged"),
        ("model.json", b'"array": 1}', b'"array": 0}', "damaged"),
        ("0.npy", b"(3,), }" + b" " * 12, b"(3000000000000,), }", "damaged"),
        ("0.npy", b"<i8", b"|O8", "damaged"),
    ],
)
def test_newer_and_altered_files(path, name, old, new, message):
    with pytest.raises(ms.InputError, match=message):
        ms.load(rewritten(path, name, lambda data: data.replace(old, new)))


def test_a_damaged_file_is_refused_or_predicts_the_same(path, rng):
    data, X = path.read_bytes(), np.eye(3)
    expected, refused = outcome(ms.load(path), X), 0
    for place in rng.integers(len(data), size=60):
        flipped = data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]
        for damaged in data[:place], flipped:
            path.write_bytes(damaged)
            try:
                assert_array_equal(outcome(ms.load(path), X), expected)
            except ms.InputError:
                refused += 1
    assert refused > 80


def test_the_size_limit_and_a_missing_file(path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 100)
    with pytest.raises(ms.InputError, match="limits for a saved model"):
        ms.load(path)
    with pytest.raises(ms.InputError, match="no file"):
        ms.load(path.with_name("other"))

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms
from metricsdr.data.predictors import Coding
from metricsdr.io.predictions import read_new_subjects

PREDICT = "predict model.npz new.csv --id id --out out"


def matrices(values):
    factors = values[:, :9].reshape(-1, 3, 3)
    return factors @ factors.mT + np.eye(3)


RESPONSES = {
    "vectors": ms.Vectors,
    "directions": lambda values: ms.Directions(values / np.linalg.norm(values, axis=1)[:, None]),
    "compositions": ms.Compositions,
    "distributions": ms.Distributions,
    "curves": lambda values: ms.Curves(values, times=202001 + np.arange(12)),
    "dated curves": lambda values: ms.Curves(
        values, times=pd.date_range("2024", periods=12, freq="7h")
    ),
    "networks": lambda values: ms.Networks(matrices(values)),
    "directed networks": lambda values: ms.Networks(values[:, :9].reshape(-1, 3, 3)),
    "covariances": lambda values: ms.Covariances(matrices(values)),
}


@pytest.fixture
def new():
    """New subjects, with the columns in another order and one more. One is far outside."""
    columns = {"site": ["02", "01", "01", "01"], "note": list("wxyz"), "a": [0.5, -1, 40, None]}
    return pd.DataFrame(columns, pd.Index(["=1+1", "007", "far", "gap"], name="id"))


def fitted(study, build):
    X = study[0][["a"]].assign(site=["01", "02"] * 20).reset_index(drop=True)
    return ms.MetricRegressor("linear").fit(X, build(np.exp(study[1].to_numpy() / 6)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("build", RESPONSES.values(), ids=RESPONSES)
def test_predictions_read_back_with_the_options_that_are_printed(run, study, new, build):
    model = fitted(study, build)
    model.save("model.npz")
    new.to_csv("new.csv")
    done = run(PREDICT)
    assert (done.code, done.err) == (0, "")
    assert "Left out: gap (missing a)" in done.out
    region = model.predict_region(new[["a", "site"]][:3])
    options = shlex.split(re.search("which (.*) reads", done.out)[1])
    metric = region.centre.metric.name
    assert run("distances out/predictions.csv --out d.csv --metric", metric, *options).code == 0
    read = ms.read_response("d.csv", "distances")
    assert list(read.ids) == ["=1+1", "007", "far"]
    assert_allclose(read.distances(), region.centre.distances(), rtol=1e-6)
    balls = ms.read_predictors("out/regions.csv", "id")
    assert_allclose(balls["radius"], region.radius)
    assert balls["outside"].tolist() == [0, 0, 1]
    assert_allclose(pd.read_csv("out/upper.csv", index_col=0), region.upper)


def test_predict_refuses_before_it_writes(run, study, new):
    fitted(study, ms.Vectors).save("model.npz")
    for table, message in (
        (new.drop(columns="a"), "no column 'a'"),
        (new.assign(site="03"), "03"),
        (new.assign(a=None), "Column a is empty"),
    ):
        table.to_csv("new.csv")
        assert message in run(PREDICT).err
    assert not Path("out").exists()
    Path("out").mkdir()
    Path("out/regions.csv").write_text("roi,name\n")
    new.to_csv("new.csv")
    assert "regions.csv" in run(PREDICT).err
    assert Path("out/regions.csv").read_text() == "roi,name\n"


def test_analyze_saves_a_model_that_predicts(run, study):
    line = "analyze x.csv y.csv --kind distribution --id id --out report --method sa-ols --dims 1"
    line += " --skip intervals,figures,masking,fit_check --save-model"
    for path, message in (("x.csv", "is an input"), ("report/scores.csv", "needed for the report")):
        assert message in run(line, path).err
    assert run(line, "models/model.npz").code == 0
    assert run("predict models/model.npz x.csv --id id --out report").code == 0
    Y = ms.read_response("report/predictions.csv", "distribution", "id")
    assert np.corrcoef(Y.quantiles(0.5).ravel(), study[0]["a"][Y.ids])[0, 1] > 0.95


def test_a_model_that_cannot_be_saved_is_refused_before_the_analysis(run, study):
    line = "analyze x.csv y.csv --kind vector --id id --out report --object z=curve:y.csv"
    assert "cannot be saved" in run(line, "--save-model", "model.npz").err
    assert not Path("report").exists()


def test_a_level_is_known_by_its_number(tmp_path, remedied):
    folder = Path(__file__).parent.parent / "io/cases/predict-float-coded"
    X = ms.read_predictors(folder / "x.csv", "id", categorical="site")
    coding = Coding.learn(X)
    new = read_new_subjects(folder / "new.csv", "id", coding, ())[0]
    assert coding.apply(new).tolist() == [[70, 20, 1, 0], [30, 35, 0, 1]]
    assert coding.apply(new.astype(float)).tolist() == coding.apply(new).tolist()
    (path := tmp_path / "new.csv").write_text("id,age,bmi,site\na,1,2,3\nb,1,2,4\n")
    assert remedied(read_new_subjects, path, "id", coding, (), follow="tokens")[1] == {
        "b": "missing site"
    }


def test_predict_serves_a_classifier_of_objects(run, study):
    table, values = study[0][["a"]], study[1].loc[study[0].index]
    day = ms.read_response("y.csv", "distribution", "id")
    X, y = ms.Predictors(table, day=day), np.where(values.mean(axis=1) > 0, "=high", "low")
    (model := ms.MetricClassifier().fit(X[["day", "a"]], y)).save("model.npz")
    table[1:].to_csv("new.csv")
    assert "--object day=KIND:FILE" in run(PREDICT).err
    line = f"{PREDICT} --object day=distribution:y.csv"
    assert "Drop --level" in run(line, "--level", "0.8").err
    assert f"Left out: {table.index[0]} (missing a)" in run(line).out
    read = pd.read_csv("out/predictions.csv", index_col="id", dtype={"id": str})
    expected = model.predict_proba(X[["day", "a"]][1:])
    assert_allclose(read.filter(like="probability"), expected)
    assert read["class"].str.lstrip("'").tolist() == list(model.classes_[expected.argmax(axis=1)])

    ms.MetricClassifier().fit(day[pd.Index(day.ids).get_indexer(table.index)], y).save("model.npz")
    line = "predict model.npz --id id --out out --object distributions=distribution:y.csv"
    assert "of 40 subjects" in run(line).out


def test_a_model_of_a_few_sites_is_refused_before_the_analysis_until_they_are_declared(run, study):
    study[0].assign(site=np.arange(40) // 10).to_csv("x.csv")
    line = "analyze x.csv y.csv --kind vector --id id --out out --groups site --save-model m.npz"
    line += " --method sa-ols --dims 1 --skip prediction,intervals,figures,masking,fit_check"
    assert ("--groups-are-sites" in run(line).err, Path("out").exists()) == (True, False)
    assert run(line, "--groups-are-sites").code == 0
    assert ms.load("m.npz").coding_.columns == ("a", "b")

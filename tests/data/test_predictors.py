import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import metricsdr as ms
from metricsdr.data.predictors import Coding, take_rows


@pytest.fixture
def table(rng):
    columns = {"age": rng.normal(50, 9, 30), "kg": rng.normal(70, 9, 30)}
    return pd.DataFrame(columns, [f"s{i}" for i in range(30)]).assign(sex=["male", "female"] * 15)


def fit(table, **options):
    return ms.SurrogateOLS(**options).fit(table, np.sin(np.arange(len(table))))


def test_text_is_coded_against_a_reference(table):
    model = fit(table)
    assert model.predictor_names_ == ["age", "kg", "sex[male]"]
    assert list(model.feature_names_in_) == ["age", "kg", "sex"]
    by_hand = table.assign(sex=table["sex"] == "male")
    assert_allclose(model.components_, fit(by_hand).components_)
    assert_allclose(model.transform(table[:1]), fit(by_hand).transform(by_hand[:1]))
    ordered = table.astype({"sex": pd.CategoricalDtype(["other", "male", "female"])})
    assert fit(ordered).predictor_names_[2:] == ["sex[female]"]
    with pytest.raises(ms.InputError, match="did not see: other"):
        model.transform(table.assign(sex="other"))


def test_tolerances_follow_each_columns_scale(table):
    rescaled = table.assign(age=table["age"] * 1e-30, kg=table["kg"] * 1e30 + 1e35)
    assert_allclose(fit(rescaled).transform(rescaled), fit(table).transform(table), atol=1e-9)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"site": 7}, r"constant: site \(always 7\)"),
        ({"site": "A"}, "site is constant"),
        ({"rest": lambda t: 100 - t["age"] - t["kg"]}, "collinear: age, kg, rest"),
        ({"female": lambda t: t["sex"] == "female"}, r"collinear: sex\[male\], female"),
        ({"kg": lambda t: t["kg"].drop("s3")}, "kg of subject s3 is missing"),
        ({"kg": lambda t: t["kg"].drop("s3").astype("Float64")}, "kg of subject s3 is missing"),
        ({"sex": lambda t: t["sex"].drop("s4")}, r"sex\[male\] of subject s4 is missing"),
        ({"kg": lambda t: t["kg"].astype(str).mask(t.index == "s1", "n/a")}, r"'n/a' \(1×\)"),
        ({"name": lambda t: t.index}, "like an id"),
        ({"day": pd.date_range("2020", periods=30)}, "day holds datetime64"),
    ],
)
def test_bad_predictors_are_named(table, columns, message):
    with pytest.raises(ms.InputError, match=message):
        fit(table.assign(**columns))


def test_more_predictors_than_subjects_points_to_selection(rng):
    with pytest.raises(ms.InputError, match=r"12 predictors for 10 subjects.*SparseSDR"):
        fit(rng.normal(size=(10, 12)))


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pa.table])
def test_other_libraries_frames_are_read_with_their_names(table, frame):
    columns, y = table.to_dict("list"), np.sin(np.arange(30))
    model = ms.SurrogateOLS().fit(frame(columns), y)
    assert model.predictor_names_ == ["age", "kg", "sex[male]"]
    assert_allclose(model.transform(frame(columns)), fit(table).transform(table))
    with pytest.raises(ms.InputError, match="same order"):
        model.transform(frame({name: columns[name] for name in ("kg", "age", "sex")}))


def test_only_ordered_categories_set_the_reference():
    dose = ["low", "none", "high"] * 10
    ordered = pl.Series("dose", dose, dtype=pl.Enum(["none", "low", "high"]))
    assert fit(ordered.to_frame()).predictor_names_ == ["dose[low]", "dose[high]"]
    assert fit(ordered.to_frame().to_arrow()).predictor_names_ == ["dose[low]", "dose[high]"]
    as_they_come = pl.Series("dose", dose, dtype=pl.Categorical).to_frame()
    assert fit(as_they_come).predictor_names_ == ["dose[low]", "dose[none]"]


@pytest.mark.parametrize("labels", [[0, 1, 2], [1990, 2000, 2010], None])
def test_reordered_integer_names_are_refused(rng, labels):
    X = pd.DataFrame(rng.normal(size=(30, 3)), columns=labels)
    model = fit(X.to_numpy() if labels is None else X)
    assert_allclose(model.transform(X), model.transform(X.to_numpy()))
    with pytest.raises(ms.InputError, match="same columns in the same order"):
        model.transform(X.iloc[:, [1, 0, 2]])


@pytest.mark.parametrize(
    "column",
    [["rare"] + ["a"] * 14 + ["b"] * 15, ["rare"] + ["a"] * 29, [1] + [0] * 29, np.arange(30) < 1],
)
def test_a_level_that_a_fold_lacks_is_predicted(table, column):
    X, y = table.assign(site=column), table["age"].to_numpy() * 2
    assert_allclose(ms.cross_val_predict(ms.FrechetRegression(), X, y).values[:, 0], y)


def test_a_declared_level_is_the_average_subject_and_a_misspelt_one_is_refused():
    X = pd.DataFrame({"site": ["rare", "a", "b", "b", "b", "c"]})
    coding = Coding.learn(take_rows(X, np.arange(1, 6)))
    assert_allclose(coding.apply(X[:3]), [[0.6, 0.2], [0, 0], [1, 0]])
    misspelt = pd.DataFrame({"site": ["rar"]})
    for new in (misspelt, misspelt.astype("category")):
        with pytest.raises(ms.InputError, match="did not see: rar"):
            coding.apply(new)
    with pytest.warns(UserWarning, match="did not see rar"):
        assert_allclose(coding.admitting(misspelt).apply(misspelt), [[0.6, 0.2]])


def test_declared_levels_pass_through_scikit_learns_folds(table):
    X = table.assign(site=["rare"] + ["a"] * 29).astype({"site": "category"})
    model = make_pipeline(ms.SurrogateOLS(), ms.FrechetRegression())
    assert cross_val_score(model, X, X["age"], error_score="raise").min() > 0.9

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms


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


def test_more_predictors_than_subjects_points_to_shrinkage(rng):
    with pytest.raises(ms.InputError, match=r"12 predictors for 10 subjects.*shrinkage='auto'"):
        fit(rng.normal(size=(10, 12)))

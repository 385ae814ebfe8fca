"""The table that describes the sample."""

import numpy as np
import pandas as pd

import metricsdr as ms
from metricsdr.report.sections import sample

QUICK = {"method": "sa-ols", "dims": 1, "skip": ["prediction", "intervals", "influence"]}


def described(X, rng, **design):
    analysis = ms.analyze(X, rng.normal(size=(len(X), 2)), **QUICK, **design)
    content = sample.SECTION.content(analysis, {})
    return pd.DataFrame(dict(content["rows"]), content["columns"]).T


def test_a_trait_counts_each_person_once_in_each_arm(rng):
    person = np.repeat(np.arange(12), [6] + [2] * 11)
    X = pd.DataFrame({"arm": np.where(person < 6, "a", "b"), "age": 20.0 + person})
    table = described(X, rng, groups=person)
    assert table.columns.tolist() == ["All", "arm: a", "arm: b"]
    assert table.to_numpy().tolist() == [
        ["28", "16", "12"],
        ["12", "6", "6"],
        ["25.5 (3.61)", "22.5 (1.87)", "28.5 (1.87)"],
    ]


def test_a_surveys_percentages_are_weighted_and_its_counts_are_not(rng):
    X = pd.DataFrame({"age": rng.normal(size=40), "sex": ["f", "m"] * 20})
    assert described(X, rng, sample_weight=[3, 1] * 20).loc["sex: f", "All"] == "20 (75%)"


def test_a_factor_with_too_many_levels_for_the_table_is_named(rng, tmp_path):
    X = pd.DataFrame({"age": rng.normal(size=60), "site": list("abcdefghij") * 6})
    analysis = ms.analyze(X, rng.normal(size=(60, 2)), **QUICK)
    assert "the table leaves out site." in analysis.save(tmp_path).read_text("utf-8")

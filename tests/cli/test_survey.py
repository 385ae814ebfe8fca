import numpy as np
import pandas as pd
import pytest

import metricsdr as ms
from metricsdr.io.study import read_study


@pytest.fixture
def people(tmp_path, rng):
    """Simulated: 10 strata of 3 units, of which the first has no women."""
    rows = np.arange(180)
    table = pd.DataFrame({"s": rows // 18, "u": rows // 6 % 3, "w": rng.uniform(1, 5, 180)})
    table = table.assign(x=rng.normal(size=180), sex=np.where(table.u * (rows % 2), "f", "m"))
    table = table.set_axis(pd.Index([f"p{k}" for k in rows], name="id"))
    table.loc["p7", "w"] = 0
    Y = table[["x"]].to_numpy() + pd.DataFrame(rng.normal(size=(180, 3)), table.index)
    table.to_csv(tmp_path / "x.csv")
    Y.add_prefix("v").to_csv(tmp_path / "y.csv")
    return table, Y


def test_a_subgroup_keeps_the_design(people, tmp_path):
    table, Y = people
    files, options = (tmp_path / "x.csv", tmp_path / "y.csv"), {"kind": "vector"}
    roles = {"sample_weight": "w", "strata": "s", "groups": ["u"]}
    read = read_study(*files, "id", options | {"where": {"sex": "f"}}, **roles)
    design = {"sample_weight": table.w * (table.sex == "f"), "strata": table.s, "groups": table.u}
    ours = ms.part_effects(read.X, read.Y, "x", linear=True, **read.about)
    whole = ms.part_effects(table[["x"]], Y, "x", linear=True, **design)
    np.testing.assert_allclose([ours.effect, ours.se], [whole.effect, whole.se])
    assert read.about["sample_weight"].sizes.tolist() == [3] * 10
    assert read.left_out["p7"] == "a survey weight of 0"


def test_the_report_names_the_design(people, run):
    line = "analyze x.csv y.csv --id id --kind vector --out out --method sa-ols --skip figures"
    result = run(line, *["--sample-weight", "w", "--strata", "s", "--groups", "u"])
    assert "30 sampling units in 10 strata" in " ".join(result.out.split())
    refused = run(line, *["--sample-weight", "w", "--save-model", "model"])
    assert "A saved model cannot allow" in refused.err

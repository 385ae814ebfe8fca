import numpy as np
import pandas as pd
import pytest

import metricsdr as ms


@pytest.fixture(scope="session")
def study():
    """Simulated samples that shift with dose. The first subject is a planted outlier."""
    rng = np.random.default_rng(1)
    ids = ["=1+1", "<img src=x onerror=alert(1)>", r"$\no_$", "007", "東京\x1b[2J"]
    ids += [f"s{k}" for k in range(len(ids), 60)]
    columns = {
        "dose": rng.normal(50, 10, 60),
        "@age <b>$x_$</b>": rng.normal(size=60),
        "site": rng.choice(["north", "south"], 60),
    }
    X = pd.DataFrame(columns, ids)
    samples = X[["dose"]].to_numpy() / 10 + rng.normal(0, 0.3, (60, 1)) + rng.normal(size=(60, 30))
    samples[:5] += np.array([[6], [-2], [2], [-2], [2]])
    return X, ms.Distributions(samples, ids=ids)


@pytest.fixture(scope="session")
def analysis(study):
    return ms.analyze(
        *study,
        method="sa-ols",
        dims=1,
        sensitivity=True,
        left_out={"<s61>": "dose is missing"},
        notes=["Doses were rounded."],
        settings={"file": "<b>doses.csv</b>", "columns": ["dose", "site"]},
        title="Dose & <i>response</i>",
    )


@pytest.fixture(scope="session")
def folder(analysis, tmp_path_factory):
    return analysis.save(tmp_path_factory.mktemp("report") / "new" / "folder").parent

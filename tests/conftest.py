import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("METRICSDR_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set METRICSDR_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def reference():
    """A simulated problem of 80 subjects, with results computed in R 4.2.2."""

    def read(name):
        return pd.read_csv(ROOT / "tests" / "reference" / f"{name}.csv", index_col=0)

    return SimpleNamespace(
        X=read("predictors"),
        samples=read("samples"),
        subjects=read("expected_by_subject"),
        directions=read("expected_directions"),
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)

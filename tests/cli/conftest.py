import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from metricsdr.cli.main import main
from tests.io.conftest import remedied  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["metricsdr", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def study(tmp_path, rng):
    """x.csv and y.csv: 40 simulated samples whose mean follows the predictor a."""
    ids = pd.Index(
        ["=1+1", "-3", "@a b", 'a,"b"', "NA", *(f"{k:03}" for k in range(35))], name="id"
    )
    X = pd.DataFrame(rng.normal(size=(40, 2)), ids, ["a", "b"])
    Y = pd.DataFrame(3 * X[["a"]].to_numpy() + rng.normal(size=(40, 12)), ids).add_prefix("v")
    X.iloc[np.arange(40)[::-1]].to_csv(tmp_path / "x.csv")
    Y.to_csv(tmp_path / "y.csv")
    return X, Y

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.studies import series


def test_a_missed_curve_and_uneven_noise_are_named(rng):
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    Y = np.c_[X.a**2, X.c] / 2 + np.exp(X[["b"]].to_numpy() / 3) * rng.normal(size=(300, 2))
    linear, curved = (ms.check_fit(X, Y, linear=linear).table() for linear in (True, False))
    assert linear.query("adjusted < 0.05").index.tolist() == ["a"]
    assert curved.query("adjusted < 0.05").empty
    assert curved.query("spread_adjusted < 0.05").index.tolist() == ["b"]
    assert 1.6 < curved["spread_ratio"]["b"] < 2.6


def test_a_right_model_is_seldom_doubted(rng):
    samples = (rng.normal(size=(60, 6)) for _ in range(40))
    tables = [ms.check_fit(Z[:, :3], Z[:, :3] + Z[:, 3:]).table() for Z in samples]
    for column in ("adjusted", "spread_adjusted"):
        assert sum(table[column].min() <= 0.05 for table in tables) <= 5


def test_neighbours_are_alike_until_they_are_decorrelated(rng):
    Z = series(rng, 200, 6, 0.7)
    row = ms.check_fit(Z[:, :2], Z[:, 2:], dates=np.arange(200)).neighbours.loc["dates"]
    assert abs(row["correlation"] - 0.7) < 0.12
    assert abs(row["remaining"]) < 0.12

"""Held-out error on public data sets, as a share of the best baseline's.

Subjects are shuffled into five folds, the same for every method, so fits are told that the rows
are independent. Run: python -m benchmarks.prediction.real [repeats]
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold

import metricsdr as ms
from benchmarks import real_data
from benchmarks.markdown import markdown
from benchmarks.prediction.baselines import BASELINES, stack
from benchmarks.prediction.cache import cached
from metricsdr.regression.base import paired_distances

METHODS = {"MetricRegressor": stack, **BASELINES}


def classic(name, response, predictors):
    table = pd.read_csv(real_data.DATA / "classic_influence" / f"{name}.csv")
    return table[predictors], ms.Vectors(table[response].to_numpy())


DATA_SETS = real_data.DATA_SETS | {
    "athletes": lambda: classic("ais", "Bfat", ["Sex", "Ht", "Wt", "RCC", "WCC", "Hg", "Ferr"]),
    "hbk": lambda: classic("hbk", "Y", ["X1", "X2", "X3"]),
    "stack loss": lambda: classic("stackloss", "STACKLOSS", ["AIRFLOW", "WATERTEMP", "ACIDCONC"]),
}


@cache
def loaded(name):
    X, Y = DATA_SETS[name]()
    return pd.get_dummies(X, drop_first=True).to_numpy(float), Y.with_ids(None)


def error(name, method, repeats):
    """The mean squared distance from a subject to its prediction."""
    (X, Y), squares = loaded(name), []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(X):
        varying = np.ptp(X[train], axis=0) > 0
        predicted = METHODS[method](X[train][:, varying], Y[train], X[test][:, varying])
        squares.extend(paired_distances(predicted, Y[test]) ** 2)
    return np.mean(squares)


def main(repeats=1):
    warnings.simplefilter("ignore", UserWarning)
    rows = []
    for name in DATA_SETS:
        X, Y = loaded(name)
        mean = Y.means(np.full((1, len(Y)), 1 / len(Y)))
        errors = {method: cached(error)(name, method, repeats) for method in BASELINES}
        ours, best = error(name, "MetricRegressor", repeats), min(errors, key=errors.get)
        r2 = 1 - ours / np.mean(paired_distances(mean, Y) ** 2)
        rows.append([name, len(X), r2, best, ours / errors[best]])
    print(markdown(pd.DataFrame(rows, columns=["data", "n", "R²", "best baseline", "ratio"])))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""False alarms on clean simulated data, and the ranking of planted outliers.

Run: python -m benchmarks.influence [repeats]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import metricsdr as ms
from benchmarks.markdown import markdown


def correlated(rng, n, p=6):
    covariance = 0.5 ** abs(np.subtract.outer(range(p), range(p)))
    return rng.multivariate_normal(np.zeros(p), covariance, n, method="cholesky")


def _noisy_index(rng, X):
    return X[:, :1] + X[:, 1:2] + rng.normal(0, 0.5, (len(X), 1))


def _networks(rng, X):
    edges = np.triu(rng.logistic(size=(len(X), 15, 15)) < _noisy_index(rng, X)[..., None] / 2, 1)
    return ms.Networks(edges | edges.mT)


CLEAN = {
    "numbers": _noisy_index,
    "vectors, two equal axes": lambda rng, X: X[:, [0, 4]] + rng.normal(size=(len(X), 2)),
    "distributions, location": lambda rng, X: ms.Distributions(
        rng.normal(_noisy_index(rng, X), 1, (len(X), 100))
    ),
    "distributions, location and spread": lambda rng, X: ms.Distributions(
        rng.normal(_noisy_index(rng, X), np.exp(X[:, 3:4] / 3), (len(X), 100))
    ),
    "networks": _networks,
    "curves, shifting phase": lambda rng, X: ms.Curves(
        rng.normal(2 * np.sin(np.arange(30) / 3 + _noisy_index(rng, X) / 2))
    ),
}


def false_alarms(rng, draw):
    X = correlated(rng, 200)
    Y = draw(rng, X)
    influence = ms.cooks_distance(X, Y)
    beyond = [np.mean(influence.values > influence.cutoff(rate)) for rate in (0.05, 0.01)]
    return [influence.flagged.mean(), *beyond, len(ms.masked_groups(X, Y).groups) > 0]


def ranking(rng, shift, spread):
    X, planted = correlated(rng, 150), np.arange(150) < 5
    mean, sd = _noisy_index(rng, X) + shift * planted[:, None], np.where(planted, spread, 1)
    Y = ms.Distributions(rng.normal(mean, sd[:, None], (150, 100)))
    return [roc_auc_score(planted, ms.cooks_distance(X, Y, n_axes=k).values) for k in ("auto", 1)]


def main(repeats=300):
    rng = np.random.default_rng(2718)
    rows = []
    for name, draw in CLEAN.items():
        rates = np.mean([false_alarms(rng, draw) for _ in range(repeats)], axis=0)
        rows.append([name, *(f"{rate:.1%}" for rate in rates)])
    columns = ["clean response", "4/(n−p−1)", "cutoff(0.05)", "cutoff(0.01)", "any masked group"]
    print(markdown(pd.DataFrame(rows, columns=columns)), end="\n\n")
    rows = [
        [name, *np.mean([ranking(rng, *kind) for _ in range(repeats)], axis=0)]
        for name, kind in {"shifted by 3 SD": (3, 1), "3 times the spread": (0, 3)}.items()
    ]
    print(markdown(pd.DataFrame(rows, columns=["five outliers", "AUC, default", "AUC, one axis"])))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

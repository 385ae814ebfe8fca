"""MetricClassifier's held-out AUC beside four rivals', and the calibration of its probabilities.

The AUC is the mean over folds or samples, and over classes if there are several. In the geometric
means 1 − AUC counts as at least 0.01, since every method tells the strains of mice apart.

Run: python -m benchmarks.prediction.classification [real | development | held-out] ...
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.cache import cached
from benchmarks.prediction.classification.designs import DEVELOPMENT, HELD_OUT
from benchmarks.prediction.classification.real import DATA_SETS
from benchmarks.prediction.classification.rivals import RIVALS

SAMPLES = 3
DESIGNS = {design.name: design for design in DEVELOPMENT + HELD_OUT}
SETS = {
    "real": list(DATA_SETS),
    "development": [design.name for design in DEVELOPMENT],
    "held-out": [design.name for design in HELD_OUT],
}


@cache
def trials(name):
    """Each is a table or None, objects, labels, groups, and the rows to fit and to test."""
    if name in DATA_SETS:
        load, split = DATA_SETS[name]
        table, objects, y, groups = load()
        y, groups = pd.factorize(y, sort=True)[0], None if groups is None else groups.to_numpy(str)
        return [(table, objects, y, groups, *fold) for fold in split(y, groups)]
    samples = (DESIGNS[name].sample(seed) for seed in range(SAMPLES))
    return [(*it, None, *np.split(np.arange(len(it[2])), [DESIGNS[name].n])) for it in samples]


def auc(y, scores):
    labels = range(y.max() + 1)[-scores.shape[1] :]
    return np.mean([roc_auc_score(y == k, s) for k, s in zip(labels, scores.T, strict=True)])


@cached
def rival_auc(name, rival):
    found = []
    for table, objects, y, groups, train, test in trials(name):
        X = objects.parts().values if table is None else np.hstack([table, objects.parts().values])
        among = None if groups is None else groups[train]
        found.append(auc(y[test], RIVALS[rival](X[train], y[train], among, X[test])))
    return np.mean(found)


def ours(name):
    """The AUC, and the mean gap between the probability and the rate in fifths of the subjects."""
    found, pairs = [], []
    for table, objects, y, groups, train, test in trials(name):
        X = ms.Predictors(table, objects=objects)
        among = None if groups is None else groups[train]
        probabilities = ms.MetricClassifier().fit(X[train], y[train], among).predict_proba(X[test])
        found.append(auc(y[test], probabilities))
        pairs.append(np.c_[probabilities[:, 1], y[test] == 1])
    pairs = np.vstack(pairs)
    fifths = np.array_split(pairs[pairs[:, 0].argsort()], 5)
    gap = np.mean([abs(np.diff(fifth.mean(axis=0))) for fifth in fifths])
    return {"calibration error": gap, "AUC": np.mean(found)}


def main(*sets):
    warnings.simplefilter("ignore", UserWarning)
    names = [name for which in sets or ("real", "held-out") for name in SETS[which]]
    rows = [ours(name) | {rival: rival_auc(name, rival) for rival in RIVALS} for name in names]
    table = pd.DataFrame(rows, pd.Index(names, name="data"))
    table["lead"] = table["AUC"] - table[list(RIVALS)].max(axis=1)
    print(markdown(table.reset_index(), 3))
    errors = (1 - table[["AUC", *RIVALS]]).clip(lower=0.01)
    ratios = {rival: round(float(gmean(errors["AUC"] / errors[rival])), 3) for rival in RIVALS}
    print("\n1 − AUC as a share of each rival's, in geometric mean:", ratios)


if __name__ == "__main__":
    main(*sys.argv[1:])

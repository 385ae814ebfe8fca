"""The rivals of MetricClassifier. Each takes parts, labels, groups and new parts, and gives scores.

Penalties and the number of components are chosen by five folds of whole groups.
"""

import numpy as np
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler


def each_class(binary):
    def scores(X, y, groups, new):
        scaler, classes = StandardScaler().fit(X), np.unique(y)
        X, new = scaler.transform(X), scaler.transform(new)
        wanted = classes[1:] if len(classes) == 2 else classes
        return np.column_stack([binary(X, y == label, groups, new) for label in wanted])

    return scores


def tuned(candidates, X, y, groups, new):
    """`candidates(X, y, new)` has a column of scores for each setting."""
    groups, held_out = np.arange(len(y)) if groups is None else groups, {}
    for train, test in GroupKFold(min(5, len(set(groups))), shuffle=True, random_state=0).split(
        X, y, groups
    ):
        held_out |= zip(test, candidates(X[train], y[train], X[test]), strict=True)
    scores = np.array([held_out[row] for row in range(len(y))])
    return candidates(X, y, new)[:, np.argmax([roc_auc_score(y, s) for s in scores.T])]


@each_class
def ridge(X, y, groups, new):
    def candidates(X, y, new):
        alphas = X.shape[1] * np.geomspace(1e-2, 1e2, 7)
        return Ridge(alphas).fit(X, np.tile(y - y.mean(), (7, 1)).T).predict(new)

    return tuned(candidates, X, y, groups, new)


@each_class
def components(X, y, groups, new):
    def candidates(X, y, new):
        pca = PCA(min(40, *X.shape), random_state=0).fit(X)
        X, new = pca.transform(X), pca.transform(new)
        fits = {k: LogisticRegression(max_iter=500).fit(X[:, :k], y) for k in (2, 5, 10, 20, 40)}
        return np.column_stack([fit.decision_function(new[:, :k]) for k, fit in fits.items()])

    return tuned(candidates, X, y, groups, new)


@each_class
def connectome_based(X, y, groups, new):
    """The sums of the parts that rise and that fall with the label at p < 0.01, in a regression."""
    r, freedom = X.T @ stats.zscore(1.0 * y) / len(y), len(y) - 2
    t = r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-12))
    sides = np.column_stack([t, -t]) > stats.t.isf(0.005, freedom)
    return LogisticRegression(max_iter=500).fit(X @ sides, y).decision_function(new @ sides)


def forest(X, y, groups, new):
    probabilities = RandomForestClassifier(500, random_state=0).fit(X, y).predict_proba(new)
    return probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities


RIVALS = {"ridge": ridge, "forest": forest, "CPM": connectome_based, "components": components}

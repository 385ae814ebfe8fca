"""Forests grown by scikit-learn, and kept and evaluated as plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.learners.base import Training
from metricsdr.learners.pooling import FEWEST, count_subjects, pool_size

_TREES = 20
_MOST_LEAVES = 500
_MOST_ROWS_A_TREE = 10_000
_STEPS = 16  # of a threshold, to a standard deviation; a power of 2, which rounds exactly


@dataclass(frozen=True, eq=False)
class Forest:
    """Node i sends a row to children[i, 0] if its input columns[i] is at most thresholds[i].

    A child below 0 is the leaf ~child, whose prediction is that row of `leaves`.
    """

    roots: Rows
    children: np.ndarray
    columns: np.ndarray
    thresholds: Floats
    leaves: np.ndarray

    def __post_init__(self) -> None:
        inner = self.children >= 0
        if (self.children <= np.arange(len(inner))[:, None])[inner].any():
            raise ValueError("a tree runs in a circle")

    @classmethod
    def grown(cls, ensemble: Any, U: Floats, Y: Floats, inputs: Rows, subjects: Rows) -> Self:
        """Fit a scikit-learn forest to these columns of U, with five subjects to each leaf.

        It sees them rounded, since a threshold would else be the midpoint of two subjects' values.
        """
        rounded = np.ceil(U[:, inputs].astype(np.float32) * _STEPS)
        ensemble.set_params(min_samples_leaf=max(ensemble.min_samples_leaf, FEWEST))
        ensemble.fit(rounded, Y if Y.shape[1] > 1 else Y[:, 0])
        trees = [estimator.tree_ for estimator in ensemble.estimators_]
        starts = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        pairs = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        children = np.vstack([pair + start for pair, start in zip(pairs, starts, strict=True)])
        splits = np.vstack(pairs)[:, 0] >= 0
        enough = _shared_nodes(ensemble, rounded, subjects)
        shared = splits[:, None] & enough[children]
        # A bootstrap sample of very few rows can lack subjects even at the root.
        starts = starts[enough[starts]] if enough[starts].any() else starts
        standing, kept = _spliced(starts, children, shared)
        inner, leaves = kept & shared.all(axis=1), kept & ~shared.any(axis=1)
        numbers = np.where(inner, inner.cumsum() - 1, -leaves.cumsum())[standing]
        return cls(
            numbers[starts],
            numbers[children[inner]].astype(np.int32),
            inputs[np.concatenate([tree.feature for tree in trees])[inner]].astype(np.int32),
            np.floor(np.concatenate([tree.threshold for tree in trees])[inner]) / _STEPS,
            np.vstack([tree.value[..., 0] for tree in trees])[leaves].astype(np.float32),
        )

    def predict(self, U: Floats) -> Floats:
        out = np.zeros((len(U), self.leaves.shape[1]))
        single = np.ascontiguousarray(U, dtype=np.float32)  # as the trees were grown
        _descend(single, self.roots, self.children, self.columns, self.thresholds, self.leaves, out)
        return out / len(self.roots)


def _shared_nodes(ensemble: Any, U: np.ndarray, subjects: Rows) -> np.ndarray:
    """Whether each node of each tree was grown on enough subjects, and not only enough rows."""
    trees = [estimator.tree_ for estimator in ensemble.estimators_]
    if np.bincount(subjects).max() == 1:
        return np.concatenate([tree.n_node_samples for tree in trees]) >= pool_size(subjects)
    U, drawn = np.ascontiguousarray(U), ensemble.estimators_samples_
    counts = [
        count_subjects(tree.decision_path(U)[rows], subjects[rows])
        for tree, rows in zip(trees, drawn, strict=True)
    ]
    return np.concatenate(counts) >= pool_size(subjects)


@kernel()
def _spliced(roots: Rows, children: Rows, shared: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The node that stands for each, and those still reached, if only `shared` children remain.

    A split with one such child gives way to it. Children come after their parents.
    """
    standing, reached = np.arange(len(children)), np.zeros(len(children), dtype=np.bool_)
    for node in range(len(children) - 1, -1, -1):
        if shared[node, 0] != shared[node, 1]:
            standing[node] = standing[children[node, int(shared[node, 1])]]
    for root in roots:
        reached[root] = True
    for node in range(len(children)):
        for side in range(2):
            if reached[node] and shared[node, side]:
                reached[children[node, side]] = True
    return standing, reached


@kernel(boundscheck=True)  # the arrays may come from a file
def _descend(
    U: np.ndarray,
    roots: Rows,
    children: np.ndarray,
    columns: np.ndarray,
    thresholds: Floats,
    leaves: np.ndarray,
    out: Floats,
) -> None:
    for root in roots:
        for i in range(len(U)):
            node = root
            while node >= 0:
                node = children[node, int(U[i, columns[node]] > thresholds[node])]
            for axis in range(out.shape[1]):
                out[i, axis] += leaves[~node, axis]


def random_forest(training: Training) -> Forest:
    return _grown(RandomForestRegressor(max_features=0.4, min_samples_leaf=3), training)


def extra_trees(training: Training) -> Forest:
    return _grown(ExtraTreesRegressor(max_features=0.8, min_samples_leaf=2), training)


def _grown(ensemble: Any, training: Training) -> Forest:
    n, columns = len(training.U), training.inputs.symmetric
    rows = min(n, _MOST_ROWS_A_TREE)
    leaf = min(ensemble.min_samples_leaf * training.redundancy, n / 12)
    ensemble.set_params(
        n_estimators=round(_TREES * max(training.effort, training.effort**2)),
        min_samples_leaf=max(round(leaf), rows // _MOST_LEAVES, 1),
        random_state=training.seed,
    )
    if rows < n:
        ensemble.set_params(bootstrap=True, max_samples=rows)
    return Forest.grown(ensemble, training.U, training.Y, columns, training.subjects)

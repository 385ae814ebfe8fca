"""Learners that see the many parts of objects, beside the other inputs."""

import numpy as np
from scipy.linalg import orth
from sklearn.ensemble import ExtraTreesRegressor

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import projected_off
from metricsdr.learners.base import Learner, Training
from metricsdr.learners.ridge import Linear, Ridge
from metricsdr.learners.trees import Forest

_TREES, _MOST_LEAVES = 40, 200
_MOST_TRIED = 100  # parts for a split, or √q if that is more


def ridge_on_parts(training: Training) -> Linear:
    """All the parts together have the prior variance of one other input."""
    plain, parts = training.inputs.as_given, training.inputs.parts
    columns, scales = np.r_[plain, parts], np.ones(len(plain) + len(parts))
    scales[len(plain) :] = len(parts) ** -0.5
    slopes, intercept = Ridge(training.U[:, columns] * scales, training.Y).solve()
    return Linear(columns, slopes * scales[:, None], intercept)


def single_parts(training: Training) -> Linear:
    """The other inputs, and the parts that forward selection adds."""
    U, plain, parts = training.U, training.inputs.as_given, training.inputs.parts
    chosen = forward_selection(U[:, plain], U[:, parts], [training.Y], len(U) / 2 - len(plain))
    columns = np.r_[plain, parts[chosen]]
    return Linear(columns, *Ridge(U[:, columns], training.Y).solve())


def forward_selection(given: Floats, Z: Floats, targets: list[Floats], most: float) -> list[int]:
    """The columns of Z that, in turn, lower the extended BIC of any target. All are of size 1."""
    (n, q), chosen = Z.shape, list[int]()
    basis, cost = orth(np.c_[np.ones(n), given]), np.log(n) + 2 * np.log(q)
    Z, Y = (projected_off(it, basis) for it in (Z, np.hstack(targets)))
    starts = np.cumsum([0, *(it.shape[1] for it in targets[:-1])])
    while len(chosen) < most:
        totals = np.add.reduceat(squared_lengths(Y), starts)[:, None] + 1e-12 * n
        shares = (np.add.reduceat((Y.T @ Z) ** 2, starts) / totals).max(axis=0)
        best = int((shares := shares / (squared_lengths(Z) + 1e-6 * n)).argmax())
        if shares[best] < -np.expm1(-cost / (n - given.shape[1] - len(chosen))):
            break
        chosen.append(best)
        unit = Z[:, [best]] / np.linalg.norm(Z[:, best])
        Z, Y = projected_off(Z, unit), projected_off(Y, unit)
    return chosen


def trees_on_parts(training: Training) -> Forest:
    columns = np.r_[training.inputs.symmetric, training.inputs.parts]
    ensemble = ExtraTreesRegressor(
        round(_TREES * training.effort**2),
        max_features=max(int(len(columns) ** 0.5), min(len(columns) // 3, _MOST_TRIED)),
        min_samples_leaf=len(training.U) // _MOST_LEAVES,
        random_state=training.seed,
    )
    return Forest.grown(ensemble, training.U, training.Y, columns, training.subjects)


ON_PARTS: dict[str, Learner] = {
    "ridge on parts": ridge_on_parts,
    "single parts": single_parts,
    "trees on parts": trees_on_parts,
}

"""Learners that see the many parts of objects, beside the other inputs."""

import numpy as np
from scipy.linalg import orth
from sklearn.ensemble import ExtraTreesRegressor

from metricsdr.core.columns import squared_lengths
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
    """The other inputs, and the parts that forward selection adds by the extended BIC."""
    U, inputs, n = training.U, training.inputs, len(training.U)
    columns = list(inputs.as_given)
    basis = orth(np.c_[np.ones(n), U[:, columns]])
    Z, Y = (it - basis @ (basis.T @ it) for it in (U[:, inputs.parts], training.Y))
    while len(columns) < n / 2 and np.vdot(Y, Y) > 1e-12 * n:
        gains = squared_lengths(Y.T @ Z) / (squared_lengths(Z) + 1e-6 * n)
        best, cost = gains.argmax(), np.log(n) + 2 * np.log(inputs.n_parts)
        if gains[best] / np.vdot(Y, Y) < -np.expm1(-cost / (n - len(columns))):
            break
        columns.append(inputs.parts[best])
        unit = Z[:, [best]] / np.linalg.norm(Z[:, best])
        Z, Y = Z - unit @ (unit.T @ Z), Y - unit @ (unit.T @ Y)
    return Linear(np.array(columns), *Ridge(U[:, columns], training.Y).solve())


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

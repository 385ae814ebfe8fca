"""A stack for classes. One logistic fit to held-out scores both weighs and calibrates them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.optimize import minimize
from scipy.special import log_softmax

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import varies
from metricsdr.learners.base import Model, Training
from metricsdr.learners.choices import BUILT_IN
from metricsdr.learners.discriminants import discriminants
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.ridge import Linear
from metricsdr.learners.stack import Stack
from metricsdr.learners.wide import trees_on_parts

_OF_THE_TABLE = ("linear", "transformed linear", "splines")
_FINAL_EFFORT = 2.0


@dataclass(frozen=True, eq=False)
class PartsOf:
    """Where one object's parts lie among all the parts, and their `ends` if they are edges."""

    name: str
    places: Rows
    ends: Rows | None


def stacked_logits(
    X: Floats,
    indicators: Floats,
    objects: list[PartsOf],
    folds: list[tuple[Rows, Rows]],
    subjects: Rows,
    seed: int,
) -> tuple[Stack, pd.Series]:
    """The stack, whose softmax is the probabilities, and each learner's share of the weight.

    X has the table's columns and then the objects' parts. `indicators` has a column for each class.
    """
    contrasts, n_parts = helmert(indicators.shape[1]), sum(len(it.places) for it in objects)
    inputs, Y = Inputs.of(X, subjects, n_parts), indicators @ contrasts.T
    U = inputs.apply(X)

    def fitted(rows: Rows, seed: int, effort: float) -> dict[str, Model]:
        centred = Y[rows] - Y[rows].mean(axis=0)
        return _members(Training(U[rows], centred, subjects[rows], inputs, seed, effort), objects)

    models = fitted(np.arange(len(X)), seed, _FINAL_EFFORT)
    scores = np.zeros((len(models), *indicators.shape))
    for k, (train, test) in enumerate(folds):
        members, new = fitted(train, seed + k + 1, 1.0), U[test]
        for name, model in members.items():
            scores[list(models).index(name), test] = model.predict(new) @ contrasts
    # A learner that found nothing in the folds must not be blown up to the others' size.
    sizes = np.sqrt((scores**2).sum(axis=2).mean(axis=1) + Y.var(axis=0).sum() / len(Y)) * 2**0.5
    weights, offset = _calibrated(scores / sizes[:, None, None], indicators)
    stack = Stack(
        inputs, tuple(models.values()), tuple(w * contrasts for w in weights / sizes), offset
    )
    return stack, pd.Series(weights / weights.sum(), list(models), name="weight", dtype=float)


def _members(training: Training, objects: list[PartsOf]) -> dict[str, Model]:
    """Each learner that these rows can teach anything."""
    U, Y, inputs = training.U, training.Y, training.inputs
    if not varies(Y).any() or not U.shape[1]:
        return {}
    models: dict[str, Model] = {"trees": trees_on_parts(training)}
    if varies(U[:, : inputs.n_plain]).any():
        quick = replace(training, effort=training.effort / 2)
        models |= {name: BUILT_IN[name](quick) for name in _OF_THE_TABLE}
    for it in objects:
        Z = U[:, columns := inputs.parts[it.places]]
        if varies(Z).any():
            Z -= (mean := Z.mean(axis=0))
            for name, slopes in discriminants(Z, Y, it.ends):
                slopes /= (Z @ slopes).std() + 1e-200
                models[f"{it.name}: {name}"] = Linear(columns, slopes, -mean @ slopes)
    return models


def _calibrated(scores: Floats, indicators: Floats) -> tuple[Floats, Floats]:
    """The weights w and the offset of softmax(offset + Σ w·scores), for scores of unit size.

    The weights have independent gamma priors, and their sum is exponential, with mean one logit.
    The mode is taken in log w, which keeps each positive, and finite where the classes are apart.
    """
    count = len(scores)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs, offset = np.split(parameters, [count])
        weights = np.exp(logs)
        log_chances = log_softmax(offset + np.tensordot(weights, scores, 1), axis=1)
        errors = np.exp(log_chances) - indicators
        value = weights.sum() - logs.sum() / max(count, 1) - np.vdot(indicators, log_chances)
        by_logs = weights * (np.tensordot(scores, errors, 2) + 1) - 1 / max(count, 1)
        return value, np.r_[by_logs, errors.sum(axis=0)]

    start = np.r_[np.full(count, -2.0), np.log(indicators.mean(axis=0))]
    bounds = [(-20, 20)] * len(start)
    found = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-13}).x
    return np.exp(found[:count]), found[count:]

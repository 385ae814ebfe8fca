"""A stack for classes or survival. One fit to held-out scores both weighs and calibrates them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.columns import varies
from metricsdr.learners.base import Model, Training
from metricsdr.learners.choices import BUILT_IN
from metricsdr.learners.discriminants import discriminants
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.ridge import Linear
from metricsdr.learners.stack import Stack
from metricsdr.learners.targets import Classes, Times
from metricsdr.learners.wide import trees_on_parts

_OF_THE_TABLE = ("linear", "transformed linear", "splines")
_FINAL_EFFORT = 2.0


@dataclass(frozen=True, eq=False)
class PartsOf:
    """Where one object's parts lie among all the parts, and their `ends` if they are edges."""

    name: str
    places: Rows
    ends: Rows | None


def stacked_scores(
    X: Floats,
    target: Classes | Times,
    objects: list[PartsOf],
    folds: list[tuple[Rows, Rows]],
    subjects: Rows,
    seed: int,
) -> tuple[Stack, pd.Series, Floats]:
    """The stack, each learner's share of the weight, and the held-out scores.

    X has the table's columns and then the objects' parts.
    """
    Y, contrasts = target.responses, target.contrasts
    inputs = Inputs.of(X, subjects, sum(len(it.places) for it in objects))
    U = inputs.apply(X)

    def fitted(rows: Rows, seed: int, effort: float) -> dict[str, Model]:
        centred = Y[rows] - Y[rows].mean(axis=0)
        return _members(Training(U[rows], centred, subjects[rows], inputs, seed, effort), objects)

    models = fitted(np.arange(len(X)), seed, _FINAL_EFFORT)
    scores = np.zeros((len(models), len(X), contrasts.shape[1]))
    for k, (train, test) in enumerate(folds):
        members, new = fitted(train, seed + k + 1, 1.0), U[test]
        for name, model in members.items():
            scores[list(models).index(name), test] = model.predict(new) @ contrasts
    # A learner that found nothing in the folds must not be blown up to the others' size.
    sizes = np.sqrt((scores**2).sum(axis=2).mean(axis=1) + Y.var(axis=0).sum() / len(Y)) * 2**0.5
    weights, offset = _calibrated(scores / sizes[:, None, None], target)
    stack = Stack(
        inputs, tuple(models.values()), tuple(w * contrasts for w in weights / sizes), offset
    )
    shares = pd.Series(weights / weights.sum(), list(models), name="weight", dtype=float)
    return stack, shares, offset + np.tensordot(weights / sizes, scores, 1)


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


def _calibrated(scores: Floats, target: Classes | Times) -> tuple[Floats, Floats]:
    """The likeliest weights w and offset of offset + Σ w·scores, for scores of unit size.

    The weights have independent gamma priors, and their sum is exponential, with mean one logit.
    The mode is taken in log w, which keeps each positive, and finite where the classes are apart.
    """
    count = len(scores)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs, offset = np.split(parameters, [count])
        weights = np.exp(logs)
        likelihood, slopes = target.likelihood(offset + np.tensordot(weights, scores, 1))
        value = weights.sum() - logs.sum() / max(count, 1) - likelihood
        by_logs = weights * (1 - np.tensordot(scores, slopes, 2)) - 1 / max(count, 1)
        return value, np.r_[by_logs, -slopes.sum(axis=0)]

    start = np.r_[np.full(count, -2.0), np.zeros(scores.shape[2])]
    bounds = [(-20, 20)] * len(start)
    found = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-13}).x
    return np.exp(found[:count]), found[count:]

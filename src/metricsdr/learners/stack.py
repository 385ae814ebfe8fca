"""Stacked regression: the learners' predictions, averaged with weights from held-out errors."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, spans
from metricsdr.core.citations import Citation
from metricsdr.core.linear import descending_eigh
from metricsdr.core.resampling import Units
from metricsdr.core.seeds import spawn_seeds
from metricsdr.learners.base import Learner, Model, Training
from metricsdr.learners.choices import INDEX, named_learners
from metricsdr.learners.inputs import Inputs
from metricsdr.learners.pooling import FEWEST
from metricsdr.learners.splits import Splits
from metricsdr.learners.wide import ON_PARTS

STACKING = Citation(
    "Breiman 1996", "Breiman, L. (1996). Stacked regressions. Machine Learning 24, 49–64."
)
MEAN = "mean"

_MOST_AXES, _ROWS_AN_AXIS = 16, 3
_NEGLIGIBLE = 1e-10  # of the first axis's variance
_DOMINANCE = 0.9
_FINAL_EFFORT = 2.5
_ROWS_FOR_MINOR_AXES = 5000
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True, eq=False)
class Stack:
    """offset + Σ model.predict(inputs) @ loadings, where the loadings include the weights."""

    inputs: Inputs
    models: tuple[Model, ...]
    loadings: tuple[Floats, ...]
    offset: Floats

    def predict(self, X: Floats) -> Floats:
        out = np.tile(self.offset, (len(X), 1))
        for run in spans(len(X), _ROWS_AT_ONCE):
            U = self.inputs.apply(X[run])
            for model, loadings in zip(self.models, self.loadings, strict=True):
                out[run] += model.predict(U) @ loadings
        return out


@dataclass(frozen=True, eq=False)
class Stacking:
    """How to fit a stack. `reducer` finds the indices, for the learner that uses them.

    The last `n_parts` columns of X are the parts of objects, which have learners of their own.
    """

    learners: dict[str, Learner]
    reducer: Any = None
    seed: int = 0
    effort: float = 1.0
    n_parts: int = 0

    @classmethod
    def of(
        cls, learners: Any, reducer: Any, random_state: Any, splits: Splits, n_parts: int = 0
    ) -> Self:
        named = named_learners(learners, splits.redundancy) | (ON_PARTS if n_parts else {})
        return cls(named, reducer, seed_of(random_state), n_parts=n_parts)

    def fit(self, X: Floats, Y: Floats, splits: Splits) -> tuple[Stack, pd.Series, Floats]:
        """The stack, its weights, and held-out predictions of the rows `splits.tested`."""
        weights, held_out = self.validate([X] * len(splits.folds), Y, splits)
        used = {name: learner for name, learner in self.learners.items() if weights[name] > 0}
        final = replace(self, learners=used, effort=self.effort * _FINAL_EFFORT)
        stack = final._members(X, Y, splits.subjects)
        loadings = [weights[name] * one for name, one in zip(used, stack.loadings, strict=False)]
        return replace(stack, loadings=tuple(loadings)), weights, held_out

    def validate(self, each_X: list[Floats], Y: Floats, splits: Splits) -> tuple[pd.Series, Floats]:
        """The weights and held-out predictions. All tuning is redone in each fold, on its own X."""
        folds = []
        for k, (X, (train, test)) in enumerate(zip(each_X, splits.folds, strict=True)):
            predicted = np.zeros((len(test), 1 + len(self.learners), Y.shape[1]))
            reseeded = replace(self, seed=self.seed + k + 1)
            stack = reseeded._members(X[train], Y[train], splits.subjects[train])
            U = stack.inputs.apply(X[test])
            for j, (model, loadings) in enumerate(zip(stack.models, stack.loadings, strict=True)):
                predicted[:, j + 1] = model.predict(U) @ loadings
            folds.append(predicted + stack.offset)
        weights, held_out = splits.combine(np.vstack(folds), Y[splits.tested])
        return pd.Series(weights, [MEAN, *self.learners], name="weight"), held_out

    def _members(self, X: Floats, Y: Floats, subjects: Rows) -> Stack:
        """Every learner with a weight of 1; none if these rows hold nothing to learn."""
        inputs, offset = Inputs.of(X, subjects, self.n_parts), Y.mean(axis=0)
        centred = Y - offset
        values, axes = descending_eigh(centred.T @ centred)
        real = values > _NEGLIGIBLE * values[0] + 1e-26 * np.vdot(Y, Y)
        most = min(_MOST_AXES, len(X) // _ROWS_AN_AXIS)
        axes = axes[:, real][:, ~_personal(centred @ axes[:, real], subjects, most)]
        if not (r := min(most, axes.shape[1])) or not inputs.n_plain:
            return Stack(inputs, (), (), offset)
        unit = np.sqrt(values[0] / len(X))
        scores = centred @ (axes / unit)
        if INDEX in self.learners:
            inputs = inputs.with_indices(X, scores, self.reducer)
        U = inputs.apply(X)
        training = Training(U, scores[:, :r], subjects, inputs, self.seed, self.effort)
        models = tuple(learner(training) for learner in self.learners.values())
        sample = replace(training, Y=scores).at_most(_ROWS_FOR_MINOR_AXES)
        loadings = (np.hstack([np.eye(r), _minor_loadings(model, sample, r)]) for model in models)
        return Stack(inputs, models, tuple(unit * one @ axes.T for one in loadings), offset)


def seed_of(random_state: Any) -> int:
    return int(spawn_seeds(random_state, 1)[0].generate_state(1)[0]) // 2


def _personal(scores: Floats, subjects: Rows, most: int) -> np.ndarray:
    """The axes that only a few subjects put among the `most` leading ones: they are their objects.

    It is the dominance rule of disclosure control: four subjects hold nearly all of the total.
    """
    if scores.shape[1] <= most:
        return np.zeros(scores.shape[1], dtype=bool)
    leading, units = scores[:, : most + 1], Units.of(np.unique(subjects, return_inverse=True)[1])
    squares = units.totals((leading - np.median(leading, axis=0)) ** 2)
    totals, others = squares.sum(axis=0), np.sort(squares, axis=0)[: 1 - FEWEST].sum(axis=0)
    personal = others < np.minimum((1 - _DOMINANCE) * totals, totals[most])
    return np.pad(personal, (0, scores.shape[1] - len(personal)))


def _minor_loadings(model: Model, sample: Training, r: int) -> Floats:
    """The regression of the axes past the first r on a model's fit, with James-Stein shrinkage.

    In a response with many parts, noise turns some of the signal away from the leading axes.
    """
    major, minor = np.hsplit(sample.Y - sample.Y.mean(axis=0), [r])
    if not minor.size:
        return np.zeros((r, 0))
    fitted = model.predict(sample.U)
    left, sizes, right = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)
    kept = sizes > 0.05 * sizes[0] + 1e-6
    left, slopes = left[:, kept], left[:, kept].T @ minor
    # The minor axes are orthogonal to the major ones, which leaves chance less room.
    room = 1 - ((left.T @ np.linalg.qr(major)[0]) ** 2).sum(axis=1)
    variances = (minor**2).sum(axis=0) / (len(minor) - r)
    chance = room * (variances.sum() + 2 * np.linalg.norm(variances))
    shrinkage = (1 - chance / ((slopes**2).sum(axis=1) + 1e-300)).clip(0, 1)
    return right[kept].T * (shrinkage / sizes[kept]) @ slopes

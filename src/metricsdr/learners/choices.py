"""The built-in learners by name, and users' own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.multioutput import MultiOutputRegressor

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.learners.base import Learner, Model, Training
from metricsdr.learners.gaussian import gaussian_process
from metricsdr.learners.ridge import linear
from metricsdr.learners.splines import splines
from metricsdr.learners.trees import extra_trees, random_forest

INDEX = "index"
BUILT_IN: dict[str, Learner] = {
    "linear": linear,
    "transformed linear": partial(linear, symmetric=True),
    "splines": splines,
    INDEX: partial(splines, indices=True),
    "Gaussian process": gaussian_process,
    "random forest": random_forest,
    "extra trees": extra_trees,
}
LEARNERS = tuple(BUILT_IN)
# These would take the likeness of related rows for signal, so each gets a more cautious twin.
_FLEXIBLE = ("linear", "splines", "Gaussian process", "extra trees")


def named_learners(given: Any, redundancy: float = 1.0) -> dict[str, Learner]:
    """From names and scikit-learn regressors. `redundancy` is as in `Training`."""
    if isinstance(given, str) or not isinstance(given, Iterable) or hasattr(given, "fit"):
        given = [given]
    learners: dict[str, Learner] = {}
    for item in given:
        if isinstance(item, str) and item in BUILT_IN:
            learners[item] = BUILT_IN[item]
        elif hasattr(item, "fit") and hasattr(item, "predict") and not isinstance(item, type):
            name = type(item).__name__
            name = f"{name} {len(learners) + 1}" if name in learners else name
            learners[name] = partial(_users_own, item)
        else:
            raise InputError(
                Option("learners"),
                f" has {item!r}. Give scikit-learn regressors, or names from {listing(LEARNERS)}.",
            )
    if not learners:
        raise InputError(Option("learners"), f" is empty. Give some of {listing(LEARNERS)}.")
    twins = [name for name in _FLEXIBLE if name in learners and redundancy > 1]
    return learners | {f"cautious {k}": partial(_cautious, learners[k], redundancy) for k in twins}


def _cautious(learner: Learner, redundancy: float, training: Training) -> Model:
    return learner(replace(training, redundancy=redundancy))


@dataclass(frozen=True, eq=False)
class UsersModel:
    """A fitted scikit-learn regressor, which saw each coordinate with a variance of 1."""

    regressor: Any
    columns: Rows
    scales: Floats

    def predict(self, U: Floats) -> Floats:
        predicted = self.regressor.predict(U[:, self.columns])
        if not np.isfinite(predicted).all():
            name = type(self.regressor.estimator).__name__
            raise InputError(f"The learner {name} predicts NaN or infinity. Leave it out.")
        return predicted.reshape(len(U), -1) * self.scales


def _users_own(regressor: Any, training: Training) -> UsersModel:
    columns, scales = training.inputs.as_given, training.Y.std(axis=0)
    each = MultiOutputRegressor(clone(regressor))
    return UsersModel(each.fit(training.U[:, columns], training.Y / scales), columns, scales)

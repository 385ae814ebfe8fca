"""Gradient descent for the Fréchet means that have no formula."""

from collections.abc import Callable

import numpy as np

from metricsdr.core.arrays import Floats

# Given the subjects' weights and a point: the loss, and where a step of any size downhill leads.
Objective = Callable[[Floats, Floats], tuple[float, Callable[[float], Floats]]]


def weighted_means(objective: Objective, weights: Floats, starts: Floats) -> Floats:
    """The minimum for each row of weights, from its own start."""
    return np.array([_descended(objective, *pair) for pair in zip(weights, starts, strict=True)])


def _descended(objective: Objective, weights: Floats, point: Floats) -> Floats:
    """Unit steps, which are exact in a flat space, halved whenever the loss would rise."""
    loss, move = objective(weights, point)
    step = 1.0
    for _ in range(200):
        trial = move(step)
        if np.abs(trial - point).max() <= 1e-10 * np.abs(point).max():
            return trial
        trial_loss, trial_move = objective(weights, trial)
        if trial_loss < loss:
            point, loss, move = trial, trial_loss, trial_move
        else:
            step /= 2
    return point

"""Gradient descent for the Fréchet means that have no formula."""

from collections.abc import Callable

import numpy as np

from metricsdr.core.arrays import Floats

# At a point: the loss, and the point reached by a step of a given size downhill.
Objective = Callable[[Floats], tuple[float, Callable[[float], Floats]]]


def descend(objective: Objective, point: Floats) -> Floats:
    """Unit steps, which are exact in a flat space, halved whenever the loss would rise."""
    loss, move = objective(point)
    step = 1.0
    for _ in range(200):
        trial = move(step)
        if np.abs(trial - point).max() <= 1e-10 * np.abs(point).max():
            return trial
        trial_loss, trial_move = objective(trial)
        if trial_loss < loss:
            point, loss, move = trial, trial_loss, trial_move
        else:
            step /= 2
    return point

"""What a learner is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.learners.inputs import Inputs

# Of the largest noise variance. Without it, a minor axis that is nearly free of noise would decide
# what a learner looks for.
NOISE_FLOOR = 0.02


@dataclass(frozen=True, eq=False)
class Training:
    """The rows of one fit: the inputs U, and centred principal coordinates Y, largest first.

    `effort` scales the number of trees, chains and centres. `redundancy` is the number of rows that
    count as one independent subject. No piece of a model may rest on under five `subjects`.
    """

    U: Floats
    Y: Floats
    subjects: Rows
    inputs: Inputs
    seed: int
    effort: float = 1.0
    redundancy: float = 1.0

    def at_most(self, n_rows: int) -> "Training":
        if len(self.U) <= n_rows:
            return self
        rows = evenly(np.arange(len(self.U)), n_rows)
        return replace(self, U=self.U[rows], Y=self.Y[rows], subjects=self.subjects[rows])


class Model(Protocol):
    def predict(self, U: Floats) -> Floats:
        """A row of the coordinates for each row of inputs."""


Learner = Callable[[Training], Model]

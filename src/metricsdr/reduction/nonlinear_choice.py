"""The few combinations of a stack's predictions that the others are functions of.

Predictions of several features of the response may span many dimensions and yet all follow one
nonlinear predictor. So a combination counts only for what no smooth function of the earlier ones
can tell.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats
from metricsdr.learners.base import Training
from metricsdr.learners.gaussian import gaussian_process
from metricsdr.learners.inputs import Inputs

_FLOOR = 0.05  # of the largest variance, so that a major axis is preferred to a minor one
_LEAST_Z = 3.5
_LEAST_GAIN = 0.03  # of the combination's variance
_LEAST_NOVELTY = 0.25  # of all that can be predicted of it


@dataclass(frozen=True, eq=False)
class Features:
    """Features of the response, their held-out predictions, and the rows' independent blocks."""

    observed: Floats
    predicted: Floats
    blocks: np.ndarray


@dataclass(frozen=True, eq=False)
class Candidate:
    """`gain` is the share of the combination's variance that it explains beyond earlier ones."""

    weights: Floats
    gain: float
    z: float
    novelty: float

    @property
    def supported(self) -> bool:
        return self.z > _LEAST_Z and self.gain > _LEAST_GAIN and self.novelty > _LEAST_NOVELTY


def chosen_weights(parts: Sequence[Features], fewest: int, most: int) -> tuple[Floats, int]:
    """Weights on the parts' features side by side, and how many of their columns are supported."""
    earlier: list[Floats] = []
    columns: list[Floats] = []
    supported = 0
    while len(columns) < most:
        candidates: list[Candidate] = []
        for features in parts:
            candidates.append(_next_candidate(features, earlier))
            if candidates[-1].supported:
                break
        k = max(range(len(candidates)), key=lambda j: (candidates[j].supported, candidates[j].gain))
        if candidates[k].supported and supported == len(columns):
            supported += 1
        elif len(columns) >= fewest:
            break
        earlier.append(parts[k].predicted @ candidates[k].weights)
        pieces: list[Floats] = [np.zeros(features.observed.shape[1]) for features in parts]
        pieces[k] = candidates[k].weights
        columns.append(np.concatenate(pieces))
    return np.column_stack(columns), supported


def _next_candidate(features: Features, earlier: list[Floats]) -> Candidate:
    """The combination that gains most, given the held-out values of the `earlier` predictors."""
    observed = features.observed - features.observed.mean(axis=0)
    total = observed.T @ observed
    unexplained, new = _left_by(earlier, observed), _left_by(earlier, features.predicted)
    floor = (_FLOOR * total.diagonal().max() + 1e-200) * np.eye(len(total))
    weights = eigh(new.T @ new, total + floor)[1][:, -1]
    left, guess, whole = unexplained @ weights, new @ weights, weights @ total @ weights + 1e-200
    gained = max(left @ guess, 0) ** 2 / (guess @ guess + 1e-200)
    # In ranks, so that a few far subjects neither make the evidence nor drown it.
    ranks = rankdata([left, guess], axis=1) - (len(left) + 1) / 2
    terms = np.bincount(features.blocks, ranks.prod(axis=0))
    z = terms.sum() / (np.linalg.norm(terms - terms.mean()) + 1e-9)
    return Candidate(weights, gained / whole, z, gained / max(whole - left @ left + gained, 1e-200))


def _left_by(earlier: list[Floats], columns: Floats) -> Floats:
    """What a smooth function of the earlier predictors leaves of the columns."""
    centred = columns - columns.mean(axis=0)
    if not earlier or not (inputs := Inputs.of(X := np.column_stack(earlier))).n_plain:
        return centred
    unit = centred.std() + 1e-200
    training = Training(inputs.apply(X), centred / unit, np.arange(len(X)), inputs, 0, 0.5)
    return centred - unit * gaussian_process(training).predict(training.U)

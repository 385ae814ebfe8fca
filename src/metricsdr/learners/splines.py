"""Adaptive splines: a sum of a few products of simple shapes, averaged over a stochastic search.

It follows Bayesian MARS (Denison, Mallick & Smith 1998), with steps and smooth shapes beside the
ramps, and with priors that lean towards the shapes and predictors already in use. So it becomes a
sparse linear model, an additive model or a sum of trees, as the data ask.
"""

from dataclasses import dataclass

import numpy as np

from metricsdr.core.arrays import Floats, spans
from metricsdr.learners import terms as t
from metricsdr.learners.base import Training
from metricsdr.learners.chain import Chain

_MOST_ROWS = 20_000
_CHAINS = 2
_MARGIN = 0.5  # of a curved term's range between its pooled ends; it is held level beyond that
_FLOATS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Splines:
    """The curved `terms` are kept between `low` and `high`. Straight lines are in `slopes`."""

    terms: Floats
    low: Floats
    high: Floats
    coefficients: Floats
    slopes: Floats
    intercept: Floats

    def __post_init__(self) -> None:
        columns = self.terms[:, :, t.COLUMN]
        known = ((columns >= 0) & (columns < len(self.slopes))).all()
        if self.terms.shape[1:] != (t.MOST_FACTORS, 4) or not known:
            raise ValueError("a term names an input that there is not")

    def predict(self, U: Floats) -> Floats:
        U = U[:, : len(self.slopes)]
        out = U @ self.slopes + self.intercept
        for run in spans(len(U), _FLOATS_AT_ONCE // (len(self.terms) + 1)):
            values = t.evaluate_all(self.terms, np.ascontiguousarray(U[run].T)).T
            out[run] += values.clip(self.low, self.high) @ self.coefficients
        return out


def splines(training: Training, indices: bool = False) -> Splines:
    """Of the predictors on both scales, and of the indices too if asked."""
    training, rng = training.at_most(_MOST_ROWS), np.random.default_rng(training.seed)
    U = training.U[:, : training.inputs.n_narrow if indices else training.inputs.n_plain]
    chains = range(max(round(_CHAINS * training.effort), 1))
    visited = [model for _ in chains for model in Chain(training, U, rng).run()]
    all_terms, all_limits, all_coefficients, intercepts = zip(*visited, strict=True)
    terms, first, which = np.unique(
        np.vstack(all_terms), return_index=True, return_inverse=True, axis=0
    )
    coefficients = np.zeros((len(terms), training.Y.shape[1]))
    np.add.at(coefficients, which.ravel(), np.vstack(all_coefficients) / len(visited))

    curved = ~(straight := terms[:, :, t.SHAPE].sum(axis=1) == t.LINE)
    lines = terms[straight][terms[straight, :, t.SHAPE] == t.LINE]
    slopes = np.zeros((U.shape[1], training.Y.shape[1]))
    np.add.at(slopes, lines[:, t.COLUMN].astype(int), coefficients[straight])
    intercept = np.mean(intercepts, axis=0) - lines[:, t.KNOT] @ coefficients[straight]
    low, high = np.vstack(all_limits)[first[curved]].T
    margin = _MARGIN * (high - low)
    return Splines(
        terms[curved], low - margin, high + margin, coefficients[curved], slopes, intercept
    )

"""Classes and survival times: what the learners are fitted to, and what judges their scores."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import log_softmax, xlogy

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property


@dataclass(frozen=True, eq=False)
class Classes:
    """The learners predict contrasts of the `indicators`, and the scores are logits."""

    indicators: Floats

    @property
    def contrasts(self) -> Floats:
        return helmert(self.indicators.shape[1])

    @property
    def responses(self) -> Floats:
        return self.indicators @ self.contrasts.T

    def likelihood(self, scores: Floats) -> tuple[float, Floats]:
        """The multinomial log likelihood, and its gradient."""
        log_chances = log_softmax(scores, axis=1)
        return float(np.vdot(self.indicators, log_chances)), self.indicators - np.exp(log_chances)


@dataclass(frozen=True, eq=False)
class Times:
    """The learners predict deviance residuals, and the one score is a log hazard ratio."""

    times: Floats
    events: Floats
    contrasts = np.ones((1, 1))

    @cached_property
    def _ranks(self) -> Rows:
        return np.unique(self.times, return_inverse=True)[1]

    def _at_risk(self, ratios: Floats) -> Floats:
        return np.bincount(self._ranks, ratios)[::-1].cumsum()[::-1]

    def baseline(self, ratios: Floats) -> Floats:
        """Breslow's cumulative hazard at each row's time, for a hazard ratio of 1."""
        return (np.bincount(self._ranks, self.events) / self._at_risk(ratios)).cumsum()[self._ranks]

    @property
    def responses(self) -> Floats:
        """Those of the model without predictors (Therneau, Grambsch and Fleming 1990)."""
        left = self.events - (expected := self.baseline(np.ones(len(self.times))))
        squares = -2 * (left + xlogy(self.events, expected))
        return np.copysign(np.sqrt(squares.clip(0)), left)[:, None]

    def likelihood(self, scores: Floats) -> tuple[float, Floats]:
        """Cox's log partial likelihood with Breslow's ties, and its gradient."""
        ratios = np.exp(logs := (scores[:, 0] - scores.max()).clip(-300))
        value = self.events @ (logs - np.log(self._at_risk(ratios))[self._ranks])
        return float(value), (self.events - ratios * self.baseline(ratios))[:, None]

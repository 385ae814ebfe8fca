"""The logistic and the Cox fit, by statsmodels, with the residuals that all results use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize, root
from scipy.special import expit
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats, Rows
from metricsdr.spaces.outcomes import Events, Survival


@dataclass(frozen=True, eq=False)
class Likelihood:
    """At its maximum. A logistic model's intercept is its last coefficient."""

    coefficients: Floats
    information: Floats
    residuals: Floats  # each row's events, less those expected
    scores: Floats  # each row's term in the gradient
    leverage: Floats

    @classmethod
    def of(cls, columns: Floats, Y: Events, weights: Floats | None = None) -> Self:
        """The library's Cox model takes no weights, so a survey's equations are solved from it."""
        from statsmodels.discrete.discrete_model import Logit
        from statsmodels.duration.hazard_regression import PHReg

        if isinstance(Y, Survival):
            at = partial(cls._cox, columns, Y)
            model = columns.size and PHReg(Y.times, columns, Y.events, ties="efron")
        else:
            at = partial(cls._logistic, columns := np.c_[columns, np.ones(len(Y))], Y)
            model = Logit(Y.events, columns, check_rank=False)
        unweighted = partial(at, np.ones(len(Y)))
        found = _maximum(model, lambda it: unweighted(it).information) if model else np.zeros(0)
        if weights is not None and model:
            found = root(lambda it: at(weights, it)._equations, found, jac=True, method="lm").x
        return unweighted(found) if weights is None else at(weights, found)

    @classmethod
    def _logistic(cls, columns: Floats, Y: Events, weights: Floats, at: Floats) -> Self:
        residuals = Y.events - (risks := expit(columns @ at))
        information = (weighted := columns.T * (weights * risks * (1 - risks))) @ columns
        leverage = np.vecdot(columns @ _inverse(information), weighted.T)
        return cls(at, information, residuals, columns * (weights * residuals)[:, None], leverage)

    @classmethod
    def _cox(cls, columns: Floats, Y: Survival, weights: Floats, at: Floats, g: Any = 1) -> Self:
        """With Efron's ties, which the residuals of statsmodels lack.

        The d events of one time are d steps, at the k-th of which each of them is 1 − k/d at risk.
        As in R's dfbeta, deletions are not corrected for leverage.
        Each row's event counts `g` times.
        """
        times, codes = np.unique(Y.times, return_inverse=True)
        predictor, died, w = columns @ at, Y.events[:, None], weights[:, None]
        risks = np.exp((predictor - predictor.max()).clip(-300))[:, None]
        steps = np.sort(codes[Y.events > 0])
        counts = np.bincount(steps, minlength=len(times)).clip(1)[:, None]
        gone = (np.arange(len(steps)) - np.searchsorted(steps, steps))[:, None] / counts[steps]

        def by_time(places: Rows, values: Floats) -> Floats:
            totals = np.zeros((len(times), values.shape[1]))
            np.add.at(totals, places, values)
            return totals

        weighted = w * risks * np.c_[np.ones(len(Y)), columns]
        at_risk = by_time(codes, weighted)[::-1].cumsum(axis=0)[::-1][steps]
        at_risk -= gone * by_time(codes, weighted * died)[steps]
        means, sizes = at_risk / at_risk[:, :1], (by_time(codes, w * died * g) / counts)[steps]
        hazards = sizes * means / at_risk[:, :1]
        spared = died * by_time(steps, gone * hazards)[codes]
        expected = risks * (by_time(steps, hazards).cumsum(axis=0)[codes] - spared)
        left = died * g * (by_time(steps, means) / counts)[codes] - expected
        information = columns.T @ (w * expected[:, :1] * columns)
        information -= means[:, 1:].T @ (sizes * means[:, 1:])
        scores = w * (columns * left[:, :1] - left[:, 1:])
        return cls(at, information, left[:, 0], scores, np.zeros(len(Y)))

    def drift(self, columns: Floats, Y: Survival, weights: Floats | None) -> tuple[Floats, Floats]:
        """Each row's efficient score for coefficients that follow the time's rank; and variances.

        It is the test of proportional hazards of Grambsch and Therneau (1994).
        """
        g = rankdata(Y.times)[:, None] / len(Y)
        at = partial(self._cox, columns, Y, np.ones(len(Y)) if weights is None else weights)
        once, twice = at(self.coefficients, g), at(self.coefficients, g**2)
        slopes = self.covariance @ once.information
        variances = (twice.information - once.information @ slopes).diagonal()
        return once.scores - self.scores @ slopes, variances

    @property
    def _equations(self) -> tuple[Floats, Floats]:
        return self.scores.sum(axis=0), -self.information

    @property
    def covariance(self) -> Floats:
        return _inverse(self.information)

    def diverges(self, contrasts: Floats) -> np.ndarray:
        """Whether a contrast has no finite estimate, as when a level has no events.

        Newton's step is then about 1, until the information itself is lost to rounding.
        """
        units = contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)
        moves = units @ self.covariance
        return (np.abs(moves @ self.scores.sum(axis=0)) > 1e-3) | (np.vecdot(moves, units) > 1e8)


def _inverse(information: Floats) -> Floats:
    return np.linalg.inv(information + 1e-12 * np.eye(len(information)))


def _maximum(model: Any, information: Callable[[Floats], Floats]) -> Floats:
    """In a trust region, since the library's plain Newton steps overflow where classes separate.

    The information only guides the steps, and the library's is slow: it loops over the events.
    """
    with np.errstate(all="ignore"):
        result = minimize(
            lambda at: np.nan_to_num(-model.loglike(at), nan=np.inf, neginf=np.inf),
            np.zeros(model.exog.shape[1]),
            method="trust-exact",
            jac=lambda at: -model.score(at),
            hess=lambda at: np.nan_to_num(information(at), posinf=0, neginf=0),
            options={"gtol": 1e-6, "maxiter": 100},
        )
    return result.x

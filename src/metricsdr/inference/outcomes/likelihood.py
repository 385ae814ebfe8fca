"""The logistic and the Cox fit, by statsmodels, with the residuals that all results use."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from metricsdr.core.arrays import Floats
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
    def of(cls, columns: Floats, Y: Events) -> Self:
        if isinstance(Y, Survival):
            from statsmodels.duration.hazard_regression import PHReg

            found, information = (
                _maximum(PHReg(Y.times, columns, Y.events, ties="efron"))
                if columns.shape[1]
                else (np.zeros(0), np.zeros((0, 0)))
            )
            residuals, scores = _efron_residuals(columns, columns @ found, Y)
            # As in R's dfbeta, a Cox model's deletions are not corrected for leverage.
            return cls(found, information, residuals, scores, np.zeros(len(Y)))
        from statsmodels.discrete.discrete_model import Logit

        columns = np.c_[columns, np.ones(len(Y))]
        found, information = _maximum(Logit(Y.events, columns, check_rank=False))
        residuals = Y.events - (risks := expit(columns @ found))
        leverage = risks * (1 - risks) * np.vecdot(columns @ _inverse(information), columns)
        return cls(found, information, residuals, columns * residuals[:, None], leverage)

    @property
    def covariance(self) -> Floats:
        return _inverse(self.information)

    def diverges(self, contrasts: Floats) -> np.ndarray:
        """Whether a contrast has no finite estimate, as when a level has no events.

        Newton's step is then about 1 for ever, and otherwise vanishes with the gradient.
        """
        step = contrasts @ self.covariance @ self.scores.sum(axis=0)
        return np.abs(step) > 1e-3 * np.linalg.norm(contrasts, axis=1)


def _inverse(information: Floats) -> Floats:
    return np.linalg.inv(information + 1e-12 * np.eye(len(information)))


def _maximum(model: Any) -> tuple[Floats, Floats]:
    """In a trust region, since the library's plain Newton steps overflow where classes separate."""
    with np.errstate(all="ignore"):
        result = minimize(
            lambda at: np.nan_to_num(-model.loglike(at), nan=np.inf, neginf=np.inf),
            np.zeros(model.exog.shape[1]),
            method="trust-exact",
            jac=lambda at: -model.score(at),
            hess=lambda at: -np.nan_to_num(model.hessian(at), posinf=0, neginf=0),
            options={"gtol": 1e-6, "maxiter": 100},
        )
    return result.x, result.hess


def _efron_residuals(columns: Floats, predictor: Floats, Y: Survival) -> tuple[Floats, Floats]:
    """The martingale and the score residuals. Those of statsmodels take ties as Breslow does.

    The d events of one time are d steps, at the k-th of which each of them is 1 − k/d at risk.
    """
    times, codes = np.unique(Y.times, return_inverse=True)
    risks, died = np.exp((predictor - predictor.max()).clip(-300))[:, None], Y.events[:, None]
    steps = np.sort(codes[Y.events > 0])
    counts = np.bincount(steps, minlength=len(times))
    gone = ((np.arange(len(steps)) - np.searchsorted(steps, steps)) / counts[steps])[:, None]

    def by_time(at: np.ndarray, values: Floats) -> Floats:
        totals = np.zeros((len(times), values.shape[1]))
        np.add.at(totals, at, values)
        return totals

    weighted = risks * np.c_[np.ones(len(Y)), columns]
    at_risk = by_time(codes, weighted)[::-1].cumsum(axis=0)[::-1][steps]
    at_risk -= gone * by_time(codes, weighted * died)[steps]
    means = at_risk / at_risk[:, :1]
    hazards = means / at_risk[:, :1]
    spared = died * by_time(steps, gone * hazards)[codes]
    expected = risks * (by_time(steps, hazards).cumsum(axis=0)[codes] - spared)
    seen = died * (by_time(steps, means) / counts.clip(1)[:, None])[codes]
    left = seen - expected
    return left[:, 0], columns * left[:, :1] - left[:, 1:]

"""A cut-off for Cook's distance with a stated false-alarm rate."""

from numbers import Real

import numpy as np
from scipy.special import betaincc

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError

# The tail probabilities at which the model meets the data: outliers lie beyond all of them.
_MATCHED = np.geomspace(0.2, 0.04, 8)


def calibrated_cutoff(
    values: Floats, leverage: Floats, n_axes: int, residual_freedom: int, false_alarm: float
) -> float:
    """The value that a share `false_alarm` of clean subjects exceed.

    With normal errors, δ_i is h_i / (1 − h_i) times a Beta variable. Real residuals have heavier
    tails, so that law's quantiles q are bent to a·qᵇ, with a and b fitted to the bulk of values.
    """
    if not isinstance(false_alarm, Real) or not 1e-6 <= false_alarm < 0.5:
        raise InputError(f"false_alarm is {false_alarm!r}; give a share from 1e-6 to below 0.5.")
    defined = ~np.isnan(values)
    observed = np.quantile(values[defined], 1 - _MATCHED, method="weibull")
    tails = np.append(_MATCHED, false_alarm)
    normal = _log_quantiles(leverage[defined], n_axes, residual_freedom, tails)
    power, shift = np.polyfit(normal[:-1], np.log(np.maximum(observed, 1e-300)), 1)
    return float(np.exp(shift + power * normal[-1]))


def _log_quantiles(leverage: Floats, n_axes: int, freedom: int, tails: Floats) -> Floats:
    typical = np.quantile(leverage, (np.arange(200) + 0.5) / 200)
    odds = typical / (1 - typical)
    grid = np.geomspace(odds.min() / (100 * freedom), odds.max(), 150)
    shares = np.minimum(grid[:, None] / odds, 1)
    exceeding = betaincc(n_axes / 2, max(freedom - n_axes, 1) / 2, shares).mean(axis=1)
    return np.interp(-np.log(tails), -np.log(np.maximum(exceeding, 1e-300)), np.log(grid))

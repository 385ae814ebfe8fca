"""A check for dependence that nobody declared: rows that resemble the row before."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.data.study import Study
from metricsdr.independence.links import Sides

_CLEAR = 3.0  # standard errors of an autocorrelation
_HARMFUL = 0.04  # a product of autocorrelations that makes a 5% test reject 6%


def row_order_caution(study: Study, sides: Sides) -> InputError | None:
    """What to say if residuals and predictors are both correlated along the rows."""
    n, p = sides.X.shape
    bar = _CLEAR / np.sqrt(n)
    ours = _autocorrelations(sides.X) * ~study.is_confounder
    if not study.dependence.independent or ours.max() < bar or 2 * p >= n:
        return None
    # With curves fitted too: in a file sorted by a predictor, a missed one would look the same.
    everything = np.ones(p, dtype=bool)
    residuals = sides.nuisance(~everything, everything)[0].residuals(sides.F)
    theirs = (residuals[1:] * residuals[:-1]).sum() / ((residuals**2).sum() or 1)
    if theirs < bar or theirs * ours.max() < _HARMFUL:
        return None
    names = listing(dict.fromkeys(study.owners[ours > bar]), 4)
    return InputError(
        f"Each row resembles the one before it, both in its residuals (correlation {theirs:.2f}) "
        f"and in {names}. The tests take rows to be independent, so their findings may be false. "
        "Say what ties the rows together, with ",
        *(Option("dates"), ", ", Option("coordinates"), " or ", Option("groups"), "."),
    )


def _autocorrelations(standardised: Floats) -> Floats:
    return (standardised[1:] * standardised[:-1]).mean(axis=0)

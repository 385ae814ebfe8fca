"""What makes a test doubtful: dependence that nobody declared, and predictors that overlap."""

import numpy as np
from scipy.linalg import orth
from scipy.stats import rankdata

from metricsdr.core.columns import standard_scores
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.model.mixed_model import Model

_CLEAR = 3.0  # standard errors of an autocorrelation
_HARMFUL = 0.04  # a product of autocorrelations that makes a 5% test reject 6%
LEAST_TOLERANCE = 0.1  # the usual limit: a variance inflation of 10


def row_order_caution(model: Model) -> InputError | None:
    """What to say if residuals and predictors are both correlated along the rows."""
    study, X = model.study, standard_scores(model.study.X)
    bar, ours = _CLEAR / np.sqrt(len(X)), (X[1:] * X[:-1]).mean(axis=0) * ~study.is_confounder
    if not study.dependence.independent or ours.max() < bar or 2 * X.shape[1] >= len(X):
        return None
    # With curves fitted too: in a file sorted by a predictor, a missed one would look the same.
    residuals = model.with_design(linear=False).residuals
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


def closest(model: Model, name: str) -> str:
    """The other term that follows this one most closely, in ranks."""
    terms = {term.name: term for term in model.design.written} | model.design.tested
    bases = {key: orth(standard_scores(rankdata(t.values, axis=0))) for key, t in terms.items()}
    own = bases.pop(name)
    return max(bases, key=lambda key: np.linalg.norm(own.T @ bases[key]), default="the groups")


def overlap_note(overlaps: dict[str, str]) -> str:
    pairs = listing((f"{name} (above all by {other})" for name, other in overlaps.items()), 4)
    return (
        f"Little is left to test of what the other predictors nearly determine: {pairs}. Where one "
        "is a result or a measure of the other, leave it out."
    )

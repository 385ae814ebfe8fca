"""One predictor's effects in each level of a factor, such as cohorts, and whether they differ."""

import numpy as np
from scipy.special import chdtrc, ndtri
from scipy.stats import false_discovery_control

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, Option
from metricsdr.inference.effects.settings import Focus, Settings
from metricsdr.model.bands import Band
from metricsdr.model.constants import LEVEL


def crossed(focus: Focus, own: Settings, by: str | int) -> tuple[Focus, list[Settings]]:
    """The interaction, and both predictors' settings."""
    coding = focus.model.study.coding
    by = coding.column(by, "factor")
    if len(focus.columns) > 1 or focus.is_between or by in focus.columns:
        raise InputError(Option("by", by), " needs one other column of X as the predictor.")
    if len(coding.levels_of(by) or ()) < 2:
        raise InputError(Option("by", by), " must have two or more labels. Make it categorical.")
    both = Focus.of(focus.model, f"{focus.columns[0]}:{by}")
    return both, [own, both.settings(None, by)]


def changes(both: Focus, settings: list[Settings]) -> Floats:
    """The weights of each change in each level."""
    count = len(settings[0].values) - 1
    steps = np.kron(np.c_[-np.ones(count), np.eye(count)], np.eye(len(settings[1].values)))
    return both.weights(settings, np.pad(steps, [(0, 0), (1, 0)]))


def names(
    levels: tuple[str, ...], contrast: str, by: str, settings: Settings
) -> tuple[tuple[str, ...], str]:
    """Of the rows of the result, and of the contrast."""
    if len(levels) > 1:
        rows = tuple(f"{level} in {each}" for level in levels for each in settings.values)
        return rows, f"{contrast}, by {by}"
    return settings.values, "".join(f"in {level} " for level in levels) + f"{contrast}, by {by}"


def heterogeneity(band: Band, count: int) -> dict[str, Floats]:
    """Cochran's Q for each part, over the `count` levels. A level with no test is left out."""
    shape = -1, count, band.estimates.shape[1]
    # The interval, unlike the standard error, allows for few degrees of freedom.
    errors = np.nan_to_num(band.pointwise / ndtri(1 - LEVEL / 2)).reshape(shape)
    estimates = np.nan_to_num(band.estimates).reshape(shape)
    known = ((band.errors > 0) & np.isfinite(band.estimates)).reshape(shape)
    precisions = known / (errors**2 + 1e-200)
    pooled = np.average(estimates, 1, precisions + 1e-200, keepdims=True)
    Q, freedom = (precisions * (estimates - pooled) ** 2).sum(axis=1), known.sum(axis=1) - 1
    pvalues, qvalues = np.ones((2, *Q.shape))
    if (tested := freedom > 0).any():
        pvalues[tested] = chdtrc(freedom[tested], Q[tested])
        qvalues[tested] = false_discovery_control(pvalues[tested])
    return {
        "heterogeneity_pvalue": pvalues.repeat(count, axis=0),
        "heterogeneity_qvalue": qvalues.repeat(count, axis=0),
    }


def note(focus: Focus) -> str:
    return (
        f"The test that the effect on the whole response differs by {focus.columns[1]}, which is "
        f"that of the term {focus.name}, has p = {focus.evidence.pvalue():.3g}."
    )

"""Errors, p-values and simultaneous bands for weighted sums of many parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri
from scipy.stats import false_discovery_control

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.citations import Citation
from metricsdr.core.errors import InputError
from metricsdr.model import constants
from metricsdr.model.clusters import Exceedances
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import critical, pvalues_of, tail
from metricsdr.model.outcome import part_runs, varying_parts
from metricsdr.model.scores import Randomisation, Scores, on_normal_scale, on_t_scale
from metricsdr.spaces.completion import Completion

CITATION = Citation(
    "Westfall & Young 1993",
    "Westfall, P. H. & Young, S. S. (1993). Resampling-based multiple testing. Wiley.",
)


@dataclass(frozen=True)
class Band:
    """A row for each estimate and a column for each part. A constant part has no error.

    `reach` is half of the simultaneous band, `pointwise` of each part's own interval, and
    `bonferroni` of the band that suffices for normal noise.
    """

    estimates: Floats
    errors: Floats
    reach: Floats
    pointwise: Floats
    bonferroni: Floats
    pvalues: Floats
    adjusted: Floats
    qvalues: Floats
    doubts: Floats  # 1 / the errors' degrees of freedom


def simultaneous_band(
    model: Model,
    values: Floats,
    weights: Floats,
    scheme: Randomisation,
    passing: Sequence[Exceedances] = (),
    completion: Completion | None = None,
    given: Floats | None = None,
    combined: Floats | None = None,
) -> Band:
    """Of weightsᵀ·W·values, from the largest |t| in each draw of the residuals.

    With the `completion` that filled the values in, an estimate is NaN where it has no data.
    Estimates that are `given` take the place of those sums, and have their errors.
    Those `combined` over imputations bring their errors and doubts, and these draws judge them.
    Each estimate's z² is added to its own of the `passing`.
    """
    varying = varying_parts(values)
    if not len(varying):
        raise InputError("Every part is the same in all subjects. Choose other parts.")
    regression, whiten = model.regression, model.covariance.whiten
    tested = [Scores(w[:, None], regression.basis, scheme, model.null) for w in weights.T]
    if min(scores.freedom for scores in tested) < 1.5:
        raise InputError(
            f"The {scheme.units.count} independent groups or subjects are too few to measure the "
            "noise beside these predictors. Use fewer predictors."
        )
    sample = evenly(varying, constants.MOST_AXES)
    shown, carried = np.ones((len(tested), values.shape[1]), bool), []
    if completion is not None:
        pairs = list(zip(model.covariance.transposed(weights).T, weights.T, strict=True))
        shown = np.array([completion.supported(rows) for rows, _ in pairs])
        carried = [regression.residuals(completion.residual_terms(*pair)) for pair in pairs]

    def noise(k: int, parts: Rows, scales: Floats, left: Floats) -> Floats:
        return (left + carried[k][:, parts] / scales) * shown[k, parts] if carried else left

    runs = [(p, s, regression.residuals(whiten(b))) for p, s, b in part_runs(values, sample)]
    usual = [
        _usual(scores, np.hstack([noise(k, *run) for run in runs]))
        for k, scores in enumerate(tested)
    ]
    estimates, errors, doubts, z_squared = np.zeros((4, len(tested), values.shape[1]))
    largest, pool = np.zeros(model.null.count), []
    for parts, scales, block in part_runs(values, varying):
        residuals = regression.residuals(whitened := whiten(block))
        for k, scores in enumerate(tested):
            lengths = np.linalg.norm(left := noise(k, parts, scales, residuals), axis=0)
            sums, signs = scores.sums(left / (lengths + 1e-300), fitted=True)
            pooled, factor, doubt = scores.variances(sums, usual[k][0])
            doubt += usual[k][1]
            variances = pooled * factor
            drawn = on_normal_scale(sums.squares / variances, doubt)[1:]
            largest = np.maximum(largest, drawn.max(axis=1))
            pool.append(drawn[:, np.isin(parts, sample) & (lengths > 0)].ravel())
            estimate = scores.weights[:, 0] @ whitened * shown[k, parts]
            if given is not None:
                estimate = given[k, parts] / (scores.scale * scales)
            # Where a fit is exact, rounding error would otherwise be a finding.
            estimate *= np.abs(estimate) > 1e-7 * np.linalg.norm(whitened, axis=0)
            error = (
                np.maximum(
                    np.sqrt(variances[0] * scores.widening) * lengths, 1e-7 * np.abs(estimate)
                )
                + 1e-100
            )
            estimates[k, parts], errors[k, parts] = (
                np.array([estimate, error]) * scores.scale * scales
            )
            doubts[k, parts] = doubt[0]
            if combined is not None:
                estimates[k, parts], errors[k, parts], doubts[k, parts] = combined[:, k, parts]
                shown[k, parts] &= ~np.isnan(estimates[k, parts])
                estimate, error = np.nan_to_num(combined[:2, k, parts])
                error = error + 1e-100
            z_squared[k, parts] = on_normal_scale((estimate / error) ** 2, doubts[k, parts])
            if passing:
                signs[0] = estimate
                passing[k].add(parts, np.vstack([z_squared[k, parts], drawn], dtype="f"), signs)
    largest, every = np.r_[np.inf, largest], np.r_[np.concatenate(pool), 0]
    # A part's own p-value goes below the draws' least, as far as the normal law allows.
    pvalues = np.maximum(chdtrc(1, z_squared), tail(every, z_squared))
    pvalues, qvalues = np.minimum(pvalues, tail(largest, z_squared)), np.ones(pvalues.shape)
    adjusted = np.maximum(pvalues_of(largest, z_squared), pvalues)
    qvalues[:, varying] = false_discovery_control(pvalues[:, varying].ravel()).reshape(
        len(tested), -1
    )
    bar = critical(largest, constants.LEVEL)
    single = min(max(critical(every, constants.LEVEL), chdtri(1, constants.LEVEL)), bar)
    estimates[~shown] = errors[~shown] = np.nan
    bars = bar, single, chdtri(1, constants.LEVEL / z_squared.size)
    reach, pointwise, normal = (errors * np.sqrt(on_t_scale(each, doubts)) for each in bars)
    return Band(estimates, errors, reach, pointwise, normal, pvalues, adjusted, qvalues, doubts)


def _usual(scores: Scores, residuals: Floats) -> tuple[Floats, Floats]:
    """What the parts share in each draw: the variance's factor, and 1/freedom."""
    sums = scores.sums(residuals / (np.linalg.norm(residuals, axis=0) + 1e-300), fitted=True)[0]
    _, factor, doubt = scores.variances(sums := sums.mixed(np.ones((residuals.shape[1], 1))))
    doubt[0] += 1 / scores.freedom
    doubt[1:] += 1 / (len(sums.energies) - 1)
    return factor.clip(1), doubt  # that most parts are quiet in a level says little of the rest

"""How much more a loading varies among neighbouring subjects than resampling them shows."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import standard_scores
from metricsdr.model.constants import MAJOR_AXES
from metricsdr.model.curves import curve
from metricsdr.model.decorrelation import Decorrelation
from metricsdr.model.mixed_model import Model
from metricsdr.model.terms import Term
from metricsdr.reduction.residuals import regress_out


def design_effects(model: Model, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The ratio of the two variances for each loading, and its degrees of freedom.

    To first order a loading's error is a sum of the noise along the link, with `weights`.
    """
    F, study = model.outcome.coordinates[:, :MAJOR_AXES], model.study
    bends = [curve(Term.fixed("score", z[:, None]), model.design.table, 3).values for z in scores.T]
    signal = F - regress_out(F, np.hstack([scores, *bends]))[1]
    noise = F @ np.linalg.svd(signal, full_matrices=False)[2][: scores.shape[1]].T
    mean = np.hstack([standard_scores(study.X), *bends])
    decorrelation, residuals = Decorrelation.of(study, mean, noise), regress_out(noise, mean)[1]
    fit, units = decorrelation.fit, study.dependence.units
    variance = (fit.regression.residuals(fit.covariance.whiten(noise)) ** 2).sum() / len(noise)
    modelled = variance * decorrelation.scheme.rows(fit.covariance.dual(weights)) ** 2
    resampled = np.array([(units.totals(w[:, None] * residuals) ** 2).sum() for w in weights.T])
    ratios = np.maximum(modelled.sum(axis=0) / np.maximum(resampled, 1e-300), 1)
    return ratios, 3 * modelled.sum(axis=0) ** 2 / np.maximum((modelled**2).sum(axis=0), 1e-300)

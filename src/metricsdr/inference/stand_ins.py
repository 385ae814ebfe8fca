"""Loadings that may only stand in for a sharp bend in another predictor's effect.

An estimator's link is smooth, so it can patch a step or a logarithm with a related predictor.
Resamples repeat that bias and cannot show it, but the test of each predictor can.
"""

from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.data.study import Study
from metricsdr.independence.overall import N_DRAWS
from metricsdr.inference.predictor_tests import PredictorTests, predictor_tests_in
from metricsdr.reduction.fitting import Loadings, refitter_of

_MOST_REFITS = 3


def unconfirmed(
    study: Study, suspects: set[str], level: float, tests: PredictorTests | None, **drawing: Any
) -> list[str]:
    """Those of the suspects whose tests do not reject at 1 − level."""
    if not suspects:
        return []
    if tests is None:
        others = tuple(name for name in study.coding.columns if name not in suspects)
        count = max(N_DRAWS, ceil(10 / (1 - level)))
        try:
            tests = predictor_tests_in(replace(study, confounders=others), count, **drawing)
        except InputError:  # too many predictors to test each, as with shrinkage
            return []
    pvalues = dict(zip(tests.names, tests.pvalues, strict=True))
    return [name for name in pvalues if name in suspects and pvalues[name] > 1 - level + 1e-9]


def fits_without(study: Study, fit: Any, full: Loadings, names: list[str]) -> list[Floats]:
    """The loadings with each of these predictors made constant in turn, the weightiest first."""
    owners = study.owners[np.isin(study.coding.names, full.names)]
    sizes = np.abs(full.values * full.scale).max(axis=0)
    fits = []
    for name in sorted(names, key=lambda name: -sizes[owners == name].max())[:_MOST_REFITS]:
        X = np.where(study.owners == name, study.X.mean(axis=0), study.X)
        with suppress(InputError):  # the others cannot give that many directions
            refit = refitter_of(fit, replace(study, X=X), afresh=True)
            fits.append(np.nan_to_num(refit(np.arange(len(X)))))
    return fits

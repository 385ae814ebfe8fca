"""How far the directions move between subsamples: Soale & Dong's Tables 6 and 8."""

from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, require_count
from metricsdr.data.study import Study
from metricsdr.inference.refits import missing_loadings, refits
from metricsdr.reduction.fitting import Loadings, fitted, refitter_of


@dataclass(frozen=True, repr=False, eq=False)
class Stability:
    """`values` is Δ between the full fit and each subsample's, on standardised loadings."""

    values: Floats
    fraction: float
    n_components: int
    notes: tuple[str, ...]

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    def table(self) -> pd.DataFrame:
        """Δ for each subsample."""
        return pd.DataFrame({"delta": self.values}).rename_axis("resample")

    def __repr__(self) -> str:
        summary = (
            f"Stability: mean Δ {self.mean:.3f} (sd {self.values.std():.3f}) over "
            f"{len(self.values)} subsamples of {self.fraction:.0%}. 0 is the same subspace, and "
            f"{np.sqrt(2 * self.n_components):.3f} an orthogonal one."
        )
        return "\n".join([summary, *self.notes])


def stability(
    estimator: Any,
    X: Any,
    Y: Any,
    *,
    fraction: float = 0.6,
    n_resamples: int = 500,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Stability:
    """Δ between the fit to all subjects and fits to a `fraction` of them, or of their `groups`.

    Each subsample is fitted afresh, at the full fit's dimension.
    """
    require_count("n_resamples", n_resamples)
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise InputError(f"fraction is {fraction!r}; give a share between 0 and 1, like 0.6.")
    study = Study.of(X, Y, groups=groups).stored(n_jobs)
    fit, units = fitted(estimator, X, study.Y, study.dependence.keywords()), study.dependence.units
    full, refit = Loadings.of(fit, study), refitter_of(fit, study, afresh=True)
    size = min(max(round(fraction * units.count), 1), units.count - 1)
    drawing = {"random_state": random_state, "n_jobs": n_jobs, "description": "Stability"}
    loadings, notes = refits(refit, partial(units.subsample, size=size), n_resamples, **drawing)
    notes = (*getattr(fit, "notes_", ()), *missing_loadings(loadings, full.names), *notes)
    values = _distances(full.values * full.scale, loadings * full.scale)
    return Stability(values, fraction, len(full.values), notes)


def _distances(full: Floats, loadings: Floats) -> Floats:
    """Δ for a whole stack at once, each over the predictors that its subsample could tell."""
    ours, theirs = (
        np.linalg.qr(np.where(np.isnan(loadings), 0, basis).mT).Q for basis in (full, loadings)
    )
    return np.sqrt(2) * np.linalg.norm(theirs - ours @ (ours.mT @ theirs), axis=(1, 2))

"""How far the directions move between subsamples: Soale & Dong's Tables 6 and 8."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, require_count, require_share
from metricsdr.data.study import Study
from metricsdr.inference.refits import missing_loadings, refits
from metricsdr.reduction.adjusted import adjusted
from metricsdr.reduction.base import Refitter
from metricsdr.reduction.fitting import (
    Loadings,
    at_own_dimension,
    fit_to_rows,
    fitted,
    refitter_of,
    scores_of,
)


@dataclass(frozen=True, repr=False, eq=False)
class Stability:
    """What `stability` returns.

    Attributes
    ----------
    values : array
        Δ between the full fit and each subsample's, on standardised loadings. For a reducer that is
        not linear, it is between the spans of all subjects' scores.
    mean : float
    """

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
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Stability:
    """How far the directions move between fits to part of the subjects.

    Each subsample is fitted afresh, at the full fit's dimension. It takes whole groups, periods or
    regions.

    Parameters
    ----------
    estimator : estimator or Pipeline
    X, Y
        The predictors and the response.
    fraction : float
        The share of the subjects in each subsample.
    n_resamples : int
    confounders : list, optional
        Columns of X to hold fixed, as `Adjusted` does.
    groups, dates, coordinates : optional
        How the subjects depend on one another, as in `association_test`.
    random_state : int, Generator or None
    n_jobs : int, optional
        Worker processes. It changes no result.

    Returns
    -------
    Stability

    References
    ----------
    Soale, A.-N. & Dong, Y. (2024), Tables 6 and 8.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=200)
    >>> ms.stability(ms.SurrogateOLS(), sample.X, sample.Y, n_resamples=20).mean < 0.5
    True
    """
    require_count("n_resamples", n_resamples)
    require_share("fraction", fraction, 0.6)
    study = Study.of(
        X, Y, confounders=confounders, groups=groups, dates=dates, coordinates=coordinates
    ).stored(n_jobs)
    fit = fitted(adjusted(estimator, study), X, study.Y, study.dependence.keywords())
    units = study.dependence.blocks()
    size = min(max(round(fraction * units.count), 1), units.count - 1)
    drawing = {"random_state": random_state, "n_jobs": n_jobs, "description": "Stability"}

    def run(refit: Refitter) -> tuple[Floats, tuple[str, ...]]:
        return refits(refit, partial(units.subsample, size=size), n_resamples, **drawing)

    try:
        full = Loadings.of(fit, study)
    except InputError:  # it has no loadings, so its scores are compared
        whole = _centred_scores(fit, study)
        parts, notes = run(partial(_refitted_scores, at_own_dimension(fit, len(whole)), study))
    else:
        loadings, notes = run(refitter_of(fit, study, afresh=True))
        whole, parts = full.values * full.scale, loadings * full.scale
        notes = (*missing_loadings(loadings, full.names), *notes)
    notes = (*study.notes, *getattr(fit, "notes_", ()), *notes)
    return Stability(_distances(whole, parts), fraction, len(whole), notes)


def _centred_scores(fit: Any, study: Study) -> Floats:
    scores = scores_of(fit, study.table)
    return (scores - scores.mean(axis=0)).T


def _refitted_scores(estimator: Any, study: Study, rows: Rows) -> Floats:
    return _centred_scores(fit_to_rows(estimator, study, rows), study)


def _distances(full: Floats, loadings: Floats) -> Floats:
    """Δ for a whole stack at once, each over the predictors that its subsample could tell."""
    reference, refitted = (
        np.linalg.qr(np.where(np.isnan(loadings), 0, basis).mT).Q for basis in (full, loadings)
    )
    return np.sqrt(2) * np.linalg.norm(
        refitted - reference @ (reference.mT @ refitted), axis=(1, 2)
    )

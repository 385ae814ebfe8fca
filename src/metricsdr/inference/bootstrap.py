"""An interval for each loading."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, listing, require_count
from metricsdr.data.study import Study
from metricsdr.inference.refits import missing_loadings, refits
from metricsdr.reduction.fitting import Loadings, fitted, refitter_of
from metricsdr.reduction.residuals import regress_out
from metricsdr.reduction.subspaces import rotated_onto

_FEWEST_DEGREES = 0.75


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap:
    """`estimate`, `lower` and `upper` are laid out like `components_`, in the units of X.

    `resamples` holds the aligned refits, and `scale` the standard deviations of the predictors.
    """

    estimate: Floats
    lower: Floats
    upper: Floats
    resamples: Floats
    scale: Floats
    names: tuple[str, ...]
    level: float
    notes: tuple[str, ...]

    def table(self, standardised: bool = False) -> pd.DataFrame:
        """A row for each loading: per unit of the predictor, or per standard deviation."""
        d, p = self.estimate.shape
        scale = self.scale if standardised else 1.0
        return pd.DataFrame(
            {
                "predictor": list(self.names) * d,
                "direction": np.repeat(np.arange(1, d + 1), p),
                "loading": (self.estimate * scale).ravel(),
                "lower": (self.lower * scale).ravel(),
                "upper": (self.upper * scale).ravel(),
            }
        )

    def plot(self, ax: Any = None) -> Any:
        """The standardised loadings and their intervals."""
        from metricsdr import plots

        return plots.loadings(self.table(standardised=True), ax=ax)

    def __repr__(self) -> str:
        title = f"{100 * self.level:g}% intervals from {len(self.resamples)} bootstrap resamples"
        table = self.table().to_string(index=False, float_format="{:.3g}".format)
        return "\n".join([title, table, *self.notes])


def bootstrap(
    estimator: Any,
    X: Any,
    Y: Any,
    *,
    n_resamples: int = 200,
    level: float = 0.95,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Bootstrap:
    """Intervals from refits to subjects, or `groups`, drawn with replacement.

    The dimension and any tuning are held at the full fit's values, and each refit is rotated onto
    the full fit. The intervals are for the basis of the true subspace nearest to the estimate.
    """
    study = Study.of(X, Y, groups=groups).stored(n_jobs)
    fit = fitted(estimator, study.table, study.Y, study.dependence.keywords())
    return bootstrap_in(study, fit, n_resamples, level, random_state=random_state, n_jobs=n_jobs)


def bootstrap_in(
    study: Study, fit: Any, n_resamples: int = 200, level: float = 0.95, **drawing: Any
) -> Bootstrap:
    require_count("n_resamples", n_resamples, least=2)
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level is {level!r}; give a share between 0 and 1, like 0.95.")
    full, refit = Loadings.of(fit, study), refitter_of(fit, study, afresh=False)
    estimate, draw = full.values, study.dependence.units.bootstrap
    loadings, notes = refits(refit, draw, n_resamples, description="Bootstrap", **drawing)
    notes = (*getattr(fit, "notes_", ()), *missing_loadings(loadings, full.names), *notes)

    def aligned(loadings: Floats) -> Floats:
        turned = rotated_onto(np.nan_to_num(loadings) * full.scale, estimate * full.scale)
        return np.where(np.isnan(loadings), np.nan, turned / full.scale)

    # A refit may leave out a deliberate bias of the estimator, which resamples cannot show.
    centre, resamples = aligned(refit(np.arange(len(study.X)))), aligned(loadings)
    reach = _reach(resamples - centre, _degrees_of_freedom(study, full.names), level)
    lower, upper = np.fmin(centre - reach, estimate), np.fmax(centre + reach, estimate)
    if (unbounded := np.isinf(reach[0])).any():
        notes += (
            f"The loadings of {listing(np.array(full.names)[unbounded])} rest on a single subject "
            "or group, so their intervals are unbounded. Merge rare levels, or drop the predictor.",
        )
    return Bootstrap(estimate, lower, upper, resamples, full.scale, full.names, level, notes)


def _degrees_of_freedom(study: Study, names: tuple[str, ...]) -> Floats:
    """One less than the number of units that, in effect, carry each loading (Satterthwaite).

    It is small for few groups or a rare level. Ranks keep extreme values out of it: the resamples
    that miss them already show their effect.
    """
    loaded = np.isin(study.coding.names, names)
    X = regress_out(rankdata(study.X[:, loaded], axis=0), study.X[:, ~loaded])[1]
    weights = study.dependence.units.totals(np.linalg.pinv(X).T ** 2)
    return weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0) - 1


def _reach(errors: Floats, degrees: Floats, level: float) -> Floats:
    """Half of each interval: a quantile of the errors' sizes, widened as t is beside the normal."""
    bounded = (degrees >= _FEWEST_DEGREES) & ~np.isnan(errors).all(axis=(0, 1))
    degrees, upper = degrees[bounded], (1 + level) / 2
    widening = np.sqrt(1 + 1 / degrees) * stdtrit(degrees, upper) / ndtri(upper)
    reach = np.full(errors.shape[1:], np.inf)
    sizes = np.abs(errors[:, :, bounded])
    reach[:, bounded] = widening * np.nanquantile(sizes, level, axis=0, method="weibull")
    return reach

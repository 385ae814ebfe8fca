"""An interval for each loading."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError, Option, listing, require_count, require_share
from metricsdr.data.study import Study
from metricsdr.inference.design_effect import design_effects
from metricsdr.inference.refits import missing_loadings, refits
from metricsdr.model.constants import N_DRAWS
from metricsdr.model.evidence import evidence
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import implied_reach
from metricsdr.reduction.adjusted import adjusted
from metricsdr.reduction.fitting import Loadings, fitted, refitter_of
from metricsdr.reduction.residuals import regress_out
from metricsdr.reduction.subspaces import rotated_onto

_FEWEST_DEGREES = 0.75


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap:
    """What `bootstrap` returns.

    Attributes
    ----------
    estimate, lower, upper : array
        Laid out like `components_`, in the units of X.
    resamples : array
        The aligned refits.
    scale, names
        The standard deviations and names of the coded predictors.
    level : float
    method : str
    notes : tuple of str
    """

    estimate: Floats
    lower: Floats
    upper: Floats
    resamples: Floats
    scale: Floats
    names: tuple[str, ...]
    level: float
    method: str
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

        return plots.loadings(self.table(standardised=True), ax, standardised=True)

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
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Bootstrap:
    """An interval for each loading, from refits to subjects or groups drawn with replacement.

    The dimension stays that of the full fit, and each refit is rotated onto it. The intervals are
    for the basis of the true subspace that lies nearest to the estimate. An interval misses
    zero only where the predictor's own test rejects; otherwise it is the one that the test implies.

    Parameters
    ----------
    estimator : estimator or Pipeline
        Any whose scores are linear in X.
    X, Y
        The predictors and the response.
    n_resamples : int
    level : float
        The coverage of each interval.
    confounders : list, optional
        Columns of X to hold fixed, as `Adjusted` does.
    groups, dates, coordinates : optional
        How the subjects depend on one another, as in `association_test`.
    random_state : int, Generator or None
    n_jobs : int, optional
        Worker processes. It changes no result.

    Returns
    -------
    Bootstrap

    References
    ----------
    Efron, B. & Tibshirani, R. J. (1993). An introduction to the bootstrap. Chapman & Hall.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100, p=4)
    >>> ms.bootstrap(ms.SurrogateOLS(), sample.X, sample.Y, n_resamples=50).table().shape
    (4, 5)
    """
    study = Study.of(
        X, Y, confounders=confounders, groups=groups, dates=dates, coordinates=coordinates
    ).stored(n_jobs)
    fit = fitted(adjusted(estimator, study), study.table, study.Y, study.dependence.keywords())
    n_draws = max(N_DRAWS, ceil(10 / (1 - require_share("level", level, 0.95))))
    model = Model.of(study, None, False, n_draws, random_state)
    return bootstrap_in(model, fit, n_resamples, level, random_state=random_state, n_jobs=n_jobs)


def bootstrap_in(
    model: Model, fit: Any, n_resamples: int = 200, level: float = 0.95, **drawing: Any
) -> Bootstrap:
    """Of an estimator that was fitted to the model's study."""
    study = model.study.self_weighting
    require_count("n_resamples", n_resamples, least=2)
    if n_resamples < (needed := ceil(round(level / (1 - level), 6))) and level > 0.95:
        raise InputError(
            f"{n_resamples} resamples cannot show where {100 * level:g}% of them end. Lower the "
            "level, or give ",
            Option("n_resamples", needed),
            " or more.",
        )
    full, refit = Loadings.of(fit, study), refitter_of(fit, study, afresh=False)
    estimate, survey = full.values, study.dependence.survey
    draw = study.dependence.representative if survey else study.dependence.units.bootstrap
    loadings, notes = refits(refit, draw, n_resamples, description="Bootstrap", **drawing)
    notes = (*missing_loadings(loadings, full.names), *notes)
    notes = (*study.notes, *getattr(fit, "notes_", ()), *notes)

    def aligned(loadings: Floats) -> Floats:
        turned = rotated_onto(np.nan_to_num(loadings) * full.scale, estimate * full.scale)
        return np.where(np.isnan(loadings), np.nan, turned / full.scale)

    # A refit may leave out a deliberate bias of the estimator, which resamples cannot show.
    centre, resamples = aligned(refit(np.arange(len(study.X)))), aligned(loadings)
    loaded = np.isin(study.coding.names, full.names)
    X = regress_out(study.X[:, loaded], study.X[:, ~loaded])[1]
    weights = _least_squares_weights(X)
    errors, degrees = resamples - centre, _degrees_of_freedom(study, loaded)
    whole_groups = " of whole groups" if "groups" in study.dependence.kinds else ""
    method = f"{n_resamples:,} bootstrap resamples{whole_groups}"
    if survey:
        degrees = np.minimum(degrees, survey.freedom)
        method += " of sampling units within strata (Rao and Wu's)"
    if study.dependence.has_neighbours:
        ratios, their_degrees = design_effects(model, X @ estimate.T, weights)
        errors, degrees = errors * np.sqrt(ratios), np.minimum(degrees, their_degrees)
        method += ", widened by the design effect of neighbouring subjects"
    reach, largest = _reach(errors, degrees, level), _largest_loadings(X, weights, estimate)
    lower, upper = centre - reach, centre + reach
    if np.isfinite(largest).all():
        owners = study.owners[loaded]
        for name in dict.fromkeys(owners[(lower * upper > 0).any(axis=0)]):
            if (pvalue := _pvalue(model, name)) > 1 - level + 1e-9:
                ratio = implied_reach(pvalue, 1 - level)
                implied = ratio * np.abs(centre - _without(X, weights, centre, owners == name))
                lower = np.minimum(lower, centre - implied)
                upper = np.maximum(upper, centre + implied)
    lower = np.fmin(lower.clip(-largest), estimate)
    upper = np.fmax(upper.clip(max=largest), estimate)
    if (whole := reach[0] >= largest + np.abs(centre[0])).any():
        notes += (
            f"The loadings of {listing(np.array(full.names)[whole])} rest on so few subjects or "
            "groups that their intervals hold every value that a loading can have. Merge rare "
            "levels, or drop the predictor.",
        )
    return Bootstrap(
        estimate, lower, upper, resamples, full.scale, full.names, level, method, notes
    )


def _pvalue(model: Model, name: str) -> float:
    """The least of a predictor's terms, in the mean or the scatter: an estimator follows either."""
    terms = [term for term in model.design.tested.values() if name in term.uses]
    try:
        return min(evidence(model.about(term.uses), [term.name]).pvalue(None) for term in terms)
    except InputError:  # too many predictors to test each, as with shrinkage
        return 0.0


def _without(X: Floats, weights: Floats, loadings: Floats, dropped: np.ndarray) -> Floats:
    """The loadings of the nearest scores that do without these columns."""
    inverse = weights[:, dropped].T @ weights  # these rows of (XᵀX)⁻¹
    nearest = loadings - loadings[:, dropped] @ np.linalg.solve(inverse[:, dropped], inverse)
    scales = (X @ nearest.T).std(axis=0)[:, None]
    # Where the other columns can nearly replace these, the scores regain their unit variance.
    return nearest / np.where(scales > 0.5, scales, 1)


def _least_squares_weights(X: Floats) -> Floats:
    """A column for each slope: how much each row's response counts in it."""
    scale = np.linalg.norm(X, axis=0)
    return np.linalg.pinv(X / scale).T / scale


def _largest_loadings(X: Floats, weights: Floats, estimate: Floats) -> Floats:
    """Scores of unit variance bound each loading, by how well the others predict its column."""
    unit_scores = np.allclose((X @ estimate.T).std(axis=0), 1)
    if not unit_scores or np.linalg.matrix_rank(X / np.linalg.norm(X, axis=0)) < X.shape[1]:
        return np.full(X.shape[1], np.inf)
    return np.sqrt(len(X)) * np.linalg.norm(weights, axis=0)


def _degrees_of_freedom(study: Study, loaded: np.ndarray) -> Floats:
    """One less than the number of units that, in effect, carry each loading (Satterthwaite).

    It is small for few groups or a rare level. Ranks keep extreme values out of it: the resamples
    that miss them already show their effect.
    """
    X = regress_out(rankdata(study.X[:, loaded], axis=0), study.X[:, ~loaded])[1]
    weights = study.dependence.units.totals(_least_squares_weights(X) ** 2)
    return weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0) - 1


def _reach(errors: Floats, degrees: Floats, level: float) -> Floats:
    """Half of each interval: a quantile of the errors' sizes, times Student's t over the normal."""
    bounded = (degrees >= _FEWEST_DEGREES) & ~np.isnan(errors).all(axis=(0, 1))
    degrees, upper = degrees[bounded], (1 + level) / 2
    widening = np.sqrt(1 + 1 / degrees) * stdtrit(degrees, upper) / ndtri(upper)
    reach = np.full(errors.shape[1:], np.inf)
    sizes = np.abs(errors[:, :, bounded])
    reach[:, bounded] = widening * np.nanquantile(sizes, level, axis=0, method="weibull")
    return reach

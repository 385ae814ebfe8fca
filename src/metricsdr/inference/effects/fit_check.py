"""Does the fit behind the shares leave a pattern in its residuals?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.spatial import KDTree

from metricsdr.core.arrays import Floats
from metricsdr.core.columns import tail_signs
from metricsdr.core.errors import require_choice
from metricsdr.core.resampling import Units
from metricsdr.data.annotations import as_points
from metricsdr.data.dependence import Dependence
from metricsdr.inference.predictor_tests import each_evidence
from metricsdr.model import constants, curves
from metricsdr.model.evidence import Evidence, pooled_evidence
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import step_down
from metricsdr.model.pooling import averaged
from metricsdr.model.terms import Term
from metricsdr.model.views import Residuals


@dataclass(frozen=True, repr=False, eq=False)
class FitCheck:
    """What `check_fit` returns, with an entry for each of `names`.

    Attributes
    ----------
    missed, adjusted : array
        The share of the residual variation that a further curve in the predictor would explain
        beyond chance, and its family-wise p-value.
    spread_ratios, spread_adjusted : array
        The largest mean size of the residuals over the smallest, among the predictor's levels or
        thirds, and the family-wise p-value of a change in size. The bands allow for uneven noise.
    neighbours : DataFrame
        For dates and places, the `correlation` of the residuals at each with those at the nearest,
        and what is `remaining` of it once the fitted dependence is taken out.
    residuals : Series
        Each subject's residual on the first axis of the residuals, in standard deviations.
    method : str
    notes : tuple of str
    """

    names: tuple[str, ...]
    missed: Floats
    adjusted: Floats
    spread_ratios: Floats
    spread_adjusted: Floats
    neighbours: pd.DataFrame
    residuals: pd.Series
    against: dict[str, Any]
    method: str
    notes: tuple[str, ...]
    citations = ()

    def table(self) -> pd.DataFrame:
        """A row for each term of one predictor."""
        columns = {"missed": self.missed, "adjusted": self.adjusted}
        columns |= {"spread_ratio": self.spread_ratios, "spread_adjusted": self.spread_adjusted}
        return pd.DataFrame(columns, pd.Index(self.names, name="predictor"))

    def plot(self, ax: Any = None, against: str | None = None) -> Any:
        """The residuals against a predictor, "dates" or "places"; by default the worst fitted."""
        from metricsdr.plots.effects import residuals

        if against is None:
            against = self.names[np.lexsort((-self.missed, self.adjusted))[0]]
        require_choice("against", against, self.against)
        return residuals(self.against[against], self.residuals, ax)

    def __repr__(self) -> str:
        tables = [self.table(), self.neighbours][: 1 + (len(self.neighbours) > 0)]
        shown = (table.to_string(float_format="{:.3g}".format) for table in tables)
        return "\n".join(["Patterns left in the residuals", *shown, *self.notes])


def check_fit_in(model: Model) -> FitCheck:
    checks, bends = zip(*map(_checked, model.imputed), strict=True)
    names, untested = list(checks[0].names), np.full(model.null.count + 1, -np.inf)
    found = ([each[name] for each in bends if name in each] for name in names)
    strengths = [pooled_evidence(each).strongest() if each else untested for each in found]
    scatters = [each.strongest(scatter=True) for each in each_evidence(model, names)]
    tests = {"adjusted": step_down(strengths), "spread_adjusted": step_down(scatters)}
    # The residuals are drawn against the first table's values.
    return replace(averaged(list(checks)), residuals=checks[0].residuals, **tests)


def _checked(model: Model) -> tuple[FitCheck, dict[str, Evidence]]:
    """The check without its p-values, and the evidence of each further curve."""
    regression, whiten, n = model.regression, model.covariance.whiten, len(model.whitened)
    terms = [term for term in model.design.written if len(term.uses) == 1] or model.design.written
    left, whitened = Residuals(model, np.empty((n, 0)), model.scatter), model.whitened_residuals
    missed, untested, bends = np.zeros(len(terms)), np.ones(len(terms)), {}
    for k, term in enumerate(terms):
        if curves.can_bend(term):
            columns = curves.curve(term, model.design.table, 2 * constants.CURVE_SIZE).values
            columns = columns[:, : constants.TESTED_CURVES] if model.design.linear else columns
            beyond, scheme = regression.residuals(whiten(columns)), model.randomisation(term)
            if views := left.shapes("curve", beyond, scheme):
                bends[term.name] = Evidence(views, scheme)
                missed[k] = _explained(beyond, whitened, model.freedom)
    against = {term.name: _values(model, term) for term in terms}
    ratios = np.array([_spread_ratio(model, each) for each in against.values()])
    residuals = model.residuals - model.residuals.mean(axis=0)
    check = FitCheck(
        *(tuple(against), missed, untested, ratios, untested),
        _neighbours(model.study.dependence, residuals, whitened),
        pd.Series(_first_axis(residuals), model.study.ids, name="Residual on its first axis (sd)"),
        against | _positions(model.study.dependence),
        "The residuals were tested for curves that the model lacks, and for uneven size.",
        model.notes,
    )
    return check, bends


def _values(model: Model, term: Term) -> pd.Series:
    """Each subject's number or level of the term's predictor; of an object, its first axis."""
    coding, own = model.study.coding, model.study.coded(name := min(term.uses))
    if (levels := coding.levels_of(name)) is None:
        return pd.Series(own[:, 0], name=coding.terms[name][0])
    codes = (own @ np.arange(1, len(levels))).astype(int)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels)), name=name)


def _explained(columns: Floats, residuals: Floats, freedom: float) -> float:
    """Adjusted R², not below zero."""
    basis, total = orth(columns, 1e-6), (residuals**2).sum()
    if not total or basis.shape[1] >= freedom:
        return 0.0
    left = 1 - ((basis.T @ residuals) ** 2).sum() / total
    return max(1 - left * freedom / (freedom - basis.shape[1]), 0.0)


def _spread_ratio(model: Model, values: pd.Series) -> float:
    if values.dtype != "category":
        values = np.ceil(3 * values.rank(pct=True)) if values.nunique() > 3 else values
    survey = model.study.dependence.survey
    weights = pd.Series(~np.isnan(model.radii) * (survey.weights if survey else 1.0))
    totals = (
        each.groupby(values, observed=True).sum() for each in (weights * model.radii, weights)
    )
    means = next(totals) / next(totals)
    return float(means.max() / means.min()) if means.min() > 0 else 1.0


def _first_axis(residuals: Floats) -> Floats:
    scores = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
    return scores * tail_signs(scores) / (scores.std() or 1)


def _positions(dependence: Dependence) -> dict[str, Any]:
    dates = None if dependence.dates is None else dependence.dates - dependence.dates.min()
    positions = {
        "dates": None if dates is None else pd.Series(dates, name="Time from the first date"),
        "places": dependence.coordinates,
    }
    return {kind: values for kind, values in positions.items() if values is not None}


def _neighbours(dependence: Dependence, residuals: Floats, decorrelated: Floats) -> pd.DataFrame:
    rows = {}
    for kind, given in _positions(dependence).items():
        points = as_points(given) if kind == "places" else given.to_numpy()[:, None]
        sites, codes = np.unique(points, axis=0, return_inverse=True)
        if len(sites) < 3:
            continue
        nearest, units = KDTree(sites).query(sites, 2)[1][:, 1], Units(codes.ravel(), len(sites))
        means = (units.totals(side) / units.sizes[:, None] for side in (residuals, decorrelated))
        rows[kind] = [(each * each[nearest]).sum() / ((each**2).sum() or 1) for each in means]
    return pd.DataFrame.from_dict(rows, "index", columns=["correlation", "remaining"])

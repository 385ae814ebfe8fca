"""The score test of terms: each view's statistic in each draw, and the strongest of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.caching import cached_property
from metricsdr.core.columns import squared_lengths
from metricsdr.core.linear import nearest_orthonormal, projected_off, unaliased
from metricsdr.model import constants
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import normal_scores, pvalues_of
from metricsdr.model.pooling import pooled_draws
from metricsdr.model.scores import Randomisation, Scores
from metricsdr.model.terms import Term
from metricsdr.model.views import CHANGE, ONE_TERM, RANKS, SCATTER, Residuals, Views


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each view's statistic in each draw."""

    views: Views
    scheme: Randomisation
    tolerance: float = 1.0  # the least share of a contrast that the null model leaves to test
    terms: tuple["Evidence", ...] = ()  # of a joint test, each one's own

    @cached_property
    def _scores(self) -> Views:
        return {key: normal_scores(values) for key, values in self.views.items()}

    def strengths(self, scatter: bool | None = False) -> Views:
        """In standard deviations, less a handicap: of the mean, the scatter, or (None) both."""
        found = {}
        for (link, view), scores in self._scores.items():
            if scatter in (None, view == SCATTER):
                odd = (link not in ("trend", RANKS, CHANGE)) + (scatter is None and view == SCATTER)
                other = view not in (SCATTER, ONE_TERM) and not view.endswith("metric")
                handicap = constants.SHAPE_HANDICAP * odd + constants.VIEW_HANDICAP * other
                found[link, view] = scores - handicap
        return found

    def strongest(self, scatter: bool | None = False) -> Floats:
        return np.max(list(self.strengths(scatter).values()), axis=0)

    def pvalue(self, scatter: bool | None = False) -> float:
        return float(pvalues_of(strongest := self.strongest(scatter), strongest[0]))

    def best(self, scatter: bool | None = False) -> tuple[str, str]:
        """The link and the view that show most."""
        strengths = self.strengths(scatter)
        link, view = max(strengths, key=lambda key: strengths[key][0])
        if view == ONE_TERM:
            return max(self.terms, key=lambda term: term.strongest()[0]).best()
        return link, view


def evidence(model: Model, names: list[str]) -> Evidence:
    """Of these terms together: the sums of their statistics, and the strongest single term."""
    if (key := tuple(names)) not in model.tested:
        tables = (_of_each(each, _named(each, names)) for each in model.imputed)
        tests = list(map(pooled_evidence, zip(*tables, strict=True)))
        model.tested[key] = _joint(_named(model, names), tests)
    return model.tested[key]


def pooled_evidence(each: Sequence[Evidence]) -> Evidence:
    """Of one test on each completed table, in the views that all of them have."""
    keys = [key for key in each[0].views if all(key in it.views for it in each)]
    return replace(each[0], views={k: pooled_draws([it.views[k] for it in each]) for k in keys})


def _named(model: Model, names: list[str]) -> list[Term]:
    design = model.design
    every = {term.name: design.within(term) for term in design.written} | design.tested
    return [every[name] for name in names]


def _joint(terms: list[Term], each: list[Evidence]) -> Evidence:
    if len(each) == 1:
        return each[0]
    views: Views = {}
    for term, own in zip(terms, each, strict=True):
        for key, values in own.views.items():
            views[key] = views.get(key, 0) + term.width * values
    # On the scale of a sum of squares, like the other views.
    strongest = np.max([own.strongest() for own in each], axis=0).clip(-3)
    views["trend", ONE_TERM] = (strongest + 3) ** 3
    scheme = min((own.scheme for own in each), key=lambda it: it.units.count)
    return Evidence(views, scheme, terms=tuple(each))


def _of_each(model: Model, terms: list[Term]) -> list[Evidence]:
    """Under the model that lacks them all."""
    null = model.lacking(terms)
    regression, whiten = null.regression, null.covariance.whiten
    wholes = [independent(whiten(term.values)) for term in terms]
    lefts = [regression.residuals(whole) for whole in wholes]
    trends = list(map(independent, lefts))
    together = np.hstack(trends)
    if len(terms) > 1 and 2 * together.shape[1] >= len(together):  # they would span most vectors
        together = together[:, :0]
    elif len(terms) > 1:  # the orthonormal columns nearest to the terms' own
        together = nearest_orthonormal(together)
        trends = np.split(together, np.cumsum([each.shape[1] for each in trends])[:-1], axis=1)
    residuals = Residuals(null, together, model.scatter)
    schemes = list(map(model.randomisation, terms))
    weights = (trend if trend.size else np.zeros((len(trend), 1)) for trend in trends)
    tested = [
        Scores(w, regression.basis, it, model.null) for w, it in zip(weights, schemes, strict=True)
    ]
    found = []
    for term, scheme, left, views in zip(
        terms, schemes, lefts, residuals.trends(tested), strict=True
    ):
        for link, columns in _shapes(model, term).items():
            beyond = regression.residuals(whole := whiten(columns))
            beyond = beyond if link == RANKS else projected_off(beyond, together)
            # Each keeps its own weight, however much of it the null model takes.
            lengths = squared_lengths(whole)
            beyond *= np.sqrt(lengths / (squared_lengths(beyond) + 1e-3 * lengths + 1e-300))
            views |= residuals.shapes(link, beyond, scheme)
        found.append(Evidence(views, scheme, float(np.linalg.svdvals(left).min(initial=1) ** 2)))
    return found


def independent(columns: Floats) -> Floats:
    """Orthonormal columns with the same span, which follow no order of the rows."""
    kept = columns[:, unaliased(np.vstack([columns, 0 * columns[:1]]), np.arange(columns.shape[1]))]
    return nearest_orthonormal(kept / np.linalg.norm(kept, axis=0)) if kept.size else kept


def _shapes(model: Model, term: Term) -> dict[str, Floats]:
    """The columns in which a bend or an interaction of the term would show."""
    design, shapes = model.design, {}
    if ranks := design.ranks.get(term.name):
        shapes[RANKS] = ranks.values
    for curve in [*design.curves, *design.means.values()]:
        if curve.owners[0, 0] == term.name and curve.name != term.name:
            shapes["curve"] = design.within(curve).values[:, : constants.TESTED_CURVES]
    for products in design.products if design.seeks_interactions else []:
        own = (products.owners == term.name).any(axis=1)
        designed = own & np.isin(products.owners, design.visits(term)).any(axis=1)
        if model.is_null:  # which tests every term, and so each pair once
            own &= products.owners[:, 0] == term.name
        own &= ~designed
        shapes |= {"interaction": products.values[:, own], CHANGE: products.values[:, designed]}
    return shapes

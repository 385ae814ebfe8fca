"""Is the response independent of each predictor, given the others?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import InputError
from metricsdr.core.progress import progress
from metricsdr.core.threads import thread_map
from metricsdr.inference.association import approximations, described, least_pvalue, link_name
from metricsdr.inference.cautions import LEAST_TOLERANCE, closest, overlap_note, row_order_caution
from metricsdr.inference.objects.evidence import joint_evidence, term_evidence
from metricsdr.inference.objects.holding import holding, whole_objects
from metricsdr.model.constants import LEVEL
from metricsdr.model.evidence import Evidence, independent
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import step_down
from metricsdr.model.overall import overall_floor


@dataclass(frozen=True, repr=False, eq=False)
class PredictorTests:
    """What `predictor_tests` returns, with an entry for each of `names`.

    Attributes
    ----------
    statistics : array
        Standard deviations above chance; with `linear=True`, the pseudo-F.
    pvalues, adjusted : array
        Of a change in the mean object. `adjusted` controls the chance of any false finding, and
        rejects only if the overall test does.
    spread_pvalues, spread_adjusted : array
        The same, of a change in the scatter about the mean.
    links, views : tuple of str
        The strongest kind of link ("trend", "curve" or "interaction"), and where it shows most.
    partners : dict
        For a predictor whose link is an interaction, the one with which that is strongest.
    overlaps : dict
        The predictors of which the others leave under a tenth, each with the one closest to it.
    method, least_pvalue, caution, notes
        As in `AssociationTest`.
    """

    names: tuple[str, ...]
    statistics: Floats
    pvalues: Floats
    adjusted: Floats
    spread_pvalues: Floats
    spread_adjusted: Floats
    links: tuple[str, ...]
    views: tuple[str, ...]
    partners: dict[str, str]
    method: str
    least_pvalue: float
    overlaps: dict[str, str]
    caution: InputError | None
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each predictor."""
        columns = {"statistic": self.statistics, "pvalue": self.pvalues, "adjusted": self.adjusted}
        more = {"link": self.links, "view": self.views, "spread_pvalue": self.spread_pvalues}
        return pd.DataFrame(columns | more, pd.Index(self.names, name="predictor"))

    def plot(self, ax: Any = None) -> Any:
        """The adjusted p-values."""
        from metricsdr.plots.pvalues import pvalues

        return pvalues(self.table()["adjusted"], ax)

    def __repr__(self) -> str:
        table = self.table().to_string(float_format="{:.3g}".format)
        lines = [self.caution, "Tests of each predictor, given the others", table, *self.notes]
        return "\n".join(map(str, filter(None, lines)))


def each_evidence(model: Model, names: list[str]) -> list[Evidence]:
    uses = {term.name: term.uses for term in [*model.design.written, *model.design.tested.values()]}
    held = {name: holding(model, uses[name]) for name in names}
    for each in held.values():
        _ = each.scatter, each.noise_sizes  # fitted once, before the threads share them
    found = thread_map(lambda name: term_evidence(held[name].about(uses[name]), name), names)
    is_long = model.study.X.size > 20_000
    return list(progress(found, len(names), "Predictor tests") if is_long else found)


def predictor_tests_in(model: Model) -> PredictorTests:
    names = list(model.design.tested)
    found = dict(zip(names, tests := each_evidence(model, names), strict=True))
    means, scatters = ([each.strongest(scatter) for each in tests] for scatter in (False, True))
    links, views = zip(*(each.best() for each in tests), strict=True)
    links = tuple(map(link_name, links))
    statistics = (
        [np.mean([_pseudo_f(each, name) for each in model.imputed]) for name in names]
        if model.design.linear
        else [each[0] for each in means]
    )
    notes = approximations(model) + tuple(
        f"The other predictors leave nothing of {name}, or of the response, to test. Its p-value "
        "is 1."
        for name, strengths in zip(names, means, strict=True)
        if np.isinf(strengths[0])
    )
    overlaps = {
        name: closest(model, name) for name in names if found[name].tolerance < LEAST_TOLERANCE
    }
    adjusted = step_down(means)
    crossed = (name for name, link in zip(names, links, strict=True) if link == "interaction")
    return PredictorTests(
        names=tuple(names),
        statistics=np.array(statistics),
        pvalues=np.array([each.pvalue() for each in tests]),
        adjusted=adjusted.clip(_floor(model, means)) if adjusted.min() <= LEVEL else adjusted,
        spread_pvalues=np.array([each.pvalue(scatter=True) for each in tests]),
        spread_adjusted=step_down(scatters),
        links=links,
        views=views,
        partners={name: _partner(model, name) for name in crossed},
        method=described(model, tests),
        least_pvalue=least_pvalue(tests),
        overlaps=overlaps,
        caution=row_order_caution(model),
        notes=notes + (overlap_note(overlaps),) * bool(overlaps),
    )


def _floor(model: Model, strengths: list[Floats]) -> float:
    if not whole_objects(model):
        return overall_floor(model, strengths)
    return (pvalue := joint_evidence(model).pvalue(None)) * (pvalue > LEVEL)


def _pseudo_f(model: Model, name: str) -> float:
    """McArdle and Anderson's, on the whitened rows."""
    term, whiten = model.design.tested[name], model.covariance.whiten
    penalties = {
        each: size for each, size in model.components.penalties.items() if each is not term
    }
    regression = replace(model.components, penalties=penalties).regression
    tested = independent(regression.residuals(whiten(term.values)))
    explained = ((tested.T @ model.whitened) ** 2).sum(axis=0) @ model.outcome.signs
    return float(explained / max(tested.shape[1], 1) / model.noise_variance)


def _partner(model: Model, name: str) -> str:
    (products,) = model.design.products
    own = (products.owners == name).any(axis=1)
    pair = products.owners[own][model.z_squared(products)[own].argmax()]
    return str(pair[pair != name][0])

"""Does X matter at all?"""

from dataclasses import dataclass
from math import factorial
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError
from metricsdr.core.whitening import whiten
from metricsdr.inference.cautions import row_order_caution
from metricsdr.inference.objects.evidence import joint_evidence
from metricsdr.model import constants
from metricsdr.model.evidence import Evidence
from metricsdr.model.mixed_model import Model
from metricsdr.model.null import pvalues_of, tail
from metricsdr.model.views import CHANGE, ONE_TERM, RANKS, SCATTER


@dataclass(frozen=True, repr=False, eq=False)
class AssociationTest:
    """What `association_test` returns.

    Attributes
    ----------
    pvalue : float
    statistic : float
        The strongest kind of link, in standard deviations above chance.
    links : dict
        Each kind's statistic, and its p-value adjusted for the other kinds.
    view : str
        Where that link shows most, such as in the "metric", the "minor axes" or a "cluster".
    method : str
        The draws that the p-value comes from.
    least_pvalue : float
        The smallest that counting the draws could give. Past it, their tail is extrapolated.
    caution : InputError or None
        Says so if the rows seem to depend on one another, though nothing was declared.
    notes : tuple of str
    """

    statistic: float
    pvalue: float
    least_pvalue: float
    method: str
    links: dict[str, tuple[float, float]]
    view: str
    caution: InputError | None
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each kind of link that these predictors can have."""
        table = pd.DataFrame.from_dict(self.links, "index", columns=["statistic", "pvalue"])
        return table.rename_axis("link")

    def plot(self, ax: Any = None) -> Any:
        """The p-value of each kind of link."""
        from metricsdr.plots.pvalues import pvalues

        return pvalues(self.table()["pvalue"], ax)

    def __repr__(self) -> str:
        summary = (
            f"Association test: p = {self.pvalue:.3g} (statistic {self.statistic:.2f}, "
            f"{self.method}). Strongest view: {self.view}."
        )
        return "\n".join(map(str, filter(None, [self.caution, summary, *self.notes])))


def association_test_in(model: Model) -> AssociationTest:
    n, p = model.study.X.shape
    whiten(model.study.X, model.study.coding.names, 0.5 if p >= n else None)
    found = joint_evidence(model)
    strongest, best = found.strongest(None), dict[str, float]()
    for (link, view), strengths in found.strengths(None).items():
        kind = SCATTER if view == SCATTER else link_name(link)
        if view == ONE_TERM:  # which comes last, and is of whichever kind leads
            kind = max(best.keys() - {SCATTER}, key=best.__getitem__)
        best[kind] = max(best.get(kind, -np.inf), float(strengths[0]))
    if found.pvalue() <= constants.LEVEL:  # under the null, a mean that moves passes for scatter
        best.pop(SCATTER)
    links = {
        kind: (it, float(pvalues_of(strongest, it))) for kind, it in best.items() if it > -np.inf
    }
    return AssociationTest(
        *(
            float(strongest[0]),
            found.pvalue(None),
            least_pvalue([found]),
            described(model, [found]),
        ),
        *(links, found.best(None)[1], row_order_caution(model), approximations(model)),
    )


def link_name(link: str) -> str:
    return {CHANGE: "interaction", RANKS: "trend"}.get(link, link)


def least_pvalue(tests: list[Evidence]) -> float:
    """Few units give few different draws, and the largest of them is then tied with many."""
    trends = (each.strengths()["trend", "metric"] for each in tests)
    return min(float(tail(values, values.max())) for values in trends)


def described(model: Model, tests: list[Evidence]) -> str:
    count = model.null.count
    is_all = count + 1 == factorial(min(len(model.study.X), 20))
    kinds = " and ".join(dict.fromkeys(each.scheme.phrase for each in tests))
    return f"all {count + 1:,} {kinds}" if is_all else f"{count:,} {kinds}"


def approximations(model: Model) -> tuple[str, ...]:
    most = constants.MOST_IN_PRODUCTS
    note = f"Interactions are sought among the first {most} columns only."
    is_cut = model.design.products and model.study.X.shape[1] > most
    return (*model.notes, *model.outcome.notes, *[note] * bool(is_cut))

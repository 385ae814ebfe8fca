"""Does X matter at all?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, require_count
from metricsdr.core.threads import single_blas
from metricsdr.core.whitening import whiten
from metricsdr.data.study import Study
from metricsdr.independence.coordinates import MOST_LANDMARKS, response_coordinates
from metricsdr.independence.links import Sides
from metricsdr.independence.nulls import NullDraws, tail
from metricsdr.independence.overall import N_DRAWS, overall_evidence
from metricsdr.independence.row_order import row_order_caution
from metricsdr.independence.terms import MOST_IN_PRODUCTS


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
    method : str
        The draws that the p-value comes from.
    least_pvalue : float
        The smallest that so few draws could give.
    caution : InputError or None
        Says so if the rows seem to depend on one another, though nothing was declared.
    notes : tuple of str
    """

    statistic: float
    pvalue: float
    least_pvalue: float
    method: str
    links: dict[str, tuple[float, float]]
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
            f"{self.method})"
        )
        return "\n".join(map(str, filter(None, [self.caution, summary, *self.notes])))


def association_test(
    X: Any,
    Y: Any,
    *,
    n_permutations: int = N_DRAWS,
    confounders: Any = None,
    groups: Any = None,
    dates: Any = None,
    coordinates: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> AssociationTest:
    """Test that Y is independent of X, or of its other columns given the `confounders`.

    It looks for a trend, a curve and an interaction at once. Independent subjects are permuted,
    which is exact. Otherwise the residuals' signs are flipped, which holds in large samples.

    Parameters
    ----------
    X : array or data frame
        A row of predictors for each subject.
    Y : Response or array
        The objects; an array holds numbers or vectors.
    n_permutations : int
        How many permutations or sign flips to draw.
    confounders : list of str or int, optional
        Columns of X to hold fixed.
    groups : array-like, optional
        The person that each row belongs to, where one has several rows.
    dates : array-like or False, optional
        A date or a number for each row. By default the ids, if all of them are dates; False says
        that they do not tie the rows together.
    coordinates : array or data frame of shape (n, 2), optional
        Each row's place. Columns named longitude and latitude are degrees on the sphere.
    random_state : int, Generator or None
    n_jobs : int, optional
        Workers for distances that are computed pair by pair. It changes no result.

    Returns
    -------
    AssociationTest

    References
    ----------
    Hemerik, J., Goeman, J. J. & Finos, L. (2020). Robust testing in generalized linear models by
    sign flipping score contributions. Journal of the Royal Statistical Society B 82, 841–864.

    Examples
    --------
    >>> sample = ms.simulate("distribution-1", n=100)
    >>> ms.association_test(sample.X, sample.Y).pvalue
    0.001
    """
    study = Study.of(
        X, Y, confounders=confounders, groups=groups, dates=dates, coordinates=coordinates
    )
    return association_test_in(study, n_permutations, random_state=random_state, n_jobs=n_jobs)


@single_blas()
def association_test_in(
    study: Study, n_permutations: int = N_DRAWS, *, random_state: Any = 0, n_jobs: int | None = None
) -> AssociationTest:
    require_count("n_permutations", n_permutations)
    n, p = study.X.shape
    whiten(study.X, study.coding.names, 0.5 if p >= n else None)
    study = study.stored(n_jobs) if n_jobs and study.Y.metric.slow else study
    sides = Sides(study, response_coordinates(study), overall=True)
    kinds, draws = overall_evidence(study, sides, n_permutations, random_state)
    strongest = np.max(list(kinds.values()), axis=0)
    links = {
        kind: (float(strengths[0]), float(tail(strongest, strengths[0])))
        for kind, strengths in kinds.items()
        if np.isfinite(strengths[0])
    }
    method = described(draws, draws.can_permute() and not study.confounders)
    pvalue, least = float(tail(strongest, strongest[0])), 1 / len(strongest)
    caution = row_order_caution(study, sides)
    return AssociationTest(
        float(strongest[0]), pvalue, least, method, links, caution, approximations(study)
    )


def described(draws: NullDraws, permuted: bool) -> str:
    made, kind = (draws.orders, "permutations") if permuted else (draws.signs, "sign flips")
    size = f"{draws.count:,}" if len(made) == draws.count + 1 else f"all {len(made):,}"
    over = " and ".join(kind for kind in draws.dependence.kinds if kind != "groups")
    if not draws.whiten.rotates:
        return f"{size} {kind}" + f", since neighbouring {over} were not alike" * bool(over)
    return f"{size} {kind} in the eigenbasis of a covariance over {over}"


def approximations(study: Study) -> tuple[str, ...]:
    n, p = study.X.shape
    notes = {
        f"The response's coordinates come from the distances to {MOST_LANDMARKS:,} landmark "
        f"subjects, in place of all {n:,}.": n > MOST_LANDMARKS,
        f"Interactions are sought among the first {MOST_IN_PRODUCTS} columns only.": (
            p > MOST_IN_PRODUCTS
        ),
    }
    return (*study.notes, *(note for note, applies in notes.items() if applies))

"""Does X matter at all?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import require_count
from metricsdr.data.study import Study
from metricsdr.inference.nulls import (
    HANDICAPS,
    Sample,
    all_signs,
    evidence,
    flipped_statistics,
    permuted_statistics,
    tail,
)

_MOST_PERMUTED = 20_000


@dataclass(frozen=True, repr=False, eq=False)
class AssociationTest:
    """`statistic` is the strongest kind of link, in standard deviations above chance.

    `links` gives each kind's statistic, and its p-value adjusted for the others.
    """

    statistic: float
    pvalue: float
    least_pvalue: float  # that so few draws could give
    method: str
    links: dict[str, tuple[float, float]]
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each kind of link that these predictors can have."""
        table = pd.DataFrame.from_dict(self.links, "index", columns=["statistic", "pvalue"])
        return table.rename_axis("link")

    def __repr__(self) -> str:
        summary = (
            f"Association test: p = {self.pvalue:.3g} (statistic {self.statistic:.2f}, "
            f"{self.method})"
        )
        return "\n".join([summary, *self.notes])


def association_test(
    X: Any,
    Y: Any,
    *,
    n_permutations: int = 999,
    confounders: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> AssociationTest:
    """Test that Y is independent of X, or of its other columns given the `confounders`.

    It looks for a trend, a curve and an interaction at once. Subjects are permuted, which is exact.
    With `groups` or `confounders` the residuals' signs are flipped, which holds in large samples.
    """
    study = Study.of(X, Y, confounders=confounders, groups=groups)
    return association_test_in(study, n_permutations, random_state=random_state, n_jobs=n_jobs)


def association_test_in(study: Study, n_permutations: int = 999, **drawing: Any) -> AssociationTest:
    require_count("n_permutations", n_permutations)
    given, (n, p) = study.is_confounder, study.X.shape
    sample = Sample.of(study, shrinkage=0.5 if p >= n else None)
    options = {**drawing, "description": "Association test"}
    if sample.units.count == n <= _MOST_PERMUTED and not given.any():
        statistics, complete = permuted_statistics(sample, n_permutations, **options)
        draws = "permutations"
    else:
        signs, complete = all_signs(sample.flipped, n_permutations, **options)
        statistics, draws = flipped_statistics((sample, signs), (~given, given)), "sign flips"
    strengths = evidence(statistics)
    strongest = strengths.max(axis=1)
    links = {
        kind: (float(seen), float(tail(strongest, seen)))
        for kind, seen in zip(HANDICAPS, strengths[0], strict=True)
        if np.isfinite(seen)
    }
    method = f"all {len(strongest):,} {draws}" if complete else f"{n_permutations:,} {draws}"
    pvalue = float(tail(strongest, strongest[0]))
    least = 1 / len(strongest)
    return AssociationTest(float(strongest[0]), pvalue, least, method, links, sample.notes)

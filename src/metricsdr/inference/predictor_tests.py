"""Is the response independent of each predictor, given the others?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.errors import require_count
from metricsdr.core.jobs import job_map
from metricsdr.data.study import Study
from metricsdr.inference.nulls import Sample, all_signs, evidence, flipped_statistics, tail


@dataclass(frozen=True, repr=False, eq=False)
class PredictorTests:
    """An entry for each of `names`. `adjusted` controls the chance of any false finding."""

    names: tuple[str, ...]
    statistics: Floats
    pvalues: Floats
    adjusted: Floats
    least_pvalue: float  # that so few draws could give
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each predictor."""
        columns = {"statistic": self.statistics, "pvalue": self.pvalues, "adjusted": self.adjusted}
        return pd.DataFrame(columns, pd.Index(self.names, name="predictor"))

    def __repr__(self) -> str:
        table = self.table().to_string(float_format="{:.3g}".format)
        return "\n".join(["Tests of each predictor, given the others", table, *self.notes])


def predictor_tests(
    X: Any,
    Y: Any,
    *,
    n_permutations: int = 999,
    confounders: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> PredictorTests:
    """Test each column of X, a factor as a whole. `confounders` are held fixed but not tested.

    The column and the response are both regressed on the other columns, with curves and products
    where the data call for them, and the signs of the residuals are flipped, by subject or group.
    The test holds in large samples if those terms can describe how either depends on the others.
    """
    study = Study.of(X, Y, confounders=confounders, groups=groups)
    return predictor_tests_in(study, n_permutations, random_state=random_state, n_jobs=n_jobs)


def predictor_tests_in(
    study: Study, n_permutations: int = 999, *, random_state: Any, n_jobs: int | None
) -> PredictorTests:
    require_count("n_permutations", n_permutations)
    sample, owners, names = Sample.of(study), study.owners, study.predictors
    signs, _ = all_signs(
        sample.flipped, n_permutations, random_state=random_state, n_jobs=None, description="Signs"
    )
    statistics = job_map(
        flipped_statistics,
        (sample, signs),
        [(owners == name, owners != name) for name in names],
        n_jobs=n_jobs,
        description="Predictor tests",
    )
    strengths = np.column_stack([evidence(each).max(axis=1) for each in statistics])
    notes = tuple(
        f"The other predictors leave nothing of {name}, or of the response, to test. Its p-value "
        "is 1."
        for name, seen in zip(names, strengths[0], strict=True)
        if np.isinf(seen)
    )
    pvalues, adjusted = tail(strengths, strengths[0]), _step_down(strengths)
    least = 1 / len(strengths)
    return PredictorTests(names, strengths[0], pvalues, adjusted, least, sample.notes + notes)


def _step_down(strengths: Floats) -> Floats:
    """Westfall & Young: each is judged against the largest of itself and those weaker than it."""
    rising = np.argsort(strengths[0], kind="stable")
    tails = tail(np.maximum.accumulate(strengths[:, rising], axis=1), strengths[0, rising])
    adjusted = np.empty(len(rising))
    adjusted[rising[::-1]] = np.maximum.accumulate(tails[::-1])
    return adjusted

"""The one resampling routine, and the units that it draws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.caching import cached_property
from metricsdr.core.jobs import job_map
from metricsdr.core.seeds import spawn_seeds
from metricsdr.core.threads import Result


@dataclass(frozen=True)
class Units:
    """The independent subjects or groups: each row's unit, as 0..count−1."""

    codes: Rows
    count: int

    @classmethod
    def of(cls, codes: Rows) -> Self:
        return cls(codes, int(codes.max()) + 1)

    @classmethod
    def numbered(cls, codes: Rows, order: Rows) -> Self:
        """Numbered as they appear in `order`, so that draws depend on no label or position."""
        numbers = np.empty_like(codes)
        numbers[order], found = pd.factorize(codes[order])
        return cls(numbers, len(found))

    @cached_property
    def sizes(self) -> Rows:
        return np.bincount(self.codes)

    @cached_property
    def rows(self) -> Rows:
        """The rows of unit 0, then those of unit 1, and so on."""
        return np.argsort(self.codes, kind="stable")

    def subsample(self, rng: np.random.Generator, size: int) -> Rows:
        """The rows of `size` units, drawn without replacement."""
        return np.flatnonzero((rng.permutation(self.count) < size)[self.codes])

    def bootstrap(self, rng: np.random.Generator) -> Rows:
        """The rows of `count` units, drawn with replacement."""
        times = np.bincount(rng.integers(self.count, size=self.count), minlength=self.count)
        return np.repeat(np.arange(len(self.codes)), times[self.codes])

    def totals(self, values: Floats) -> Floats:
        """The sum of each unit's rows."""
        starts = self.sizes.cumsum() - self.sizes
        return np.add.reduceat(values[self.rows], starts)

    def summing(self, weights: Floats) -> sparse.csr_array:
        """A row for each column of weights and each unit, which sums the unit's rows with them."""
        width, ends = weights.shape[1], np.tile(self.sizes, weights.shape[1]).cumsum()
        entries = weights[self.rows].T.ravel(), np.tile(self.rows, width), np.r_[0, ends]
        return sparse.csr_array(entries, shape=(width * self.count, len(weights)))

    def means(self, columns: Floats) -> Floats:
        """For each row, the mean of its unit's rows."""
        return (self.totals(columns) / self.sizes[:, None])[self.codes]

    def contain(self, columns: Floats) -> np.ndarray:
        """Which columns are constant within every unit."""
        departures = np.abs(columns - self.means(columns)).max(axis=0)
        return departures <= 1e-9 * np.abs(columns).max(axis=0)

    def lie_within(self, other: "Units") -> bool:
        return bool(self.contain(other.codes[:, None] + 0.0)[0])


def resample(
    statistic: Callable[[np.random.Generator], Result],
    count: int,
    *,
    random_state: Any,
    n_jobs: int | None,
    description: str,
) -> list[Result]:
    """`statistic(rng)`, `count` times. Each has its own stream, so `n_jobs` changes no result.

    The statistic holds the data, distances included, and goes to the workers whole.
    """
    seeds = spawn_seeds(random_state, count)
    return list(job_map(_draw, statistic, seeds, n_jobs=n_jobs, description=description))


def _draw(
    statistic: Callable[[np.random.Generator], Result], seed: np.random.SeedSequence
) -> Result:
    return statistic(np.random.default_rng(seed))

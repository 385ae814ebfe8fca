"""The draws, made once for all tests, and the p-values that come from them. Draw 0 is the data."""

from dataclasses import dataclass, field
from itertools import permutations
from math import factorial
from typing import Any

import numpy as np
from scipy.special import ndtri

from metricsdr.core.arrays import Floats, Rows
from metricsdr.model.constants import LEVEL, N_DRAWS

_TIED = 1e-4  # draws on many parts are summed in single precision


@dataclass(frozen=True, eq=False)
class Null:
    count: int
    seed: np.random.SeedSequence
    _made: dict[tuple[int, Any], Any] = field(default_factory=dict)

    def signs(self, n_units: int, precision: Any = np.float64) -> Floats:
        if (key := (n_units, precision)) not in self._made:
            flips = np.random.default_rng(self.seed).integers(
                2, size=(self.count + 1, n_units), dtype=bool
            )
            flips[0] = False
            self._made[key] = 1 - 2 * flips.astype(precision)
        return self._made[key]

    def positions(self, n_units: int, flipped: bool) -> Rows:
        """For each draw, the units' places in [sizes, −sizes]: all orders, if that is the count."""
        if (key := (n_units, flipped)) not in self._made:
            if flipped:
                places = self.positions(n_units, False) + n_units * (self.signs(n_units) < 0)
            elif factorial(min(n_units, 20)) == self.count + 1:
                places = np.array(list(permutations(range(n_units))))
            else:
                places = np.tile(np.arange(n_units), (self.count + 1, 1))
                np.random.default_rng(self.seed.generate_state(4)).permuted(
                    places[1:], axis=1, out=places[1:]
                )
            self._made[key] = places
        return self._made[key]


def normal_scores(statistics: Floats) -> Floats:
    """On one scale: the cube root of a sum of squares is nearly normal (Wilson and Hilferty)."""
    roots = np.cbrt(np.maximum(statistics - 1e-8 * statistics.max(), 0), dtype=float)
    centred = roots - roots.mean()
    if (spread := np.sqrt(centred @ centred / len(roots))) <= 1e-6 * roots.max():
        return np.full(len(roots), -np.inf)
    return centred / spread


def tail(values: Floats, seen: Floats | float) -> Floats:
    """The share of the values that reach each one seen. Ties count."""
    return (len(values) - np.searchsorted(np.sort(values), seen - _TIED)) / len(values)


def pvalues_of(values: Floats, seen: Floats | float) -> Floats:
    """The `tail`, continued past the largest draw along a Pareto law (Hill 1975; Weissman 1978).

    The law is fitted to the top 5% of the draws, and the power allows for the error of that fit.
    """
    counted, top = tail(values, seen), np.sort(values[1:])[-1 - int(LEVEL * len(values)) :]
    if len(values) <= N_DRAWS or top[0] <= 0:
        return counted
    excess, gap = np.log(top / top[0]), np.log(np.maximum(seen, top[-1]) / top[-1])
    # The one seen counts up to the largest draw. Ties with the threshold say nothing of the tail.
    return counted / (1 + gap / (excess.sum() + excess[-1] or 1)) ** np.sum(top > top[0] + _TIED)


def critical(values: Floats, level: float) -> float:
    """Past it, and only there, the tail is at most the level."""
    count = int(level * len(values) + 1e-9)
    return float(np.sort(values)[-count - 1]) + _TIED


def implied_reach(pvalue: float, level: float) -> float:
    """An interval's half-width over its estimate, for the error that gives this p (Miettinen)."""
    return float(ndtri(level / 2) / ndtri(min(pvalue, 0.999) / 2))


def step_down(strengths: list[Floats]) -> Floats:
    """Westfall and Young's minP: each is judged against the best of itself and those weaker.

    Strengths break the ties of the counted p-values. Past the draws, Holm's bound holds.
    """
    step = 4 * len(strengths[0])  # more than any two strengths differ by
    ranks = [each - step * len(each) * tail(each, each) for each in strengths]
    rising = np.argsort([each[0] for each in ranks], kind="stable")
    best = np.maximum.accumulate([ranks[k] for k in rising])
    tails = [
        min(tail(values, ranks[k][0]), count * pvalues_of(strengths[k], strengths[k][0]))
        for count, (values, k) in enumerate(zip(best, rising, strict=True), 1)
    ]
    return np.maximum.accumulate(tails[::-1])[::-1][rising.argsort()]

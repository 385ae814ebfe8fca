"""Connected sets of neighbouring parts that pass a threshold, and their masses in each draw."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import chdtri, stdtr

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.compiled import kernel
from metricsdr.model.constants import LEVEL
from metricsdr.spaces.parts import Parts

EDGE_THRESHOLD = 3.1  # the usual one of the network-based statistic: an edge has many neighbours


def forming_level(parts: Parts, freedom: float = np.inf, threshold: float | None = None) -> float:
    """The p-value below which a part joins a cluster: that of this t, or else 5% as in MNE."""
    if threshold is None and parts.ends is None:
        return LEVEL
    return float(2 * stdtr(max(freedom, 1), -(threshold or EDGE_THRESHOLD)))


@dataclass(frozen=True, eq=False)
class Exceedances:
    """The parts whose statistic passes the `bar` in each draw, gathered a run of parts at a time.

    A cluster's mass is the sum of its parts' statistics (Maris and Oostenveld 2007).
    """

    junctions: sparse.csr_array
    bar: float
    width: int = 1  # of the term. Only a single estimate has a direction.
    _runs: list[sparse.csr_array] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, parts: Parts, level: float, width: int = 1) -> Self | None:
        """For statistics on the scale of χ², if the parts have neighbours."""
        junctions = parts.junctions
        return None if junctions is None else cls(junctions, float(chdtri(width, level)), width)

    def add(self, parts: Rows, squares: Floats, signs: Floats | None = None) -> None:
        """Each has a row for each draw. Parts whose `signs` differ are never joined."""
        places = np.flatnonzero(squares > self.bar)
        masses = squares.take(places).astype(np.float32)
        masses = masses if signs is None else np.copysign(masses, signs.take(places), dtype="f")
        starts = np.searchsorted(places, np.arange(len(squares) + 1) * len(parts))
        entries = masses, parts[places % len(parts)].astype(np.int32), starts.astype(np.int32)
        self._runs.append(sparse.csr_array(entries, (len(squares), self.junctions.shape[0])))

    def clusters(self) -> tuple[Floats, Rows, Floats]:
        """The largest mass in each draw; and in the data, each part's cluster or -1, and masses."""
        joins, passing = self.junctions, sparse.hstack(self._runs, "csr")
        starts, parts, masses = passing.indptr, passing.indices % joins.shape[0], passing.data * 1.0
        largest, roots = _join(starts, parts, masses, joins.indptr, joins.indices, joins.shape[1])
        seen, members = slice(starts[1]), np.full(joins.shape[0], -1)
        found, members[parts[seen]] = np.unique(roots[seen], return_inverse=True)
        return largest, members, masses[found]


@kernel()
def _join(
    starts: Rows, parts: Rows, masses: Floats, first: Rows, junctions: Rows, n_junctions: int
) -> tuple[Floats, Rows]:
    """Union-find. A cluster's root is its last entry, whose mass becomes that of the whole."""
    largest, roots = np.zeros(len(starts) - 1), np.arange(len(parts))
    last = np.full((n_junctions, 2), -1)  # the entry of each sign that came by most lately
    for draw in range(len(largest)):
        for entry in range(starts[draw], starts[draw + 1]):
            side = int(masses[entry] > 0)
            for k in range(first[parts[entry]], first[parts[entry] + 1]):
                other = last[junctions[k], side]
                last[junctions[k], side] = entry
                while other >= starts[draw] and other != entry:
                    if roots[other] == other:
                        masses[entry] += masses[other]
                    roots[other], other = entry, roots[other]
            largest[draw] = max(largest[draw], abs(masses[entry]))
    for entry in range(starts[1] - 1, -1, -1):
        roots[entry] = roots[roots[entry]]
    return largest, roots

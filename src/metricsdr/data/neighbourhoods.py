"""Dates and places in cells of neighbours, and the covariances that the cells may have."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from metricsdr.core.arrays import Floats, Rows

_N_RANGES = 5


def cells(points: Floats, count: int) -> Rows:
    """Each row's cell, of at most `count` compact ones. Equal points share a cell."""
    sites, site_of_row = np.unique(points, axis=0, return_inverse=True)
    codes = np.arange(len(sites))

    def split(members: Rows, first: int, count: int) -> None:
        if count == 1:
            codes[members] = first
            return
        own = sites[members]
        members = members[np.argsort(own[:, own.var(axis=0).argmax()], kind="stable")]
        cut = len(members) * (count // 2) // count
        split(members[:cut], first, count // 2)
        split(members[cut:], first + count // 2, count - count // 2)

    if len(sites) > count:
        split(np.arange(len(sites)), 0, count)
    return codes[site_of_row.ravel()]


@dataclass(frozen=True)
class Field:
    """A random effect for each cell, whose covariance is some mixture of the `kernels`."""

    codes: Rows
    kernels: list[Floats]
    on_a_line: bool = False

    @classmethod
    def of(cls, points: Floats, most_cells: int) -> Self:
        """Rough and smooth kernels, with ranges from the nearest neighbour to the extent."""
        codes = cells(points, most_cells)
        sizes = np.bincount(codes)
        centres = np.column_stack([np.bincount(codes, axis) / sizes for axis in points.T])
        D = cdist(centres, centres)
        kernels: list[Floats] = [np.eye(len(D))]
        if D.any():
            nearest = np.median(np.where(D > 0, D, np.inf).min(axis=1))
            ranges = np.geomspace(nearest, D.max(), _N_RANGES)
            kernels += [np.exp(-np.minimum(D / reach, 100)) for reach in ranges]
            kernels += [np.exp(-(np.minimum(D / reach, 10) ** 2)) for reach in ranges[-3:-1]]
        return cls(codes, kernels, points.shape[1] == 1)

    def crossed(self, other: "Field") -> "Field":
        """An effect for each pair of cells, such as a wave that passes through some regions."""
        pairs, codes = np.unique(np.c_[self.codes, other.codes], axis=0, return_inverse=True)
        ours, theirs = (np.ix_(side, side) for side in pairs.T)
        first, second = ([*field.kernels[:2], *field.kernels[3:4]] for field in (self, other))
        kernels = [a[ours] * b[theirs] for a in first for b in second]
        return Field(codes.ravel(), kernels)

"""Random fields over dates and places: mixtures of kernels, in the eigenbasis of their sum."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.linear import descending_eigh
from metricsdr.core.resampling import Units
from metricsdr.data.annotations import as_points
from metricsdr.data.dependence import Dependence
from metricsdr.data.neighbourhoods import cells
from metricsdr.model import constants

Field = tuple[Rows, list[Floats]]  # each row's cell, and kernels between the cells


@dataclass(frozen=True, eq=False)
class Fields:
    """An orthonormal `basis` of the rows, smoothest first, and each kernel's variances along it."""

    basis: Floats
    spectra: Floats
    cells: list[Units]  # of the dates, and of the places
    rest: Units  # the independent units of what the basis leaves

    @classmethod
    def of(cls, dependence: Dependence) -> Self:
        axes = [] if dependence.dates is None else [dependence.dates[:, None]]
        axes += [] if dependence.coordinates is None else [as_points(dependence.coordinates)]
        # The basis has n numbers for each cell.
        most = min(constants.MOST_UNITS, 16 * constants.FLOATS_AT_ONCE // len(axes[0]))
        fields = [_field(points, max(most, 16) // len(axes)) for points in axes]
        own = [Units.of(codes) for codes, _ in fields]
        rest = dependence.units
        if len(axes) == 2:
            fields.append(_waves(*(_field(points, int(np.sqrt(most))) for points in axes)))
            rest = dependence.blocks(int(np.sqrt(2 * most)))
        elif dependence.groups is None and not own[0].contain(axes[0]).all():
            rest = own[0]
        indicator = sparse.hstack([indicators(codes) for codes, _ in fields], format="csr")
        gram = (indicator.T @ indicator).toarray()
        sizes, vectors = (
            np.linalg.eigh(gram) if len(fields) > 1 else (gram.diagonal(), np.eye(len(gram)))
        )
        sizes, vectors = sizes[sizes > 1e-9], vectors[:, sizes > 1e-9]
        roots = np.split(vectors * np.sqrt(sizes), np.cumsum([len(k[0]) for _, k in fields])[:-1])
        pairs = [(root, kernels) for root, (_, kernels) in zip(roots, fields, strict=True)]
        total = np.sum([root.T @ sum(kernels) @ root for root, kernels in pairs], axis=0)
        turn = descending_eigh(total)[1].copy()
        turned = [(root @ turn, kernels) for root, kernels in pairs]
        spectra = np.array([np.vecdot(r.T, (K @ r).T) for r, kernels in turned for K in kernels])
        return cls(indicator @ (vectors / np.sqrt(sizes) @ turn), spectra.clip(0), own, rest)


def indicators(codes: Rows, values: Floats | None = None) -> sparse.csr_array:
    """A column for each code, which holds its rows' values."""
    values = np.ones(len(codes)) if values is None else values
    return sparse.csr_array((values, codes, np.arange(len(codes) + 1)))


def _field(points: Floats, most_cells: int) -> Field:
    """Rough and smooth kernels, with ranges from the nearest neighbour to the extent."""
    codes = cells(points, most_cells)
    sizes = np.bincount(codes)
    centres = np.column_stack([np.bincount(codes, axis) / sizes for axis in points.T])
    D = cdist(centres, centres)
    nearest = np.median(np.where(D > 0, D, np.inf).min(axis=1))
    ranges = np.geomspace(nearest, D.max(), constants.KERNEL_RANGES)
    kernels = [np.exp(-np.minimum(D / reach, 50)) for reach in ranges]
    # They lead the basis, since a smooth field would leak into every vector of a rough one's.
    smooth = (np.exp(-(np.minimum(D / reach, 7) ** 2)) for reach in ranges[-3:-1])
    kernels += [constants.SMOOTH_LEAD * kernel for kernel in smooth]
    return codes, [np.eye(len(D))] * (len(D) < len(codes)) + kernels


def _waves(periods: Field, regions: Field) -> Field:
    """An effect for each period in each region, such as a wave that passes through some of them."""
    pairs, codes = np.unique(np.c_[periods[0], regions[0]], axis=0, return_inverse=True)
    when, where = (np.ix_(side, side) for side in pairs.T)
    return codes.ravel(), [a[when] * b[where] for a in periods[1][:5:2] for b in regions[1][:5:2]]

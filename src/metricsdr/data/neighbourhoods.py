"""Dates and places in cells of neighbours."""

import numpy as np

from metricsdr.core.arrays import Floats, Rows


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

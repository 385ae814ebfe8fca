"""The number of directions with repeated measures, by cross-validation over whole groups.

An estimator takes rows to be independent, so it gives directions to what sets each person apart.
Those do not help to predict other people.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.resampling import Units
from metricsdr.geometry.base import Geometry

_FOLDS = 5
_MOST_ROWS = 2000


def dimension_scores(
    scores: Callable[[Rows, int], Floats], geometry: Geometry, groups: Rows, order: Rows, most: int
) -> Floats:
    """A criterion for d = 1..most; the lowest wins. Each direction must gain a standard error.

    `scores(rows, d)` gives every row's sufficient predictors from a fit to `rows`.
    """
    rows = np.random.default_rng(0).permutation(order)[:_MOST_ROWS]
    D, codes = geometry.take(rows).matrix(), pd.factorize(groups[rows])[0]
    n_neighbours = np.sqrt(len(rows) * np.sqrt(len(rows) / (codes.max() + 1)))
    losses = np.empty((len(rows), most))
    for fold in np.unique(codes % _FOLDS):
        held_out = codes % _FOLDS == fold
        known, unknown = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        search = NearestNeighbors(n_neighbors=max(min(int(n_neighbours), len(known) // 2), 1))
        for d in range(1, most + 1):
            points = scores(rows[known], d)[rows]
            near = known[search.fit(points[known]).kneighbors(points[unknown])[1]]
            # The energy score, which rewards a right spread as well as a right centre.
            among = D[near[:, :, None], near[:, None]].mean(axis=(1, 2))
            losses[unknown, d - 1] = D[unknown[:, None], near].mean(axis=1) - among / 2
    totals = Units(codes, codes.max() + 1).totals(losses)
    rises = np.diff(totals, axis=1)
    steps = rises.sum(axis=0) + rises.std(axis=0, ddof=1) * np.sqrt(len(totals))
    return np.append(0, steps).cumsum() / (totals[:, 0].sum() or 1)

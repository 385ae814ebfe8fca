"""Rows that are copies of others, as a careless join leaves them. Tests would count each as new."""

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, evenly
from metricsdr.core.errors import InputError, Option
from metricsdr.core.ids import subject_name
from metricsdr.spaces.base import Response

_FEWEST_SETS = 5
_SETS_BEYOND_CHANCE = 20  # that all have an even number of rows has a chance of 2⁻²⁰
_HARMLESS = 1.1  # a design effect that takes a test at 5% to about 6%
_NEARLY_ALL = 0.9


def require_no_copies(X: Floats, Y: Response) -> None:
    """Refuse rows that agree in X and Y where the data are too fine for chance to explain that."""
    rows = np.unique(Y.positions, return_index=True)[1]  # a resample repeats rows on purpose
    settings = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(X[rows]), index=False))[0]
    if len(rows) - (settings.max() + 1) < _FEWEST_SETS:
        return
    objects = _equal_objects(Y, rows)
    _, first, sets, sizes = np.unique(settings * len(rows) + objects, True, True, True)
    repeated = first[sizes > 1]
    if len(repeated) < _FEWEST_SETS or sizes @ sizes < _HARMLESS * len(rows):
        return
    own_x, own_y = (_recurs_only_whole(side, first) for side in (settings, objects))
    distinct = rows[np.unique(objects, return_index=True)[1]]
    all_alike = len(sizes) >= _SETS_BEYOND_CHANCE and np.gcd.reduce(sizes) > 1
    if all_alike or (own_y and (own_x or _is_continuous(Y, distinct))):
        one, other = (subject_name(Y.ids, k) for k in rows[sets == sets[repeated[0]]][:2])
        raise InputError(
            f"{len(rows) - len(sizes):,} of the {len(rows):,} rows are copies of others in every "
            f"predictor and in the response, as {other} is of {one}. Keep one of each, or give the "
            "unit that they share as ",
            Option("groups"),
            ".",
        )


def _equal_objects(Y: Response, rows: Rows) -> Rows:
    """A code for each object, by its distances to a few of them."""
    codes = np.zeros(len(rows), np.intp)
    for distances in Y.geometry.block(evenly(rows, 4), rows):
        order = np.lexsort((distances, codes))
        apart = np.abs(np.diff(distances[order])) > 1e-10 * distances.max()
        codes[order] = np.append(0, np.cumsum(apart | (np.diff(codes[order]) > 0)))
    return codes


def _recurs_only_whole(codes: Rows, distinct_rows: Rows) -> bool:
    """Whether rows that agree on one side agree on the other too. Coarse values do not."""
    recurring = np.bincount(codes) > 1
    return bool(np.mean(np.bincount(codes[distinct_rows])[recurring] == 1) >= _NEARLY_ALL)


def _is_continuous(Y: Response, distinct: Rows) -> bool:
    """Whether these objects lie on no lattice, on which most are one step from their neighbour."""
    some = evenly(distinct, 30)
    nearest = np.sort(np.partition(Y.geometry.block(some, distinct), 1)[:, 1])
    count = 1 + int(np.sum(np.diff(nearest) > 1e-10 * nearest[-1]))
    # Otherwise only mutual neighbours share a distance. One or two numbers may be logs of counts.
    return 2 * count >= len(some) > 2 * _FEWEST_SETS and np.size(Y[some[:1]].values[0]) > 2

"""Repeated measures: which rows belong to one person."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Rows
from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import index_ids, require_same_ids, require_same_order, shown_ids


def group_codes(groups: Any, data_ids: pd.Index | None, n: int) -> tuple[Rows, pd.Index]:
    """Each row's group as 0..G−1, and the groups' labels. With None, each row is its own group."""
    if groups is None:
        return np.arange(n), pd.RangeIndex(n) if data_ids is None else data_ids
    if isinstance(groups, pd.DataFrame | np.ndarray) and groups.shape[1:] == (1,):
        groups = groups.iloc[:, 0] if isinstance(groups, pd.DataFrame) else groups[:, 0]
    if not pd.api.types.is_list_like(groups, allow_sets=False) or getattr(groups, "ndim", 1) != 1:
        given = repr(groups) if np.isscalar(groups) else f"a {type(groups).__name__}"
        raise InputError(f"groups is {given}; give one label for each row, like table['person'].")
    labels = pd.Series(groups)
    if len(labels) != n:
        raise InputError(f"groups has {len(labels)} labels for {n} rows; give one each.")
    remedy = "Take groups from the table that ms.align returns."
    require_same_ids(index_ids(labels), shown_ids(data_ids), "groups", remedy)
    if isinstance(groups, pd.Series) and (ids := shown_ids(data_ids)) is not None:
        require_same_order(groups.index, ids, "groups and the data", "groups.loc[X.index]")
    codes, names = pd.factorize(labels)
    if (codes < 0).any():
        rows = listing(np.flatnonzero(codes < 0))
        raise InputError(f"groups is missing at rows {rows} (from 0). Give each row a group.")
    if len(names) < 2:
        raise InputError(
            f"groups is {names[0]} in every row. It must name the independent units, such as "
            "people, and there must be several."
        )
    return codes, pd.Index(np.asarray(names), name=labels.name)

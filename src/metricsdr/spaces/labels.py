"""Dictionaries and pandas objects that belong together, matched by their labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import (
    as_text,
    reordering,
    require_same_ids,
    require_same_order,
    shown_ids,
)
from metricsdr.spaces.layout import boxed, each_subject, is_shared_row, plain

_LABELLED = pd.DataFrame | pd.Series


def arranged_like(other: Any, data: Any, ids: pd.Index | None, what: str) -> Any:
    """Weights, times or bins, with their subjects and cells in the order of the data's."""
    if (other := plain(other)) is None:
        return None
    if is_shared_row(other):
        if isinstance(data, pd.DataFrame):
            return _cells_like(other, data.iloc[0], what)
        if (first := _first_of_alike(data, what)) is not None:
            return _cells_like(other, first, what)
        return other
    if len(other) != len(data):
        raise InputError(f"There are {len(other)} rows of {what} for {len(data)} subjects.")
    other = subjects_like(other, data, ids, what)
    if isinstance(other, pd.DataFrame) and isinstance(data, pd.DataFrame):
        order = _order(other.columns, data.columns, what)
        return other if order is None else other.iloc[:, order]
    if isinstance(other, pd.DataFrame) or isinstance(data, pd.DataFrame):
        return other
    pairs = zip(each_subject(other), each_subject(data), strict=True)
    return [_cells_like(row, like, what) for row, like in pairs]


def subjects_like(other: Any, data: Any, ids: pd.Index | None, what: str) -> Any:
    if (other_keys := _keys(other)) is None:
        return other
    for data_keys in (keys for keys in (_keys(data), ids) if keys is not None):
        if as_text(data_keys).equals(as_text(other_keys)):
            return other
        if (order := _order(other_keys, data_keys, what, isinstance(other, dict))) is not None:
            rows = other.iloc if isinstance(other, _LABELLED) else boxed(each_subject(other))
            return rows[order]
    require_same_ids(shown_ids(other_keys), ids, what.capitalize(), "Give both the same ids.")
    return other


def _keys(data: Any) -> pd.Index | None:
    if isinstance(data, dict):
        return pd.Index(list(data))
    return data.index if isinstance(data, _LABELLED) else None


def _order(other_keys: pd.Index, data_keys: pd.Index, what: str, are_keys: bool = False) -> Any:
    # A default index may be labels, or only what reset_index left.
    if not are_keys and (shown_ids(other_keys) is None or shown_ids(data_keys) is None):
        require_same_order(other_keys, data_keys, f"The data and {what}", "sort_index() on both")
    return reordering(other_keys, data_keys)


def _cells_like(row: Any, like: Any, what: str) -> Any:
    if not (isinstance(row, pd.Series) and isinstance(like, pd.Series)):
        return row
    order = _order(row.index, like.index, what)
    return row if order is None else row.iloc[order]


def _first_of_alike(data: Any, what: str) -> pd.Series | None:
    """The first of the subjects' series, if they can share one row of something else."""
    rows = [] if isinstance(data, np.ndarray) else each_subject(data)
    series = [row for row in rows if isinstance(row, pd.Series)]
    for row in series:
        both = f"Two subjects that share {what}"
        require_same_order(row.index, series[0].index, both, "sort_index() on each")
    return series[0] if series else None


def by_column(
    data: Any, subject: Callable[[int], str], absent: float | None = None
) -> tuple[Any, list[str] | None]:
    """Each subject's series, dictionary or frame with its columns in one order, and their labels.

    A label that a subject lacks gets the value `absent`, or is an error.
    """
    of_objects = isinstance(data, pd.Series) and data.dtype == object
    if not (of_objects or isinstance(data, list | tuple | dict)):
        return data, None
    items = [pd.Series(item) if isinstance(item, dict) else item for item in each_subject(data)]
    axes = {i: item.axes[-1] for i, item in enumerate(items) if isinstance(item, _LABELLED)}
    if not axes:
        return items, None
    first, *others = axes.values()
    if all(map(first.equals, others)):
        return items, list(as_text(first))
    if any(axis.dtype.kind != "i" for axis in axes.values()):
        axes = {i: axis for i, axis in axes.items() if shown_ids(axis) is not None}
    text = {i: as_text(axis) for i, axis in axes.items()}
    labels = list(dict.fromkeys(name for axis in text.values() for name in axis.tolist()))
    if all(axis.tolist() == labels for axis in text.values()):
        return items, labels
    # Pieces of one long table share no label: theirs are its row numbers, dates or ids.
    apart = len(labels) == sum(axis.nunique() for axis in text.values())
    if apart and all(axis.dtype.kind in "iM" or axis.has_duplicates for axis in axes.values()):
        return items, None
    for i, item in enumerate(items):
        own = text.get(i, pd.Index([]))
        lacking = pd.Index(labels).difference(own)
        if own.has_duplicates or i not in text or (len(lacking) and absent is None):
            fault = f"lack {listing(lacking)}" if len(lacking) else "repeat"
            raise InputError(
                f"The subjects' labels differ, and those of {subject(i)} {fault}. Give each the "
                "same distinct labels, or match them by position with to_numpy()."
            )
        axis = item.ndim - 1
        items[i] = item.set_axis(own, axis=axis).reindex(labels, axis=axis, fill_value=absent)
    return items, labels

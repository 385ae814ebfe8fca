"""Subjects' ids. They keep the type that the user gave, and are compared as text."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Rows
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas


def shown_ids(index: pd.Index | None) -> pd.Index | None:
    """The index, unless it is the default 0..n−1."""
    if index is None or (index.name is None and index.equals(pd.RangeIndex(len(index)))):
        return None
    return index.to_flat_index()


def index_ids(data: Any) -> pd.Index | None:
    return shown_ids(data.index) if isinstance(data, pd.DataFrame | pd.Series) else None


def checked_ids(ids: Any, n: int, what: str) -> pd.Index:
    index = pd.Index(as_pandas(ids)).to_flat_index()
    if len(index) != n:
        raise InputError(
            f"There are {len(index)} ids for the {n} subjects of {what}; give one each."
        )
    if index.hasnans:
        rows = listing(index.isna().nonzero()[0])
        raise InputError(f"Ids are missing in {what}, at rows {rows} (from 0). Give each an id.")
    if index.has_duplicates:
        raise InputError(
            f"Ids are repeated in {what}: {listing(as_text(index[index.duplicated()].unique()))}. "
            "Give each row its own id, and pass the person as ",
            Option("groups"),
            " for repeated measures.",
        )
    return index


def as_text(ids: pd.Index) -> pd.Index:
    return ids.to_flat_index().astype(str)


def subject_name(ids: pd.Index | None, row: int) -> str:
    return f"row {row}" if ids is None else f"subject {as_text(ids[[row]])[0]}"


def require_same_ids(index: pd.Index | None, ids: pd.Index | None, what: str, remedy: str) -> None:
    """Refuse a pandas index that shows other ids than the data's, row for row."""
    if index is None or ids is None or index.equals(ids):
        return
    given, expected = as_text(index), as_text(ids)
    # A default index that a filter has cut holds row numbers, not ids.
    if is_row_numbers(index) and not given.isin(expected).any():
        return
    if len(rows := (given != expected).nonzero()[0]):
        raise InputError(
            f"{what} and the response have different ids in {len(rows)} rows: row {rows[0]} is "
            f"{given[rows[0]]} in {what} and {expected[rows[0]]} in the response. {remedy}"
        )


def reordering(labels: pd.Index, wanted: pd.Index) -> Rows | None:
    """Where each wanted label is, if both hold the same distinct labels in different orders."""
    if len(labels) != len(wanted) or labels.equals(wanted):
        return None
    given, expected = as_text(labels), as_text(wanted)
    if given.equals(expected) or given.has_duplicates or expected.has_duplicates:
        return None
    order = given.get_indexer(expected)
    return None if (order < 0).any() else order


def require_same_order(index: pd.Index, other: pd.Index, both: str, remedy: str) -> None:
    """Refuse a sorted or shuffled index beside the one that it came from, even a default one."""
    if (order := reordering(index, other)) is not None:
        row = (order != np.arange(len(order))).argmax()
        raise InputError(
            f"{both} have the same index labels in different orders: row {row} is {index[row]} in "
            f"one and {other[row]} in the other. Align them, as {remedy} does; or, if they match "
            "as they stand, drop the labels with reset_index(drop=True) or to_numpy()."
        )


def is_row_numbers(index: pd.Index | None) -> bool:
    """Whether this could be what a splitter or a filter leaves of a default index."""
    return index is not None and index.name is None and index.dtype.kind == "i"

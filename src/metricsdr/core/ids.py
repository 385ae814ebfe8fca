"""Subjects' ids. They keep the type that the user gave, and are compared as text."""

from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, listing


def index_ids(data: Any) -> pd.Index | None:
    """The index of a pandas object, unless it is the default 0..n−1."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        return None
    index = data.index
    return (
        None
        if index.name is None and index.equals(pd.RangeIndex(len(index)))
        else index.to_flat_index()
    )


def checked_ids(ids: Any, n: int, what: str) -> pd.Index:
    index = pd.Index(ids).to_flat_index()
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
            "Give each row its own id, and pass the person as groups= for repeated measures."
        )
    return index


def as_text(ids: pd.Index) -> pd.Index:
    return ids.to_flat_index().astype(str)


def subject_name(ids: pd.Index | None, row: int) -> str:
    return f"row {row}" if ids is None else f"subject {as_text(ids[[row]])[0]}"

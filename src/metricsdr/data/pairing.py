"""Predictors with their response: joined by id in `align`, and by position everywhere else."""

from typing import Any, TypeVar, overload

import numpy as np
import pandas as pd

from metricsdr.core.arrays import SMALLEST
from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import (
    as_text,
    checked_ids,
    index_ids,
    is_row_numbers,
    require_same_ids,
    require_same_order,
)
from metricsdr.data.predictors import as_table
from metricsdr.spaces.base import Response
from metricsdr.spaces.outcomes import Survival
from metricsdr.spaces.vectors import Vectors

Kind = TypeVar("Kind", bound=Response)


def matched_response(X: Any, Y: Any) -> Response:
    """Y as a response, once it is seen to have the subjects of X, row for row."""
    table, response = as_table(X), as_response(Y)
    if isinstance(response, Survival):
        raise InputError("Censored times have no distances. Give them as Y to fit or analyze.")
    if len(table) != len(response):
        raise InputError(
            f"X has {len(table)} rows and the response has {len(response)} subjects. Join them by "
            "id with ms.align(X, Y), or give the same subjects in the same order."
        )
    index = index_ids(table)
    if not (is_row_numbers(index) and np.array_equal(np.asarray(index), response.positions)):
        require_same_ids(index, response.ids, "X", "Join them first with X, Y = ms.align(X, Y).")
    if isinstance(table, pd.DataFrame) and isinstance(Y, pd.DataFrame | pd.Series):
        _require_same_sequence(table.index, Y.index, "X and y", "X.loc[y.index]")
    elif index is not None and response.numbered and response.ids is None:
        rows = pd.Index(response.positions)
        _require_same_sequence(index, rows, "X and the data of Y", "X.loc[Y.positions]")
    return response


def _require_same_sequence(in_X: pd.Index, in_Y: pd.Index, both: str, remedy: str) -> None:
    """A fold holds only some of the row numbers, so those that both sides have must agree."""
    require_same_order(in_X, in_Y, both, remedy)
    if is_row_numbers(in_X) and is_row_numbers(in_Y) and not in_X.equals(in_Y):
        require_same_order(in_X[in_X.isin(in_Y)], in_Y[in_Y.isin(in_X)], both, remedy)


def as_response(Y: Any) -> Response:
    if isinstance(Y, Response):
        return Y
    if Y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if not hasattr(Y, "__len__"):
        Y = np.asarray(Y)
    # A resampled series repeats its labels, so they are checked against X but not for repeats.
    labels = index_ids(Y)
    response = Vectors(Y if labels is None or labels.is_unique else Y.reset_index(drop=True))
    response = response if labels is None else response.with_ids(labels)
    values = response.values
    square = values.shape[0] == values.shape[1] > 1
    if square and not values.diagonal().any() and np.allclose(values, values.T, atol=0):
        raise InputError(
            "Y is square and symmetric with a zero diagonal, like a distance matrix. Pass "
            "ms.DistanceMatrix(Y), or ms.Vectors(Y) if its rows really are vectors."
        )
    return response


def require_variation(response: Response) -> None:
    geometry = response.geometry
    if geometry.n == 1:
        raise InputError("There is only 1 sample; an analysis needs several subjects.")
    floor = max(geometry.rounding(), SMALLEST)
    if geometry.block(slice(1), slice(16)).max() > floor:
        return
    if (largest := geometry.block(slice(2), slice(None)).max()) <= floor:
        raise InputError(
            f"All {geometry.n} responses are equal under the {response.metric.name} metric (the "
            f"largest distance is {largest:g}), so there is nothing to explain. Check the data "
            "and its units, or choose a metric that tells the objects apart."
        )


@overload
def align(table: Any, Y: Kind, *, id: str | None = None) -> tuple[pd.DataFrame, Kind]: ...
@overload
def align(table: Any, Y: Any, *, id: str | None = None) -> tuple[pd.DataFrame, Response]: ...
def align(table: Any, Y: Any, *, id: str | None = None) -> tuple[pd.DataFrame, Response]:
    """Put the table's rows in the order of the response's ids.

    Parameters
    ----------
    table : data frame
    Y : Response
    id : str, optional
        The table's column of ids. By default its index, or the column named like Y's ids.

    Returns
    -------
    table, Y
        Row for row the same subjects. An id that only one side has is an error.

    Examples
    --------
    >>> table = pd.DataFrame({"who": ["b", "a"], "age": [40, 30]})
    >>> ms.align(table, ms.Vectors([1.5, 2.5], ids=["a", "b"]), id="who")[0]["age"].tolist()
    [30, 40]
    """
    response = as_response(Y)
    if response.ids is None:
        raise InputError("The response has no ids to align by. Build it with ids=.")
    table = _indexed(as_table(table), id, response.ids.name)
    in_X = as_text(checked_ids(table.index, len(table), "the predictors"))
    in_Y = as_text(checked_ids(response.ids, len(response), "the response"))
    faults = [
        f"{len(only)} only in the {side}: {listing(only)}"
        for side, only in (
            ("predictors", in_X.difference(in_Y)),
            ("response", in_Y.difference(in_X)),
        )
        if len(only)
    ]
    if faults:
        raise InputError(
            f"The ids do not match. {'; '.join(faults)}. Correct them, or leave those subjects "
            "out, as X[X.index.isin(Y.ids)] and Y[Y.ids.isin(X.index)] do."
        )
    return table.iloc[in_X.get_indexer(in_Y)], response


def _indexed(table: Any, column: str | None, likely: Any) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise InputError("align needs the predictors as a data frame with ids, not an array.")
    if column is None:
        if table.index.name is None and likely is not None and likely in table.columns:
            return table.set_index(likely)
        if index_ids(table) is not None:
            return table
        raise InputError(
            "The predictors have no ids, only the default index. Name their column with id=; "
            f"the columns are {listing(table.columns)}."
        )
    if column == table.index.name:
        return table
    if column not in table.columns:
        raise InputError(
            f"The predictors have no column {column!r}, only {listing(table.columns)}."
        )
    return table.set_index(column)

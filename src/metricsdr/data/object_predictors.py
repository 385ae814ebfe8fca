"""A table of predictors with curves, distributions, networks or other objects beside it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, require_count
from metricsdr.core.ids import index_ids, reordering
from metricsdr.data.object_columns import object_column
from metricsdr.data.pairing import matched_response
from metricsdr.data.predictors import as_frame
from metricsdr.spaces.base import Response


class Predictors(pd.DataFrame):
    """An X in which each named response is one more predictor.

    It is a data frame with a column for each response, so it can be sorted, filtered, aligned and
    split like any other. `X[rows]` takes row numbers too, as a response does.

    A fit codes each response by its leading principal coordinates in its own metric, found from
    the subjects of that fit, and places new objects on the same axes. Shares and directions rest on
    those. Tests, `split_selection` and predictions see its minor axes and single parts too.

    Parameters
    ----------
    table : data frame or array, optional
        The ordinary predictors. Its rows fix the order of the subjects.
    n_axes : int, optional
        The most coordinates for each response. By default ∛n, at most 8, less those whose spread
        is under 3% of the first's. If it is given, nothing else of the objects is used.
    **objects : Response
        Each is joined to the table by id where both have ids, and else row for row. To predict
        from a `DistanceMatrix`, the new subjects must be in the same matrix as the fitted ones.

    References
    ----------
    Gower, J. C. (1968). Adding a point to vector diagrams in multivariate analysis. Biometrika 55,
    582–585.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> level, age = rng.normal(size=(2, 60))
    >>> glucose = ms.Distributions(level[:, None] + rng.normal(size=(60, 50)))
    >>> X = ms.Predictors(pd.DataFrame({"age": age}), glucose=glucose)
    >>> ms.predictor_tests(X, level + rng.normal(size=60)).names
    ('age', 'glucose')
    """

    def __init__(self, table: Any = None, *, n_axes: int | None = None, **objects: Any) -> None:
        if objects:
            table = _beside(table, objects, n_axes and require_count("n_axes", n_axes))
        super().__init__(table)

    @property
    def _constructor(self) -> Callable[..., "Predictors"]:
        return lambda *data, **options: Predictors(pd.DataFrame(*data, **options))

    def __getitem__(self, key: Any) -> Any:
        numbers = isinstance(key, list | range | np.ndarray) and np.asarray(key).dtype.kind in "iu"
        return self.iloc[key] if numbers else super().__getitem__(key)


def _beside(table: Any, objects: dict[str, Any], n_axes: int | None) -> pd.DataFrame:
    frame = None if table is None else as_frame(table)
    for name, response in objects.items():
        if not isinstance(response, Response):
            raise InputError(
                f"{name} is a {type(response).__name__}. Say what it holds, as ms.Curves({name}) "
                "does, or make it a column of the table."
            )
        if frame is None:
            frame = pd.DataFrame({name: object_column(response, axes=n_axes)})
            continue
        if name in frame.columns:
            raise InputError(
                f"The table already has a column {name}. Give the objects another name."
            )
        try:
            frame, response = _paired(frame, response)
        except InputError as error:
            raise InputError(f"The {name} (Y below) do not match the table. ", error) from error
        frame = frame.assign(**{name: object_column(response, frame.index, n_axes)})
    return frame


def _paired(frame: pd.DataFrame, response: Response) -> tuple[pd.DataFrame, Response]:
    """The objects in the table's order, and the table with their ids if it has none."""
    if response.ids is None:
        return frame, matched_response(frame, response)
    if frame.index.name is None and response.ids.name in frame.columns:
        frame = frame.set_index(response.ids.name)
    if (ids := index_ids(frame)) is None:
        matched_response(frame, response)
        return frame.set_axis(response.ids), response
    order = reordering(response.ids, ids)
    return frame, matched_response(frame, response if order is None else response[order])

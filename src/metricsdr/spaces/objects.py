"""Any objects, with the user's own distance function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import LARGEST, Floats, Rows
from metricsdr.core.errors import InputError
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import subject_name
from metricsdr.geometry.base import Geometry
from metricsdr.geometry.pairs import PairFunction
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.layout import boxed, each_subject

_ONE_CALL = RLock()  # a user's function may not be safe for threads, on which folds and steps run


@dataclass(frozen=True)
class Custom(Metric):
    """`function(a, b)`, taken to be symmetric and zero for an object with itself."""

    function: Callable[[Any, Any], float]
    slow = True

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "custom")

    def geometry(self, response: Response) -> Geometry:
        each = partial(self._each, response.values, response.ids)
        return PairFunction(each, len(response), thread_safe=False)

    def _each(self, objects: np.ndarray, ids: pd.Index | None, left: Rows, right: Rows) -> Floats:
        out = np.empty(len(left))
        for k, (i, j) in enumerate(zip(left.tolist(), right.tolist(), strict=True)):
            with _ONE_CALL:
                value = self.function(objects[i], objects[j])
            if not isinstance(value, Real | np.bool_) or not 0 <= float(value) <= LARGEST:
                raise InputError(
                    f"The metric gave {value!r} for {subject_name(ids, i)} and "
                    f"{subject_name(ids, j)}. It must return one finite number, 0 or more."
                )
            out[k] = value
        return out


class Objects(Response):
    """Any objects, with your own distance function.

    Parameters
    ----------
    data : sequence or dict
        An object for each subject.
    metric : callable or Metric
        `metric(a, b)` returns the distance. It is taken to be symmetric, and 0 from a to a.
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Examples
    --------
    >>> Y = ms.Objects([{1, 2}, {2, 3}], metric=lambda a, b: len(a ^ b))
    >>> print(Y.distances()[0, 1])
    2.0
    """

    def __init__(self, data: Any, *, metric: Any, ids: Any = None) -> None:
        self._identify(data := as_pandas(data), ids)  # the objects themselves stay as they are
        self._store(boxed(each_subject(data)), metric)

    def _resolve(self, metric: Any) -> Metric:
        if isinstance(metric, Metric):
            return metric
        if not callable(metric):
            raise InputError(f"The metric is {metric!r}; Objects takes a function of two objects.")
        return Custom(metric)

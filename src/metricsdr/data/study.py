"""The checked data that every analysis starts from."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from metricsdr.core.arrays import Floats
from metricsdr.core.ids import index_ids
from metricsdr.data.pairing import matched_response, require_variation
from metricsdr.data.predictors import Coding, as_table
from metricsdr.spaces.base import Response


@dataclass(frozen=True)
class Study:
    """The numeric predictors, how they were coded, and the response."""

    X: Floats
    coding: Coding
    Y: Response
    ids: pd.Index  # from either side, or else the positions

    @classmethod
    def of(cls, X: Any, Y: Any) -> Self:
        table = as_table(X)
        response = matched_response(table, Y)
        coding = Coding.learn(table)
        matrix = coding.apply(table)
        require_variation(response)
        ids = response.ids if response.ids is not None else index_ids(table)
        return cls(matrix, coding, response, pd.RangeIndex(len(table)) if ids is None else ids)

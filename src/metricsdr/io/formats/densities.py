"""Densities as heights over a grid, whose points name the columns."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError
from metricsdr.io.source import Source
from metricsdr.io.times import header_times
from metricsdr.spaces.densities import refuse_heights
from metricsdr.spaces.distributions import Distributions


def are_heights(frame: pd.DataFrame, source: Source) -> bool:
    """Samples do not each add up, or integrate, to the same total."""
    if source.use("holds"):
        return source.holds == "densities"
    values, names = frame.to_numpy(), frame.columns.str.removeprefix("X")
    try:
        refuse_heights(values, names)
    except InputError:
        area = np.median(np.trapezoid(values, pd.to_numeric(names, errors="coerce")))
        # On a grid with steps of 1, heights and the shares of bins look alike.
        if not abs(area - 1) < 0.05 < abs(np.median(values.sum(axis=1)) - 1):
            remedy = "Use {bins} for shares in bins, or {holds} for heights on a grid (or samples)."
            fault = "Every row has the same total, which samples do not."
            raise source.error(fault, remedy, bins="header", holds="densities") from None
        source.note("Each row integrates to 1 over the header, so the rows were read as densities.")
        return True
    return False


def distributions(frame: pd.DataFrame, source: Source, metric: Any) -> Distributions:
    if (grid := header_times(list(frame.columns), source)) is None:
        raise source.error("Its header is no grid. Name each column by its point, as a number.")
    return Distributions.from_densities(frame.to_numpy(), grid, metric=metric, ids=frame.index)

"""Heights of densities on a grid, which must not pass for samples."""

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, require_finite
from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import as_text, shown_ids

_FEWEST_HEIGHTS = 5


def cell_masses(heights: Floats, grid: Floats, subject: str) -> tuple[Floats, Floats]:
    """The area between each two points of the grid, and the grid in rising order."""
    if not len(heights) == len(grid) > 1:
        raise InputError(
            f"There are {len(heights)} heights but {len(grid)} points for {subject}. Give a point "
            "for each height, and at least 2."
        )
    require_finite(heights, lambda k: f"The density of {subject} at {grid[k]:g}")
    if heights.min() < 0:
        raise InputError(
            f"The density of {subject} is {heights.min():g} at {grid[heights.argmin()]:g}. Give "
            "heights of 0 or more."
        )
    order = np.argsort(grid)
    heights, grid = heights[order], grid[order]
    return np.diff(grid) * (heights[:-1] + heights[1:]) / 2, grid


def refuse_heights(table: Floats, labels: pd.Index) -> None:
    """Every density has the same area and every row of shares the same sum; samples do not."""
    points = pd.to_numeric(as_text(labels), errors="coerce").to_numpy(float)
    on_grid = np.flatnonzero(np.isfinite(points))  # a column of ids may stand beside the grid
    if len(table) < 2 or table.shape[1] < _FEWEST_HEIGHTS or not table.min() >= 0:
        return
    alike = np.allclose(table.sum(axis=1), 1, rtol=0.01)
    if shown_ids(labels) is not None:
        alike |= _have_one_total(table, np.ones(len(labels)))
        if len(on_grid) >= _FEWEST_HEIGHTS:
            on_grid = on_grid[np.argsort(points[on_grid])]
            areas = np.trapezoid(table[:, on_grid], points[on_grid])
            # A grid may cut off a density's tails, but can add nothing.
            alike |= bool(areas.max() < 1.02 and np.median(areas) > 0.95)
            alike |= _have_one_total(table[:, on_grid], np.gradient(points[on_grid]))
    if alike:
        raise InputError(
            f"Under the columns {listing(labels, 4)}, every row has the same total, as densities "
            "and histograms do and samples do not. Use Distributions.from_densities(heights, grid) "
            "or from_histograms(masses, edges). If they are samples, pass frame.to_numpy()."
        )


def _have_one_total(table: Floats, widths: Floats) -> bool:
    """Whether the totals vary ten times less than those of independent draws would."""
    chance = table.std(axis=1).mean() * np.linalg.norm(widths)
    return len(table) >= _FEWEST_HEIGHTS and bool((table @ widths).std() < chance / 10)

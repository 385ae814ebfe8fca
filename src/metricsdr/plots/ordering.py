"""What orders and colours the subjects in a picture: numbers, or the levels of a factor."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from metricsdr.core.arrays import Floats, Rows, evenly, require_finite
from metricsdr.plots import style


@dataclass(frozen=True)
class Ordering:
    """`values` holds a factor's codes, or the row numbers where nothing was `given`."""

    values: Floats
    label: str
    levels: list[str] | None = None
    given: bool = True

    @classmethod
    def of(cls, index: Any, n: int, allow_missing: bool = False) -> Self:
        if isinstance(index, cls):
            return index
        if index is None:
            return cls(np.arange(n, dtype=float), style.ROW, given=False)
        name, levels = getattr(index, "name", None), None
        if np.ndim(index) == 1 and _is_factor(pd.Series(index)):
            factor = pd.Categorical(index).remove_unused_categories()
            index = np.where(factor.codes < 0, np.nan, factor.codes)
            levels = [style.short(level, 16) for level in factor.categories]
        values = style.per_subject(index, n, "the index")
        if not allow_missing:
            require_finite(values, lambda row: f"The index of row {row}")
        unnamed = "" if levels else style.INDEX
        return cls(values, unnamed if name is None else style.short(name, 36), levels)

    def take(self, rows: Rows) -> Self:
        return replace(self, values=self.values[rows])

    def spread(
        self, flagged: Any, most: int, most_flagged: int | None = None
    ) -> tuple[Rows, np.ndarray]:
        """Up to `most` subjects, evenly spaced in rank: their rows and flags.

        Where not all fit, the flagged are sure of a few places, but cannot crowd out the others.
        """
        marked = style.flags(flagged, len(self.values))
        order = np.argsort(self.values, kind="stable")
        if len(order) > most:
            room = max(most // 6 if most_flagged is None else most_flagged, most - (~marked).sum())
            odd = evenly(order[marked[order]], room)
            order = order[np.isin(order, [*odd, *evenly(order[~marked[order]], most - len(odd))])]
        return order, marked[order]

    def names(self, rows: Rows, ids: Any) -> list[str]:
        """What marks each of the rows: its level or number, or without either, its id."""
        if not self.given:
            return [style.short(row if ids is None else ids[row], 16) for row in rows]
        if self.levels:
            return [self.levels[int(code)] for code in self.values[rows]]
        # Enough decimals for three digits of the typical spread.
        spread = np.ptp(np.quantile(self.values, [0.1, 0.9])) or np.ptp(self.values) or 1
        decimals = int(np.clip(2 - np.floor(np.log10(spread)), 0, 8))
        return [f"{value:z.{decimals}f}".replace("-", "−") for value in self.values[rows]]

    def colours(self, rows: Rows) -> Floats:
        if self.levels:
            return style.colours(len(self.levels))[self.values[rows].astype(int)]
        return self._scale().to_rgba(self.values[rows])

    def add_key(self, ax: Axes, markers: bool = False) -> None:
        """A colour bar, or a legend of the levels and of whatever else has a label."""
        if not self.levels:
            style.colour_bar(ax, self._scale(), self.label)
        palette = style.colours(len(self.levels or []))
        for k, level in enumerate(self.levels or []):
            shape = style.marker(k) if markers else "-"
            # A label that starts with an underscore would be left out of the legend.
            ax.plot([], [], shape, color=palette[k], markersize=4, label=f" {level}")
        if ax.get_legend_handles_labels()[0]:
            style.legend(ax, columns=4)

    def _scale(self) -> ScalarMappable:
        low, high = np.quantile(self.values, [0.02, 0.98])
        return ScalarMappable(Normalize(low, high) if low < high else Normalize(), style.RAMP)


def _is_factor(values: pd.Series) -> bool:
    kind = pd.api.types.infer_dtype(values)
    return kind in ("string", "categorical", "boolean")

"""What a fit to labels or survival times returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.core.ids import as_text


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    title: str
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()

    def table(self) -> pd.DataFrame:
        return self.rows.copy()

    def __repr__(self) -> str:
        text = self.rows.to_string(float_format="{:.4g}".format) * bool(len(self.rows))
        return "\n".join(filter(None, [self.title, text, *self.notes]))


class ScoreTests(Table):
    """Each term's `statistic` in standard deviations, `pvalue`, `adjusted` and strongest `view`."""

    def plot(self, ax: Any = None) -> Any:
        """The adjusted p-values."""
        from metricsdr.plots.pvalues import pvalues

        return pvalues(self.rows["adjusted"], ax)


class Ratios(Table):
    """Each `comparison`'s `ratio`, its 95% interval `lower` to `upper`, and its log's `se`."""

    def plot(self, ax: Any = None) -> Any:
        """The ratios with their intervals."""
        from metricsdr.plots.estimates import ratios

        return ratios(self.rows, self.title.partition(" of ")[0], ax)


class Deletions(Table):
    """Each subject's or group's `cooks_distance`, and its largest `shift` of a log ratio.

    The shift is in standard errors, `of` names that ratio, and a shift over 1 is `flagged`.
    """

    @property
    def flagged(self) -> Any:
        return self.rows["flagged"].to_numpy()

    @property
    def influential(self) -> list[Any]:
        """The ids that are flagged, the most influential first."""
        return list(self.rows[self.flagged].sort_values("shift", ascending=False).index)

    def __repr__(self) -> str:
        who = f": {listing(as_text(pd.Index(self.influential)))}" * bool(self.influential)
        return f"{self.title}: {self.flagged.sum():,} of {len(self.rows):,}{who}."

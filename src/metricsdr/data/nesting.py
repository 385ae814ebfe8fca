"""Units that were given as a predictor, as cages are beside the diet that each cage was fed."""

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option
from metricsdr.data.study import Study


class _ColumnName(str):
    """The command line takes a column's name, and Python the column itself."""

    def __repr__(self) -> str:
        return f"X[{str(self)!r}]"


def require_no_units(study: Study, main_effects: list[str]) -> None:
    """Refuse a factor within whose levels another predictor never changes."""
    tested = np.isin(study.owners, [name for name in main_effects if name in study.predictors])
    for name in main_effects:
        if len(levels := study.coding.levels_of(name) or ()) < 4:  # two units in each of two arms
            continue
        _, first, codes = np.unique(study.coded(name), True, True, axis=0)
        same = pd.Series((study.X[first[codes.ravel()]] == study.X).all(axis=0) & tested)
        fixed = (same & (np.ptp(study.X, axis=0) > 0)).groupby(study.owners).all().drop(name)
        if fixed.any():
            other = fixed.idxmax()
            raise InputError(
                f"Predictor {other} never changes within the {len(levels)} levels of {name}, so "
                f"the two cannot both be tested. If {name} labels units, such as cages or people, "
                "take it out of the predictors and any formula, and give ",
                Option("groups", _ColumnName(name)),
                f". If its levels are the treatments themselves, leave out {other}.",
            )

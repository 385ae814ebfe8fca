"""Confounders that are factors: labels, or whole numbers that may be the codes of sites."""

from collections.abc import Sequence

import pandas as pd

from metricsdr.io.repeats import fixed_within
from metricsdr.io.source import Source

_MOST_LEVELS = 30
_FEWEST_ROWS_A_LEVEL = 5


def with_codes_as_factors(
    X: pd.DataFrame, confounders: list[str], numeric: Sequence[str], source: Source
) -> tuple[pd.DataFrame, list[str]]:
    """X and its confounders, with few whole numbers as a factor: that is valid for both readings.

    A confounder that a factor determines is dropped, since the two would be collinear.
    """
    unclear = [
        name for name in X if name in confounders and name not in numeric and _whole(X[name])
    ]
    labelled = [name for name in X if name in confounders and X[name].dtype == "category"]
    for name in sorted(labelled + unclear, key=lambda name: -X[name].nunique()):
        if name not in X:
            continue
        levels = X[name].nunique()
        if name in unclear and levels > min(_MOST_LEVELS, len(X) / _FEWEST_ROWS_A_LEVEL):
            source.note(
                f"Column {name} was held fixed as a quantity. If its {levels} numbers are labels, "
                f"give --categorical {name}."
            )
            continue
        fixed = fixed_within(X.drop(columns=name), X[name])
        if lost := [other for other in fixed if other not in confounders]:
            raise source.error(
                f"Holding column {name} fixed as {levels} labels leaves nothing of {lost[0]}, "
                "which never changes within one.",
                "Give {exclude}" + ("; or, for a quantity, {numeric}." if name in unclear else "."),
                exclude=lost[0],
                numeric=name,
            )
        if name in unclear:
            source.note(
                f"Column {name} was held fixed as a factor of {levels} levels, which is valid for "
                f"labels and quantities alike. For a straight line, give --numeric {name}."
            )
            X = X.assign(
                **{name: X[name].map("{:.0f}".format, na_action="ignore").astype("category")}
            )
        for other in fixed:
            source.note(f"Column {other} follows from {name}, so it is held fixed with it.")
        X = X.drop(columns=fixed)
        confounders = [other for other in confounders if other not in fixed]
    return X, confounders


def _whole(column: pd.Series) -> bool:
    """Whether these could be codes. Two numbers are the same as two levels."""
    return (
        column.dtype.kind == "f"
        and 2 < column.nunique() < column.count()
        and not (column % 1).any()
    )

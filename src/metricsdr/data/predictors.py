"""A user's predictors, as an array or a data frame, to a numeric matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from metricsdr.core.arrays import Floats, Rows, as_floats, require_finite
from metricsdr.core.errors import InputError, listing
from metricsdr.core.ids import index_ids, subject_name

_NUMERIC = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_TEXT = {"categorical", "mixed", "mixed-integer", "string"}
_MOST_NUMERALS_IN_A_FACTOR = 12


@dataclass(frozen=True)
class Coding:
    """The user's columns, each with its levels if it is a factor. The first is the reference."""

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]

    @classmethod
    def learn(cls, X: pd.DataFrame | Floats) -> Self:
        if not isinstance(X, pd.DataFrame):
            return cls(tuple(f"x{j}" for j in range(X.shape[1])), (None,) * X.shape[1])
        if X.columns.has_duplicates:
            repeated = listing(X.columns[X.columns.duplicated()])
            raise InputError(f"X has several columns named {repeated}. Rename or drop them.")
        return cls(tuple(map(str, X.columns)), tuple(_levels(column) for _, column in X.items()))

    @property
    def terms(self) -> dict[str, list[str]]:
        """For each of the user's columns, the names of the numeric columns that code it."""
        return {
            column: [column] if levels is None else [f"{column}[{level}]" for level in levels[1:]]
            for column, levels in zip(self.columns, self.levels, strict=True)
        }

    @property
    def names(self) -> list[str]:
        return [name for names in self.terms.values() for name in names]

    def apply(self, X: pd.DataFrame | Floats) -> Floats:
        if any(self.levels):
            columns = (column for _, column in pd.DataFrame(X).items())
            matrix = np.column_stack(list(map(_code, columns, self.levels)))
        else:
            matrix = as_floats(X, "X")
        require_finite(
            matrix, lambda i, j: f"Predictor {self.names[j]} of {subject_name(index_ids(X), i)}"
        )
        return matrix


def as_table(X: Any) -> pd.DataFrame | Floats:
    """A data frame as it is, and anything else as a two-dimensional array."""
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        return X
    if isinstance(X, pd.Series):
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"X is empty, with shape {X.shape}. Give it a row for each subject.")
        return X
    try:
        return check_array(X, dtype=np.float64, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(
            f"X must be a table of numbers, or a data frame if it holds text. {error}"
        ) from error


def take_rows(X: Any, rows: Rows) -> pd.DataFrame | Floats:
    table = as_table(X)
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def match_columns(estimator: BaseEstimator, X: Any, reset: bool = False) -> pd.DataFrame | Floats:
    """X as a table. A fit records its columns (`reset`), and later calls must have the same."""
    table = as_table(X)
    try:
        validate_data(estimator, table, reset=reset, skip_check_array=True)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from error
    return table


def _levels(column: pd.Series) -> tuple[str, ...] | None:
    kind = infer_dtype(column)
    if kind in _NUMERIC:
        return None
    if kind not in _TEXT:
        raise InputError(
            f"Predictor {column.name} holds {kind} values. Convert it to numbers or to text."
        )
    if kind == "categorical":
        levels = [str(level) for level in column.cat.remove_unused_categories().cat.categories]
    else:
        levels = sorted(column.dropna().astype(str).unique())
        _refuse_numbers_as_text(column, levels)
    if len(levels) < 2:
        raise InputError(f"Predictor {column.name} is constant ({listing(levels)}). Drop it.")
    if len(levels) == len(column) > 2:
        raise InputError(
            f"Predictor {column.name} has another label in every row, like an id. Drop it, or "
            f"make it the index with set_index({column.name!r})."
        )
    return tuple(levels)


def _refuse_numbers_as_text(column: pd.Series, levels: list[str]) -> None:
    if pd.to_numeric(pd.Series(levels), errors="coerce").count() > _MOST_NUMERALS_IN_A_FACTOR:
        as_floats(column, f"predictor {column.name}")
        raise InputError(
            f"Predictor {column.name} holds numbers as text ({listing(levels, 3)}). Convert it "
            "with astype(float), or with astype('category') if they are labels."
        )


def _code(column: pd.Series, levels: tuple[str, ...] | None) -> Floats:
    if levels is None:
        return as_floats(column, f"predictor {column.name}")
    missing = column.isna().to_numpy()
    codes = pd.Index(levels).get_indexer(column.astype(str))
    if (unseen := (codes < 0) & ~missing).any():
        raise InputError(
            f"Predictor {column.name} has levels that the fit did not see: "
            f"{listing(column[unseen].unique())}. Use {listing(levels)}, or merge rare levels."
        )
    return np.where(missing[:, None], np.nan, codes[:, None] == np.arange(1, len(levels)))

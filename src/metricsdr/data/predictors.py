"""A user's predictors, as an array or a data frame, to a numeric matrix."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from metricsdr.core.arrays import Floats, Rows, as_floats, require_finite
from metricsdr.core.caching import cached_property
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import as_text, index_ids, subject_name
from metricsdr.data.object_columns import ObjectAxes, holds_objects, object_column, with_axes
from metricsdr.spaces.base import Response

_NUMERIC = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_TEXT = {"categorical", "mixed", "mixed-integer", "string"}
_MOST_NUMERALS_IN_A_FACTOR = 12


@dataclass(frozen=True)
class Coding:
    """The user's columns, and how each becomes numbers.

    A factor has its `levels`, of which the first is the reference. A column of objects has `axes`.
    `absent` has the categories that were declared for a factor but that no row had. Each is coded
    as the average subject, by the `shares` of the factor's other levels.
    """

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...] | None, ...]
    named: bool = False  # whether the columns had names, and not only positions
    absent: dict[str, tuple[str, ...]] = field(default_factory=dict)
    shares: dict[str, tuple[float, ...]] = field(default_factory=dict)
    axes: dict[str, ObjectAxes] = field(default_factory=dict)

    @classmethod
    def learn(cls, X: pd.DataFrame | Floats) -> Self:
        if not isinstance(X, pd.DataFrame):
            return cls(_numbered(X.shape[1]), (None,) * X.shape[1])
        require_unique_names(X.columns)
        levels: dict[str, Any] = dict.fromkeys(map(str, X.columns))
        absent, shares, axes = {}, {}, {}
        for label, column in X.select_dtypes(exclude=float).items():
            name = str(label)
            if holds_objects(column):
                axes[name] = ObjectAxes.learn(column)
            elif found := _levels(column):
                levels[name], absent[name] = found, _unused(column, found)
                shares[name] = tuple(_indicators(column, found).mean(axis=0).tolist())
        coding = cls(tuple(levels), tuple(levels.values()), True, absent, shares, axes)
        if not coding.names:
            raise InputError(f"Every predictor is constant: {listing(coding.columns)}. Add others.")
        return coding

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """For each of the user's columns, the names of the numeric columns that code it."""
        terms = {
            column: [column] if levels is None else [f"{column}[{level}]" for level in levels[1:]]
            for column, levels in zip(self.columns, self.levels, strict=True)
        }
        for column, axes in self.axes.items():
            terms[column] = [f"{column}[axis {k + 1}]" for k in range(axes.count)]
        return terms

    @property
    def names(self) -> list[str]:
        return [name for names in self.terms.values() for name in names]

    def levels_of(self, column: str) -> tuple[str, ...] | None:
        return self.levels[self.columns.index(column)]

    def column(self, key: Any, role: str) -> str:
        """The name of a column that was given by name or by position."""
        count = len(self.columns)
        if str(key) in self.columns:
            return str(key)
        if np.asarray(key).dtype.kind in "iu" and np.ndim(key) == 0 and -count <= key < count:
            return self.columns[key]
        raise InputError(
            f"The {role} {key!r} is not a column of X. Give a name or a position from "
            f"{listing(self.columns, 20)}."
        )

    @property
    def notes(self) -> list[str]:
        """A sentence for each predictor that can play no part."""
        return [
            f"Predictor {column} is {levels[0]} in every row of this fit, so it plays no part."
            for column, levels in zip(self.columns, self.levels, strict=True)
            if levels and len(levels) == 1
        ]

    def apply(self, X: pd.DataFrame | Floats) -> Floats:
        if isinstance(X, pd.DataFrame):
            self._require_same_columns(X.columns)
        if any(self.levels) or self.axes:
            columns = (column for _, column in pd.DataFrame(X).items())
            matrix = np.column_stack(list(map(self._code, columns, self.columns, self.levels)))
        else:
            matrix = as_floats(X, "X")
        require_finite(
            matrix,
            lambda i, j: f"Predictor {self.names[j]} of {subject_name(index_ids(X), i)}",
            ", or in `fit` and `analyze` give missing='impute'",
        )
        return matrix

    def admitting(self, X: pd.DataFrame | Floats) -> Self:
        """The coding for a score: scikit-learn's folds do not declare the levels that they lose."""
        absent = dict(self.absent)
        for (_, column), name, levels in zip(
            pd.DataFrame(X).items(), self.columns, self.levels, strict=True
        ):
            if levels and (new := self.unseen(column, name)):
                absent[name] += tuple(sorted(new))
                warnings.warn(
                    f"The fit did not see {listing(sorted(new))} in predictor {name}, so those "
                    "subjects are scored as if they had its average level.",
                    stacklevel=3,
                )
        return replace(self, absent=absent)

    def fixed(self, X: pd.DataFrame | Floats) -> pd.DataFrame | Floats:
        """X, of which any part will be coded on these axes, so that loadings can be compared."""
        if not self.axes or not isinstance(X, pd.DataFrame):
            return X
        return X.assign(**{name: with_axes(X[name], axes) for name, axes in self.axes.items()})

    def _require_same_columns(self, given: pd.Index) -> None:
        """scikit-learn checks only names that are text."""
        names = tuple(map(str, given))
        expected = self.columns if self.named else tuple(map(str, range(len(self.columns))))
        if names != expected and (self.named or set(names) == set(expected)):
            raise InputError(
                f"X has the columns {listing(names)}, and the fit had {listing(expected)}. Give "
                "the same columns in the same order."
            )

    def _code(self, column: pd.Series, name: str, levels: tuple[str, ...] | None) -> Floats:
        if name in self.axes:
            return self.axes[name].apply(column)
        if levels is None:
            return as_floats(column, f"predictor {name}")
        if unseen := self.unseen(column, name):
            raise InputError(
                f"Predictor {name} has levels that the fit did not see: "
                f"{listing(unseen)}. Use {listing(levels)}. If a rare level can be "
                "absent from the rows of a fit, as in cross-validation, declare all levels first "
                f"with X.astype({{{name!r}: 'category'}})."
            )
        text = self._spelled(column, name)
        codes = _indicators(text, levels)
        codes[text.isin(self.absent[name]).to_numpy()] = self.shares[name]
        codes[column.isna().to_numpy()] = np.nan
        return codes

    def unseen(self, column: pd.Series, name: str) -> list[str]:
        """The labels of a factor that the fit knew nothing of."""
        known = self._known(name)
        return [it for it in self._spelled(column.dropna(), name).unique() if it not in known]

    def _known(self, name: str) -> pd.Index:
        return pd.Index([*(self.levels_of(name) or ()), *self.absent[name]])

    def _spelled(self, column: pd.Series, name: str) -> pd.Series:
        """As the fit spells its levels: one gap in a column of codes turns each 2 into 2.0."""
        text, known = column.astype(str), self._known(name)
        if (same := text.isin(known) | column.isna()).all():
            return text
        by_value = pd.Series(known, pd.to_numeric(known, errors="coerce"))
        by_value = by_value[by_value.index.notna() & ~by_value.index.duplicated(keep=False)]
        equal = pd.to_numeric(text, errors="coerce").map(by_value)
        return text.where(same | equal.isna(), equal)


def require_unique_names(columns: pd.Index) -> None:
    if (names := as_text(columns)).has_duplicates:
        repeated = listing(names[names.duplicated()])
        raise InputError(f"X has several columns named {repeated}. Rename or drop them.")


def as_table(X: Any) -> pd.DataFrame | Floats:
    """A data frame of any library in pandas, a response as one column, and all else as an array."""
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        return X
    if isinstance(X, Response):
        X = object_column(X).rename(X.noun)
    elif (converted := as_pandas(X)) is not X:
        X = _with_sorted_categories(pd.DataFrame(converted))
    if isinstance(X, pd.Series | pd.DataFrame):
        if X.empty:
            raise InputError(f"X is empty, with shape {X.shape}. Give it a row for each subject.")
        return X if type(X) is pd.DataFrame else pd.DataFrame(X)
    try:
        return check_array(X, dtype=np.float64, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(
            f"X must be a table of numbers, or a data frame if it holds text. {error}"
        ) from error


def as_frame(X: Any) -> pd.DataFrame:
    """X with its columns named as its coding names them."""
    table = as_table(X)
    if isinstance(table, pd.DataFrame):
        return table.rename(columns=str)
    return pd.DataFrame(table, columns=_numbered(table.shape[1]))


def with_placeholders(X: Any) -> tuple[pd.DataFrame | Floats, pd.DataFrame | None]:
    """X with a typical value in each gap, to be imputed; and any incomplete columns' gaps."""
    table = as_frame(X)
    require_unique_names(table.columns)
    names = [name for name, it in table.items() if it.isna().any() and not holds_objects(it)]
    if not names:
        return as_table(X), None
    typical = {}
    for name, column in table[names].items():
        if column.nunique() < 2:
            raise InputError(
                f"Predictor {name} has {column.nunique()} different values, so it cannot be "
                "imputed. Leave it out."
            )
        rising = column.dropna().sort_values(
            key=lambda it: it.astype(str) if _levels(column) else it
        )
        typical[name] = rising.iloc[len(rising) // 2]
    return table.fillna(typical), table[names].isna()


def with_reference(table: pd.DataFrame, name: str, level: Any = None) -> pd.DataFrame:
    """The table with this column as a factor, and any such level first."""
    factor = table[name].astype("category")
    levels = list(factor.dropna().unique().sort_values())
    if level is not None:
        levels.sort(key=lambda each: each != level and str(each) != str(level))
        if levels[0] != level and str(levels[0]) != str(level):
            raise InputError(
                Option("reference"), f" is {level!r} for {name}; choose one of {listing(levels)}."
            )
    return table.assign(**{name: factor.cat.set_categories(levels)})


def take_rows(X: Any, rows: Rows) -> pd.DataFrame | Floats:
    """These rows of X. A factor or an indicator that loses a level in them keeps it declared."""
    table = as_table(X)
    if not isinstance(table, pd.DataFrame):
        return table[rows]
    part = table.iloc[rows]
    declared = {}
    for label in _may_lose_levels(table, part):
        if len(levels := table[label].dropna().unique()) > part[label].nunique():
            declared[label] = pd.CategoricalDtype(sorted(levels, key=str))
    return part.astype(declared) if declared else part


def _may_lose_levels(table: pd.DataFrame, part: pd.DataFrame) -> list[Any]:
    """The columns of text, and those of two numbers of which the part has only one."""
    if table.columns.has_duplicates:
        return []
    numbers = part.select_dtypes(["number", "bool"])
    constant = numbers.columns[np.ptp(numbers.to_numpy(float, na_value=np.nan), axis=0) == 0]
    others = table.select_dtypes(exclude=["number", "bool", "category"]).items()
    text = [k for k, column in others if infer_dtype(column) in _TEXT and not holds_objects(column)]
    return [*text, *(label for label in constant if table[label].nunique() == 2)]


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
    leave_out = "Leave it out (", Option("exclude", [str(column.name)]), " for a file)"
    if not levels or len(levels) + len(_unused(column, tuple(levels))) < 2:
        fault = f"Predictor {column.name} is constant ({listing(levels)}). "
        raise InputError(fault, *leave_out, ".")
    if len(levels) == len(column) > 2:
        raise InputError(
            f"Predictor {column.name} has another label in every row, like an id. ",
            *leave_out,
            f", or make it the index with set_index({column.name!r}).",
        )
    return tuple(levels)


def _refuse_numbers_as_text(column: pd.Series, levels: list[str]) -> None:
    if pd.to_numeric(pd.Series(levels), errors="coerce").count() > _MOST_NUMERALS_IN_A_FACTOR:
        as_floats(column, f"predictor {column.name}")
        raise InputError(
            f"Predictor {column.name} holds numbers as text ({listing(levels, 3)}). Convert it "
            "with astype(float), or with astype('category') if they are labels."
        )


def _unused(column: pd.Series, levels: tuple[str, ...]) -> tuple[str, ...]:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return ()
    return tuple(name for name in map(str, column.cat.categories) if name not in levels)


def _indicators(column: pd.Series, levels: tuple[str, ...]) -> Floats:
    codes = pd.Index(levels).get_indexer(column.astype(str))
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def _with_sorted_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """Polars and Arrow list unordered categories as they come, which would follow the rows."""
    for label, column in frame.select_dtypes("category").items():
        if not column.cat.ordered:
            frame[label] = column.cat.reorder_categories(column.cat.categories.sort_values())
    return frame


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{j}" for j in range(count))

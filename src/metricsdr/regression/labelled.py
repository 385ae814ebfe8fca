"""The checked data of a classification, and its folds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from metricsdr.core.arrays import Floats, Rows
from metricsdr.core.errors import InputError, Option
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import index_ids, subject_name
from metricsdr.data.dependence import Dependence
from metricsdr.data.object_columns import objects_of
from metricsdr.data.predictors import Coding, as_table
from metricsdr.data.study import Study
from metricsdr.regression.part_coding import object_names

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Labelled:
    """`coding` and `X` are of the predictors that are not `objects`. `codes` index `classes`."""

    table: Any
    objects: list[str]
    coding: Coding
    X: Floats
    classes: np.ndarray
    codes: Rows
    dependence: Dependence

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any) -> Self:
        table: Any = as_table(X)
        y = as_pandas(y)
        classes, codes = _classes(y)
        objects = object_names(table)
        plain = without(table, objects)
        coding = Coding.learn(plain) if plain.shape[1] else Coding((), ())
        coded = coding.apply(plain) if plain.shape[1] else np.zeros(plain.shape)
        # The study checks the ids and the groups, and orders the rows by their values.
        sizes = [_distances_from_all(table[name]) for name in objects]
        numbers = pd.DataFrame(np.column_stack([coded, *sizes]), getattr(table, "index", None))
        numbers = numbers if isinstance(table, pd.DataFrame) else numbers.to_numpy()
        response = pd.Series(codes, y.index) if isinstance(y, pd.Series | pd.DataFrame) else codes
        study = Study.of(numbers, response, groups=groups, dates=False)
        return cls(table, objects, coding, coded, classes, codes, study.dependence)

    @property
    def indicators(self) -> Floats:
        return np.eye(len(self.classes))[self.codes]

    def folds(self) -> Rows:
        """Each row's fold. Whole groups are dealt in turn, class by class."""
        units = self.dependence.units
        if units.count < 2:
            raise InputError(Option("groups"), " has one group, so none can be held out. Drop it.")
        shares = (units.totals(self.indicators) / units.sizes[:, None]).round(12)
        if units.count == 2 and (shares.max(axis=1) == 1).all():
            raise InputError(
                "Each class is one subject or group, so the class cannot be told from it. Add more."
            )
        return (np.lexsort(shares.T).argsort() % _FOLDS)[units.codes]


def without(table: Any, names: list[str]) -> Any:
    return table.drop(columns=names) if names else table


def _distances_from_all(column: pd.Series) -> Floats:
    """A number for each object that does not depend on the order of the rows."""
    objects = objects_of(column)
    if (parts := objects.parts()) is not None:
        return np.linalg.norm(parts.values - parts.values.mean(axis=0), axis=1)
    return objects.geometry.multiply(np.ones((len(objects), 1)))[:, 0]


def _classes(y: Any) -> tuple[np.ndarray, Rows]:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    try:
        labels = column_or_1d(np.asarray(y), warn=True)
        if (missing := pd.isna(labels)).any():
            who = subject_name(index_ids(y), int(missing.argmax()))
            raise ValueError(f"That of {who} is missing (NaN).")
        labels = (
            np.asarray(labels.tolist())
            if labels.dtype == object and not isinstance(labels[0], str)
            else labels
        )
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
    except (ValueError, TypeError) as error:
        raise InputError(f"y must have a class for each subject. {error}") from error
    if len(classes) < 2:
        raise InputError(f"y has only 1 class, {classes[0]}. Give subjects of two or more.")
    return classes, codes

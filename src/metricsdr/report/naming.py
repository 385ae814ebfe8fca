"""The user's own names for subjects, reference levels and the response."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import as_text, index_ids
from metricsdr.data.predictors import as_frame, with_reference
from metricsdr.data.study import Study


def with_references(X: Any, reference: Mapping[str, Any] | None) -> Any:
    """X with each of these factors' reference levels first."""
    if not reference:
        return X
    table = as_frame(X)
    require_among("reference", list(reference), table.columns)
    for name, level in reference.items():
        table = with_reference(table, str(name), level)
    return table


def require_among(option: str, given: Any, choices: Any) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(map(str, [given] if isinstance(given, str) else given or ())))
    if unknown := [name for name in names if name not in choices]:
        raise InputError(
            Option(option), f" has {unknown[0]!r}; choose from {listing(choices, 20)}."
        )
    return names


def subject_labels(labels: Any, study: Study) -> pd.Index | None:
    """By id where the labels have ids, else by position. A subject without one keeps its id."""
    if labels is None:
        return None
    ids, column = as_text(study.ids), pd.Series(as_pandas(labels), dtype=object)
    if isinstance(labels, Mapping) or index_ids(column) is not None:
        by_id = dict(zip(as_text(column.index), column, strict=True))
        if not any(id in by_id for id in ids):
            raise InputError(
                Option("labels"), f" is for {listing(by_id, 3)}, but the ids are {listing(ids, 3)}."
            )
        column = pd.Series([by_id.get(id) for id in ids], dtype=object)
    if len(column) != len(ids):
        raise InputError(
            Option("labels"), f" has {len(column)} labels for {len(ids)} subjects; give one each."
        )
    return pd.Index([id if pd.isna(x) else str(x) for id, x in zip(ids, column, strict=True)])

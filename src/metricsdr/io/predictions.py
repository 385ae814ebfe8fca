"""New subjects' predictors from files, and their predicted objects to files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.data.object_columns import object_column
from metricsdr.data.predictors import Coding
from metricsdr.io.kinds import KINDS
from metricsdr.io.objects import ObjectFile
from metricsdr.io.predictors import predictors_of
from metricsdr.io.results import csv_text, write_together
from metricsdr.io.source import FilePath, source_of
from metricsdr.io.subjects import Roles, incomplete, read_subjects
from metricsdr.regression.region import Region

PREDICTION_FILES = ("predictions.csv", "regions.csv", "lower.csv", "upper.csv")
_FEWEST_QUANTILES, _MOST_QUANTILES = 200, 2000


def read_new_subjects(
    path: FilePath | None,
    id: str,
    coding: Coding,
    join: Sequence[FilePath],
    objects: dict[str, ObjectFile] | None = None,
    **options: Any,
) -> tuple[pd.DataFrame, dict[str, str], tuple[str, ...]]:
    """The model's predictors for the subjects that have them all, who was left out, and the notes.

    `objects` are the predictors that have files of their own.
    """
    tables: list[pd.Series | pd.DataFrame] = []
    notes: tuple[str, ...] = ()
    for name, file in (objects or {}).items():
        response, source = file.read(id, options)
        if path is None:  # else the options may be for the table
            source.require_used()
        tables, notes = [*tables, object_column(response).rename(name)], notes + response.notes
    if path is not None:
        table, read = _read_table(path, id, coding, join, options)
        tables, notes = [table, *tables], (*read, *notes)
    X = pd.concat(tables, axis=1)
    if len(left_out := incomplete(X)) == len(X):
        raise InputError(f"No subject has every predictor: {next(iter(left_out.values()))}.")
    return X.drop(index=list(left_out)), left_out, notes


def _read_table(
    path: FilePath, id: str, coding: Coding, join: Sequence[FilePath], options: dict[str, Any]
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    names = list(map(str, coding.columns))
    factors = [name for name, it in zip(names, coding.levels, strict=True) if it is not None]
    source = source_of(path, **options)
    table = read_subjects(source, id, Roles(join=join, categorical=factors))
    X = predictors_of(table, list(map(table.name, names)), factors, strict=True)
    source.require_used()
    X = X.set_axis(list(coding.columns), axis=1)
    for name, levels in zip(coding.columns, coding.levels, strict=True):
        if levels and (new := coding.unseen(X[name], name)):
            fault = f"The model has not seen {name} {listing(new)}, only {listing(levels)}."
            remedy = "Give each the level that it stands for, or leave those out, as {tokens} does."
            raise source.error(fault, remedy, tokens={f"{name}:{it}": "missing" for it in new})
    return X, source.notes()


def save_chances(table: pd.DataFrame, outside: np.ndarray, folder: Path) -> None:
    """Write each subject's probabilities of the classes, or risks of the event."""
    text = csv_text(table.assign(outside=outside).rename_axis("id"))
    write_together(folder, {PREDICTION_FILES[0]: text})


def save_predictions(region: Region, folder: Path) -> list[Option]:
    """Write the objects, their balls and their bands. Returns the options that read the objects."""
    Y = region.centre
    kind = next(kind for kind, (container, _) in KINDS.items() if isinstance(Y, container))
    table, options = _LAYOUTS.get(kind, _columns)(Y)
    tables = table, region.table().assign(level=region.level), region.lower, region.upper
    named = zip(PREDICTION_FILES, tables, strict=True)
    write_together(
        folder, {name: csv_text(it.rename_axis("id")) for name, it in named if it is not None}
    )
    return [Option("kind", kind), Option("id", "id"), *options]


def _columns(Y: Any) -> tuple[pd.DataFrame, list[Option]]:
    return pd.DataFrame(Y.values, Y.ids, Y.column_names), []


def _quantiles(Y: Any) -> tuple[pd.DataFrame, list[Option]]:
    """Evenly spaced quantiles, which are a sample. Steps of equal probability are kept exactly."""
    steps = Y.values.shape[1]
    count = min(steps * -(-_FEWEST_QUANTILES // steps), _MOST_QUANTILES)
    levels = (np.arange(count) + 0.5) / count
    return pd.DataFrame(Y.quantiles(levels), Y.ids, [f"q{level:.5f}" for level in levels]), []


def _times(Y: Any) -> tuple[pd.DataFrame, list[Option]]:
    if Y.dated:
        return pd.DataFrame(Y.values, Y.ids, Y.parts().labels.astype(str)), []
    return pd.DataFrame(Y.values, Y.ids, Y.times), [Option("time_format", "{}")]


def _edges(Y: Any) -> tuple[pd.DataFrame, list[Option]]:
    nodes, wanted = np.array(Y.nodes), ~np.eye(len(Y.nodes), dtype=bool)
    i, j = np.nonzero(wanted if Y.directed else np.triu(wanted))
    ends = {"source": np.tile(nodes[i], len(Y)), "target": np.tile(nodes[j], len(Y))}
    table = pd.DataFrame(ends | {"weight": Y.values[:, i, j].ravel()}, Y.ids.repeat(len(i)))
    return table, [Option("directed", True)] * Y.directed


def _entries(Y: Any) -> tuple[pd.DataFrame, list[Option]]:
    i, j = np.triu_indices(len(Y.nodes))
    names = [f"{Y.nodes[a]} with {Y.nodes[b]}" for a, b in zip(i, j, strict=True)]
    return pd.DataFrame(Y.values[:, i, j], Y.ids, names), [Option("edge_order", "upper-diagonal")]


_LAYOUTS = {"distribution": _quantiles, "curve": _times, "network": _edges, "covariance": _entries}

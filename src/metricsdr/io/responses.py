"""A response of any kind, from a table, a folder or an array file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing, require_choice
from metricsdr.io import layouts
from metricsdr.io.arrays import ARRAYS, read_array
from metricsdr.io.cells import means_missing, number
from metricsdr.io.folders import folder_matrices, folder_table
from metricsdr.io.histograms import long_histograms, wide_histograms
from metricsdr.io.long_names import names_by_id
from metricsdr.io.matrices import read_matrix
from metricsdr.io.source import FilePath, Source, Tokens, as_names, locate
from metricsdr.io.summaries import without_summaries
from metricsdr.io.tables import Table, read_table
from metricsdr.io.times import as_times
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.directions import Directions
from metricsdr.spaces.distance_matrix import DistanceMatrix
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.vectors import Vectors

# Each kind's container, and the options of the layout that mean something for it.
KINDS: dict[str, tuple[Any, set[str]]] = {
    "vector": (Vectors, {"value", "part", "transposed"}),
    "distribution": (Distributions, {"value", "time", "weight", "bins", "transposed"}),
    "network": (Networks, {"value", "edges", "directed"}),
    "curve": (Curves, {"value", "time", "from_start", "transposed"}),
    "covariance": (Covariances, set()),
    "direction": (Directions, {"value", "part", "transposed"}),
    "composition": (Compositions, {"value", "part", "transposed"}),
    "distances": (DistanceMatrix, set()),
}


@dataclass(frozen=True)
class _Layout:
    value: str | None
    time: str | None
    part: str | None
    weight: str | None
    bins: str | None
    edges: list[str]
    transposed: str | None


def read_response(
    path: FilePath,
    kind: str,
    id: str | None = None,
    *,
    value: str | None = None,
    time: str | None = None,
    part: str | None = None,
    weight: str | None = None,
    bins: str | None = None,
    edges: Sequence[str] | None = None,
    transposed: str | None = None,
    metric: str | Metric | None = None,
    directed: bool | None = None,
    drop_missing: bool = False,
    from_start: bool = False,
    subjects: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    tokens: Tokens | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Response:
    """The response in a table, a folder with a file for each subject, or a .npy, .npz or .mat file.

    `kind` is vector, distribution, network, curve, covariance, direction, composition or
    distances. A table has a row for each `id`, unless `value` names the column of a long table.
    That goes with the column `time` for curves, `part` for vectors and compositions, `weight` or
    `bins` for distributions, and the two columns `edges` for networks. `bins="header"` reads a
    wide table as histograms. `transposed` names the label column of a table with a column for each
    subject. `metric` may carry parameters, as in "aitchison:pseudocount=0.5". `from_start` counts
    a curve's times from its first.

    `subjects` are the predictors' ids: they are looked for in a folder's file names and a matrix's
    labels, and name the rows of a file without ids. `date_order` is "dmy" or "mdy"; the other
    options are those of `read_predictors`.
    The response's `notes` list each reading that a report should state.
    """
    require_choice("The kind", kind, KINDS)
    container, meaningful = KINDS[kind]
    source = Source(*locate(path), as_names(exclude), tokens or {}, decimal, date_order, encoding)
    layout = _Layout(value, time, part, weight, bins, as_names(edges), transposed)
    given = {name for name, option in vars(layout).items() if option}
    given |= set() if directed is None else {"directed"}
    given |= {"from_start"} if from_start else set()
    if idle := sorted(given - meaningful):
        raise InputError(
            Option(idle[0]), " has no meaning with ", Option("kind", kind), ". Leave it out."
        )
    options: dict[str, Any] = {"metric": _metric(container, metric)}
    if kind in ("distribution", "curve"):
        options["drop_missing"] = drop_missing or means_missing(source)
    if kind == "curve":
        options["from_start"] = from_start
    if kind == "network":
        options["directed"] = directed
    Y = _read(source, container, id, layout, subjects, options)
    source.require_excluded_found()
    if Y.ids is not None:
        Y.ids = Y.ids.rename(id or "id")
    Y.notes = (*_grouped(source.notes), *Y.notes)
    return Y


def _read(
    source: Source,
    container: Any,
    id: str | None,
    layout: _Layout,
    subjects: Sequence[str] | None,
    options: dict[str, Any],
) -> Response:
    stacked = container in (Networks, Covariances)
    if source.path.is_dir():
        if stacked and not layout.edges:
            return container(folder_matrices(source, subjects), **options)
        id, table = "id", _folder_table(source, layout, subjects)
    elif source.suffix in ARRAYS or container is DistanceMatrix:
        if any(vars(layout).values()):
            raise source.error(
                "An array has no named columns. Leave out the options that name any."
            )
        data, ids = (
            read_array(source, id, stacked, subjects)
            if source.suffix in ARRAYS
            else (read_matrix(source), None)
        )
        Y = container(data, ids=ids, **options)
        if subjects is not None:
            Y.ids = _subject_ids(Y, subjects, source)
        return Y
    elif container is Covariances:
        raise source.error(
            "Give covariances as a folder of matrices, or a .npy, .npz or .mat file."
        )
    elif (id := layout.transposed or id) is None:
        raise source.error("Name the table's column of ids, with ", Option("id", "COLUMN"), ".")
    else:
        usual_ends = [end for pair in layouts.EDGE_ENDS for end in pair] if stacked else []
        table = read_table(source, id, layout.edges or usual_ends + as_names(layout.part))
    Y = _from_table(table, container, id, layout, options)
    table.numbers.note_tokens()
    return Y


def _folder_table(source: Source, layout: _Layout, subjects: Sequence[str] | None) -> Table:
    if layout.value is None and not layout.edges:
        raise source.error(
            "Name the column that each file holds its values in, with ",
            Option("value", "COLUMN"),
            ".",
        )
    numeric = [name for name in (layout.value, layout.weight) if name]
    text = [name for name in (*layout.edges, layout.time, layout.part, layout.bins) if name]
    return folder_table(source, subjects, "id", numeric, text)


def _from_table(
    table: Table, container: Any, id: str, layout: _Layout, options: dict[str, Any]
) -> Response:
    value = layout.value
    if container is Networks:
        return layouts.edge_list(table, id, layout.edges, value, **options)
    if value is None:
        return _from_wide(table, container, id, layout, options)
    if layout.transposed or (layout.bins and layout.weight):
        raise InputError(
            "Use ",
            Option("value"),
            " without ",
            Option("transposed"),
            ", and with one of ",
            Option("bins"),
            " and ",
            Option("weight"),
            ".",
        )
    if layout.bins:
        return long_histograms(table, id, layout.bins, value, options["metric"])
    if container is Distributions:
        return layouts.long_distributions(table, id, value, layout.weight, **options)
    if container is not Curves:
        absent = 0 if container is Compositions else np.nan
        frame = layouts.long_numbers(table, id, value, layout.part, absent)
        if layout.part:
            frame = without_summaries(frame, table.source, container is Vectors)
        return container(frame, **options)
    if layout.time is None:
        raise table.source.error(
            "Curves in a long table need their times. Add ", Option("time", "COLUMN"), "."
        )
    return layouts.long_curves(table, id, value, layout.time, **options)


def _from_wide(
    table: Table, container: Any, id: str, layout: _Layout, options: dict[str, Any]
) -> Response:
    source = table.source
    if layout.time or layout.part or layout.weight or layout.bins not in (None, "header"):
        raise source.error(
            "These options describe a long table. Name its column of values too, with ",
            Option("value", "COLUMN"),
            ".",
        )
    frame = layouts.wide_numbers(table, id)
    frame = without_summaries(frame.T if layout.transposed else frame, source, container is Vectors)
    if layout.bins:
        return wide_histograms(frame, source, options["metric"])
    if container is not Curves:
        return container(frame, **options)
    times = as_times(list(frame.columns), source, table.numbers.mark)
    if times is None:
        source.note("The columns' names are no times, so they were taken as evenly spaced.")
    return Curves(frame, times=times, **options)


def _subject_ids(Y: Response, subjects: Sequence[str], source: Source) -> pd.Index:
    """The ids of a matrix or array: its labels, the subjects inside those, or all in order."""
    if Y.ids is None:
        if len(subjects) != len(Y):
            raise source.error(
                f"It has {len(Y)} subjects and no ids, but the predictors have {len(subjects)} "
                "rows. Label its subjects, or give both files the same ones in the same order."
            )
        source.note("It has no ids, so its subjects were taken in the order of the predictors.")
        return pd.Index(subjects)
    if Y.ids.isin(subjects).any():  # then s1_blank beside s1 is another sample
        return Y.ids
    names = names_by_id({name: name for name in Y.ids}, subjects, source)
    if found := [f"{id} in {name}" for id, name in names.items() if id != name]:
        source.note(f"The ids were found inside its labels: {listing(found, 2)}.")
    return pd.Index(list(names))


def _metric(container: Any, metric: str | Metric | None) -> str | Metric:
    """A name with parameters, such as diffusion:t=1,unit=50, as a metric."""
    if not isinstance(metric, str) or ":" not in metric:
        return container.metrics[0] if metric is None else metric
    name, _, settings = metric.lower().replace(" ", "").partition(":")
    known = {known.name: known for known in container.metrics}
    require_choice("The metric", name, known)
    numeric = [field.name for field in fields(known[name]) if field.type in (float, float | None)]
    changes = {}
    for setting in settings.split(","):
        key, _, text = setting.partition("=")
        if key not in numeric or number(text, "point") is None:
            takes = listing(f"{key}=NUMBER" for key in numeric) or "no parameters"
            raise InputError(f"The metric {name} takes {takes}, not {setting!r}.")
        changes[key] = number(text, "point")
    return replace(known[name], **changes)


def _grouped(notes: list[str]) -> list[str]:
    """One note for all the files of a folder that have the same."""
    files: dict[str, list[str]] = {}
    for note in notes:
        file, _, sentence = note.partition(": ")
        files.setdefault(sentence, []).append(file)
    return [f"{listing(dict.fromkeys(names), 2)}: {sentence}" for sentence, names in files.items()]

"""A response of any kind, from a table, a folder or an array file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing, require_choice
from metricsdr.io import connectomes, formats, long, outcomes, pairs, wide
from metricsdr.io.cells import meanings
from metricsdr.io.checks import without_totals
from metricsdr.io.folders import folder_matrices, folder_table, ids_inside
from metricsdr.io.formats import arrays, densities, parquet, phylip, qiime, r
from metricsdr.io.histograms import histograms
from metricsdr.io.kinds import KINDS, LAYOUT_OPTIONS, named_metric
from metricsdr.io.matrices import read_matrix
from metricsdr.io.options import as_list
from metricsdr.io.ranks import at_one_rank
from metricsdr.io.rows import pooled
from metricsdr.io.sites import site_keywords
from metricsdr.io.source import FilePath, Source, source_of
from metricsdr.io.tables import Table, read_table
from metricsdr.io.times import header_times
from metricsdr.io.trees import tree_of
from metricsdr.spaces.base import Metric, Response
from metricsdr.spaces.compositions import Compositions
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.curves import Curves
from metricsdr.spaces.directions import Directions
from metricsdr.spaces.distance_matrix import DistanceMatrix
from metricsdr.spaces.distributions import Distributions
from metricsdr.spaces.edges import named_pairs
from metricsdr.spaces.maps import Maps
from metricsdr.spaces.networks import Networks
from metricsdr.spaces.outcomes import Events
from metricsdr.spaces.unifrac import NAMES, UniFrac
from metricsdr.spaces.vectors import Vectors, dominant_columns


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
    holds: str | None = None,
    edge_order: str | None = None,
    metric: str | Metric | None = None,
    tree: FilePath | None = None,
    positions: FilePath | None = None,
    adjacency: FilePath | None = None,
    times: Sequence[float] | None = None,
    min_prevalence: float | None = None,
    edge_scale: str | None = None,
    directed: bool | None = None,
    drop_missing: bool = False,
    from_start: bool = False,
    subjects: Sequence[str] | pd.DataFrame | None = None,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    pool: bool = False,
    files: str | None = None,
    time_format: str | None = None,
    day_starts: str | None = None,
    time_zone: str | None = None,
    bin_format: str | None = None,
    bin_edges: Sequence[float] | None = None,
    tokens: Mapping[str, float | str | None] | None = None,
    strip: Sequence[str] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Response:
    """Read a response from a table, a folder with files for each subject, or an array file.

    Parameters
    ----------
    path : str or path
        The file or folder. `book.xlsx#Sheet2` names a sheet, and `stack.mat#Z` a variable.
    kind : str
        vector, distribution, network, curve, map, covariance, direction, composition, distances,
        label or survival. For the last two, `value` is the label or the event, beside `time`.
    id : str, optional
        The column or array of ids. `""` is a first column without a name, or no array at all.
    value : str, optional
        The column of values in a long table. Without it, a table has a row for each subject.
    time, part, weight : str, optional
        In a long table, the column of a curve's times (or a density's grid), of the taxa or
        components, and of a sample's weights.
    bins : str, optional
        For histograms, the column of bins in a long table, or `"header"`.
    edges : pair of str, optional
        The columns of nodes in an edge list, or of subjects in a list of distances.
    transposed : str, optional
        Where the subjects are columns, the column that names the rows.
    holds : {"samples", "densities"}, optional
        What the cells of a distribution are.
    edge_order : {"1-2,1-3,2-3", "1-2,1-3,1-4", "1-1,1-2,2-2", "1-1,1-2,1-3", "full"}, optional
        Where each matrix is one row and no header names the pairs, the first pairs. The first
        four are also called lower, upper, lower-diagonal and upper-diagonal, row by row.
    metric : str or Metric, optional
        A name may carry parameters, as in `"aitchison:pseudocount=0.5"`.
    tree : str or path, optional
        A file for `read_tree`, for the metrics "weighted-unifrac", "normalised-unifrac",
        "unweighted-unifrac" and "generalised-unifrac".
    positions, adjacency : str or path, optional
        For maps: a table with each site's name and coordinates, and a matrix of neighbours.
    times : list of float, optional
        As in `Maps`.
    min_prevalence, edge_scale : optional
        As in `Compositions.without_rare` and `Networks.rescaled`.
    directed, drop_missing, from_start : bool
        As in `Networks`, `Distributions` and `Curves`.
    subjects : pandas.DataFrame or list of str, optional
        The predictors, or their ids. The ids are found inside longer names, and name the rows of
        a file that has none. A column of the predictors is not taken for a measurement.
    columns, exclude : list of str, optional
        The measurements of a wide table, with `*` for any text; or columns and files to ignore.
    where : dict, optional
        Keep the rows in which a column has a value, or one of a list of values. A key may end in
        a comparison, as in `{"age>=": 70, "site!=": "Lima"}`, which no missing value passes.
    pool : bool
        Pool a subject's rows or files. Samples are joined; compositions, histograms and listed
        edges are added; all else is averaged.
    files : str, optional
        The files to read in a folder, with `*` for any text and `{}` for the id.
    time_format : str, optional
        A `strftime` format; a form with `{}` for the number, as `"day-{}"`; or `"order"`.
    day_starts : str, optional
        The clock time at which a record starts. Earlier times belong to the next day. Timestamps
        are folded into a profile of the mean day, by the local clock.
    time_zone : str, optional
        Where timestamps with an offset or in UTC were recorded, as "Europe/Berlin".
    bin_format : str, optional
        The form of the bins' names, with `{}` for the lower edge.
    bin_edges : list of float, optional
        The k + 1 edges of the k bins, in the file's order.
    tokens : dict, optional
        What cells mean, as in `{"<5": 2.5, "age:99": "missing"}`; the second is for one column.
    strip : list of str
        Signs or units to ignore before and after numbers.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the file does not show it.
    date_order : {"dmy", "mdy"}, optional
        The order of day and month, where the dates do not show it.
    encoding : str, optional
        The encoding of text, if it is not UTF-8.

    Returns
    -------
    Response
        The container of this kind. Its `notes` list each reading that was not literal.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "glucose.csv"
    >>> _ = path.write_text("id,event,mg\\na,alert,250\\na,reading,90\\nb,reading,110\\n")
    >>> Y = ms.read_response(path, "distribution", "id", value="mg", where={"event": "reading"})
    >>> float(Y.distances()[0, 1])
    20.0
    """
    options = dict(locals())
    if isinstance(subjects, pd.DataFrame):
        options["predictors"], subjects = subjects, subjects.index
    options["subjects"] = None if subjects is None else list(map(str, subjects))
    Y, source = response_and_source(**options)
    source.require_used()
    return Y


def response_and_source(
    path: FilePath, kind: str, id: str | None, **options: Any
) -> tuple[Response, Source]:
    require_choice("The kind", kind, KINDS)
    container, meaningful = KINDS[kind]
    given = (name for name, it in options.items() if it is not False and as_list(it))
    if idle := sorted(LAYOUT_OPTIONS.intersection(given) - meaningful):
        parts = Option(idle[0]), " has no meaning with ", Option("kind", kind), ". Leave it out."
        raise InputError(*parts)
    own = {name: options.pop(name, None) for name in ("directed", "from_start", "times")}
    keywords = {name: it for name, it in own.items() if name in meaningful and it is not None}
    named, tree, prevalence, scale = (
        options.pop(it, None) for it in ("metric", "tree", "min_prevalence", "edge_scale")
    )
    sites = [options.pop(it, None) for it in ("positions", "adjacency")]
    source = source_of(path, role="response", **options)
    keywords |= site_keywords(source, *sites) if container is Maps else {}
    keywords["metric"] = named_metric(container, named)
    if named is not None and issubclass(container, Events):
        raise InputError(Option("metric"), f" has no meaning for {container.noun}. Leave it out.")
    if tree is not None:
        keywords["metric"] = _unifrac(keywords["metric"], tree, source)
    if prevalence is not None:  # a rare taxon need not be in the tree, nor have a logarithm
        metric, keywords["metric"] = keywords["metric"], container.metrics[0]
    if container in (Distributions, Curves) and not source.bins and source.holds != "densities":
        implied = source.tokens and any(map(pd.isna, meanings(source, None).values()))
        keywords["drop_missing"] = source.drop_missing = bool(source.use("drop_missing") or implied)
    with qiime.unpacked(source) as file:
        Y: Any = _read(file, container, id, keywords)
    if container is Vectors and named is None and (large := dominant_columns(Y)):
        remedy = "Leave it out with {exclude}, or give all columns equal weight with {metric}. "
        remedy += "If they are in the same unit as the rest, name the metric euclidean."
        fault = f"Column {listing(large)} holds over 99% of the squared distances."
        raise source.error(fault, remedy, exclude=large, metric="mahalanobis")
    Y = Y if prevalence is None else Y.without_rare(prevalence).with_metric(metric)
    Y = Y if scale is None else Y.rescaled(scale.lower())
    if (ids := _ids(Y, source)) is not None:
        Y = Y.with_ids(pd.Index(ids, name=id or "id"))
    return Y.with_notes((*source.notes(), *Y.notes)), source


def _unifrac(metric: Any, tree: FilePath, source: Source) -> UniFrac:
    name = getattr(metric, "name", metric).lower()
    if name not in NAMES:
        fault = f" is for the metrics {listing(NAMES)}. Choose one of them."
        raise InputError(Option("tree"), fault)
    file = source_of(tree, encoding=source.encoding, used=source.used, remarks=source.remarks)
    return UniFrac(tree_of(file), name.removesuffix("-unifrac"))


def _read(source: Source, container: Any, id: str | None, keywords: dict[str, Any]) -> Response:
    if issubclass(container, Events):
        return outcomes.events(read_table(source, id, [id] if id else []).by_id(id), container)
    stacked = container in (Networks, Covariances)
    text = [*source.edges, *filter(None, (source.part, source.bins))]
    matrix_each = stacked and not source.edges
    if source.path.is_dir() and not parquet.is_dataset(source, None if matrix_each else id):
        if matrix_each:
            return container(folder_matrices(source), **keywords)
        return _from_long(folder_table(source, text), container, keywords)
    if arrays.holds_arrays(source, stacked):
        data, ids = arrays.read_array(source, id, stacked)
        if isinstance(data, pd.DataFrame):
            return _from_wide(
                data.set_axis(ids or data.index.map(str)), True, source, container, keywords
            )
        if stacked and getattr(data, "ndim", 3) == 2:
            data = connectomes.matrices(data, source, container is Covariances)
        repeated = ids is None and len(data) == len(source.row_ids) > len(source.subjects)
        if repeated and getattr(data, "ndim", 0) > 2 and source.use("pool"):
            source.note("It has no ids, so it was taken in the order of the predictors' rows.")
            means = pooled(
                pd.DataFrame(data.reshape(len(data), -1)), pd.Index(source.row_ids), False
            )
            data, ids = means.to_numpy().reshape(-1, *data.shape[1:]), list(means.index)
        return container(data, ids=ids, **keywords)
    if container is DistanceMatrix:
        return container(_distances(source), **keywords)
    if stacked and (rows := connectomes.bare_rows(source)) is not None:
        return container(connectomes.matrices(rows, source, container is Covariances), **keywords)
    key = id if source.transposed is None else source.transposed
    usual_ends = [end for pair in long.EDGE_ENDS for end in pair] if stacked else []
    table = read_table(source, key, [*filter(None, [key]), *text, *usual_ends])
    listed = container is Networks and not (source.edge_order or source.columns)
    if source.value or source.edges or (listed and not named_pairs(table.others())):
        return _from_long(table.by_id(id), container, keywords)
    if source.time or source.part or source.weight or source.bins not in (None, "header"):
        raise source.error("These options are for a long table.", "Add {value}.", value="COLUMN")
    frame = wide.wide_numbers(table, id, container not in (Vectors, Directions, Maps), stacked)
    samples = container is Distributions and not source.bins and source.holds != "densities"
    if frame.index.has_duplicates and not samples:
        counts = container is Compositions or bool(source.bins)
        frame = pooled(frame, frame.index, counts)
    return _from_wide(frame, np.ones(frame.shape, bool), source, container, keywords)


def _distances(source: Source) -> Any:
    if source.edges:
        table = read_table(source, source.edges[0], source.edges)
        values = as_list(source.use("value")) or table.others(*source.edges)
        if len(values) != 1:
            raise source.error("Its distances have no clear column.", "Add {value}.", value=...)
        return pairs.from_columns(table, source.use("edges"), values[0])
    grid = None if formats.is_stored(source) else formats.grid(source)
    if grid and phylip.is_phylip(grid.head):
        return phylip.distances(source)
    if grid and pairs.is_pairs(grid.head):
        return pairs.distances(grid, source)
    return read_matrix(source, grid)


def _from_long(table: Table, container: Any, keywords: dict[str, Any]) -> Response:
    source = table.source
    if container is Networks:
        return Networks.from_edges(long.edges(table), **keywords)
    source.used.update(("value", "pool"))
    if container is Curves:
        return Curves.from_long(long.curves(table), **keywords)
    if container is Distributions and not source.bins and source.use("holds") != "densities":
        rows = long.samples(table)
        return Distributions.from_long(rows, weight=source.weight and "weight", **keywords)
    counts = container is Compositions or bool(source.bins)
    by = "bins" if source.bins else "part" if source.part else "time"
    frame, listed = long.spread(table, source.use(by), counts)
    frame = without_totals(frame, source) if source.part else frame
    return _from_wide(frame, listed, source, container, keywords)


def _from_wide(
    frame: pd.DataFrame, listed: Any, source: Source, container: Any, keywords: dict[str, Any]
) -> Response:
    frame = frame.rename_axis("id")
    if source.use("bins"):
        return histograms(frame, listed, source, keywords["metric"])
    if container is Distributions:
        if densities.are_heights(frame, source):
            return densities.distributions(frame, source, keywords["metric"])
        return wide.samples(frame, **keywords)
    if container is Curves:
        times = header_times(list(frame.columns), source)
        if times is not None and source.day_starts and pd.Index(times).has_duplicates:
            frame = pooled(frame.T, times, False, source.drop_missing).T
            times = frame.columns
        return Curves(frame.to_numpy(), times=times, ids=frame.index, **keywords)
    if container in (Networks, Covariances):
        named = connectomes.named_matrices(frame, source, unit := container is Covariances)
        stack = named or connectomes.matrices(frame.to_numpy(), source, unit)
        return container(stack, ids=frame.index, **keywords)
    return container(at_one_rank(frame, source), **keywords)


def _ids(Y: Response, source: Source) -> Any:
    """The response's ids in the predictors' spelling, or theirs in order if it has none."""
    subjects = source.subjects
    if Y.ids is None and subjects:
        if len(subjects) != len(Y):
            raise source.error(
                f"It has {len(Y)} subjects and no ids, but the predictors have {len(subjects)} "
                "rows. Label its subjects, or give both files the same ones in the same order."
            )
        source.note("It has no ids, so its subjects were taken in the order of the predictors.")
        return subjects
    if Y.ids is None or not subjects or (known := Y.ids.isin(subjects)).all():
        return Y.ids
    ids = r.unmangled(list(Y.ids), subjects)
    if ids == list(Y.ids) and not known.any():  # beside s1 itself, s1_blank is another sample
        ids = inner if len(set(inner := ids_inside(ids, source))) == len(ids) else ids
    if changed := [f"{id} in {name}" for id, name in zip(ids, Y.ids, strict=True) if id != name]:
        source.note(f"The predictors' ids were found in its labels: {listing(changed, 2)}.")
    return ids

"""Values on sensors, regions or a grid, with or without time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from metricsdr.core.arrays import Floats, Rows, as_floats, require_finite
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import as_text, shown_ids
from metricsdr.spaces.base import Metric
from metricsdr.spaces.parts import Parts, Sites, are_positions, successive
from metricsdr.spaces.vectors import Euclidean, Manhattan, Vectors

_CANDIDATES = 27  # a point and all those about it, on a grid in three dimensions


class Maps(Vectors):
    """Values on sensors, regions or a grid. Neighbours that change together form clusters.

    Parameters
    ----------
    values : array-like
        Of shape (n, sites) or (n, sites, times). Without `positions` or `adjacency`, each subject
        is a grid with any number of axes, such as an image.
    positions : array or data frame of shape (sites, 1 to 3), optional
        Two sites are neighbours if no third lies in the ball between them (Gabriel's graph). An
        index names the sites, and is matched to labelled columns of `values`.
    adjacency : array, sparse matrix or data frame of shape (sites, sites), optional
        Nonzero for neighbours, as MNE gives it. `positions` then serve only the pictures.
    times : array-like, optional
        Of the last axis; or the first and the last, if they are evenly spaced.
    metric : {"euclidean", "manhattan"} or Metric
    ids : sequence, optional
        The subjects' ids. By default, the data's index or keys.

    Attributes
    ----------
    values : ndarray of shape (n, sites × times)
        The times of each site in turn.
    sites : Sites
        Their names, pairs of neighbours and coordinates, and the times.

    Examples
    --------
    >>> places = pd.DataFrame({"x": [0, 1, 2]}, index=["Fz", "Cz", "Pz"])
    >>> Y = ms.Maps(np.ones((5, 3, 2)), positions=places, times=[0, 100])
    >>> Y.sites.pairs.tolist(), Y.columns[:3]
    ([[0, 1], [1, 2]], ['Fz at 0', 'Fz at 100', 'Cz at 0'])
    """

    metrics = (Euclidean(), Manhattan())  # type: ignore[assignment]
    noun, axis, part_nouns = "maps", "Time", ("point",)

    def __init__(
        self,
        values: Any,
        *,
        positions: Any = None,
        adjacency: Any = None,
        times: Any = None,
        metric: str | Metric = "euclidean",
        ids: Any = None,
    ) -> None:
        values = self._identify(values, ids)
        names = shown_ids(values.columns) if isinstance(values, pd.DataFrame) else None
        array = as_floats(list(values.values()) if isinstance(values, dict) else values, "the maps")
        is_grid = positions is None and adjacency is None
        if array.ndim < 2 or not array.size or (array.ndim > 3 and not is_grid):
            raise InputError(
                f"The maps have shape {array.shape}. Give (n, sites) or (n, sites, times); or for "
                "a grid, leave out the positions and the adjacency."
            )
        has_time = times is not None if is_grid else array.ndim == 3
        if times is not None and array.ndim < 3:
            raise InputError("The maps have no axis of time. Leave out ", Option("times"), ".")
        shape = array.shape[1 : array.ndim - has_time]
        sites = _grid(shape, names) if is_grid else _placed(shape[0], names, positions, adjacency)
        self.sites = replace(sites, times=_times(times, array.shape[-1]) if has_time else None)
        when = [""] if self.sites.times is None else [f" at {t:g}" for t in self.sites.times]
        self.columns = [site + time for site in sites.names for time in when]
        flat = array.reshape(len(array), -1).copy()
        require_finite(flat, lambda i, j: f"Point {self.columns[j]} of {self.subject(i)}")
        self._store(flat, metric)

    @property
    def times(self) -> Floats | None:
        return self.sites.times

    def _parts(self, noun: str) -> Parts:
        return replace(super()._parts(noun), axis=self.axis, sites=self.sites)

    def _summaries(self) -> dict[str, Floats]:
        values = self.values.reshape(len(self), *self.sites.shape)
        return {
            "Mean level": values.mean(axis=(1, 2)),
            "Standard deviation over the sites": values.std(axis=1).mean(axis=1),
        }


def _grid(shape: tuple[int, ...], names: pd.Index | None) -> Sites:
    if names is not None:
        raise InputError(
            f"The sites {listing(names)} have no known neighbours. Add ",
            *(Option("positions"), " or ", Option("adjacency"), "."),
        )
    numbers, cells = np.arange(np.prod(shape)).reshape(shape), np.argwhere(np.ones(shape))
    pairs = np.vstack([successive(numbers, axis) for axis in range(len(shape))])
    labels = [f"({', '.join(map(str, cell))})" for cell in cells.tolist()]
    # As in an image, the first axis runs down the page.
    return Sites(labels, pairs, np.c_[cells[:, 1:2], -cells[:, :1], cells[:, 2:3]] * 1.0, None)


def site_coordinates(
    count: int, names: pd.Index | None, positions: Any, noun: str = "site"
) -> tuple[Floats, pd.Index | None]:
    """In the order of the sites; and their names, from either side."""
    positions, names = _by_site(as_pandas(positions), names, "positions", noun)
    coordinates = as_floats(positions, "the positions")
    coordinates = coordinates[:, None] if coordinates.ndim == 1 else coordinates
    if coordinates.shape not in [(count, 1), (count, 2), (count, 3)]:
        raise InputError(
            f"The data have {count} {noun}s along their second axis, but the positions have "
            f"shape {coordinates.shape}. Give one to three coordinates for each {noun}."
        )
    require_finite(coordinates, lambda i, j: f"Coordinate {j + 1} of {noun} {i + 1}")
    return coordinates, names


def _placed(count: int, names: pd.Index | None, positions: Any, adjacency: Any) -> Sites:
    coordinates = None
    if positions is not None:
        coordinates, names = site_coordinates(count, names, positions)
    if adjacency is None:
        pairs = _gabriel_pairs(np.asarray(coordinates))
    else:
        adjacency, names = _by_site(as_pandas(adjacency), names, "adjacency")
        if names is not None and isinstance(adjacency, pd.DataFrame):
            adjacency = _by_site(adjacency.T, names, "adjacency")[0]
        pairs = _adjacent_pairs(adjacency, count)
    labels = list(map(str, range(count) if names is None else names))
    labels = [f"Site {k}" for k in labels] if are_positions(labels) else labels
    return Sites(labels, pairs, coordinates, None)


def _by_site(
    table: Any, names: pd.Index | None, what: str, noun: str = "site"
) -> tuple[Any, pd.Index | None]:
    """Its rows in the order of the sites, where both have labels; and the labels of either."""
    own = shown_ids(table.index) if isinstance(table, pd.DataFrame | pd.Series) else None
    if own is not None and own.has_duplicates:
        raise InputError(f"{listing(own[own.duplicated()])} is twice in the {what}. Keep one.")
    if own is None or names is None:
        return table, own if names is None else names
    if (rows := as_text(own).get_indexer(as_text(names))).min() < 0:
        raise InputError(
            f"The {noun} {listing(names[rows < 0])} is not in the {what}, where the {noun}s are "
            f"{listing(own)}. Give both the same names."
        )
    return table.iloc[rows], names


def _adjacent_pairs(adjacency: Any, count: int) -> Rows:
    matrix = adjacency if sparse.issparse(adjacency) else as_floats(adjacency, "the adjacency")
    if matrix.shape != (count, count):
        raise InputError(
            f"The maps have {count} sites along their second axis, but the adjacency has shape "
            f"{matrix.shape}. Give a row and a column for each site."
        )
    matrix = abs(sparse.csr_array(matrix, dtype=float))
    if not np.isfinite(matrix.data).all():
        raise InputError("The adjacency has missing values. Write 0 for sites that are apart.")
    return np.column_stack(sparse.triu(matrix + matrix.T, 1).nonzero()).astype(np.intp)


def _gabriel_pairs(points: Floats) -> Rows:
    """Unlike a triangulation, it needs no projection, and joins no sensors through the head."""
    tree = KDTree(points)
    near = tree.query(points, np.arange(min(_CANDIDATES, len(points))) + 1)[1]
    pairs = np.column_stack([np.arange(len(points)).repeat(near.shape[1]), near.ravel()])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
    first, second = points[pairs.T]
    radii = np.linalg.norm(first - second, axis=1) / 2
    if not radii.all():
        a, b = pairs[radii.argmin()] + 1
        raise InputError(f"Sites {a} and {b} have the same position. Give each its own.")
    # A point on the ball counts as inside, so the diagonals of a grid are no neighbours.
    return pairs[tree.query((first + second) / 2, [3])[0][:, 0] > radii * (1 + 1e-6)]


def _times(given: Any, count: int) -> Floats:
    times = np.arange(count) * 1.0 if given is None else as_floats(given, "the times").ravel()
    times = np.linspace(times[0], times[1], count) if len(times) == 2 else times
    if len(times) != count or not (np.diff(times) > 0).all() or not np.isfinite(times).all():
        raise InputError(
            f"The maps have {count} times on their last axis. Give ",
            *(Option("times"), " as that many rising numbers, or as the first and the last."),
        )
    return times

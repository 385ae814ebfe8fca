"""What the user says of each row: its person, its date and its place."""

import re
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.arrays import Floats, Rows, as_floats, require_finite
from metricsdr.core.dates import date_days
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.frames import as_pandas
from metricsdr.core.ids import index_ids, require_same_ids, require_same_order, shown_ids

SPHERE, PLANE = ["longitude", "latitude"], ["easting", "northing"]
# As words in a name, such as lon_dd or decimalLatitude.
_DEGREES = [
    re.compile(rf"(?<![a-z])({it})(?![a-z])") for it in ("long?|lng|longitude", "lat|latitude")
]


def groupings(groups: Any, ids: pd.Index) -> dict[str, tuple[Rows, pd.Index]]:
    """The codes and labels of each grouping, of one column or of a table of several."""
    if groups is None:
        return {}
    table = as_pandas(groups)
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = pd.DataFrame(table).add_prefix("group")
    columns = [c for _, c in table.items()] if isinstance(table, pd.DataFrame) else [table]
    coded = (group_codes(column, ids, len(ids)) for column in columns)
    return {str(labels.name or "group"): (codes, labels) for codes, labels in coded}


def group_codes(groups: Any, ids: pd.Index | None, n: int) -> tuple[Rows, pd.Index]:
    """Each row's group as 0..G−1, and the groups' labels."""
    labels = checked_column(groups, "groups", ids, n)
    codes, names = pd.factorize(labels)
    if len(names) < 2:
        raise InputError(
            Option("groups"),
            f" is {names[0]} in every row. It must name the independent units, such as people, "
            "and there must be several.",
        )
    return codes, pd.Index(np.asarray(names), name=labels.name)


def checked_dates(dates: Any, ids: pd.Index) -> Floats | None:
    """A number for each row. None stands for the ids, if all are dates, and False for no dates."""
    if dates is False:
        return None
    if dates is None:
        try:
            return date_days(ids)
        except InputError as error:
            raise InputError(
                "The ids look like dates. ",
                error,
                " Give the dates with ",
                Option("dates"),
                ", or say that the rows are independent with ",
                Option("dates", False),
                ".",
            ) from error
    column = checked_column(dates, "dates", ids, len(ids))
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    days = date_days(pd.Index(column))
    days = as_floats(column, "the dates") if days is None else days
    require_finite(days, lambda row: f"The date of row {row}")
    return days


def checked_coordinates(coordinates: Any, ids: pd.Index) -> pd.DataFrame:
    """Two columns, named as in SPHERE if they are degrees, and else as in PLANE."""
    table = as_pandas(coordinates)
    if (shape := np.shape(np.asarray(table, dtype=object))) != (len(ids), 2):
        raise InputError(
            Option("coordinates"),
            f" has shape {shape}; give two columns, and a row for each of the {len(ids)} subjects, "
            'as table[["longitude", "latitude"]] does.',
        )
    values = as_floats(table, "the coordinates")
    _require_same_rows(table, "coordinates", ids)
    require_finite(values, lambda row, _: f"A coordinate of row {row}")
    given = [str(name) for name in getattr(table, "columns", range(2))]
    words = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).strip().lower() for name in given]
    turns = [k for k in (1, -1) if all(map(re.search, _DEGREES, words[::k]))]
    if not turns:
        if sorted(words) != PLANE:
            _require_no_seam(values, given)
        return pd.DataFrame(values, columns=PLANE)
    degrees = pd.DataFrame(values[:, :: turns[0]], columns=SPHERE)
    if len(beyond := np.flatnonzero((degrees.abs() > [360, 90]).any(axis=1))):
        raise InputError(
            "Row {} is at longitude {:g} and latitude {:g}, which is not on the globe. Give "
            "degrees, or name the columns easting and northing if they are on a plane.".format(
                beyond[0], *degrees.iloc[beyond[0]]
            )
        )
    return degrees


def _require_no_seam(values: Floats, names: list[str]) -> None:
    """Refuse what would be one region on the globe, and is torn in two on a plane."""
    for turn in (1, -1):
        east, north = values[:, ::turn].T
        across = 360 - np.ptp(east)  # the way from the last to the first, round the back
        globe = np.abs(north).max() <= 90 and east.min() >= -180 and east.max() <= 360
        if globe and 0 <= across < np.diff(np.sort(east)).max(initial=0):
            raise InputError(
                "The columns {0} and {1} of the coordinates may be degrees that wrap around the "
                "globe. Name them longitude and latitude, or easting and northing for a plane (on "
                "the command line, longitude={0},latitude={1}).".format(*names[::turn])
            )


def as_points(coordinates: pd.DataFrame) -> Floats:
    """Positions whose Euclidean distances are those on the plane, or the chords of the sphere."""
    if list(coordinates) != SPHERE:
        return coordinates.to_numpy()
    east, north = np.radians(coordinates.to_numpy()).T
    return np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


def checked_column(data: Any, name: str, ids: pd.Index | None, n: int) -> pd.Series:
    data = as_pandas(data)
    if isinstance(data, pd.DataFrame | np.ndarray) and data.shape[1:] == (1,):
        data = data.iloc[:, 0] if isinstance(data, pd.DataFrame) else data[:, 0]
    if not pd.api.types.is_list_like(data, allow_sets=False) or getattr(data, "ndim", 1) != 1:
        given = repr(data) if np.isscalar(data) else f"a {type(data).__name__}"
        raise InputError(Option(name), f" is {given}; give one label for each row, as a column.")
    column = pd.Series(data)
    if len(column) != n:
        raise InputError(Option(name), f" has {len(column)} labels for {n} rows; give one each.")
    _require_same_rows(column if isinstance(data, dict) else data, name, ids)
    if column.hasnans:
        rows = listing(np.flatnonzero(column.isna()))
        raise InputError(Option(name), f" is missing at rows {rows} (from 0). Fill it in.")
    return column


def _require_same_rows(data: Any, name: str, ids: pd.Index | None) -> None:
    remedy = f"Take {name} from the table that ms.align returns."
    require_same_ids(index_ids(data), shown_ids(ids), name, remedy)
    if isinstance(data, pd.Series | pd.DataFrame) and (shown := shown_ids(ids)) is not None:
        require_same_order(data.index, shown, f"{name} and the data", f"{name}.loc[X.index]")

"""The subjects' own columns, from one table or several, and the part that each plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import labels
from metricsdr.io.predictors import factor
from metricsdr.io.source import FilePath, Source, locate
from metricsdr.io.tables import Table, read_table
from metricsdr.io.times import column_times


@dataclass(frozen=True)
class Roles:
    join: Sequence[FilePath] = ()  # more tables with the same ids
    columns: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    adjust: Sequence[str] = ()
    groups: Sequence[str] = ()
    dates: str | None = None
    coordinates: Sequence[str] = ()  # each a column, or an axis and its column as longitude=x
    labels: str | None = None
    time_points: str | None = None

    @property
    def described(self) -> list[str]:
        """The columns that describe the subjects, and are predictors only if they are named so."""
        places = (name.split("=")[-1] for name in self.coordinates)
        return [*self.groups, *filter(None, (self.dates, self.labels, self.time_points)), *places]


def read_subjects(source: Source, id: str, roles: Roles) -> Table:
    """A subject that a joined table lacks has missing values there."""
    text = [id, *roles.categorical, *roles.groups, *filter(None, (roles.dates, roles.labels))]
    table = read_table(source, id, text).by_id(id).with_traits()
    for path, member in map(locate, roles.join):
        other = read_table(replace(source, path=path, member=member, pool=False), id, text).by_id(
            id
        )
        more = other.frame.drop(columns=[other.id, ""], errors="ignore").set_axis(other.subjects())
        if shared := [name for name in other.others() if name in table.frame]:
            fault = f"Column {listing(shared)} is in {source} too."
            raise other.source.error(fault, "Rename or delete it in one of them.")
        more = more.drop(columns=table.frame.columns, errors="ignore").reindex(table.subjects())
        frame = table.frame.assign(**{name: column.array for name, column in more.items()})
        table = replace(table, frame=frame, mark=table.mark if table.mark == other.mark else None)
    return table


def described(table: Table, roles: Roles) -> dict[str, Any]:
    """Keywords of `analyze`, each indexed by id."""
    about: dict[str, Any] = {}
    if roles.groups:
        units = pd.concat([factor(table, name) for name in table.named(roles.groups)], axis=1)
        about["groups"] = units.astype(object).squeeze(axis=1)
    if roles.labels:
        about["labels"] = (
            labels(table[roles.labels]).astype(object).fillna(table[table.id].astype(str))
        )
    if roles.dates:
        filled = labels(table[roles.dates]).notna()
        times = column_times(table[roles.dates][filled], table[table.id][filled], table.source)
        about["dates"] = pd.Series(times, filled.index[filled], name=roles.dates).reindex(
            filled.index
        )
    if roles.coordinates:
        axes = [
            name.split("=") if "=" in name else [table.name(name)] for name in roles.coordinates
        ]
        about["coordinates"] = pd.DataFrame({it[0]: table.values(it[-1]) for it in axes})
    if roles.time_points:
        about["time_points"] = pd.Series(table.values(roles.time_points), name=roles.time_points)
    ids = table.subjects()
    return {role: it.set_axis(ids)[~ids.duplicated()] for role, it in about.items()}


def incomplete(table: pd.DataFrame) -> dict[str, str]:
    """What each subject with a missing value lacks."""
    missing = table.isna()
    missing = missing[missing.any(axis=1)]
    rows = zip(missing.index, missing.to_numpy(), strict=True)
    return {id: f"missing {listing(table.columns[row].unique())}" for id, row in rows}

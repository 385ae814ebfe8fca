"""The subjects' own columns, from one table or several, and the part that each plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.data.survey import Survey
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
    sample_weight: str | None = None
    strata: str | None = None

    @property
    def described(self) -> list[str]:
        """The columns that describe the subjects, and are predictors only if they are named so."""
        places = (name.split("=")[-1] for name in self.coordinates)
        single = self.dates, self.labels, self.time_points, self.sample_weight, self.strata
        return [*self.groups, *filter(None, single), *places]


def read_subjects(source: Source, id: str, roles: Roles) -> Table:
    """A subject that a joined table lacks has missing values there."""
    single = roles.dates, roles.labels, roles.strata
    text = [id, *roles.categorical, *roles.groups, *filter(None, single)]
    by_person = replace(source, visits=False) if source.visits else source
    table = read_table(by_person, id, text).by_id(id).with_traits()
    for path, member in map(locate, roles.join):
        file = replace(by_person, path=path, member=member, pool=False)
        other = read_table(file, id, text).by_id(id)
        more = other.frame.drop(columns=[other.id, ""], errors="ignore").set_axis(other.subjects())
        if shared := [name for name in other.others() if name in table.frame]:
            fault = f"Column {listing(shared)} is in {source} too."
            raise other.source.error(fault, "Rename or delete it in one of them.")
        more = more.drop(columns=table.frame.columns, errors="ignore")
        more = more.reindex(table[table.id].astype(str))
        frame = table.frame.assign(**{name: column.array for name, column in more.items()})
        table = replace(table, frame=frame, mark=table.mark if table.mark == other.mark else None)
    return table.by_line() if source.visits else table


def described(table: Table, roles: Roles) -> dict[str, Any]:
    """Keywords of `analyze`, each indexed by id."""
    about: dict[str, Any] = {}
    if roles.groups:
        units = pd.concat([factor(table, name) for name in table.named(roles.groups)], axis=1)
        about["groups"] = units.astype(object).squeeze(axis=1)
    if roles.labels:
        given = labels(table[roles.labels]).astype(object)
        about["labels"] = given.fillna(table[table.id].astype(str))
    if roles.dates:
        filled = labels(table[roles.dates]).notna()
        times = column_times(table[roles.dates][filled], table[table.id][filled], table.source)
        dates = pd.Series(times, filled.index[filled], name=roles.dates)
        about["dates"] = dates.reindex(filled.index)
    if roles.coordinates:
        axes = [
            name.split("=") if "=" in name else [table.name(name)] for name in roles.coordinates
        ]
        about["coordinates"] = pd.DataFrame({it[0]: table.values(it[-1]) for it in axes})
    if roles.strata:
        about["strata"] = factor(table, table.name(roles.strata)).astype(object)
    for role in ("time_points", "sample_weight"):
        if column := getattr(roles, role):
            about[role] = pd.Series(table.values(column), name=column)
    ids = table.subjects()
    return {role: it.set_axis(ids)[~ids.duplicated()] for role, it in about.items()}


def survey_of(source: Source, id: str, roles: Roles, chosen: dict[str, Any], ids: pd.Index) -> Any:
    """The design of these subjects. Its units are those of all the rows, chosen or not."""
    parts = [it for it in ("strata", "groups") if it in chosen]
    if not parts:  # each row is a unit, whose number matters little
        return Survey.of(chosen["sample_weight"].loc[ids], None, None, ids)
    whole = replace(source, where={}, pool=True, remarks={}, used=set(), replaced={})
    design = Roles(roles.join, groups=roles.groups, strata=roles.strata)
    every = described(read_subjects(whole, id, design), design)
    known = pd.concat(every.values(), axis=1).dropna().index
    rest = known.difference(ids, sort=False)
    given = {it: pd.concat([chosen[it].loc[ids], every[it].loc[rest]]) for it in parts}
    weights = chosen.get("sample_weight", pd.Series(1.0, ids)).loc[ids]
    weights = weights.reindex(ids.append(rest), fill_value=0)
    survey = Survey.of(weights, given.get("strata"), given.get("groups"), weights.index)
    return survey and survey.take(np.arange(len(ids)))


def incomplete(table: pd.DataFrame) -> dict[str, str]:
    """What each subject with a missing value lacks."""
    missing = table.isna()
    missing = missing[missing.any(axis=1)]
    rows = zip(missing.index, missing.to_numpy(), strict=True)
    return {id: f"missing {listing(table.columns[row].unique())}" for id, row in rows}

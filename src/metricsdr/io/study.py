"""The predictors' files and a response file, joined by id and ready to analyse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.data.object_predictors import Predictors
from metricsdr.io.cells import folded, labels
from metricsdr.io.confounders import with_codes_as_factors
from metricsdr.io.objects import ObjectFile
from metricsdr.io.options import as_list
from metricsdr.io.predictors import predictors_of
from metricsdr.io.repeats import require_declared
from metricsdr.io.responses import response_and_source
from metricsdr.io.source import FilePath, locate, source_of
from metricsdr.io.subjects import Roles, described, incomplete, read_subjects, survey_of
from metricsdr.io.tables import Table
from metricsdr.model.formula import Formula
from metricsdr.spaces.base import Response
from metricsdr.spaces.covariances import Covariances
from metricsdr.spaces.edges import named_pairs
from metricsdr.spaces.networks import Networks

_FOR_EVERY_FILE = "exclude", "where", "pool", "tokens", "strip", "decimal", "date_order", "encoding"
_OF_THE_RESPONSE = {name: f"response_{name}" for name in ("id", "columns", "exclude")}
NOT_CHOSEN, ON_REQUEST = "not in the rows chosen", "on request"  # why a subject is left out
NO_WEIGHT = "a survey weight of 0"
_NO_TIES = "labels", "time_points"
_OF_A_LONG_TABLE = "value", "time", "part", "weight", "bins"


@dataclass(frozen=True)
class ReadStudy:
    X: pd.DataFrame
    Y: Response
    about: dict[str, Any]  # groups, dates, coordinates and labels, as far as they were named
    confounders: list[str]
    left_out: dict[str, str]  # the reason, by id
    notes: tuple[str, ...]
    # With those left out only for a missing predictor: the response, which they are, and the ties.
    with_incomplete: tuple[Response, np.ndarray, dict[str, Any]] | None = None


def read_study(
    predictors: FilePath,
    response: FilePath,
    id: str,
    options: Mapping[str, Any],
    *,
    response_id: str | None = None,
    response_columns: Sequence[str] = (),
    response_exclude: Sequence[str] = (),
    objects: Mapping[str, ObjectFile] | None = None,
    drop_unmatched: bool = False,
    impute: bool = False,
    leave_out: Sequence[str] = (),
    date_format: str | None = None,
    formula: str | None = None,
    used: Sequence[str] = (),
    **named: Any,
) -> ReadStudy:
    """`options` are those of `read_response`, and `named` are the `Roles` of the other columns.

    `objects` are more predictors, by name. A subject with a missing predictor is
    left out, unless the caller will `impute`. `used` has the options that the caller applies to
    files of its own.
    """
    named["groups"] = as_list(named.get("groups"))
    roles, objects = Roles(**named), objects or {}
    shared = {name: options[name] for name in _FOR_EVERY_FILE if name in options}
    source = source_of(predictors, used=set(used), time_format=date_format, **shared)
    source.renamed["time_format"] = "date_format"
    if date_format and not roles.dates:
        raise InputError(Option("date_format"), " is the form of ", Option("dates"), ". Add that.")
    table = read_subjects(source, id, roles)
    one_file = locate(response) == (source.path, source.member)
    if one_file and not objects and _has_visits(table, roles, options):
        source.visits, table = True, table.by_line()
        source.note(f"Each row is a visit, and is named by its {id} and its line in the file.")
    rows = table.frame.drop(columns=table.id).set_axis(table.subjects())
    rows = rows[~rows.index.duplicated()]
    shared |= {
        "subjects": list(rows.index),
        "row_ids": list(table.subjects()),
        "predictors": rows,
        "found": source.found,
        "used": source.used,
    }
    of_a_long_table = list(filter(None, map(options.get, _OF_A_LONG_TABLE)))
    if one_file and options["kind"] in ("network", "covariance") and not of_a_long_table:
        response_columns = response_columns or list(named_pairs(table.others(*response_exclude)))
    if not (measured := [*response_columns, *of_a_long_table]) and one_file:
        remedy = "Name its columns with {value} or {response_columns}."
        raise source.error("It holds the response too.", remedy, value=..., response_columns=...)
    source.found.add(source.path.name)  # excluded, in case it lies among the subjects' files
    own: dict[str, Any] = {
        "id": id if response_id is None else response_id,
        "columns": response_columns,
        "exclude": [*source.exclude, *response_exclude, source.path.name],
        "renamed": _OF_THE_RESPONSE,
        "visits": source.visits,
    }
    Y, response_source = response_and_source(response, **{**options, **shared, **own})
    others = {name: file.read(id, shared)[0] for name, file in objects.items()}

    measured = table.named(measured) if one_file else response_source.shared
    about, unused = described(table, roles), table.others(*roles.described, *measured)
    grouping = Formula(formula, [*table.others(), *objects]).grouping_columns if formula else []
    grouping = [name for name in unused if name in grouping]  # a formula takes these from X
    columns = [*roles.columns, *grouping] if roles.columns else ()
    roles = replace(roles, columns=columns, categorical=[*roles.categorical, *grouping])
    X, confounders = _predictors(table, roles, measured, list(objects))
    response_source.require_used()
    ids = pd.Index(Y.ids)
    unchosen = [] if table.unchosen is None else labels(table.unchosen[table.id])
    left_out = dict.fromkeys(ids[ids.isin(unchosen) & ~ids.isin(X.index)], NOT_CHOSEN)
    if unknown := [name for name in leave_out if name not in ids and name not in X.index]:
        raise InputError(Option("leave_out"), f" has {listing(unknown)}, which is no subject's id.")
    left_out |= response_source.lacking | dict.fromkeys(leave_out, ON_REQUEST)
    left_out |= _unmatched(
        X.index.difference(list(left_out), sort=False),
        ids[~ids.isin(list(left_out))],
        drop_unmatched,
    )
    needed = [it for role, it in about.items() if role != "labels"]
    needed += [pd.Series(0, it.ids, name=name).reindex(X.index) for name, it in others.items()]
    if roles.sample_weight:
        left_out |= dict.fromkeys(X.index[about["sample_weight"].loc[X.index] == 0], NO_WEIGHT)
    unusable = incomplete(pd.concat([X.iloc[:, :0], *needed], axis=1)) | left_out
    usable = ~ids.isin(list(unusable))
    left_out = unusable if impute else incomplete(pd.concat([X, *needed], axis=1)) | left_out
    if not (kept := ~ids.isin(list(left_out))).any():
        reasons = listing(dict.fromkeys(left_out.values()), 3)
        raise InputError(
            f"No subject is left ({reasons}). Choose others with ", Option("columns"), "."
        )

    with_incomplete = None
    if (lacking := ~kept[usable]).any():
        ties = {k: it.loc[ids[usable]] for k, it in about.items() if k not in _NO_TIES}
        with_incomplete = Y[usable], lacking, ties
    Y, ids, numeric = Y if kept.all() else Y[kept], ids[kept], table.named(roles.numeric)
    idle = [name for name in X if X.loc[ids, name].nunique() < 2 and name not in confounders]
    if idle and len(idle) < X.shape[1] and not roles.columns:
        source.note(f"Column {listing(idle)} never changes, so it was not used as a predictor.")
        X = X.drop(columns=idle)
    coded, kept_confounders = with_codes_as_factors(X.loc[ids], confounders, numeric, source)
    factors = [n for n in confounders if n not in coded or coded[n].dtype == "category"]
    free = [name for name in unused if name not in (*numeric, *factors, *grouping)]
    units = rows[[*table.named(roles.groups), *grouping]]
    if roles.sample_weight or roles.strata:
        about["sample_weight"] = survey_of(source, id, roles, about, ids)
    if not roles.strata:  # within which the labels of units repeat
        require_declared(rows[free], X.drop(columns=grouping), units, source)
    if others:
        chosen = {name: it[pd.Index(it.ids).get_indexer(ids)] for name, it in others.items()}
        coded = Predictors(None if coded.empty else coded, n_axes=None, **chosen)
    notes = (*source.notes(), *(note for it in others.values() for note in it.notes))
    about = {role: it if role == "sample_weight" else it.loc[ids] for role, it in about.items()}
    if roles.time_points:
        if not isinstance(Y, Networks | Covariances):
            raise InputError(Option("time_points"), " is for matrices. Leave it out.")
        Y = Y.with_sizes(about.pop("time_points"))
    return ReadStudy(coded, Y, about, kept_confounders, left_out, notes, with_incomplete)


def _has_visits(table: Table, roles: Roles, options: Mapping[str, Any]) -> bool:
    """Whether the ids repeat, are declared to be groups, and each row holds a whole response."""
    in_one_cell = options["kind"] in ("vector", "label", "survival") and not options.get("part")
    apart = not table.source.pool and (in_one_cell or not options.get("value"))
    return apart and table.id in table.named(roles.groups) and not table[table.id].is_unique


def _predictors(
    table: Table, roles: Roles, measured: list[str], objects: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The table's predictors, and the names of the confounders, among which may be objects."""
    fixed, named = (
        table.named([n for n in it if n not in objects]) for it in (roles.adjust, roles.columns)
    )
    usual = table.others(*roles.described, *measured)
    barred = {*measured, *table.named(roles.groups)}
    if both := [n for n in fixed if n in barred or n not in table.others()] + [
        n for n in named if n in measured
    ]:
        fault = f"Column {both[0]} is a predictor, and also the response, groups or excluded."
        raise table.source.error(fault, "Give it one role.")
    names = list(dict.fromkeys([*(named if roles.columns else usual), *fixed]))
    confounders = [*fixed, *(name for name in roles.adjust if name in objects)]
    if objects and not names:
        return pd.DataFrame(index=table.subjects().unique()), confounders
    stored = [
        it for it in table.named(roles.numeric) if it in names and table[it].dtype == "category"
    ]
    table = replace(table, frame=table.frame.assign(**{it: table.values(it) for it in stored}))
    return predictors_of(table, names, roles.categorical, bool(roles.columns)), confounders


def _unmatched(in_X: pd.Index, in_Y: pd.Index, allowed: bool) -> dict[str, str]:
    sides = {"predictors": in_X[~in_X.isin(in_Y)], "response": in_Y[~in_Y.isin(in_X)]}
    lonely = {id: f"only in the {side}" for side, ids in sides.items() for id in ids}
    spelled = {_loosely(id): id for id in sides["predictors"]}
    twins = [(spelled[_loosely(id)], id) for id in sides["response"] if _loosely(id) in spelled]
    any_match = len(sides["response"]) < len(in_Y)
    if not lonely or (allowed and any_match and not twins):
        return lonely
    faults = [
        f"{len(ids)} only in the {side}: {listing(map(repr, ids))}"
        for side, ids in sides.items()
        if len(ids)
    ]
    remedy = ["Check that ", Option("id"), " names the same ids in both files."]
    if twins:
        remedy = ["Spell them alike: {!r} and {!r} look like one subject.".format(*twins[0])]
    elif any_match:
        remedy = ["Correct them, or leave those out with ", Option("drop_unmatched", True), "."]
    raise InputError(f"The ids do not match. {'; '.join(faults)}. ", *remedy)


def _loosely(id: str) -> str:
    """An id without what spreadsheets and typists change."""
    return folded(id).removesuffix(".0").lstrip("0")

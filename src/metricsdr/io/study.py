"""The predictors' files and a response file, joined by id and ready to analyse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.cells import find, folded, labels
from metricsdr.io.confounders import with_codes_as_factors
from metricsdr.io.predictors import predictors_of
from metricsdr.io.repeats import require_independent
from metricsdr.io.responses import response_and_source
from metricsdr.io.source import FilePath, locate, source_of
from metricsdr.io.subjects import Roles, described, read_subjects
from metricsdr.spaces.base import Response

_FOR_EVERY_FILE = (
    "exclude",
    "where",
    "pool",
    "tokens",
    "strip",
    "decimal",
    "date_order",
    "encoding",
)
_OF_THE_RESPONSE = {name: f"response_{name}" for name in ("id", "columns", "exclude")}


@dataclass(frozen=True)
class ReadStudy:
    X: pd.DataFrame
    Y: Response
    about: dict[str, Any]  # groups, dates, coordinates and labels, as far as they were named
    confounders: list[str]
    left_out: dict[str, str]  # the reason, by id
    notes: tuple[str, ...]


def read_study(
    predictors: FilePath,
    response: FilePath,
    id: str,
    options: Mapping[str, Any],
    *,
    response_id: str | None = None,
    response_columns: Sequence[str] = (),
    response_exclude: Sequence[str] = (),
    drop_unmatched: bool = False,
    **named: Any,
) -> ReadStudy:
    """`options` are those of `read_response`, and `named` are the `Roles` of the other columns.

    A subject with a missing predictor is left out.
    """
    roles = Roles(**named)
    shared = {name: options[name] for name in _FOR_EVERY_FILE if name in options}
    source = source_of(predictors, **shared)
    table = read_subjects(source, id, roles)
    confounders, numeric = (list(map(table.name, names)) for names in (roles.adjust, roles.numeric))
    about, others = described(table, roles), table.others(*roles.described)
    if both := [name for name in confounders if name not in table.others(roles.groups or "")]:
        fault = f"Column {both[0]} is to be held fixed, but is also excluded or names the groups."
        raise source.error(fault, "Give it one role.")
    if locate(response) == locate(predictors):
        keys = ("value", "time", "part", "weight", "bins")
        measured = [*response_columns, *filter(None, map(options.get, keys))]
        if not measured:
            remedy = "Name its columns with {value} or {response_columns}."
            raise source.error(
                "It holds the response too.", remedy, value="COLUMN", response_columns=...
            )
    subjects, rows = table.subjects(), table.frame
    first = ~subjects.duplicated()
    rows = rows.set_axis(subjects)[first].drop(columns=table.id)
    Y, theirs = response_and_source(
        response,
        id=id if response_id is None else response_id,
        **{**options, "exclude": [*source.exclude, *response_exclude, source.path.name]},
        columns=response_columns,
        subjects=list(rows.index),
        predictors=rows,
        renamed=_OF_THE_RESPONSE,
        found=source.found,
    )
    replace(theirs, exclude=theirs.exclude[:-1]).require_found()
    if locate(response) != locate(predictors):
        measured = [name for name in response_columns if find(rows, name) is not None]
    measured = table.named(measured)
    chosen = (
        list(dict.fromkeys([*table.named(roles.columns), *confounders])) if roles.columns else []
    )
    if both := [name for name in chosen if name in measured]:
        raise source.error(
            f"Column {both[0]} is both a predictor and the response. Give it one role."
        )
    aside = [
        name for name in (*measured, *map(table.name, roles.described)) if name not in confounders
    ]
    table = replace(table, source=replace(source, exclude=[*source.exclude, *aside]))
    X = predictors_of(table, chosen, roles.categorical)

    ids = pd.Index(Y.ids)
    unchosen = [] if table.unchosen is None else labels(table.unchosen[table.id])
    left_out = dict.fromkeys(ids[ids.isin(unchosen) & ~ids.isin(X.index)], "not in the rows chosen")
    left_out |= _unmatched(X.index, ids[~ids.isin(list(left_out))], drop_unmatched)
    needed = [it for role, it in about.items() if role != "labels"]
    left_out = incomplete(pd.concat([X, *needed], axis=1)) | left_out
    if not (kept := ~ids.isin(list(left_out))).any():
        reasons = listing(dict.fromkeys(left_out.values()), 3)
        raise InputError(
            f"No subject is left ({reasons}). Choose predictors with ", Option("columns"), "."
        )
    Y, ids = Y if kept.all() else Y[kept], ids[kept]
    coded, kept_confounders = with_codes_as_factors(X.loc[ids], confounders, numeric, source)
    if not roles.groups:
        factors = [n for n in confounders if n not in coded or coded[n].dtype == "category"]
        suspects = [name for name in others if name not in (*numeric, *factors, *measured)]
        require_independent(rows[suspects], X, source)
    about = {role: it.loc[ids] for role, it in about.items()}
    return ReadStudy(coded, Y, about, kept_confounders, left_out, source.notes())


def _unmatched(ours: pd.Index, theirs: pd.Index, allowed: bool) -> dict[str, str]:
    sides = {"predictors": ours[~ours.isin(theirs)], "response": theirs[~theirs.isin(ours)]}
    lonely = {id: f"only in the {side}" for side, ids in sides.items() for id in ids}
    spelled = {_loosely(id): id for id in sides["predictors"]}
    twins = [(spelled[_loosely(id)], id) for id in sides["response"] if _loosely(id) in spelled]
    any_match = len(sides["response"]) < len(theirs)
    if not lonely or (allowed and any_match and not twins):
        return lonely
    faults = [
        f"{len(ids)} only in the {side}: {listing(map(repr, ids))}"
        for side, ids in sides.items()
        if len(ids)
    ]
    remedy: list[object] = ["Check that ", Option("id"), " names the same ids in both files."]
    if twins:
        remedy = ["Spell them alike: {!r} and {!r} look like one subject.".format(*twins[0])]
    elif any_match:
        remedy = [
            "Correct them, or leave those subjects out with ",
            Option("drop_unmatched", True),
            ".",
        ]
    raise InputError(f"The ids do not match. {'; '.join(faults)}. ", *remedy)


def _loosely(id: str) -> str:
    """An id without what spreadsheets and typists change."""
    return folded(id).removesuffix(".0").lstrip("0")


def incomplete(table: pd.DataFrame) -> dict[str, str]:
    """What each subject with a missing value lacks."""
    missing = table.isna()
    missing = missing[missing.any(axis=1)]
    rows = zip(missing.index, missing.to_numpy(), strict=True)
    return {id: f"missing {listing(table.columns[row].unique())}" for id, row in rows}

"""A predictor file and a response file, joined by id and ready to analyse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from metricsdr.core.errors import InputError, Option, listing
from metricsdr.io.cells import folded
from metricsdr.io.confounders import with_codes_as_factors
from metricsdr.io.predictors import predictors_of
from metricsdr.io.repeats import require_independent
from metricsdr.io.responses import read_response
from metricsdr.io.source import FilePath, IfPresent, Source, as_names, locate
from metricsdr.io.tables import find, read_table
from metricsdr.spaces.base import Response


@dataclass(frozen=True)
class ReadStudy:
    X: pd.DataFrame
    Y: Response
    groups: pd.Series | None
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
    columns: Sequence[str] | None = None,
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    groups: str | None = None,
    adjust: Sequence[str] = (),
    drop_unmatched: bool = False,
) -> ReadStudy:
    """`options` are those of `read_response`. A subject with a missing predictor is left out."""
    shared = {name: options[name] for name in ("tokens", "decimal", "encoding") if name in options}
    source, grouping = Source(*locate(predictors), **shared), as_names(groups)
    table = read_table(source, id, [*categorical, *grouping])
    confounders, grouping = list(map(table.name, adjust)), list(map(table.name, grouping))
    numeric = list(map(table.name, numeric))
    exclude = options.get("exclude", ())
    ours = [name for name in exclude if find(list(table.frame), name) is not None]
    if both := [name for name in confounders if name in (*grouping, *map(table.name, ours))]:
        raise source.error(
            f"Column {both[0]} is to be held fixed, but is also excluded or names the groups. "
            "Give it one role."
        )
    theirs = [IfPresent(name) if name in ours else name for name in exclude]
    if locate(response) == locate(predictors):
        if "value" not in options:
            raise source.error(
                "It holds the response too, so name that column with ",
                Option("value", "COLUMN"),
                ".",
            )
        ours.append(options["value"])
    table = replace(table, source=replace(source, exclude=[*ours, *grouping]))
    columns = None if columns is None else [*columns, *confounders]
    X = predictors_of(table, id, columns, categorical)
    people = (
        table.numbers.relabelled(table.frame[grouping[0]]).set_axis(X.index) if groups else None
    )

    reading = {
        **options,
        "exclude": [*theirs, IfPresent(source.path.name)],
        "subjects": list(X.index),
    }
    Y = read_response(response, id=response_id or id, **reading)
    ids = pd.Index(Y.ids)
    left_out = _unmatched(X.index, ids, drop_unmatched)
    left_out = _incomplete(pd.concat([X, people], axis=1)) | left_out
    kept = ~ids.isin(list(left_out))
    if not kept.any():
        reasons = listing(dict.fromkeys(left_out.values()), 3)
        raise InputError(
            f"No subject is left ({reasons}). Choose predictors with ",
            Option("columns", "A,B"),
            ".",
        )
    Y, ids = Y if kept.all() else Y[kept], ids[kept]
    people = None if people is None else people.loc[ids]
    coded, kept_confounders = with_codes_as_factors(X.loc[ids], confounders, numeric, source)
    if not groups:
        held = [n for n in confounders if n not in coded or coded[n].dtype == "category"]
        require_independent(table, id, X, [*numeric, *held])
    return ReadStudy(coded, Y, people, kept_confounders, left_out, tuple(source.notes))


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
    if twins:
        remedy = InputError(
            "Spell them alike: {!r} and {!r} look like one subject.".format(*twins[0])
        )
    elif any_match:
        remedy = InputError(
            "Correct them, or leave those subjects out with ", Option("drop_unmatched", True), "."
        )
    else:
        remedy = InputError("Check that ", Option("id"), " names the same ids in both files.")
    raise InputError(f"The ids do not match. {'; '.join(faults)}. ", remedy)


def _loosely(id: str) -> str:
    """An id without what spreadsheets and typists change."""
    return folded(id).removesuffix(".0").lstrip("0")


def _incomplete(table: pd.DataFrame) -> dict[str, str]:
    missing = table.isna()
    missing = missing[missing.any(axis=1)]
    return {
        id: f"missing {listing(table.columns[row])}"
        for id, row in zip(missing.index, missing.to_numpy(), strict=True)
    }

"""What a formula says of the data: which columns are used, and which are groups or factors."""

import ast
from typing import Any

import pandas as pd

from metricsdr.data.annotations import groupings
from metricsdr.data.copies import require_no_copies
from metricsdr.data.nesting import require_no_units
from metricsdr.data.predictors import Coding, as_frame, with_reference
from metricsdr.data.study import Study, named_confounders
from metricsdr.model.formula import Formula
from metricsdr.model.variables import FACTORS


def declared_study(
    X: Any, Y: Any, text: str | None, *, confounders: Any = None, groups: Any = None, **ties: Any
) -> tuple[Study, Formula | None]:
    """The study of the columns that the formula uses. Any others may hold anything."""
    study, formula = _study(X, Y, text, confounders, groups, ties)
    if study.dependence.survey and formula and formula.random:
        raise formula.error("has random effects, which a survey lacks. Give its units as groups")
    if study.dependence.groups is None and groups is None:
        require_no_copies(study.X, study.observed)
    columns = study.coding.columns
    require_no_units(
        study,
        [
            it
            for it in columns
            if formula is None or (it,) in formula.terms or it in study.confounders
        ],
    )
    return study, formula


def _study(
    X: Any, Y: Any, text: str | None, confounders: Any, groups: Any, ties: dict[str, Any]
) -> tuple[Study, Formula | None]:
    if text is None:
        return Study.of(X, Y, confounders=confounders, groups=groups, **ties), None
    table = as_frame(X)
    columns = list(table.columns)
    fixed = named_confounders(Coding(tuple(columns), (None,) * len(columns)), confounders)
    given = {
        name: labels[codes] for name, (codes, labels) in groupings(groups, table.index).items()
    }
    formula = Formula(text, columns, list(given))
    for term in formula.random:
        keys = pd.DataFrame(
            {
                name: given[name] if name in given else table[name].array
                for name in formula.columns([term.grouping])
            }
        )
        first, *others = (keys[name] for name in keys)
        if others:
            first = first.astype(str).str.cat([each.astype(str) for each in others], sep=":")
        given[":".join(term.grouping)] = first.where(keys.notna().all(axis=1)).array
    terms = formula.terms + [slope for term in formula.random for slope in term.slopes]
    mentions = formula.columns(terms)
    if absent := [name for name in mentions if name not in columns]:
        raise formula.error(f"has the groups {absent[0]} for a predictor. Add that column to X")
    if not (used := [name for name in columns if name in mentions]) or set(used) <= set(fixed):
        raise formula.error("has no term to test. Name a predictor")
    formula.unused = [
        name for name in columns if name not in {*used, *fixed, *formula.grouping_columns}
    ]
    table = table[[name for name in columns if name in used or name in fixed]]
    grouped = pd.DataFrame(given, table.index) if given else None
    study = Study.of(
        _with_factors(table, formula, terms), Y, confounders=fixed, groups=grouped, **ties
    )
    return study, formula


def _with_factors(table: pd.DataFrame, formula: Formula, terms: list[Any]) -> pd.DataFrame:
    """A column that only C() mentions is a factor in every result, with any reference first."""
    calls = [
        node
        for node in formula.nodes(terms)
        if isinstance(node, ast.Call)
        and ast.unparse(node.func).removeprefix("as.") in FACTORS
        and node.args
    ]
    names = [getattr(call.args[0], "id", "") for call in calls]
    for call, name in zip(calls, names, strict=True):
        reference = [node.value for node in ast.walk(call) if isinstance(node, ast.Constant)]
        is_text = name and not pd.api.types.is_numeric_dtype(table[name])
        if is_text or (name and names.count(name) == formula.columns(terms).count(name)):
            table = with_reference(table, name, *reference[:1])
        elif len(call.args) + len(call.keywords) > 1:
            raise formula.error(
                f"sets a reference in {ast.unparse(call)}, which is not a plain factor. Add it to X"
            )
    return table

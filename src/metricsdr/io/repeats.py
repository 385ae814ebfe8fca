"""Repeated measures that were not declared, which would make every p-value too small."""

import numpy as np
import pandas as pd

from metricsdr.io.source import Source

_FEWEST_PEOPLE = 10
_FEWEST_ABOVE = 4  # two units in each of two arms
_CHANCE = 1e-5  # small, since every pair of columns is tried
_MOST_TURNS = 3  # of a column derived from a number, as a season is from the month
_BALANCED = 0.8  # the share of people with the planned number of rows


def require_declared(
    table: pd.DataFrame, X: pd.DataFrame, groups: pd.DataFrame, source: Source
) -> None:
    """Refuse units that `groups` lacks: the person, and whatever holds whole persons."""
    found = _units(table, X, _FEWEST_PEOPLE) if groups.empty else {}
    for _, labels in groups.items():
        found |= _above(labels, table, X, _FEWEST_PEOPLE)
    if names := list(found):
        sizes = (
            f"Column {name} has {table[name].nunique()} labels in {len(X)} rows" for name in names
        )
        faults = map("{}, and {} never changes within one".format, sizes, found.values())
        fault = f"{'. '.join(faults)}, as with repeated measures."
        remedy = "Give {groups}; or, if the rows are independent, {exclude} (or {numeric}, for a "
        units = [*names[::-1], *groups]
        raise source.error(fault, remedy + "quantity).", groups=units, exclude=names, numeric=names)


def _units(table: pd.DataFrame, X: pd.DataFrame, fewest: int) -> dict[str, str]:
    """Columns of repeated labels, finest first, each with a predictor that is fixed within one."""
    # The person has more labels than any of the person's traits.
    for name, people in table.nunique().sort_values(ascending=False, kind="stable").items():
        labels = table[name]
        fractions = labels.dtype.kind == "f" and (labels.dropna() % 1).any()
        if min(people, labels.count() - people) < fewest or fractions:
            continue
        repeated = labels.duplicated(keep=False) & labels.notna()
        others, labels = X[repeated].drop(columns=name, errors="ignore"), labels[repeated]
        fixed = fixed_within(others, labels)
        # A quantity such as age also fixes other columns, so numbers need more evidence.
        if labels.astype("string").str.match(r"\W*\d").any() and not _is_balanced(table[name]):
            fixed = [other for other in fixed if _is_trait(others[other], labels)]
        # A few labels may only name the combinations of a factorial design.
        if fixed and (people >= _FEWEST_PEOPLE or len(others[fixed].drop_duplicates()) < people):
            return {name: fixed[0]} | _above(table[name], table, X, _FEWEST_ABOVE)
    return {}


def _above(labels: pd.Series, table: pd.DataFrame, X: pd.DataFrame, fewest: int) -> dict[str, str]:
    """The units among whole groups, as sows are among pigs."""
    first = ~labels.duplicated() & labels.notna()
    table, X = (it.loc[first, fixed_within(it, labels)] for it in (table, X))
    return _units(table, X, fewest)


def fixed_within(X: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns that vary, but never within a label."""
    within = X.groupby(labels, observed=True).nunique().max()
    return list(X.columns[(within == 1) & (X.nunique() > 1)])


def _is_balanced(labels: pd.Series) -> bool:
    sizes = labels.value_counts()
    return bool(sizes[sizes > 1].value_counts().max() >= _BALANCED * np.count_nonzero(sizes))


def _is_trait(values: pd.Series, labels: pd.Series) -> bool:
    """Whether values that are fixed within each label are so neither by chance nor by formula."""
    numbers = pd.to_numeric(labels.astype(object), errors="coerce")
    groups = values.groupby(labels.astype(str) if numbers.hasnans else numbers)
    sizes, each = groups.count(), groups.first().dropna()
    shares = values.value_counts(normalize=True).to_numpy()
    if np.prod([np.sum(shares**size) for size in sizes[sizes > 0]]) > _CHANCE:
        return False
    steps = np.diff(pd.factorize(each)[0] if each.dtype == "category" else each)
    return bool(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))) > _MOST_TURNS)

"""Repeated measures that were not declared, which would make every p-value too small."""

import numpy as np
import pandas as pd

from metricsdr.io.source import Source

_FEWEST_PEOPLE = 10
_FEWEST_REPEATS = 10
_CHANCE = 1e-5  # small, since every pair of columns is tried
_MOST_TURNS = 3  # of a column derived from a number, as a season is from the month
_BALANCED = 0.8  # the share of people with the planned number of rows


def require_independent(table: pd.DataFrame, X: pd.DataFrame, source: Source) -> None:
    """Refuse a column of repeated labels within each of which some predictor never changes."""
    counts = table.nunique()
    # The person has more labels than any of the person's traits.
    for name, people in counts.sort_values(ascending=False, kind="stable").items():
        labels = table[name]
        fractions = labels.dtype.kind == "f" and (labels.dropna() % 1).any()
        if people < _FEWEST_PEOPLE or labels.count() - people < _FEWEST_REPEATS or fractions:
            continue
        repeated = labels.duplicated(keep=False) & labels.notna()
        others, labels = X[repeated].drop(columns=name, errors="ignore"), labels[repeated]
        fixed = fixed_within(others, labels)
        # A quantity such as age also fixes other columns, so numbers need more evidence.
        if labels.astype("string").str.match(r"\W*\d").any() and not _is_balanced(table[name]):
            fixed = [other for other in fixed if _is_trait(others[other], labels)]
        if fixed:
            raise source.error(
                f"Column {name} has {people} labels in {len(X)} rows, and {fixed[0]} never changes "
                "within one, as with repeated measures.",
                "Give {groups}; or, if the rows are independent, {exclude} (or {numeric}, for a "
                "quantity).",
                **dict.fromkeys(("groups", "exclude", "numeric"), name),
            )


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

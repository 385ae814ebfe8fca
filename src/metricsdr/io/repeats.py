"""Repeated measures that were not declared, which would make every p-value too small."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricsdr.core.errors import Option
from metricsdr.io.tables import Table

_FEWEST_PEOPLE = 10
_FEWEST_REPEATS = 10
_CHANCE = 1e-5  # small, since every pair of columns is tried
_MOST_TURNS = 3  # of a column derived from a number, as a season is from the month
# The whole name must mean the person: patient_age is a quantity.
_PERSON = re.compile(
    r"^(subj(ect)?|person|participant|patient|animal|mouse|donor)s?[\W_]*"
    r"(id|no|nr|num|number|code|name|label|index|key)?\W*$|(?<![a-z])id$|(?-i:ID$)",
    re.IGNORECASE,
)
_TIME = re.compile(r"(?i)(?<![a-z])(age|year|yr|month|week|day|date|hour|time)s?(?![a-z])")
_YEAR_OR_DATE = r"(?:19|20)\d\d(?:$|\D)|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d"


def require_independent(table: Table, id: str, X: pd.DataFrame, cleared: Sequence[str]) -> None:
    """Refuse a column of repeated labels within each of which some predictor never changes."""
    counts = {name: table.frame[name].nunique() for name in table.others(id, *cleared)}
    # The person has more labels than any of the person's traits.
    for name in sorted(counts, key=lambda name: (-counts[name], not _PERSON.search(name))):
        labels, people = table.frame[name].set_axis(X.index), counts[name]
        if people < _FEWEST_PEOPLE or labels.count() - people < _FEWEST_REPEATS:
            continue
        repeated = labels.duplicated(keep=False) & labels.notna()
        others = X[repeated].drop(columns=name, errors="ignore")
        fixed = fixed_within(others, labels[repeated])
        remedy = ["if the rows are independent, ", Option("exclude", name)]
        # A number such as age also fixes other columns, so numbers need more evidence.
        if not _PERSON.search(name) and labels.astype("string").str.match(r"\W*\d").any():
            fixed = [other for other in fixed if _is_trait(others[other], labels[repeated])]
            if fixed and not _could_be_people(labels.dropna()):
                continue
            remedy += [" (or ", Option("numeric", name), ", for a quantity)"]
        if fixed:
            raise table.source.error(
                f"Column {name} has {people} labels in {len(labels)} rows, and {fixed[0]} never "
                f"changes within one, as with repeated measures. Give ",
                Option("groups", name),
                "; or, ",
                *remedy,
                ".",
            )


def fixed_within(X: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns that vary, but never within a label."""
    within = X.groupby(labels, observed=True).nunique().max()
    return list(X.columns[(within == 1) & (X.nunique() > 1)])


def _could_be_people(labels: pd.Series) -> bool:
    """Codes, not fractions or times, with fewer rows for each than there are codes."""
    if labels.dtype.kind == "f" and any(labels % 1):
        return False
    dated = labels.astype("string").str.match(_YEAR_OR_DATE).all()
    small = len(labels) <= labels.nunique() ** 2
    return small and not dated and not _TIME.search(str(labels.name))


def _is_trait(values: pd.Series, labels: pd.Series) -> bool:
    """Whether values that are fixed within each label are so neither by chance nor by formula."""
    numbers = pd.to_numeric(labels.astype(object), errors="coerce")
    groups = values.groupby(labels.astype(str) if numbers.hasnans else numbers)
    sizes, each = groups.count(), groups.first().dropna()
    shares = values.value_counts(normalize=True).to_numpy()
    if np.prod([np.sum(shares**size) for size in sizes[sizes > 0]]) > _CHANCE:
        return False
    steps = np.diff(pd.factorize(each)[0] if each.dtype == "category" else each)
    turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
    # Animals are often numbered arm by arm. Equal numbers of rows then show the design.
    in_arms = each.nunique() <= len(each) / 3 and sizes.value_counts().max() >= 0.8 * len(sizes)
    return bool(turns > _MOST_TURNS or in_arms)

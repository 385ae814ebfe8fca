"""Repeated measures that were not declared, which would make every p-value too small."""

import re

import pandas as pd

from metricsdr.readers.tables import Table

_FEWEST_PEOPLE = 10
_FEWEST_REPEATS = 10
# A number such as age also fixes other columns, so numbers count only under a name like these.
_PERSON = re.compile(r"subj|person|particip|patient|animal|(?<![a-z])id$|(?-i:ID$)", re.IGNORECASE)


def require_independent(table: Table, id: str, X: pd.DataFrame) -> None:
    """Refuse a column of repeated labels within each of which some predictor never changes."""
    for name in table.others(id):
        labels = table.frame[name]
        people = labels.nunique()
        if people < _FEWEST_PEOPLE or labels.count() - people < _FEWEST_REPEATS:
            continue
        if not _PERSON.search(name) and labels.astype("string").str.match(r"\W*\d").any():
            continue
        repeated = (labels.duplicated(keep=False) & labels.notna()).to_numpy()
        others = X[repeated].drop(columns=name, errors="ignore")
        within = others.groupby(labels.to_numpy()[repeated]).nunique().max()
        if len(fixed := others.columns[(within == 1) & (others.nunique() > 1)]):
            raise table.source.error(
                f"Column {name} has {people} labels in {len(labels)} rows, and {fixed[0]} never "
                f"changes within one, as with repeated measures. Give groups={name!r}; or, if the "
                f"rows are independent, exclude={name!r}."
            )

"""Labels and survival times from a table with a row for each subject."""

from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import labels, parse
from metricsdr.io.tables import Table
from metricsdr.spaces.outcomes import Events, Survival


def events(table: Table, container: Any) -> Events:
    source, ids = table.source, table.subjects()
    named = [*source.use("columns"), *filter(None, map(source.use, ("time", "value")))]
    names, is_survival = table.named(named) or table.others(), container is Survival
    if len(names) != 1 + is_survival:
        due = "two columns, the time and then the event" if is_survival else "one column"
        fault = f"The {container.noun} are {due}, and not {listing(names)}."
        if is_survival:
            raise source.error(fault, "Name them with {time} and {value}.", time=..., value=...)
        raise source.error(fault, "Name it with {value}.", value=...)
    is_text = not (is_survival or source.tokens) and parse(table[names[0]], source, table.mark)[1]
    cells = labels(table[names[0]]).astype(object) if is_text else table.numbers(names)
    frame = pd.DataFrame(np.asarray(cells), ids, names)
    if len(lacking := ids[frame.isna().any(axis=1)]):
        if not source.use("drop_missing"):
            fault = f"{len(lacking):,} subjects lack {' or '.join(names)}: {listing(lacking)}."
            raise source.error(fault, "Leave them out with {drop_missing}.", drop_missing=True)
        source.note(f"{len(lacking):,} subjects lack {' or '.join(names)}, and were left out.")
        source.lacking |= dict.fromkeys(lacking, f"no {' or '.join(names)}")
    return container(*(column for _, column in frame.dropna().items()))

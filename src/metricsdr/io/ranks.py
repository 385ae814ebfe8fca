"""Parts that hold other parts, as a phylum holds its genera. Each read must count only once."""

import re

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.options import as_list
from metricsdr.io.source import Source

_NAMES = "domain", "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain"
_RANKS = dict(zip((f"{letter}__" for letter in "dkpcofgst"), _NAMES, strict=True))
_STEP = re.compile(r"[|;] ?|\.(?=[a-z]__)")  # R turns the others into dots
_ROUNDING = 1e-3  # of a sample's largest value


def parents(names: list[str]) -> dict[str, str]:
    """For each lineage, the longest other name that it starts with."""
    known = set(names) if _STEP.search("\n".join(names)) else set()
    starts = ((name, name[: step.start()]) for name in known for step in _STEP.finditer(name))
    return {name: start for name, start in starts if start in known}


def at_one_rank(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """The finest rank by default. What is not resolved to it stays under its last name."""
    above, asked = parents(list(frame.columns)), listing(as_list(source.where.get("rank"))).lower()
    if not above and not (asked and frame.columns.str.contains("__").any()):
        return frame
    source.found.add("rank")
    steps = {name: _STEP.split(name) for name in frame}
    named = all(it[-1][:3] in _RANKS for name, it in steps.items() if name in above)
    ranks = pd.Series(steps).map(lambda it: _RANKS.get(it[-1][:3]) if named else str(len(it)))
    present = sorted(ranks.dropna().unique(), key=_NAMES.index if named else int)
    if (rank := asked or present[-1]) not in (*present, "all"):
        raise source.error(f"It has no rank {rank!r}, only {listing(present)}.")
    slack = _ROUNDING * frame.abs().max(axis=1) * (frame % 1 > 0).any(axis=None)  # counts are exact
    below = frame.T.groupby(above).sum().T
    holds = (below - frame[below.columns]).le(slack, axis=0).to_numpy()
    telling = below.gt(slack, axis=0).to_numpy()
    if rank == "all" or not (asked or 2 * holds[telling].sum() > telling.sum()):
        return frame  # a shorter lineage has only the reads that could be taken no further
    if not (asked or holds.all()):
        fault = f"Parts such as {below.columns[0]} hold those named after them, but not always."
        remedy = "Choose a rank, as in {where}; the rank all takes each as a part of its own."
        raise source.error(fault, remedy, where={"rank": rank})
    source.note(f"Of its ranks ({listing(present)}), {rank} was read.")
    frame = frame.loc[:, ~ranks.isin(present[present.index(rank) + 1 :])]
    below = frame.T.groupby(above).sum().T
    rest = (frame[below.columns] - below).clip(lower=0)
    return frame.assign(**rest).drop(columns=rest.columns[rest.le(slack, axis=0).all()])

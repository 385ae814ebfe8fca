"""MetaPhlAn's merged tables, which list every rank of each lineage."""

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import label
from metricsdr.io.options import as_list
from metricsdr.io.source import Source

_NAMES = "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain"
_RANKS = dict(zip("kpcofgst", _NAMES, strict=True))


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """The rows of one rank, the finest by default and the shares that are not resolved to it."""
    start = list(map(label, frame.iloc[:5, 0]))
    if (
        not any(name.startswith("k__") and "|p__" in name for name in start)
        and frame.columns[0] != "clade_name"
    ):
        return frame
    clades = frame.iloc[:, 0].astype(str).str.extract(r"(?:^|\|)([a-z])__[^|]*$")[0]
    ranks = clades.map(_RANKS)
    present = [rank for rank in _RANKS.values() if (ranks == rank).any()]
    if not present:
        return frame
    rank = listing(as_list(source.where.get("rank", present[-1]))).lower()
    if rank not in present:
        raise source.error(f"It has no rank {rank!r}, only {listing(present)}.")
    source.found.add("rank")
    if len(present) > 1:
        source.note(f"Of its ranks ({listing(present)}), {rank} was read.")
    # A lineage that ends above this rank keeps its share, under its last name.
    lineages = frame.iloc[:, 0].astype(str)
    ends = ~lineages.isin(lineages.str.rpartition("|")[0])
    frame = frame[(ranks == rank) | (ends & ~ranks.isin(present[present.index(rank) :]))]
    samples = [name for name in frame.columns[1:] if name not in ("NCBI_tax_id", "clade_taxid")]
    frame.attrs |= {"parts": frame.columns[0], "measured": samples}
    return frame

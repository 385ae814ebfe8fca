"""mothur's .shared and .relabund files: label, Group and numOtus, and then the counts."""

import pandas as pd

from metricsdr.core.errors import listing
from metricsdr.io.cells import labels
from metricsdr.io.source import Source


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    names = [name.lower() for name in frame.columns[:3]]
    if names[:2] != ["label", "group"] or not names[-1].startswith("num"):  # or numASVs, and so on
        return frame
    if len(cutoffs := list(labels(frame.iloc[:, 0]).cat.categories)) > 1:
        fault = f"It has OTUs at several cutoffs: {listing(cutoffs)}."
        raise source.error(fault, "Choose one, as in {where}.", where={"label": cutoffs[0]})
    # A coarser cutoff has fewer OTUs than the header names.
    otus = frame.columns[3:][frame.iloc[:, 3:].notna().any()]
    frame.attrs |= {"id": frame.columns[1], "measured": list(otus)}
    return frame

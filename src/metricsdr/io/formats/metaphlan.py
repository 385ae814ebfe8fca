"""Tables with a row for each lineage, as MetaPhlAn and Kraken's tools merge them."""

import pandas as pd

from metricsdr.io.cells import label, marks_of
from metricsdr.io.ranks import parents
from metricsdr.io.source import Source


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    if frame.columns[0] != "clade_name" and not parents(list(map(label, frame.iloc[:9, 0]))):
        return frame
    first = list(map(label, frame.iloc[0]))
    if first[0].startswith("#") and not any(map(marks_of, first)):  # version 2's second header
        frame = frame.iloc[1:]
    samples = [name for name in frame.columns[1:] if name not in ("NCBI_tax_id", "clade_taxid")]
    frame.attrs |= {"parts": frame.columns[0], "measured": samples}
    return frame

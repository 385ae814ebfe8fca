"""QIIME 2: its metadata, the table behind a bar plot, and artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pandas as pd

from metricsdr.io.cells import label, labels, natural_order
from metricsdr.io.source import Source

# The specification's names for the column of sample ids, but for the plain "id".
_ID_HEADERS = ("sampleid", "sample id", "sample-id", "#sampleid", "#sample id", "sample_name")
_INSDC_MISSING = "not applicable", "missing", "not collected", "not provided", "restricted access"


def metadata(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Rows that start with # declare the columns' types and missing terms, or are comments."""
    header = frame.columns[0].lower()
    declared = any(label(cell).startswith(("#q2:", "#sk:")) for cell in frame.iloc[:3, 0])
    if header not in _ID_HEADERS and not declared:
        return frame
    starts = labels(frame.iloc[:, 0])
    comments = [start for start in starts.cat.categories if start.startswith("#")]
    marked = frame[starts.isin(comments)].map(label)
    # In a table that shows no other sign of QIIME, a full row such as #3 is a subject.
    if not declared and header[0] != "#":
        marked = marked[marked.iloc[:, 1:].eq("").all(axis=1)]
    directives = {
        row.iloc[0][4:]: row.str.lower() for _, row in marked.iterrows() if row.iloc[0][3:4] == ":"
    }
    if len(marked) > len(directives):
        source.note(
            f"{len(marked) - len(directives)} rows that start with # were taken for comments."
        )
    frame = frame.drop(marked.index)
    for name in frame.columns[1:] if directives else ():
        if directives.get("missing", {}).get(name) == "insdc:missing":
            frame[name] = frame[name].mask(labels(frame[name]).isin(_INSDC_MISSING))
        if directives.get("types", {}).get(name) == "categorical":
            text = labels(frame[name]).cat
            levels = sorted(text.categories, key=natural_order)
            frame[name] = text.set_categories(levels, ordered=True)
    frame.attrs["id"] = frame.columns[0]
    return frame


def bar_plot(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """After the column "index" come the taxa, named by lineage, and then the metadata again."""
    lineages = [";" in name or name[1:3] == "__" or name == "Unassigned" for name in frame]
    taxa = np.flatnonzero(lineages).tolist()
    if frame.columns[0] != "index" or not taxa or len(taxa) != taxa[-1]:
        return frame
    frame.attrs |= {"id": "index", "measured": list(frame.columns[taxa])}
    return frame


@contextmanager
def unpacked(source: Source) -> Iterator[Source]:
    """For a .qza, the one file of data in it. Any other source as it is."""
    if source.suffix != ".qza":
        yield source
        return
    with TemporaryDirectory() as folder:
        with source.opened_as("a QIIME 2 artifact"), ZipFile(source.path) as archive:
            names = [
                it for it in archive.namelist() if it.split("/")[1:-1] == ["data"] and it[-1] != "/"
            ]
            if len(names) != 1:
                raise source.error("It holds no single table or distance matrix. Export its data.")
            path = Path(archive.extract(names[0], folder))
        yield replace(source, path=path)

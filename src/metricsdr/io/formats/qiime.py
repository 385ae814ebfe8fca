"""QIIME 2: its metadata, the table behind a bar plot, and artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd

from metricsdr.io.cells import label, labels
from metricsdr.io.source import Source

# The specification's names for the column of sample ids, but for the plain "id".
_ID_HEADERS = ("sampleid", "sample id", "sample-id", "#sampleid", "#sample id", "sample_name")


def metadata(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Rows that start with # are comments, or declare the columns' types."""
    first, is_id = frame.iloc[:, 0], frame.columns[0].lower() in _ID_HEADERS
    if not is_id and not any(label(cell).startswith("#q2:") for cell in first.iloc[:2]):
        return frame
    starts = labels(first)
    types = frame[starts.isin(["#q2:types", "#sk:types"])]
    comments = starts.isin([it for it in starts.cat.categories if it.startswith("#")])
    frame = frame[~comments].copy() if comments.any() else frame
    for name in frame.columns[1:] if len(types) else ():
        if label(types[name].iloc[0]).lower() == "categorical":
            text = labels(frame[name])
            levels = sorted(
                text.cat.categories, key=lambda it: (len(it) if it.isdigit() else 99, it)
            )
            frame[name] = text.cat.set_categories(levels, ordered=True)
    frame.attrs["id"] = frame.columns[0]
    return frame


def bar_plot(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """After the column "index" come the taxa, named by lineage, and then the metadata again."""
    taxa = [
        k
        for k, name in enumerate(frame)
        if ";" in name or name[1:3] == "__" or name == "Unassigned"
    ]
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

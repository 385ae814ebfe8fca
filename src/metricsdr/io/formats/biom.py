"""BIOM tables: version 1 is JSON, version 2 is HDF5, and `biom convert` writes text."""

from pathlib import Path

import orjson
import pandas as pd

from metricsdr.core.errors import import_extra
from metricsdr.core.isolation import isolated
from metricsdr.io.formats import compressed
from metricsdr.io.source import Source

SUFFIXES = (".biom",)
_FEATURES = "#OTU ID"


def table(source: Source) -> pd.DataFrame:
    """A row for each feature and a column for each sample, as in the text form."""
    with source.opened_as("a BIOM table"), open(source.path, "rb") as file:
        frame = isolated(_hdf5, source.path) if file.read(4) == b"\x89HDF" else _json(source.path)
        return frame.reset_index(names=_FEATURES)


def _hdf5(path: Path) -> pd.DataFrame:
    with import_extra("h5py", "hdf5").File(path) as file:
        features, samples = (
            file[f"{it}/ids"].asstr("utf-8")[:] for it in ("observation", "sample")
        )
        data, at, starts = (
            file[f"observation/matrix/{it}"][:] for it in ("data", "indices", "indptr")
        )
    counts = compressed.from_columns(data, at, starts, (len(samples), len(features)))
    return pd.DataFrame(counts.T, features, samples)


def _json(path: Path) -> pd.DataFrame:
    stored = orjson.loads(path.read_bytes())
    features, samples = ([it["id"] for it in stored[axis]] for axis in ("rows", "columns"))
    if stored["matrix_type"] == "dense":
        return pd.DataFrame(stored["data"], features, samples, float)
    rows, columns, counts = zip(*stored["data"], strict=True)
    matrix = compressed.from_entries(counts, rows, columns, stored["shape"])
    return pd.DataFrame(matrix, features, samples)


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """The text form may end in a column of the features' metadata, which holds no numbers."""
    if frame.columns[0] != _FEATURES:
        return frame
    if pd.to_numeric(frame.iloc[:, -1], errors="coerce").isna().all():
        frame = frame.iloc[:, :-1]
    frame.attrs |= {"parts": _FEATURES, "measured": list(frame.columns[1:])}
    return frame

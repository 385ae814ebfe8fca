"""BIOM tables: version 1 is JSON, version 2 is HDF5, and `biom convert` writes text."""

import orjson
import pandas as pd
from scipy import sparse

from metricsdr.core.errors import import_extra
from metricsdr.core.memory import require_memory
from metricsdr.io.source import Source

SUFFIXES = (".biom",)
_FEATURES = "#OTU ID"


def table(source: Source) -> pd.DataFrame:
    """A row for each feature and a column for each sample, as in the text form."""
    with source.opened_as("a BIOM table"), open(source.path, "rb") as file:
        read = _hdf5 if file.read(4) == b"\x89HDF" else _json
        counts, features, samples = read(source)
    require_memory(3 * len(features) * len(samples), f"Reading {source}", "Filter rare features.")
    return pd.DataFrame(counts.toarray(), features, samples).reset_index(names=_FEATURES)


def _hdf5(source: Source) -> tuple[sparse.sparray, list[str], list[str]]:
    with import_extra("h5py", "hdf5").File(source.path) as file:
        features, samples = (
            list(file[f"{it}/ids"].asstr("utf-8")) for it in ("observation", "sample")
        )
        rows = tuple(file[f"observation/matrix/{it}"][()] for it in ("data", "indices", "indptr"))
    return sparse.csr_array(rows, (len(features), len(samples))), features, samples


def _json(source: Source) -> tuple[sparse.sparray, list[str], list[str]]:
    stored = orjson.loads(source.path.read_bytes())
    features, samples = ([it["id"] for it in stored[axis]] for axis in ("rows", "columns"))
    if stored["matrix_type"] == "dense":
        return sparse.coo_array(stored["data"]), features, samples
    rows, columns, counts = zip(*stored["data"], strict=True)
    return sparse.coo_array((counts, (rows, columns)), tuple(stored["shape"])), features, samples


def tidied(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """The text form may end in a column of the features' metadata, which holds no numbers."""
    if frame.columns[0] != _FEATURES:
        return frame
    if pd.to_numeric(frame.iloc[:, -1], errors="coerce").isna().all():
        frame = frame.iloc[:, :-1]
    frame.attrs |= {"parts": _FEATURES, "measured": list(frame.columns[1:])}
    return frame

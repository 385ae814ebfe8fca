"""MATLAB's files: SciPy reads those up to version 7, and version 7.3 is HDF5."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from metricsdr.core.errors import import_extra
from metricsdr.core.isolation import isolated
from metricsdr.io.formats import compressed
from metricsdr.io.source import Source


def variables(source: Source) -> dict[str, Any]:
    """Arrays by name, with a dictionary for each struct."""
    with source.opened_as("a MATLAB file"):
        return isolated(_variables, source.path)


def _variables(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(path)[0] < 2:
        return _plain({k: it for k, it in loadmat(path, squeeze_me=True).items() if k[0] != "_"})
    with import_extra("h5py", "hdf5").File(path) as file:
        return _plain(_stored(file))


def _stored(item: Any) -> Any:
    """HDF5 has MATLAB's axes in reverse order."""
    if "MATLAB_sparse" in item.attrs:
        values, rows = (np.asarray(item.get(it, ())) for it in ("data", "ir"))
        shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        return compressed.from_columns(values, rows, item["jc"][()], shape)
    if {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs):
        return None  # the numbers of a string array or a table only point into the file
    if not hasattr(item, "shape"):
        return {name: _stored(item[name]) for name in item if not name.startswith("#")}
    if (values := item[()].T).dtype == object:  # cells, or a field of a struct array
        return np.fromiter((_stored(item.file[cell]) for cell in values.ravel("F")), object)
    if np.bytes_(item.attrs.get("MATLAB_class", "")) == b"char":
        return np.squeeze([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
    return values.squeeze()


def _plain(value: Any) -> Any:
    """Sparse matrices, and cells or struct arrays of names or of equal matrices, as arrays."""
    if isinstance(value, dict):
        return {name: _plain(it) for name, it in value.items()}
    if sparse.issparse(value):
        value = value.tocsc()
        return compressed.from_columns(value.data, value.indices, value.indptr, value.shape)
    if type(value).__name__ in ("MatlabOpaque", "MatlabFunction"):  # as strings and tables are
        return None
    if (array := np.asarray(value)).dtype.names:
        return {name: _plain(array[name][()]) for name in array.dtype.names}
    if array.dtype != object or array.ndim != 1:
        return array
    cells = list(map(_plain, array))
    if len({np.shape(cell) for cell in cells}) != 1:
        return array
    return np.stack(cells, axis=-1 if np.ndim(cells[0]) == 2 else 0)

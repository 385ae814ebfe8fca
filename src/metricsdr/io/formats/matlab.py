"""MATLAB's files: SciPy reads those up to version 7, and version 7.3 is HDF5."""

from typing import Any

import numpy as np
from scipy import sparse

from metricsdr.core.errors import import_extra
from metricsdr.io.source import Source


def variables(source: Source) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, matlab

    with source.opened_as("a MATLAB file"):
        if matlab.matfile_version(source.path)[0] < 2:
            found = loadmat(source.path, squeeze_me=True)
        else:
            with import_extra("h5py", "hdf5").File(source.path) as file:
                found = {name: _stored(file[name]) for name in file if not name.startswith("#")}
    return {name: _dense(value) for name, value in found.items() if name[:2] != "__"}


def _stored(item: Any) -> Any:
    """HDF5 has MATLAB's axes in reverse order."""
    kind = np.bytes_(item.attrs.get("MATLAB_class", "")).decode()
    if "MATLAB_sparse" in item.attrs:
        shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        filled = (item["data"][()], item["ir"][()], item["jc"][()]) if "data" in item else shape
        return sparse.csc_array(filled, shape)
    # Structures, and objects such as string arrays, whose numbers only point into the file.
    if not hasattr(item, "shape") or {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs):
        return None
    values = item[()].T
    if kind == "cell":
        return np.fromiter((_stored(item.file[cell]) for cell in values.ravel("F")), object)
    if kind == "char":
        return np.squeeze([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
    return values.squeeze()


def _dense(value: Any) -> np.ndarray:
    """Sparse matrices, and cell arrays of names or of equal matrices, as plain arrays."""
    array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    if array.dtype != object or array.ndim != 1:
        return array
    cells = list(map(_dense, array))
    if len({cell.shape for cell in cells}) != 1:
        return array
    return np.stack(cells, axis=-1 if cells[0].ndim == 2 else 0)

"""Nested records of text, numbers and arrays, in a zip file of one JSON document and .npy arrays.

Reading runs no code: a record can only be one of the classes that the caller names.
"""

import io
import json
import zipfile
from dataclasses import fields
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from metricsdr.core.errors import InputError
from metricsdr.core.memory import require_memory

DOCUMENT = "model.json"
MOST_BYTES, MOST_DOCUMENT_BYTES = 2e9, 5e7


def write(path: Path, header: dict[str, Any], content: Any, classes: dict[str, type]) -> None:
    """The file appears whole or not at all, and the same content gives the same bytes."""
    arrays: list[np.ndarray] = []
    names = {cls: name for name, cls in classes.items()}
    text = json.dumps(header | {"content": _encoded(content, names, arrays)}, allow_nan=False)
    _require_size(path, len(text), sum(array.nbytes for array in arrays))
    partial = path.with_name(f".{path.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(zipfile.ZipInfo(DOCUMENT), text, zipfile.ZIP_DEFLATED)
            for number, array in enumerate(arrays):
                with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as member:
                    npy.write_array(member, array, version=(1, 0), allow_pickle=False)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _encoded(value: Any, names: dict[type, str], arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if type(value) in names:
        record = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": names[type(value)], **_encoded(record, names, arrays)}
    if isinstance(value, dict):
        return {"items": {key: _encoded(item, names, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encoded(item, names, arrays) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return {"float": str(value)} if isinstance(value, float) and not isfinite(value) else value


def document(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    """The header and the encoded content, once the sizes are seen to be within the limits."""
    total = sum(member.file_size for member in archive.infolist())
    _require_size(path, archive.getinfo(DOCUMENT).file_size, total)
    require_memory(total / 4, f"Opening {path}", "Open it on a larger machine.")
    return json.loads(_bytes(archive, DOCUMENT))


def decoded(value: Any, archive: zipfile.ZipFile, classes: dict[str, type]) -> Any:
    unread = set(archive.namelist())

    def decode(value: Any) -> Any:
        match value:
            case {"array": number}:
                unread.remove(name := f"{number}.npy")  # read once, so the limit holds
                return _array(_bytes(archive, name))
            case {"items": items}:
                found = {key: decode(item) for key, item in items.items()}
                return classes[value["record"]](**found) if "record" in value else found
            case {"float": text}:
                return float(text)
            case list():
                return tuple(map(decode, value))
        return value

    return decode(value)


def _bytes(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _array(data: bytes) -> np.ndarray:
    """Unlike np.load, this takes no memory on the word of the header."""
    npy.read_magic(stream := io.BytesIO(data))
    shape, fortran_order, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in "if":
        raise ValueError(f"an array holds {dtype}")
    flat = np.frombuffer(data, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
    if not np.isfinite(flat).all():
        raise ValueError("an array holds NaN or infinity")
    return flat.reshape(shape, order="F" if fortran_order else "C")


def _require_size(path: Path, document_bytes: int, total_bytes: int) -> None:
    if document_bytes > MOST_DOCUMENT_BYTES or total_bytes > MOST_BYTES:
        raise InputError(
            f"{path} would hold {total_bytes / 1e6:,.0f} MB, with {document_bytes / 1e6:,.0f} MB "
            f"of text. The limits for a saved model are {MOST_BYTES / 1e6:,.0f} MB and "
            f"{MOST_DOCUMENT_BYTES / 1e6:,.0f} MB."
        )

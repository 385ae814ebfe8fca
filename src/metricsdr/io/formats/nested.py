"""The members of R's lists and MATLAB's structs, under names such as study.networks."""

from typing import Any

from metricsdr.io.source import Source


def members_of(found: dict[Any, Any], source: Source, axes: int) -> dict[str, Any]:
    """An array of so many axes at the top is the data, and what lies deeper is not."""
    if source.member is None and any(getattr(it, "ndim", 0) >= axes for it in found.values()):
        found = {name: it for name, it in found.items() if not isinstance(it, dict)}
    return flattened(found, keep_matrices=axes == 3)


def flattened(found: dict[Any, Any], keep_matrices: bool = False) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, it in found.items():
        nested = isinstance(it, dict) and not (keep_matrices and are_matrices(it))
        inner = flattened(it, keep_matrices) if nested else {"": it}
        members |= {f"{key}.{name}" if name else str(key): item for name, item in inner.items()}
    return members


def are_matrices(found: dict[Any, Any]) -> bool:
    shapes = [getattr(it, "shape", ()) for it in found.values()]
    return len(shapes) > 1 and all(len(it) == 2 and len(set(it)) == 1 for it in shapes)

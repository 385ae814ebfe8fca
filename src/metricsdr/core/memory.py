"""Refusal of work that cannot fit, before anything is allocated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from metricsdr.core.errors import InputError

_ALWAYS_FITS = 1e8
_ROOT = Path("/")
# For each version of Linux's control groups: its folder, its limit, its use, and the prefix of
# the statistics that include the groups below.
_CONTROL_GROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", ""),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def require_memory(n_floats: float, what: str, *way_out: object) -> None:
    """`way_out` is the remedy, as the pieces of an `InputError`."""
    needed = 8.0 * n_floats
    if needed > _ALWAYS_FITS and needed > (available := available_bytes()):
        raise InputError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory and {available / 1e9:,.1f} GB is "
            "available. ",
            *way_out,
        )


def available_bytes() -> int:
    """What the machine has free, or what a container, Slurm or ulimit leaves of that."""
    return max(min(psutil.virtual_memory().available, *_left_in_groups(), *_left_by_ulimit()), 0)


def _left_by_ulimit() -> Iterator[int]:
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    yield limit - process.memory_info().vms if limit > 0 else psutil.virtual_memory().total


def _left_in_groups() -> Iterator[int]:
    """A limit may be set on the process's own control group or on any above it."""
    listed = _ROOT / "proc/self/cgroup"
    for line in listed.read_text().splitlines() if listed.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller not in _CONTROL_GROUPS:
            continue
        mount, limit, used, prefix = _CONTROL_GROUPS[controller]
        for group in (Path(own.lstrip("/")), *Path(own.lstrip("/")).parents):
            folder = _ROOT / mount / group
            with suppress(OSError, ValueError):  # not mounted here, or "max" for no limit
                left = int((folder / limit).read_text()) - int((folder / used).read_text())
                sizes = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but give way.
                cached = (sizes.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield left + sum(map(int, cached))

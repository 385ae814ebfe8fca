"""Checks on where a command is to write, made before any work."""

import os
from collections.abc import Sequence
from pathlib import Path

from metricsdr.core.errors import InputError


def require_writable(targets: Sequence[Path], given: Sequence[str]) -> None:
    """Refuse a place that cannot be written, is an input, or lies in a folder of inputs."""
    from metricsdr.io.source import locate

    inputs = [locate(name)[0] for name in given]
    read = [*inputs, *(file for path in inputs if path.is_dir() for file in path.iterdir())]
    for target in targets:
        if target.is_dir():
            raise InputError(f"{target} is a folder, where a file is due. Choose another --out.")
        if any(_same(target, path) for path in read):
            raise InputError(f"{target} is an input, and would be lost. Choose another --out.")
        if any(_same(target.parent, path) and path.is_dir() for path in inputs):
            raise InputError(
                f"{target} would be among the subjects' files, and be read as one the next time. "
                "Choose another --out."
            )
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{folder} is no folder that you can write to. Choose another --out.")


def _same(target: Path, other: Path) -> bool:
    target = Path(os.path.realpath(target))  # new/../data.csv exists once new has been made
    return target.exists() and other.exists() and target.samefile(other)

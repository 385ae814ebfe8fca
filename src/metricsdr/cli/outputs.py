"""Checks on where a command is to write, made before any work."""

import os
from collections.abc import Sequence
from pathlib import Path

from metricsdr.core.errors import InputError, Option


def output_folder(out: str, names: Sequence[str], inputs: Sequence[str]) -> Path:
    from metricsdr.io.results import require_ours

    folder = Path(out).expanduser()
    require_writable([folder / name for name in names], inputs)
    require_ours(folder, names)
    return folder


def require_writable(
    targets: Sequence[Path], given: Sequence[str], option: str = "out", taken: Sequence[Path] = ()
) -> None:
    """Refuse a place that cannot be written, is an input, or lies in a folder of inputs."""
    from metricsdr.io.source import locate

    inputs = [locate(name)[0] for name in given]
    read = [*inputs, *(file for path in inputs if path.is_dir() for file in path.iterdir())]
    for target in targets:
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if target.is_dir():
            fault = f"{target} is a folder, where a file is due."
        elif any(_same(target, path) for path in read):
            fault = f"{target} is an input, and would be lost."
        elif target.resolve() in [it.resolve() for path in taken for it in (path, path.parent)]:
            fault = f"{target} is needed for the report."
        elif any(_same(target.parent, path) and path.is_dir() for path in inputs):
            fault = (
                f"{target} would be among the subjects' files, and be read as one the next time."
            )
        elif not folder.is_dir() or not os.access(folder, os.W_OK):
            fault = f"{folder} is no folder that you can write to."
        else:
            continue
        raise InputError(f"{fault} Choose another ", Option(option), ".")


def _same(target: Path, other: Path) -> bool:
    target = Path(os.path.realpath(target))  # new/../data.csv exists once new has been made
    return target.exists() and other.exists() and target.samefile(other)

"""The library's messages in the command line's terms, printed safely."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TextIO

from metricsdr.cli.declaring import FLAGS
from metricsdr.core.errors import Option

_RENAMED = {
    "confounders": "adjust",
    "n_components": "dims",
    "n_jobs": "jobs",
    "random_state": "seed",
    "ranges": "range",
    "tokens": "token",
}
_WHEN_FALSE = {"directed": "--undirected", "dates": "--independent"}
# Terminals obey control characters, and users' files may hold them.
_ESCAPES = {k: repr(chr(k))[1:-1] for k in (*range(9), *range(11, 32), *range(127, 160))}


def spelled(option: Option) -> str:
    """A keyword as it is typed in a shell, or as in Python if no command has it."""
    flag = "--" + _RENAMED.get(option.name, option.name).replace("_", "-")
    if option.name == "missing":
        return "--impute"
    if option.value is False:
        return _WHEN_FALSE.get(option.name, str(option))
    if flag not in FLAGS:
        return str(option)
    if option.value is ... or option.value is True:
        return flag
    return " ".join(
        flag + ("=" if word.startswith("-") else " ") + shlex.quote(word)
        for word in _words(option.value)
    )


def _words(value: Any) -> list[str]:
    """What follows a flag, once for each time that the flag is given."""
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [",".join(map(str, value))]
    if is_dataclass(value):
        return [_metric(value)]
    return [str(value)]


def _metric(metric: Any) -> str:
    changed = (
        field.name for field in fields(metric) if getattr(metric, field.name) != field.default
    )
    settings = ",".join(f"{name}={getattr(metric, name)}" for name in changed)
    return f"{metric.name}:{settings}".removesuffix(":")


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    plain = text.translate(_ESCAPES).encode(encoding, "backslashreplace").decode(encoding)
    print(plain, file=stream, flush=True)

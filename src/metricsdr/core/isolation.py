"""A process for libraries' compiled file readers, which a damaged file can crash."""

import faulthandler
import os
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import cache
from multiprocessing import parent_process
from typing import Any

from joblib.externals import loky

_IDLE_SECONDS = 5  # after which the process ends; a folder's files share it


def isolated(read: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The reader's result or its error. A crash is a RuntimeError."""
    if parent_process() is not None:  # a worker may start no process, and its pool outlives it
        return read(*arguments, **options)
    for _ in range(2):  # an interrupt may have ended the process while it was idle
        try:
            with warnings.catch_warnings(action="ignore"):  # of forking; the reader needs no thread
                task = _process(os.getpid()).submit(_run, os.getcwd(), read, arguments, options)
            return task.result()
        except BrokenExecutor:
            _process.cache_clear()
    raise RuntimeError("its reader crashed")


@cache
def _process(owner: int) -> Any:
    """Forking takes milliseconds, and is safe only on Linux."""
    context = loky.backend.get_context("fork" if sys.platform == "linux" else "loky")
    return loky.ProcessPoolExecutor(1, context=context, timeout=_IDLE_SECONDS)


def _run(folder: str, read: Callable[..., Any], arguments: Any, options: Any) -> Any:
    faulthandler.disable()
    os.chdir(folder)
    try:
        return read(*arguments, **options)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how a library in Rust fails
            raise RuntimeError(str(error)) from None
        raise

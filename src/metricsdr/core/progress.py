"""Signs of life during long work, which show on a terminal only."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

Item = TypeVar("Item")

_counting, _changing = threading.Lock(), threading.Lock()
_display: Any = None  # a terminal has room for one, so steps and bars share it


def progress(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Pass the items through. Of nested or concurrent loops, the first has the bar."""
    if total < 2 or not _counting.acquire(blocking=False):
        yield from items
        return
    try:
        with status(description, total) as advance:
            for item in items:
                yield item
                advance()
    finally:
        _counting.release()


@contextmanager
def status(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show what is being done, and for how long, until the block ends."""
    global _display
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    with _changing:
        _display = _display or _started_display()
        task = _display.add_task(description, total=total)
    try:
        yield partial(_display.advance, task)
    finally:
        with _changing:
            _display.remove_task(task)
            if not _display.tasks:
                _display.stop()
                _display = None


def _started_display() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    display = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    display.start()
    return display

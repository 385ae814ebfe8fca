"""A progress bar that shows on a terminal only."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_showing = threading.Lock()


def progress(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Pass the items through. Of nested or concurrent loops, the first has the bar."""
    if total < 2 or not (sys.stderr and sys.stderr.isatty() and _showing.acquire(blocking=False)):
        yield from items
        return
    from rich.console import Console
    from rich.progress import track

    try:
        yield from track(items, description, total, console=Console(stderr=True), transient=True)
    finally:
        _showing.release()

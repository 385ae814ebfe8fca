"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Without the GIL, so that threads can share the work, and cached between runs."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # Numba found no folder that this user may write to
            return njit(nogil=True, **options)(function)

    return compiled

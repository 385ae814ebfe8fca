"""Random streams that do not depend on how the work is divided."""

from typing import Any

import numpy as np

from metricsdr.core.errors import InputError


def spawn_seeds(random_state: Any, count: int) -> list[np.random.SeedSequence]:
    """Independent seeds from an integer, a NumPy generator, or None for fresh ones."""
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        random_state = int.from_bytes(random_state.bytes(8))
    try:
        return np.random.SeedSequence(random_state).spawn(count)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"random_state is {random_state!r}; give a whole number of 0 or more, or None."
        ) from error

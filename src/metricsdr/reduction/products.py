"""Second moments: each subject's zzᵀ, packed to its upper triangle."""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.memory import require_memory


def packed_products(Z: Floats, held_beside: int = 0) -> Floats:
    """`held_beside` is the number of p × p matrices that the caller will make from them."""
    n, p = Z.shape
    require_memory(
        (2 * n + held_beside) * p * p,
        f"A second-moment method on {p:,} predictors",
        "Use fewer predictors, or SurrogateOLS or SurrogateSIR.",
    )
    rows, cols = np.triu_indices(p)
    return Z.take(rows, axis=1) * Z.take(cols, axis=1)


def unpacked(packed: Floats, p: int) -> Floats:
    """Symmetric matrices from the last axis."""
    position = np.zeros((p, p), dtype=np.intp)
    position[np.triu_indices(p)] = np.arange(packed.shape[-1])
    return packed.take(np.maximum(position, position.T), axis=-1)


def gram(stack: Floats) -> Floats:
    """Σ AᵀA over a stack of matrices A."""
    flat = stack.reshape(-1, stack.shape[-1])
    return flat.T @ flat

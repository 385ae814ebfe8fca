"""The eigenvalues that remain when one object is deleted.

Deleting object i restricts B to vectors orthogonal to e_i. Each new eigenvalue μ lies between two
old ones and solves Σ_k V_ik² / (λ_k − μ) = 0; its vector has coordinates V_ik / (λ_k − μ).
"""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.compiled import kernel


@kernel(error_model="numpy")
def solve_roots(
    poles: Floats, axis: int, V: Floats, moments: Floats, roots: Floats, inverse_gaps: Floats
) -> None:
    """For each row of V: the root μ below poles[axis], and 1 / (λ_k − μ) for every pole.

    moments[i, j − 1] = (Rʲ)_ii stands for eigenvalues that are not among the poles.
    """
    half = (poles[axis] - poles[axis + 1]) / 2
    for i in range(len(V)):
        # μ = origin + side·t, from the nearer pole: λ_k − μ then keeps all its digits.
        value, _ = _secular(poles, V[i], moments[i], poles[axis], -half)
        near, side = (axis + 1, 1.0) if value > 0 else (axis, -1.0)
        origin, weight = poles[near], V[i, near] ** 2
        low, high, t = 1e-100 * half, half, min(weight * half, half / 2)
        for _ in range(200):
            value, slope = _secular(poles, V[i], moments[i], origin, side * t)
            if side * value < 0:
                low = t
            else:
                high = t
            # Newton's step on t·f, which has no pole at t = 0.
            step = -t * value / (value + t * side * slope)
            if abs(step) <= 1e-9 * t:
                t += step
                break
            t = t + step if low < t + step < high else np.sqrt(low) * np.sqrt(high)
        roots[i] = origin + side * t
        for k in range(len(poles)):
            inverse_gaps[i, k] = 1 / ((poles[k] - origin) - side * t)


@kernel(error_model="numpy")
def _secular(
    poles: Floats, v: Floats, moments: Floats, origin: float, offset: float
) -> tuple[float, float]:
    """The secular function and its slope at μ = origin + offset."""
    value = slope = 0.0
    for k in range(len(poles)):
        ratio = v[k] / ((poles[k] - origin) - offset)
        value += v[k] * ratio
        slope += ratio * ratio
    power = inverse = 1 / (origin + offset)
    for j in range(len(moments)):
        power *= inverse
        value -= moments[j] * power
        slope += (j + 2) * moments[j] * power * inverse
    return value, slope

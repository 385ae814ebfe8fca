"""The terms of the adaptive splines: products of up to three simple shapes, each of one input.

A factor is the four numbers (shape, column, knot, width), and is evaluated at
z = (input − knot) / width. A negative width mirrors it.
"""

import numpy as np

from metricsdr.core.arrays import Floats
from metricsdr.core.compiled import kernel

MOST_FACTORS = 3
SHAPE, COLUMN, KNOT, WIDTH = range(4)
ABSENT, LINE, STEP, RAMP, SIGMOID, BUMP, WAVE = range(7)


@kernel(fastmath=True, error_model="numpy")
def evaluate(term: Floats, columns: Floats, out: Floats) -> None:
    """`columns` has a row for each input. The formulas are part of the format of saved models.

    They use no exp or cos, which would not be vectorised.
    """
    n = len(out)
    for i in range(n):
        out[i] = 1.0
    for f in range(MOST_FACTORS):
        shape, u = term[f, SHAPE], columns[int(term[f, COLUMN])]
        knot, scale = term[f, KNOT], 1 / term[f, WIDTH]
        if shape == LINE:
            for i in range(n):
                out[i] *= u[i] - knot
        elif shape == STEP:
            for i in range(n):
                out[i] *= (u[i] - knot) * scale > 0
        elif shape == RAMP:
            for i in range(n):
                z = 2 * (u[i] - knot) * scale
                out[i] *= (z + np.sqrt(z * z + 1)) / (4 * abs(scale))
        elif shape == SIGMOID:
            for i in range(n):
                z = 2 * (u[i] - knot) * scale
                tail = max(1 - abs(z) / 16, 0.0) ** 16
                out[i] *= (1.0 if z > 0 else tail) / (1 + tail)
        elif shape == BUMP:
            for i in range(n):
                z = (u[i] - knot) * scale
                out[i] *= max(1 - z * z / 32, 0.0) ** 16
        elif shape == WAVE:
            for i in range(n):
                turns = (u[i] - knot) * scale / 4
                t = (2 * (turns - np.floor(turns + 0.5))) ** 2
                out[i] *= 1 + t * (-4.89 + t * (3.78 - 0.89 * t))


@kernel()
def evaluate_all(terms: Floats, columns: Floats) -> Floats:
    """A row for each term."""
    out = np.empty((len(terms), columns.shape[1]))
    for k in range(len(terms)):
        evaluate(terms[k], columns, out[k])
    return out

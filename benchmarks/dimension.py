"""How often the automatic dimension is right.

Run: python -m benchmarks.dimension {paper,own,crowded} [samples] [method]
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks import own_designs
from benchmarks.markdown import markdown
from metricsdr.reduction.methods import named_estimator
from metricsdr.simulation.designs import Simulated
from metricsdr.simulation.tables import printed_cells


def crowded(n, p, d, kind, seed):
    """Few subjects a predictor. The second direction moves the spread, or a second column."""
    rng = np.random.default_rng(seed)
    X = (own_designs.correlated if kind == "vectors" else own_designs.gaussian)(rng, n, p)
    first, second = own_designs.noisy(rng, X[:, :1] + X[:, 1:2], 0.5), (d - 1) * X[:, -1:]
    if kind == "vectors":
        Y = ms.Vectors(np.hstack([first, own_designs.noisy(rng, second * [1, 0, 0, 0, 0], 0.4)]))
    else:
        Y = ms.Distributions(first + (1 + 0.25 * second) * rng.standard_normal((n, 50)))
    return Simulated(X, Y, np.array([np.arange(p) < 2, np.arange(p) == p - 1], float)[:d])


SIZES = [(200, 100), (200, 60), (100, 40)]
DESIGNS = {
    "paper": {name: partial(ms.simulate, name, 500, 10) for name in printed_cells()["design"]},
    "own": {name: partial(own_designs.simulate, name) for name in own_designs.DESIGNS},
    "crowded": {
        f"{kind}, n = {n}, p = {p}, d = {d}": partial(crowded, n, p, d, kind)
        for kind in ("distributions", "vectors")
        for n, p in SIZES
        for d in (1, 2)
    },
}


def main(designs, samples=50, method="auto"):
    warnings.filterwarnings("ignore", "There is no evidence")
    rows = []
    for name, draw in DESIGNS[designs].items():
        drawn = (draw([31, seed]) for seed in range(int(samples)))
        estimator = named_estimator(method, "auto")
        excess = np.array([estimator.fit(s.X, s.Y).n_components_ - len(s.basis) for s in drawn])
        rows.append((name, np.mean(excess == 0), np.mean(excess < 0)))
    print(markdown(pd.DataFrame(rows, columns=["design", "right", "too few"]), 2))


if __name__ == "__main__":
    main(*sys.argv[1:])

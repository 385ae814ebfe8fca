"""SparseSDR beside one cross-validated multi-task lasso, at n = 200.

Run: python -m benchmarks.speed.selection
"""

import time
import warnings

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

import metricsdr as ms
from benchmarks import sparse_designs
from benchmarks.markdown import markdown
from benchmarks.selection import SIZES, lasso

DESIGNS = ("linear networks", "two-index compositions", "symmetric vectors", "noisier curves")


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def row(name, p):
    sample = sparse_designs.simulate(name, p, [2029, 0])
    ours, theirs = (seconds(fit, sample.X, sample.Y) for fit in (ms.SparseSDR().fit, lasso))
    return {
        "design": name,
        "p": p,
        "SparseSDR, s": ours,
        "lasso, s": theirs,
        "ratio": ours / theirs,
    }


if __name__ == "__main__":
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    row(DESIGNS[0], 50)  # compiles the kernels
    print(markdown(pd.DataFrame(row(name, p) for p in SIZES for name in DESIGNS), 2))

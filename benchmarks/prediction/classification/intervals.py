"""How often `held_out_auc`'s 95% interval misses 0.5, for real objects with shuffled labels.

Run: python -m benchmarks.prediction.classification.intervals [shuffles]
"""

import sys

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.prediction.classification import real


def interval(objects, y, groups, rng):
    """Each group keeps one label."""
    codes = np.arange(len(y)) if groups is None else pd.factorize(groups)[0]
    labels = rng.permutation(pd.Series(np.asarray(y)).groupby(codes).first())[codes]
    return ms.held_out_auc(objects, labels, groups=None if groups is None else codes).interval


def main(shuffles=60):
    rng = np.random.default_rng(0)
    for load in real.frontal, real.eeg:
        study = load()[1:]
        low, high = np.transpose([interval(*study, rng) for _ in range(shuffles)])
        print(
            f"{load.__name__}: above 0.5 in {(low > 0.5).sum()} and below it in "
            f"{(high < 0.5).sum()} of {shuffles}; mean width {np.mean(high - low):.2f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""MetricRegressor on the simulated designs: its distance to the true mean, and its 90% regions.

Errors are given as shares of each baseline's, on 500 new subjects a sample. The ball of one radius
is split-conformal at its best: around the same predictions, and calibrated on those new subjects.

Run: python -m benchmarks.prediction [development | held-out] [samples]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.baselines import BASELINES
from benchmarks.prediction.cache import cached
from benchmarks.prediction.designs import DEVELOPMENT, HELD_OUT
from metricsdr.regression.base import paired_distances

DESIGNS = {design.name: design for design in DEVELOPMENT + HELD_OUT}


@cached
def baseline_error(name, seed, method):
    n, (X, Y, means) = DESIGNS[name].n, DESIGNS[name].sample(seed)
    return np.mean(paired_distances(BASELINES[method](X[:n], Y[:n], X[n:]), means[n:]) ** 2)


def trial(design, seed):
    n, (X, Y, means) = design.n, design.sample(seed)
    region = ms.MetricRegressor().fit(X[:n], Y[:n]).predict_region(X[n:])
    inside, noise = region.contains(Y[n:]), design.noise_levels(X[n:])
    found = {method: baseline_error(design.name, seed, method) for method in BASELINES} | {
        "error": np.mean(paired_distances(region.centre, means[n:]) ** 2),
        "ball": inside.mean(),
        "band": region.band_contains(Y[n:]).mean(),
    }
    if design.spread:
        one_radius = np.quantile(paired_distances(region.centre, Y[n:]), 0.9)
        found["noisiest third"] = inside[noise.argsort()[-len(noise) // 3 :]].mean()
        found["radius / one radius"] = region.radius.mean() / one_radius
    return found


def main(which="held-out", samples=3):
    warnings.simplefilter("ignore", UserWarning)
    designs = {"development": DEVELOPMENT, "held-out": HELD_OUT}[which]
    means = [pd.DataFrame(trial(d, seed) for seed in range(int(samples))).mean() for d in designs]
    table = pd.DataFrame(means, pd.Index([design.name for design in designs], name="design"))
    ratios = table[list(BASELINES)].rdiv(table.pop("error"), axis=0)
    table = table.assign(**ratios, **{"the best": ratios.max(axis=1)})
    print(markdown(table.reset_index(), 2))
    print("\nGeometric means:", dict(zip(ratios, gmean(ratios).round(3).tolist(), strict=True)))
    print("Mean coverage:", table[["ball", "band"]].mean().round(3).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])

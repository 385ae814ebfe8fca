"""What each step of MetricSDR earns: the error without it, over the error with it.

Every variant sees the same samples. Run: python -m benchmarks.ablation [samples] [step ...]
"""

import sys
import warnings
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks import own_designs, real_data
from benchmarks.accuracy import paper_samples
from benchmarks.markdown import markdown
from metricsdr.reduction.index import constants, final_fit, newton, response_scores

SEED = 11
PAPER_CELLS = [
    ("euclidean-1", 500, 10),
    ("distribution-3", 100, 20),
    ("distribution-4", 100, 10),
    ("network-1", 100, 10),
    ("functional-2", 100, 20),
    ("functional-4", 500, 10),
]
REAL = ["Texas", "mortality", "flights", "bike sharing"]


def setting(**values):
    return patch.multiple(constants, **values)


def no_prior(precision, d):
    size = d * len(precision)
    return np.zeros(size), np.zeros((size, size))


WITHOUT = {
    "ranked distances": patch.object(response_scores, "_rank_axes", lambda D: D[:, :0]),
    "principal coordinates": patch.object(response_scores, "_major_axes", lambda axes: axes[:, :0]),
    "spread scores": setting(SPREAD_NEEDS_SHARE=np.inf),
    "local scores": setting(LOCAL_LEVELS=(0, 0)),
    "clipping": setting(CLIP_RADIUS=1e9),
    "noise floor": setting(NOISE_FLOOR=0, SEARCH_NOISE_FLOOR=0),
    "thorough search": setting(THOROUGH_BELOW=0),
    "prior on loadings": patch.object(newton, "_prior", no_prior),
    "Student-t weights": setting(T_DEGREES=1e9),
    "local noise level": setting(VARIANCE_POWER=0),
    "fit to the coordinates": patch.object(final_fit, "_averaged", lambda robust, plain: robust),
    "quadratic terms": setting(QUADRATIC_SCALE=0),
    "residual weights": setting(RESIDUAL_SCALE=1e9),
    "shrinkage": setting(MOST_SHRINKAGE=0),
    "leverage weights": setting(LEVERAGE_SCALE=1e9),
    "ridge": setting(RIDGE=0),
}


def simulated(samples):
    def error(sample):
        Y, d = sample.Y.stored(), len(sample.basis)
        return lambda: ms.subspace_distance(
            ms.MetricSDR(d).fit(sample.X, Y).components_, sample.basis
        )

    for number, name in enumerate(own_designs.DEVELOPMENT):
        drawn = (own_designs.simulate(name, [SEED, number, repeat]) for repeat in range(samples))
        yield ("own", name), [*map(error, drawn)]
    for cell in PAPER_CELLS:
        yield ("paper", cell[0]), [*map(error, paper_samples(*cell, samples, SEED))]


def real(samples):
    def movement(X, Y, d):
        options = {"n_resamples": samples, "random_state": SEED}
        return lambda: ms.stability(ms.MetricSDR(d), X, Y, **options).mean

    for name in REAL:
        X, Y = real_data.DATA_SETS[name]()
        for d in (1, 2):
            yield ("real", f"{name}, d = {d}"), [movement(X.to_numpy(float), Y.stored(), d)]


def main(samples=10, *steps):
    warnings.simplefilter("ignore", UserWarning)
    cases = dict([*simulated(int(samples)), *real(int(samples))])

    def errors(change):
        with change:
            return pd.Series({key: np.mean([run() for run in runs]) for key, runs in cases.items()})

    whole, rows = errors(nullcontext()), []
    for step in steps or WITHOUT:
        ratios = errors(WITHOUT[step]) / whole
        means = np.exp(np.log(ratios).groupby(level=0).mean())
        worst = f"{ratios.max():.2f} ({ratios.idxmax()[1]})"
        rows.append({"without": step, **means, "least": ratios.min(), "most": worst})
    print(markdown(pd.DataFrame(rows), 2))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Why sa-OLS with diffusion falls short of the paper on network-4: the heat kernels saturate.

Run: python -m benchmarks.diffusion_time [repeats]
"""

import sys

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown

TIMES = {"t = 1": 1.0, "maximum over t": None, "t = 0.1": 0.1}


def errors(sample):
    responses = (sample.Y.with_metric(ms.metrics.Diffusion(t)) for t in TIMES.values())
    fits = (ms.SurrogateOLS().fit(sample.X, Y) for Y in responses)
    D = sample.Y.distances()
    return [
        *(ms.subspace_distance(fit.components_, sample.basis) for fit in fits),
        np.mean(D.max() / 20 > D),
    ]


def main(repeats=200):
    rows = [
        [
            n,
            *np.mean(
                [errors(ms.simulate("network-4", n, 10, [9, k])) for k in range(repeats)], axis=0
            ),
        ]
        for n in (100, 500)
    ]
    print(
        markdown(
            pd.DataFrame(rows, columns=["n", *TIMES, "pairs within 5% of the largest distance"])
        )
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

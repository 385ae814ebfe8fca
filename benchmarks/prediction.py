"""Held-out Fréchet R² on the paper's designs: 200 subjects to fit, 200 to score, p = 10.

Run: python -m benchmarks.prediction [repeats]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

import metricsdr as ms
from benchmarks.markdown import markdown
from metricsdr.simulation.tables import printed_cells

MODELS = {
    "global on X": ms.FrechetRegression(),
    "local on X": ms.FrechetRegression(local=True),
    "local after MetricSDR": make_pipeline(ms.MetricSDR(), ms.FrechetRegression(local=True)),
}


def scores(sample):
    X, Y = sample.X, sample.Y
    return [model.fit(X[:200], Y[:200]).score(X[200:], Y[200:]) for model in MODELS.values()]


def main(repeats=20):
    rows = []
    for design in printed_cells()["design"].unique():
        results = np.array([scores(ms.simulate(design, 400, 10, [47, k])) for k in range(repeats)])
        # Medians, since one heavy-tailed subject can make a sample's R² hugely negative.
        rows.append([design, *np.median(results, axis=0), f"{np.mean(results.argmax(1) == 2):.0%}"])
    print(markdown(pd.DataFrame(rows, columns=["design", *MODELS, "samples it wins"]), digits=2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""MetricRegressor's fit beside a 500-tree random forest on the raw vectors, and its memory.

Both use one thread. Trees are grown one by one, so the forest is timed on fewer and scaled to 500.
Run: python -m benchmarks.speed.prediction [memory]
"""

import resource
import sys
import time
from dataclasses import replace

import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.designs import DEVELOPMENT

DESIGNS = {design.name: design for design in DEVELOPMENT}
CASES = [
    ("Friedman", 500, 250),
    ("additive", 500, 250),
    ("tree", 500, 250),
    ("Friedman", 20_000, 10),
]


def sample(name, n):
    return replace(DESIGNS[name], n=n).sample(0, 0)[:2]


def seconds(estimator, X, y):
    start = time.process_time()
    estimator.fit(X, y)
    return time.process_time() - start


def timings():
    rows = []
    for name, n, trees in CASES:
        X, Y = sample(name, n)
        vectors = Y.parts().values if isinstance(Y, ms.Networks) else Y.values
        forest = seconds(RandomForestRegressor(trees, random_state=0), X, vectors) * 500 / trees
        ours = seconds(ms.MetricRegressor(), X, Y)
        rows.append([name, f"{n:,}", vectors.shape[1], ours, forest, ours / forest])
    columns = ["design", "n", "numbers an object", "seconds", "forest's", "ratio"]
    print(markdown(pd.DataFrame(rows, columns=columns), 2), flush=True)


def memory():
    taken = seconds(ms.MetricRegressor(), *sample("Friedman", 100_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(f"100,000 subjects: {taken:.0f} s, and {peak / 1e9:.2f} GB at the process's peak")


if __name__ == "__main__":
    with threadpool_limits(1):
        ms.MetricRegressor().fit(*sample("additive", 30))  # compiles the kernels
        if "memory" not in sys.argv:
            timings()
        memory()

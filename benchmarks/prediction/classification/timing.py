"""The time of a fit, beside that of scikit-learn's 500-tree forest on the same parts.

Both have one thread, and each CPU time is the best of two.
Run: python -m benchmarks.prediction.classification.timing
"""

from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.prediction.classification import real
from benchmarks.prediction.classification.designs import block, connectomes


def simulated(n, k=400):
    y = np.arange(n) % 2
    return None, connectomes(np.random.default_rng(0), y, 0.7 * block(k, 20, 20)), y, None


STUDIES = {
    "frontal connectomes": real.frontal,
    "colorectal cancer": real.colorectal,
    "bowel disease": real.ibd,
    "death, with a table": lambda: real.nhanes(True),
    "alcoholism, from EEG": real.eeg,
    "strain of mice": lambda: real.mice("genotype"),
    "simulated networks": lambda: simulated(100),
    "more simulated networks": lambda: simulated(400),
}


def seconds(fit):
    return min(repeat(fit, timer=process_time, number=1, repeat=2))


def timed(table, objects, y, groups):
    X, y = ms.Predictors(table, objects=objects), np.asarray(y)
    parts = objects.parts().values if table is None else np.hstack([table, objects.parts().values])
    groups = None if groups is None else np.asarray(groups)
    ours = seconds(lambda: ms.MetricClassifier().fit(X, y, groups))
    forest = seconds(lambda: RandomForestClassifier(500).fit(parts, y))
    return *parts.shape, ours, forest, ours / forest


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [[name, *timed(*load())] for name, load in STUDIES.items()]
    columns = ["data", "n", "parts", "seconds", "the forest's", "ratio"]
    print(markdown(pd.DataFrame(rows, columns=columns), 2))

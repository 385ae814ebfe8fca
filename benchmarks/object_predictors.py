"""Real objects as predictors of a simulated response: whole, and cut to their leading axes.

A signal is a leading axis; or, less what those hold, one of the next axes, one part, its ranks, or
a random sum of all parts. It moves the response of "power". It moves both a dose and the response
of "confounded", where any finding of the dose is false. In "null" the response is skewed noise.

Run: python -m benchmarks.object_predictors [SAMPLES] [DATA ...]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata, zscore

import metricsdr as ms
from benchmarks.prediction.classification import real
from metricsdr.data.object_columns import ObjectAxes, object_column

N = 150
KINDS = "leading", "axis", "part", "ranks", "sum"
DATA = {
    "activity": partial(real.nhanes, False),
    "gut": real.colorectal,
    "connectomes": real.frontal,
    "repeated gut": real.ibd,
}


def drawn(rng, name, objects, groups):
    """At most N rows; of repeated samples, five for each person."""
    if name != "repeated gut":
        return objects[rng.permutation(len(objects))[:N]], None
    people = pd.Series(pd.factorize(groups)[0]).sample(frac=1, random_state=rng)
    people = people[people.isin(people.unique()[: N // 5])].groupby(people).head(5)
    return objects[people.index.to_numpy()], people.to_numpy()


def signal(rng, objects, kind):
    column, parts = object_column(objects), objects.parts().values
    leading = ObjectAxes.learn(column).apply(column)
    parts = parts[:, [len(np.unique(it)) > len(it) / 2 for it in parts.T]]
    if kind == "leading":
        return zscore(leading[:, rng.integers(leading.shape[1])]), leading.shape[1]
    if kind == "axis":
        x = ObjectAxes.learn(column, 12).apply(column)[:, rng.integers(leading.shape[1] + 1, 11)]
    elif kind in ("part", "ranks"):
        x = parts[:, rng.integers(parts.shape[1])]
        x = rankdata(x) if kind == "ranks" else x
    else:
        x = zscore(parts) @ rng.normal(size=parts.shape[1])
    leading = np.c_[leading, np.ones(len(x))]
    return zscore(x - leading @ np.linalg.lstsq(leading, x)[0]), leading.shape[1] - 1


def findings(rng, objects, groups, kind):
    n, (x, n_axes) = len(objects), signal(rng, objects, kind)

    def noise(*shape):
        own = rng.normal(size=(n, *shape))
        return own if groups is None else 0.8 * own + 0.6 * rng.normal(size=(999, *shape))[groups]

    cases = {
        "null": (noise(), np.exp(0.7 * noise(3)), "object"),
        "power": (noise(), noise(3) + np.outer(x, [1, 1, 0]) * 6 / n**0.5, "object"),
        "confounded": (x + noise(), noise(3) + np.outer(x, [1, 1, 0]), "dose"),
    }
    found = {}
    for case, (dose, Y, name) in cases.items():
        for coding, count in ("whole", None), ("leading axes", n_axes), ("12 axes", 12):
            X = ms.Predictors(pd.DataFrame({"dose": dose}), n_axes=count, object=objects)
            tests = ms.predictor_tests(X, Y, groups=groups, n_permutations=199)
            found[case, coding] = tests.pvalues[tests.names.index(name)] <= 0.05
    return found


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 300
    for name in sys.argv[2:] or DATA:
        _, objects, _, groups = DATA[name]()
        kinds = [KINDS[seed % len(KINDS)] for seed in range(count)]
        rngs = map(np.random.default_rng, range(count))
        rows = [
            findings(rng, *drawn(rng, name, objects, groups), it)
            for rng, it in zip(rngs, kinds, strict=True)
        ]
        table = pd.DataFrame(rows, kinds)
        rates = table.groupby(level=0).mean().T.assign(all=table.mean())
        print(f"{name} ({count} samples)\n{rates.round(3)}", flush=True)

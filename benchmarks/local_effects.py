"""MetricSDR and SparseSDR on simulated local effects that are added to real responses.

Run: python -m benchmarks.local_effects {development,held_out} [samples] [seed] [predictors]
"""

import sys
import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import gmean

import metricsdr as ms
from benchmarks.ablation import WITHOUT
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA

MOST_SUBJECTS, ACTIVE = 150, 6


@cache
def table(path):
    if path.endswith(".npz"):
        matrices = np.load(DATA / path)["adjacency"]
        return (matrices + matrices.mT) / 2.0
    return pd.read_csv(DATA / path, index_col=0).select_dtypes("number").to_numpy(float)


def bump(rng, values, u, width, size):
    times = np.arange(values.shape[1])
    shape = np.exp(-(((times - rng.uniform(0.2, 0.8) * len(times)) / width) ** 2))
    return ms.Curves(values + size * np.outer(u, shape * values.std(axis=0)))


def edges(rng, values, u, nodes, count, size):
    among = rng.choice(values.shape[1], nodes, replace=False)
    pairs = among[rng.permutation(np.transpose(np.triu_indices(nodes, 1)))[:count]]
    pattern = np.zeros(values.shape[1:])
    pattern[*pairs.T] = 1
    return ms.Networks(values * np.exp(size * u[:, None, None] * (pattern + pattern.T)))


def taxa(rng, values, u, among, count, size):
    common = np.argsort(-(values > 0).mean(axis=0), kind="stable")[among]
    values = values.copy()
    values[:, rng.choice(common, count, replace=False)] *= np.exp(size * u)[:, None]
    return ms.Compositions(values / values.sum(axis=1, keepdims=True))


def columns(rng, values, u, count, size):
    chosen = rng.permutation(values.shape[1]) < count
    return ms.Vectors(values + size * np.outer(u, chosen * values.std(axis=0)), metric="euclidean")


BRAINS, WEATHER = "skoch_connectomes/connectomes.npz", "spanish_weather/temperature.csv"
DEVELOPMENT = {
    "brains: 15 scattered edges": (BRAINS, edges, 90, 15, 0.7),
    "activity: one bin": ("nhanes_activity/activity.csv", bump, 0.7, 0.6),
    "temperature: a fortnight": (WEATHER, bump, 8, 0.2),
    "evoked potentials: a peak": ("attention_erp/signal.csv", bump, 15, 0.5),
    "stool: 5 common taxa": ("colorectal_cohorts/shares.csv.gz", taxa, slice(40), 5, 1.5),
    "throat: 20 taxa": ("throat_microbiome/otu_counts.csv", taxa, slice(60), 20, 0.8),
}
HELD_OUT = {
    "brains: a subnetwork": (BRAINS, edges, 7, 21, 0.6),
    "bikes: two hours": ("bike_sharing/hourly_counts.csv", bump, 1, 0.3),
    "rain: a month": ("spanish_weather/log_precipitation.csv", bump, 15, 0.6),
    "stroke: three heights": ("stroke_densities/densities.csv", columns, 3, 0.3),
    "bowel disease: 8 taxa": ("ibd_gut/shares.csv.gz", taxa, slice(30), 8, 1.5),
    "diet: 4 taxa": ("diet_swap/counts.csv", taxa, slice(20, 80), 4, 0.6),
    "frontal networks: 10 edges": ("frontal_connectomes/study.csv", columns, 10, 1.0),
}


def sample(design, rng, p):
    """With many predictors, two are active; with few, all."""
    path, effect, *settings = design
    values = rng.permutation(table(path))[:MOST_SUBJECTS]
    X, basis = rng.standard_normal((len(values), p)), np.zeros((1, p))
    basis[0, : p if p <= ACTIVE else 2] = rng.standard_normal(p) if p <= ACTIVE else 1
    basis /= np.linalg.norm(basis)
    return X, effect(rng, values, X @ basis[0], *settings), basis


def main(designs, samples, seed, p):
    estimator, rows = (ms.MetricSDR if p <= ACTIVE else ms.SparseSDR)(1), []
    for number, (name, design) in enumerate(designs.items()):
        for repeat in range(samples):
            X, Y, basis = sample(design, np.random.default_rng([seed, number, repeat]), p)
            with WITHOUT["local scores"]:
                without = ms.subspace_distance(estimator.fit(X, Y).components_, basis)
            delta = ms.subspace_distance(estimator.fit(X, Y).components_, basis)
            rows.append({"design": name, "Δ": delta, "without local scores": without})
    means = pd.DataFrame(rows).groupby("design", sort=False).mean()
    print(markdown(means.reset_index()), "\nGeometric means:", gmean(means).round(3))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "There is no evidence")
    given = [int(argument) for argument in sys.argv[2:]]
    designs = {"development": DEVELOPMENT, "held_out": HELD_OUT}[sys.argv[1]]
    main(designs, *given, *[10, 0, ACTIVE][len(given) :])

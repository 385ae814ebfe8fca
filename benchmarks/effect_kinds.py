"""Kinds of effect, each added to real responses. They were written down before the test's views.

Each takes a generator and returns a function from the subjects' doses to their responses. A dose of
zero leaves a subject as it was measured. Those in HELD_OUT had no part in choosing the views.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.real_data import DATA

N = 60


@cache
def table(name):
    return pd.read_csv(DATA / name, index_col=0).select_dtypes("number").to_numpy(float)


@cache
def connectomes(name):
    if name == "frontal":
        A, (columns, rows) = np.zeros((48, 28, 28)), np.tril_indices(28, -1)
        A[:, rows, columns] = table("frontal_connectomes/study.csv")[:, 1:]
        return A + A.mT
    A = np.load(DATA / f"{name}_connectomes" / "connectomes.npz")["adjacency"] * 1.0
    return np.log1p(A[:, :60, :60]) if name == "mouse" else (A + A.mT) / 2


@cache
def quantiles(name):
    if name == "glucose":
        readings = pd.read_csv(DATA / "hall_glucose" / "readings.csv.gz")
        values = pd.to_numeric(readings["glucose"], errors="coerce")
        return values.groupby(readings["id"]).quantile(LEVELS).unstack().to_numpy()
    return np.quantile(table("texas_covid/rates_7day_per100k.csv"), LEVELS, axis=1).T


@cache
def eeg():
    trials = np.load(DATA / "eeg_maps" / "voltages.npy").astype(float)
    return trials, pd.read_csv(DATA / "eeg_maps" / "channels.csv", index_col=0)


LEVELS = (np.arange(100) + 0.5) / 100
THROAT, DIET = "throat_microbiome/otu_counts.csv", "diet_swap/counts.csv"
COLON, IBD = "colorectal_cohorts/shares.csv.gz", "ibd_gut/shares.csv.gz"
BIKES, ERP = "bike_sharing/hourly_counts.csv", "attention_erp/signal.csv"
ACTIVITY, RAIN = "nhanes_activity/activity.csv", "spanish_weather/log_precipitation.csv"
WARMTH = "spanish_weather/temperature.csv"


def some(values, rng):
    return values[rng.permutation(len(values))[:N]]


def taxa(name, count, ranks, rng, change="raised", bare=False):
    """`count` taxa, from these `ranks` by mean share, are raised, lost or gained."""
    shares = some(table(name), rng)
    shares = shares[:, shares.any(axis=0)] / shares.sum(axis=1, keepdims=True)
    chosen = rng.choice(np.argsort(-shares.mean(axis=0))[slice(*ranks)], count, replace=False)
    own, chances = shares[:, chosen], rng.exponential(size=(len(shares), count))

    def response(dose):
        values, dose = shares.copy(), dose[:, None]
        if change == "raised":
            values[:, chosen] = own * np.exp(dose.clip(max=20))
        elif change == "lost":
            values[:, chosen] = own * (chances >= dose)
        else:
            values[:, chosen] += (chances < dose) * np.nanmedian(np.where(own, own, np.nan), axis=0)
        values /= values.sum(axis=1, keepdims=True)
        if bare:
            return ms.DistanceMatrix(ms.Compositions(values, metric="bray-curtis").distances())
        return ms.Compositions(values)

    return response


def edges(name, pattern, rng):
    """Edges rise in proportion to their standard deviations."""
    A = some(connectomes(name), rng)
    k = A.shape[1]
    nodes, mask = rng.permutation(k), np.zeros((k, k))
    if pattern == "subnetwork":
        mask[np.ix_(nodes[:6], nodes[:6])] = 1
    elif pattern == "node":
        mask[nodes[0]] = 1
    elif pattern == "path":
        mask[nodes[:10], nodes[1:11]] = 1
    elif pattern == "scattered":
        mask[nodes[:15], rng.permutation(k)[:15]] = 1
    elif pattern == "edge":
        mask[nodes[0], A[:, nodes[0]].mean(axis=0).argmax()] = 1
    else:
        mask[:] = rng.random((k, k)) < 0.15
    change = ((mask + mask.T) > 0) * (1 - np.eye(k)) * A.std(axis=0)
    return lambda dose: ms.Networks(A + dose[:, None, None] * change)


def curves(name, pattern, width, rng, bare=False):
    values = some(table(name), rng)
    t = np.linspace(0, 1, values.shape[1]) - rng.uniform(0.3, 0.8)
    change = {
        "level": values.std() + 0 * t,
        "scale": values,
        "bump": values.std(axis=0) * np.exp(-((t / width) ** 2) / 2),
        "window": values.std(axis=0) * (np.abs(t) < width),
        "delay": np.gradient(values.mean(axis=0)) / np.gradient(values.mean(axis=0)).std(),
        "tilt": values.std(axis=0) * (t - t.mean()),
    }[pattern] * (values.std(axis=0).mean() if pattern == "delay" else 1)

    def response(dose):
        Y = ms.Curves(values + dose[:, None] * change)
        return ms.DistanceMatrix(Y.distances()) if bare else Y

    return response


def distributions(name, pattern, rng):
    """Each subject changes by an amount of its own, as real effects do."""
    values = some(quantiles(name), rng)
    change = {
        "location": values[:, [50]].std(),
        "spread": values - values[:, [50]],
        "upper tail": (values - values[:, [85]]).clip(0),
        "lower tail": (values - values[:, [15]]).clip(max=0),
    }[pattern] * rng.exponential(size=(len(values), 1))
    return lambda dose: ms.Distributions(values + dose[:, None] * change).without_sizes()


def maps(n_sensors, n_times, rng):
    trials, places = eeg()
    values, change = some(trials, rng), np.zeros(trials.shape[1:])
    centre, start = places.iloc[rng.integers(len(places))], rng.integers(65 - n_times)
    near = np.linalg.norm(places - centre, axis=1).argsort()[:n_sensors]
    change[near, start : start + n_times] = 1
    change *= values.std(axis=0)
    return lambda dose: ms.Maps(values + dose[:, None, None] * change, positions=places)


DEVELOPMENT = {
    "throat: three abundant taxa": partial(taxa, THROAT, 3, (0, 10)),
    "throat: twelve common taxa": partial(taxa, THROAT, 12, (10, 80)),
    "throat: fifty rare taxa lost": partial(taxa, THROAT, 50, (60, 300), change="lost"),
    "diet: one minor taxon": partial(taxa, DIET, 1, (20, 70)),
    "diet, distances alone: twelve taxa": partial(taxa, DIET, 12, (5, 50), bare=True),
    "tracts: a subnetwork": partial(edges, "skoch", "subnetwork"),
    "tracts: one node": partial(edges, "skoch", "node"),
    "tracts: scattered edges": partial(edges, "skoch", "scattered"),
    "bikes: level": partial(curves, BIKES, "level", 1),
    "bikes: scale": partial(curves, BIKES, "scale", 1),
    "bikes: a bump": partial(curves, BIKES, "bump", 0.08),
    "potentials: a bump": partial(curves, ERP, "bump", 0.04),
    "temperature: level": partial(curves, WARMTH, "level", 1),
    "case rates: location": partial(distributions, "texas", "location"),
    "case rates: spread": partial(distributions, "texas", "spread"),
    "case rates: upper tail": partial(distributions, "texas", "upper tail"),
    "EEG: a patch for a while": partial(maps, 8, 8),
}
HELD_OUT = {
    "colon: ten species gained": partial(taxa, COLON, 10, (80, 200), change="gained"),
    "colon: forty species": partial(taxa, COLON, 40, (0, 150)),
    "bowel: one abundant species": partial(taxa, IBD, 1, (0, 5)),
    "frontal: a subnetwork": partial(edges, "frontal", "subnetwork"),
    "frontal: a path": partial(edges, "frontal", "path"),
    "frontal: a quarter of the edges": partial(edges, "frontal", "many"),
    "mice: one edge": partial(edges, "mouse", "edge"),
    "activity: a tilt": partial(curves, ACTIVITY, "tilt", 1),
    "activity, distances alone: a bump": partial(curves, ACTIVITY, "bump", 0.08, bare=True),
    "rain: a wet month": partial(curves, RAIN, "window", 0.04),
    "potentials: a delay": partial(curves, ERP, "delay", 1),
    "glucose: location": partial(distributions, "glucose", "location"),
    "glucose: lower tail": partial(distributions, "glucose", "lower tail"),
    "EEG: one sensor throughout": partial(maps, 1, 64),
    "EEG: all sensors for a moment": partial(maps, 61, 3),
}

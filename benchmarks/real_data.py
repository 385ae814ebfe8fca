"""MetricSDR beside sa-SIR on public data sets: stability, and prediction of the response.

Run: python -m benchmarks.real_data [subsamples]
"""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold
from sklearn.neighbors import NearestNeighbors

import metricsdr as ms
from benchmarks.markdown import markdown

DATA = Path(os.environ.get("METRICSDR_DATA", Path(__file__).parents[2] / "shared" / "data"))


def texas():
    counties = pd.read_csv(DATA / "texas_covid" / "counties.csv")
    rates = pd.read_csv(DATA / "texas_covid" / "rates_7day_per100k.csv", index_col="fips")
    X = counties.filter(like="pct_").drop(columns="pct_poverty150")
    return X, ms.Distributions(rates.loc[counties["fips"]].to_numpy())


def bike_sharing():
    days = pd.read_csv(DATA / "bike_sharing" / "days.csv")
    counts = pd.read_csv(DATA / "bike_sharing" / "hourly_counts.csv", index_col="date")
    X = days[["yr", "holiday", "workingday", "weathersit", "temp", "hum", "windspeed"]]
    return X, ms.Curves(counts.loc[days["date"]].to_numpy())


def mortality():
    countries = pd.read_csv(DATA / "mortality" / "countries.csv", index_col="country")
    table = pd.read_csv(DATA / "mortality" / "life_table_deaths.csv")
    deaths = table.pivot(index="country", columns="age_start", values="deaths").loc[countries.index]
    infants = 100_000 - deaths.sum(axis=1)
    Y = ms.Distributions.from_histograms(
        np.column_stack([infants, deaths]), [0, *deaths.columns, 105]
    )
    return countries.drop(columns="un_code").reset_index(drop=True), Y


def stroke():
    patients = pd.read_csv(DATA / "stroke_densities" / "patients.csv", index_col="patient")
    heights = pd.read_csv(DATA / "stroke_densities" / "densities.csv", index_col="patient")
    grid, heights = heights.columns.astype(float), heights.to_numpy()
    return patients, ms.Distributions.from_histograms(heights[:, 1:] + heights[:, :-1], grid)


def spanish(response):
    stations = pd.read_csv(DATA / "spanish_weather" / "stations.csv", index_col="station")
    curves = pd.read_csv(DATA / "spanish_weather" / f"{response}.csv", index_col="station")
    return stations, ms.Curves(curves.to_numpy())


def throat():
    subjects = pd.read_csv(DATA / "throat_microbiome" / "subjects.csv", index_col="sample")
    counts = pd.read_csv(DATA / "throat_microbiome" / "otu_counts.csv", index_col="sample")
    return pd.get_dummies(subjects, drop_first=True), ms.Compositions(counts.to_numpy())


def dunes():
    sites = pd.read_csv(DATA / "dune_meadows" / "sites.csv", index_col=0)
    cover = pd.read_csv(DATA / "dune_meadows" / "species.csv", index_col=0)
    X = sites[["A1", "Moisture", "Manure"]].assign(hay=sites["Use"] == "Hayfield")
    return X, ms.Compositions(cover.to_numpy(), metric="bray-curtis")


def mice():
    subjects = pd.read_csv(DATA / "mouse_connectomes" / "subjects.csv", index_col=0)
    adjacency = np.load(DATA / "mouse_connectomes" / "connectomes.npz")["adjacency"]
    return pd.get_dummies(subjects, drop_first=True), ms.Networks(adjacency)


DATA_SETS = {
    "Texas": texas,
    "bike sharing": bike_sharing,
    "mortality": mortality,
    "flights": ms.datasets.flights,
    "stroke": stroke,
    "Spanish temperature": partial(spanish, "temperature"),
    "Spanish precipitation": partial(spanish, "log_precipitation"),
    "throat microbiome": throat,
    "dune meadows": dunes,
    "mouse connectomes": mice,
}

NEIGHBOURS, FOLDS, REPEATS, SEED = 10, 5, 4, 2029


def prediction_errors(estimator, X, Y):
    """For each repeat of cross-validation, the mean squared distance to the neighbours' centre.

    That is mean d²(y, neighbour) − mean d²(neighbour, neighbour) / 2, exactly in a Hilbert space.
    """
    squares, errors = Y.distances() ** 2, []
    for train, test in RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=SEED).split(X):
        scores = estimator.fit(X[train], Y[train]).transform(X)
        search = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(scores[train])
        near = train[search.kneighbors(scores[test], return_distance=False)]
        among = squares[near[:, :, None], near[:, None]].mean()
        errors.append(squares[test[:, None], near].mean() - among / 2)
    return np.reshape(errors, (REPEATS, FOLDS)).mean(axis=1)


def compare(X, Y, d, subsamples):
    pair = ms.MetricSDR(d), ms.SurrogateSIR(d)
    ours, theirs = (
        ms.stability(estimator, X, Y, n_resamples=subsamples, random_state=SEED).mean
        for estimator in pair
    )
    ratios = np.divide(*(prediction_errors(estimator, X, Y) for estimator in pair))
    return {
        "stability": ours,
        "sa-SIR's": theirs,
        "ratio": ours / theirs,
        "prediction error / sa-SIR's": f"{ratios.mean():.3f} ± {pd.Series(ratios).sem():.3f}",
    }


def main(subsamples=40):
    warnings.filterwarnings("ignore", "There is no evidence")
    rows = []
    for name, load in DATA_SETS.items():
        X, Y = load()
        X, Y = X.to_numpy(float), Y.stored()
        rows += [{"data": name, "d": d, **compare(X, Y, d, subsamples)} for d in (1, 2)]
    print(markdown(pd.DataFrame(rows), 2))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

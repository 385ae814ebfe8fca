"""Stability and prediction on four public data sets: python -m benchmarks.real_data"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import metricsdr as ms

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


DATA_SETS = {
    "Texas": texas,
    "bike sharing": bike_sharing,
    "mortality": mortality,
    "flights": ms.datasets.flights,
}
